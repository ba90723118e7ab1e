/* SPDX-License-Identifier: MIT */
/*
 * A recording: the events that were opened, and the stream of perf records and
 * AUX bytes that they produced, laid out as in the data section of a perf.data
 * file. Live capture and a file on disk both yield this.
 */
#pragma once

#include <linux/perf_event.h>

#include "base/error.h"
#include "base/vec.h"

#define BUILD_ID_MAX 20

struct perf_event_desc {
	struct perf_event_attr attr;
	VEC(u64) ids;
	char *name; /* NULL if the recording has none */
};

struct perf_build_id {
	char *path;
	u8 id[BUILD_ID_MAX];
	size_t size;
};

struct perfdata {
	VEC(struct perf_event_desc) events;
	VEC(struct perf_build_id) build_ids;
	struct buf records;
};

void perfdata_free(struct perfdata *data);

/* Starts a live recording's list of events. */
void perfdata_add_event(struct perfdata *data, const struct perf_event_attr *attr,
			const char *name);

struct perf_record {
	u32 type;
	u16 misc;
	size_t offset;	/* in the stream */
	const u8 *body; /* what follows the 8-byte header */
	size_t size;	/* of the body */
};

/*
 * Reads the record at *offset, which starts at 0, and steps past it.
 * Returns 1, 0 at the end of the stream, or -1.
 */
int perfdata_next(const struct perfdata *data, size_t *offset, struct perf_record *record,
		  struct error *err);
