// SPDX-License-Identifier: MIT
/* Where in the memory hierarchy a sampled access found its data. */
#include "decode/spe.h"

#define CORE(implementer, part) ((u32)(implementer) << 24 | (u32)(part) << 4)
#define CORE_MASK CORE(0xff, 0xfff)
#define ARM(part) CORE(0x41, part)
#define SOURCE_VALUES 19

/* A peer core's cache counts as L2, and any shared or more distant cache as L3, as in perf. */
static const enum spe_level arm_sources[SOURCE_VALUES] = {
	[0] = SPE_LEVEL_L1,  [8] = SPE_LEVEL_L2,  [9] = SPE_LEVEL_L2,	   [10] = SPE_LEVEL_L3,
	[11] = SPE_LEVEL_L3, [12] = SPE_LEVEL_L3, [13] = SPE_LEVEL_REMOTE, [14] = SPE_LEVEL_DRAM,
};

static const enum spe_level ampereone_sources[SOURCE_VALUES] = {
	[0] = SPE_LEVEL_L2,   [3] = SPE_LEVEL_L3, [5] = SPE_LEVEL_REMOTE,
	[7] = SPE_LEVEL_DRAM, [8] = SPE_LEVEL_L1, [9] = SPE_LEVEL_L2,
};

static const enum spe_level hip12_sources[SOURCE_VALUES] = {
	[0] = SPE_LEVEL_L2,	[1] = SPE_LEVEL_L2,	 [2] = SPE_LEVEL_L3,
	[3] = SPE_LEVEL_L3,	[4] = SPE_LEVEL_L3,	 [5] = SPE_LEVEL_L3,
	[6] = SPE_LEVEL_REMOTE, [7] = SPE_LEVEL_REMOTE,	 [8] = SPE_LEVEL_DRAM,
	[9] = SPE_LEVEL_REMOTE, [13] = SPE_LEVEL_DEVICE, [16] = SPE_LEVEL_L2,
	[17] = SPE_LEVEL_L2,	[18] = SPE_LEVEL_L1,
};

static const enum spe_level *sources_of(u32 midr)
{
	switch (midr & CORE_MASK) {
	case ARM(0xd0c):	/* Neoverse N1 */
	case ARM(0xd49):	/* Neoverse N2 */
	case ARM(0xd40):	/* Neoverse V1 */
	case ARM(0xd4f):	/* Neoverse V2 */
	case ARM(0xd84):	/* Neoverse V3 */
	case ARM(0xd4b):	/* Cortex-A78C */
	case ARM(0xd4d):	/* Cortex-A715 */
	case ARM(0xd81):	/* Cortex-A720 */
	case ARM(0xd89):	/* Cortex-A720AE */
	case ARM(0xd87):	/* Cortex-A725 */
	case ARM(0xd44):	/* Cortex-X1 */
	case ARM(0xd4c):	/* Cortex-X1C */
	case ARM(0xd4e):	/* Cortex-X3 */
	case ARM(0xd82):	/* Cortex-X4 */
	case ARM(0xd85):	/* Cortex-X925 */
	case CORE(0x4e, 0x010): /* NVIDIA */
		return arm_sources;
	case CORE(0xc0, 0xac4):
		return ampereone_sources;
	case CORE(0x48, 0xd06):
		return hip12_sources;
	default:
		return NULL;
	}
}

/* The furthest level that the access is known to have reached. */
static enum spe_level level_from_events(u64 events)
{
	if (events & SPE_EVENT_REMOTE)
		return SPE_LEVEL_REMOTE;
	if (events & SPE_EVENT_LLC_MISS)
		return SPE_LEVEL_DRAM;
	if (events & (SPE_EVENT_LLC_ACCESS | SPE_EVENT_L2_MISS))
		return SPE_LEVEL_L3;
	if (events & (SPE_EVENT_L1D_REFILL | SPE_EVENT_L2_ACCESS))
		return SPE_LEVEL_L2;
	return events & SPE_EVENT_L1D_ACCESS ? SPE_LEVEL_L1 : SPE_LEVEL_UNKNOWN;
}

enum spe_level spe_memory_level(const struct spe_record *record, u32 midr)
{
	const enum spe_level *sources = sources_of(midr);

	if (record->op == SPE_OP_LOAD && (record->has & SPE_HAS_SOURCE) && sources &&
	    record->source < SOURCE_VALUES && sources[record->source] != SPE_LEVEL_UNKNOWN)
		return sources[record->source];
	return level_from_events(record->events);
}

const char *spe_level_name(enum spe_level level)
{
	static const char *const names[SPE_LEVELS] = {
		[SPE_LEVEL_UNKNOWN] = "unknown", [SPE_LEVEL_L1] = "l1",
		[SPE_LEVEL_L2] = "l2",		 [SPE_LEVEL_L3] = "l3",
		[SPE_LEVEL_DRAM] = "dram",	 [SPE_LEVEL_REMOTE] = "remote",
		[SPE_LEVEL_DEVICE] = "device",
	};

	return names[level];
}
