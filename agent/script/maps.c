// SPDX-License-Identifier: MIT
/* Keeps an address space's maps in a search tree, in which maps that overlap compare equal. */
#include "script/maps.h"

#include <search.h>

static int map_compare(const void *left, const void *right)
{
	const struct map *a = left, *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

static struct map *find_overlap(const struct maps *maps, u64 start, u64 end)
{
	struct map key = { .start = start, .end = end };
	struct map **node = start < end ? tfind(&key, &maps->tree, map_compare) : NULL;

	return node ? *node : NULL;
}

const struct map *maps_find(const struct maps *maps, u64 address)
{
	return find_overlap(maps, address, address + 1);
}

/* Adds the part of the map that lies between two addresses, where no other map is. */
static void add_part(struct maps *maps, const struct map *map, u64 start, u64 end)
{
	struct map *part;

	if (start >= end)
		return;
	part = xcalloc(1, sizeof(*part));
	*part = (struct map){ start, end, map->offset + (start - map->start), map->dso };
	xtsearch(part, &maps->tree, map_compare);
	maps->count++;
}

void maps_insert(struct maps *maps, const struct map *map)
{
	for (struct map *old; (old = find_overlap(maps, map->start, map->end)); free(old)) {
		tdelete(old, &maps->tree, map_compare);
		maps->count--;
		add_part(maps, old, old->start, map->start);
		add_part(maps, old, map->end, old->end);
	}
	add_part(maps, map, map->start, map->end);
}

/* twalk() takes no argument for its callback, so each map is found by a search of a range. */
void maps_insert_all(struct maps *maps, const struct maps *from)
{
	VEC(struct map) ranges = { 0 };

	vec_push(&ranges)->end = UINT64_MAX;
	while (ranges.len) {
		struct map range = ranges.items[--ranges.len];
		const struct map *map = find_overlap(from, range.start, range.end);

		if (!map)
			continue;
		maps_insert(maps, map);
		*vec_push(&ranges) = (struct map){ .start = range.start, .end = map->start };
		*vec_push(&ranges) = (struct map){ .start = map->end, .end = range.end };
	}
	vec_free(&ranges);
}

void maps_free(struct maps *maps)
{
	tdestroy(maps->tree, free);
	*maps = (struct maps){ 0 };
}
