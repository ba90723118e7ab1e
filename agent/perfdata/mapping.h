/* SPDX-License-Identifier: MIT */
/* A regular file mapped for reading, so that only the parts in use take memory. */
#pragma once

#include "base/error.h"

struct mapping {
	const u8 *bytes; /* NULL for an empty file */
	size_t size;
};

/* The error does not name the file. */
int mapping_open(struct mapping *mapping, const char *path, struct error *err);
/* Zeroed memory in place of a file; a page is taken when it is written. NULL on error. */
u8 *mapping_reserve(struct mapping *mapping, size_t size, struct error *err);
void mapping_shrink(struct mapping *mapping, size_t size);
void mapping_close(struct mapping *mapping);
