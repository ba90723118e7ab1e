/* SPDX-License-Identifier: MIT */
/* Records of the Statistical Profiling Extension. */
#pragma once

#include "base/error.h"

enum spe_op {
	SPE_OP_NONE,
	SPE_OP_OTHER,
	SPE_OP_LOAD,
	SPE_OP_STORE,
	SPE_OP_BRANCH
};

/* Which packets a record had. */
enum {
	SPE_HAS_PC = 1 << 0,
	SPE_HAS_TARGET = 1 << 1,
	SPE_HAS_VIRTUAL = 1 << 2,
	SPE_HAS_PHYSICAL = 1 << 3,
	SPE_HAS_CONTEXT = 1 << 4,
	SPE_HAS_EVENTS = 1 << 5,
	SPE_HAS_SOURCE = 1 << 6,
	SPE_HAS_LATENCY = 1 << 7,
	SPE_HAS_TIMESTAMP = 1 << 8,
};

enum {
	SPE_EVENT_EXCEPTION = 1 << 0,
	SPE_EVENT_RETIRED = 1 << 1,
	SPE_EVENT_L1D_ACCESS = 1 << 2,
	SPE_EVENT_L1D_REFILL = 1 << 3,
	SPE_EVENT_TLB_ACCESS = 1 << 4,
	SPE_EVENT_TLB_WALK = 1 << 5,
	SPE_EVENT_NOT_TAKEN = 1 << 6,
	SPE_EVENT_MISPREDICTED = 1 << 7,
	SPE_EVENT_LLC_ACCESS = 1 << 8,
	SPE_EVENT_LLC_MISS = 1 << 9,
	SPE_EVENT_REMOTE = 1 << 10,
	SPE_EVENT_L2_ACCESS = 1 << 19,
	SPE_EVENT_L2_MISS = 1 << 20,
};

struct spe_record {
	unsigned int has;
	enum spe_op op;
	u8 op_detail;			   /* the operation packet's payload */
	int level;			   /* exception level of the PC */
	u64 pc, target, virtual, physical; /* canonical addresses, tags removed */
	u32 context;
	u64 events, source, timestamp;
	u16 latency, issue_latency, translation_latency;
};

static inline bool spe_accesses_memory(const struct spe_record *record)
{
	return record->op == SPE_OP_LOAD || record->op == SPE_OP_STORE;
}

/*
 * Reads the record at *offset, padding aside, and steps past it. Returns 1, 0
 * when only padding is left, or -1 for a bad packet or a record cut short.
 */
int spe_next(const u8 *bytes, size_t size, size_t *offset, struct spe_record *record,
	     struct error *err);

enum spe_level {
	SPE_LEVEL_UNKNOWN,
	SPE_LEVEL_L1,
	SPE_LEVEL_L2,
	SPE_LEVEL_L3,
	SPE_LEVEL_DRAM,
	SPE_LEVEL_REMOTE,
	SPE_LEVEL_DEVICE,
	SPE_LEVELS,
};

/* From the data source where this core's values are known, else from the event bits. */
enum spe_level spe_memory_level(const struct spe_record *record, u32 midr);
const char *spe_level_name(enum spe_level level);
