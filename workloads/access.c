// SPDX-License-Identifier: MIT
/* The memory accesses of the touch routine in aarch64/traced.S. */
#include "workloads/access.h"

#define CELLS (1u << CELL_COUNT_BITS)

const struct access_site access_sites[ACCESS_SITES] = {
	{ MARK_touch_load_cell, false, ARENA_SOURCE, CELLS, CELL_LOADED },
	{ MARK_touch_store_cell, true, ARENA_TARGET, CELLS, CELL_STORED },
	{ MARK_touch_load_field, false, ARENA_STRUCT, 1, FIELD_LOADED },
	{ MARK_touch_store_field, true, ARENA_STRUCT, 1, FIELD_STORED },
};

const struct access_site *access_site_at(const struct statement *said, u64 pc)
{
	array_for_each(site, access_sites)
		if (said->marks[site->mark] == pc)
			return site;
	return NULL;
}

bool access_touches(const struct statement *said, const struct access_site *site, u64 address)
{
	u64 offset = address - (said->arena + site->base + site->offset);

	return offset >> CELL_SHIFT < site->cells && offset % BIT(CELL_SHIFT) < ACCESS_WIDTH;
}
