// SPDX-License-Identifier: MIT
/*
 * C++'s new and delete, with free lists for small blocks. OpenCSD allocates an object or two for
 * each packet, which with musl's allocator takes a sixth of the decoding time.
 */
#include <stdalign.h>

#include "base/base.h"

/* glibc's allocator has such free lists, and a sanitiser must see every allocation. */
#ifndef __GLIBC__

#define GRAIN alignof(max_align_t)
/* Up to the pages of the cache that OpenCSD makes for each tracer, and that we then turn off. */
#define SIZES (2048 / GRAIN + 2)

struct block {
	struct block *next;
	size_t grains;
	alignas(max_align_t) char object[];
};

static _Thread_local struct block *spare[SIZES];

/* The mangled name spells the type of size_t. */
#if SIZE_MAX > UINT32_MAX
#define OPERATOR_NEW "_Znwm"
#else
#define OPERATOR_NEW "_Znwj"
#endif

/* The runtime's other forms of new and delete call these two. */
void *operator_new(size_t size) __asm__(OPERATOR_NEW);
void operator_delete(void *object) __asm__("_ZdlPv");

void *operator_new(size_t size)
{
	size_t grains = size / GRAIN + 1;
	struct block *block = grains < SIZES ? spare[grains] : NULL;

	if (block)
		spare[grains] = block->next;
	else
		block = xreallocarray(NULL, grains + sizeof(*block) / GRAIN, GRAIN);
	block->grains = grains;
	return block->object;
}

void operator_delete(void *object)
{
	struct block *block;

	if (!object)
		return;
	block = (struct block *)((char *)object - offsetof(struct block, object));
	if (block->grains >= SIZES) {
		free(block);
		return;
	}
	block->next = spare[block->grains];
	spare[block->grains] = block;
}

#endif
