/* SPDX-License-Identifier: MIT */
/*
 * A recording: the events that were opened, and the stream of perf records and
 * AUX bytes that they produced, laid out as in the data section of a perf.data
 * file. Live capture and a file on disk both yield this.
 */
#pragma once

#include <linux/perf_event.h>
#include <linux/version.h>

#include "base/error.h"
#include "base/mapping.h"
#include "base/vec.h"

/* What a toolchain with the headers of Linux 5.10 lacks. */
#ifndef PERF_ATTR_SIZE_VER7
#define PERF_ATTR_SIZE_VER7 128
#endif
#ifndef PERF_RECORD_MISC_MMAP_BUILD_ID
#define PERF_RECORD_MISC_MMAP_BUILD_ID (1 << 14)
#endif
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 0, 0)
#define PERF_FORMAT_LOST (1U << 4)
#define PERF_RECORD_AUX_OUTPUT_HW_ID 21
#endif

#define BUILD_ID_MAX 20
/* Several times the tracepoints of any kernel. */
#define PERFDATA_MAX_EVENTS 8192
/* The most that a stream or an expanded recording may take. A 32-bit process must hold both. */
#define PERFDATA_MEMORY_GIB (SIZE_MAX > UINT32_MAX ? 2 : 1)

enum {
	/* The file is cut or unfinished, as err says, but its records can be read up to there. */
	PERFDATA_PARTIAL = 1,
};

/* Linux 6.19's PERF_RECORD_CALLCHAIN_DEFERRED and PERF_CONTEXT_USER_DEFERRED. */
#define RECORD_CALLCHAIN_DEFERRED 22
#define CONTEXT_USER_DEFERRED ((u64)-640)

/* The records that perf's tool adds to the kernel's. They have no sample_id trailer. */
enum {
	RECORD_TOOL_FIRST = 64,
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_TIME_CONV = 79,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	RECORD_SIMPLEPERF_EVENT_ID = 32774,
};

/* The body of a TIME_CONV record: from the system counter to the kernel's nanoseconds. */
struct time_conv {
	u64 shift, multiplier, zero, cycles, mask;
	u8 has_zero, wraps, reserved[6];
};

struct perf_event_desc {
	struct perf_event_attr attr;
	VEC(u64) ids; /* ascending */
	char *name;   /* NULL if the recording has none */
};

/* Padded with zeros, since older recordings do not keep the size. A size of 0 means none. */
struct build_id {
	u8 bytes[BUILD_ID_MAX];
	size_t size;
};

struct perf_build_id {
	char *path;
	struct build_id id;
};

/* The ID comes first, so that perf_id_compare() orders these too. */
struct perf_event_id {
	u64 id;
	size_t event;
};

struct perfdata {
	VEC(struct perf_event_desc) events;
	VEC(struct perf_event_id) ids; /* of a file's events, ascending */
	VEC(struct perf_build_id) build_ids;
	u32 midr; /* from the CPUID feature, if the machine was an Arm; 0 without it */
	struct buf records;
	/* Set only for a file. records then points into the mapping, and cannot grow. */
	struct mapping file;
	bool cut; /* the file ends among its records */
};

void perfdata_free(struct perfdata *data);

/* Starts a live recording's list of events. */
void perfdata_add_event(struct perfdata *data, const struct perf_event_attr *attr,
			const char *name);

/* The event of a file that has this ID, or NULL. */
const struct perf_event_desc *perfdata_event(const struct perfdata *data, u64 id);

/* Appends one of the tool's records, padding its body to a multiple of eight bytes. */
void perfdata_add_record(struct perfdata *data, u32 type, const void *body, size_t size);

struct perf_record {
	u32 type;
	u16 misc;
	size_t offset;	   /* in the file, or in the stream of a live recording */
	const u8 *body;	   /* what follows the 8-byte header */
	size_t size;	   /* of the body */
	const u8 *payload; /* the bytes that follow an AUXTRACE record, outside its size */
	size_t payload_size;
};

/*
 * Reads the record at *offset, which starts at 0, and steps past it.
 * Returns 1, 0 at the end of the stream, or -1.
 */
int perfdata_next(const struct perfdata *data, size_t *offset, struct perf_record *record,
		  struct error *err);

/* Finds the first record of a type. Zeroes *record if there is none before any damage. */
bool perfdata_find(const struct perfdata *data, u32 type, struct perf_record *record);

static inline bool perf_record_compressed(const struct perf_record *record)
{
	return record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2;
}

/* Says that the record is too short for its type. Returns -1. */
int perf_record_short(const struct perf_record *record, struct error *err);

/* Orders two u64, for qsort() and bsearch(). */
int perf_id_compare(const void *a, const void *b);
