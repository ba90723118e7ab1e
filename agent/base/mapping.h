/* SPDX-License-Identifier: MIT */
/* A regular file mapped for reading, so that only the parts in use take memory. */
#pragma once

#include "base/error.h"

struct mapping {
	const u8 *bytes; /* NULL for an empty file */
	size_t size;
	bool from_file; /* so dropped pages can be read back from the file */
};

/* The error does not name the file. */
int mapping_open(struct mapping *mapping, const char *path, struct error *err);
/* Grows or shrinks anonymous memory, or maps some if the struct is zeroed. NULL on error. */
u8 *mapping_resize(struct mapping *mapping, size_t size, struct error *err);
/*
 * Tells that a reader has advanced between two addresses in the mapping. Drops the file's pages
 * behind the reader, so that RSS does not grow with the file. They stay readable.
 */
void mapping_advance(const struct mapping *mapping, const void *from, const void *to);
void mapping_close(struct mapping *mapping);
