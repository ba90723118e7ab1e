// SPDX-License-Identifier: MIT
/* Address spaces. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "script/maps.h"

#define PAGES 32

/* Against the plainest model: a table of which map holds each address. */
static void a_new_map_replaces_what_it_overlaps(void **state)
{
	struct dso programs[500];
	struct map model[PAGES] = { 0 };
	struct maps maps = { 0 }, copy = { 0 };

	(void)state;
	for (u64 i = 0; i < ARRAY_SIZE(programs); i++) {
		u64 start = i * 13 % PAGES;
		struct map map = { start, MIN(start + i * i % 11, PAGES), i * 100, &programs[i] };

		maps_insert(&maps, &map);
		for (u64 address = 0; address < PAGES; address++) {
			const struct map *found = maps_find(&maps, address);

			if (address >= map.start && address < map.end)
				model[address] = map;
			assert_ptr_equal(found ? found->dso : NULL, model[address].dso);
			if (found)
				assert_int_equal(found->offset - found->start,
						 model[address].offset - model[address].start);
		}
	}
	maps_insert_all(&copy, &maps);
	assert_int_equal(copy.count, maps.count);
	for (u64 address = 0; address < PAGES; address++)
		if (model[address].dso)
			assert_memory_equal(maps_find(&copy, address), maps_find(&maps, address),
					    sizeof(struct map));
	maps_free(&maps);
	maps_free(&copy);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_new_map_replaces_what_it_overlaps),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
