/* SPDX-License-Identifier: MIT */
/* A regular file mapped for reading, so that only the parts in use take memory. */
#pragma once

#include "base/error.h"

struct mapping {
	const u8 *bytes; /* NULL for an empty file */
	size_t size;
	bool from_file; /* so its pages can be read again */
};

/* The error does not name the file. */
int mapping_open(struct mapping *mapping, const char *path, struct error *err);
/* Zeroed memory in place of a file; a page is taken when it is written. NULL on error. */
u8 *mapping_reserve(struct mapping *mapping, size_t size, struct error *err);
void mapping_shrink(struct mapping *mapping, size_t size);
/*
 * Says that a reader has moved on from one place in the mapping to another. The file's pages that
 * it has left behind are given back, and stay readable, so memory does not grow with the file.
 */
void mapping_pass(const struct mapping *mapping, const void *from, const void *to);
void mapping_close(struct mapping *mapping);
