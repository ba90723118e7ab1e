/* SPDX-License-Identifier: MIT */
/* One address space: which DSO lies where. */
#pragma once

#include "script/dso.h"

struct map {
	u64 start, end;
	u64 offset; /* in the file */
	struct dso *dso;
};

struct maps {
	void *tree; /* of maps that do not overlap, for tsearch() */
	size_t count;
};

/* The new map replaces whatever it overlaps, as mmap() does. */
void maps_insert(struct maps *maps, const struct map *map);
void maps_insert_all(struct maps *maps, const struct maps *from);
void maps_free(struct maps *maps);

const struct map *maps_find(const struct maps *maps, u64 address);
