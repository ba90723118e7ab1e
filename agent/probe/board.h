/* SPDX-License-Identifier: MIT */
/* What a board has, as its sysfs and procfs say. Probing touches no sink. */
#pragma once

#include "base/cpuset.h"
#include "perfdata/auxtrace.h"
#include "probe/pmu.h"

enum sink_kind {
	SINK_TRBE,
	SINK_ETR,
	SINK_ETF,
	SINK_ETB,
	SINK_KINDS
}; /* best first */

enum sink_state {
	SINK_UNKNOWN,
	SINK_CAPTURING,
	SINK_NOT_CAPTURING
};

struct sink {
	char name[32];
	enum sink_kind kind;
	u32 hash;	    /* by which an event selects it */
	struct cpuset cpus; /* those with a route to it */
};

struct etm_pmu {
	struct pmu pmu;
	struct cpuset cpus;  /* those with an ETMv4 or ETE */
	struct cpuset older; /* those with an ETMv3 or PTM, which we cannot decode */
	struct etm_tracers tracers;
	bool reports_ids;	  /* the driver is one that sends AUX_OUTPUT_HW_ID records */
	u8 comparators[MAX_CPUS]; /* pairs of address comparators */
	VEC(struct sink) sinks;
	char unlisted[32]; /* a sink on some route that the PMU does not offer */
};

struct spe_pmu {
	struct pmu pmu;
	struct cpuset cpus;
	u64 min_interval;
	bool samples_instructions; /* not micro-operations */
};

struct board {
	char *root; /* "" for the running system */
	u64 page_size;
	struct cpuset online;
	struct cpuset usable;	/* online, and open to this process */
	u32 midr[MAX_CPUS];	/* 0 where there is none */
	bool pid_namespace;	/* our TIDs are not the ones that the hardware sees */
	bool tid_in_contextidr; /* the kernel is known to have CONFIG_PID_IN_CONTEXTIDR */
	bool signs_pointers;
	u64 max_stack; /* kernel.perf_event_max_stack */
	struct etm_pmu etm;
	VEC(struct spe_pmu) spe;
};

/* Probes the running system. What cannot be read is absent. */
void board_probe(struct board *board);
void board_free(struct board *board);

/* The first CPU of each core type among cpus. */
struct cpuset board_core_types(const struct board *board, const struct cpuset *cpus);

const struct etm_tracer *board_tracer(const struct board *board, int cpu);
/* The best sink that a CPU reaches, or NULL. */
const struct sink *board_default_sink(const struct board *board, int cpu);
/* The usable CPUs that have a tracer and reach a sink. */
struct cpuset board_traceable(const struct board *board);
/* The size of the sink's own buffer; 0 if it has none. This may read the sink's registers. */
u64 sink_buffer_size(const struct board *board, const struct sink *sink);
/* Whether it is storing trace at this moment, and not idle or passing it on. Reads registers too.
 */
enum sink_state sink_read_state(const struct board *board, const struct sink *sink);
const char *sink_kind_name(enum sink_kind kind);

/* Whether a CPU's tracer can report TIDs that mean something to this process. */
bool etm_has_context(const struct board *board, int cpu);
const struct spe_pmu *spe_of_cpu(const struct board *board, int cpu);
/* A kernel at EL2 keeps the TID in CONTEXTIDR_EL2, which is traced as the VMID. */
bool etm_context_in_vmid(const struct board *board);

/* Within the probe. */
void coresight_probe(struct board *board);
