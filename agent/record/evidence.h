/* SPDX-License-Identifier: MIT */
/* All that a judge may look at: what was asked for, what came, and what the workload did. */
#pragma once

#include "probe/board.h"
#include "workloads/statement.h"

enum source {
	SOURCE_SAMPLES,
	SOURCE_ETM,
	SOURCE_SPE
};

enum scope {
	SCOPE_CPU,    /* whatever runs on each CPU */
	SCOPE_THREAD, /* one thread, into one ring, wherever it runs */
	SCOPE_TASK,   /* a thread and all that it starts later, into a ring for each CPU */
};

/* The part of an event that a case declares. Only user code is recorded. */
struct settings {
	enum source source;
	enum scope scope;
	bool snapshot;
	bool loads, stores; /* SPE: sample only these */
};

/* The part that depends on the board and the budget. */
struct setup {
	struct settings asked;
	struct cpuset cpus;
	int tid;		 /* unless the scope is SCOPE_CPU */
	u64 data_size, aux_size; /* of each ring */
	bool context;		 /* the hardware can and may report our TIDs */
	u64 period;
	/* ETM */
	struct sink sink; /* for TRBE, that of the first CPU */
	u64 sink_size;
	u64 filter_start, filter_end; /* equal: no filter */
	/* SPE */
	u32 midr;
	bool micro_ops;
	/* Samples */
	bool cpu_clock; /* in place of cycles */
};

/* One stretch of recording, from enable to disable. */
struct evidence {
	struct setup setup;
	struct perfdata data;
	u64 lost; /* records that the kernel says did not fit the data rings */
	struct statement said;
};

static inline void evidence_free(struct evidence *evidence)
{
	perfdata_free(&evidence->data);
	vec_free(&evidence->said.deeds);
	*evidence = (struct evidence){ 0 };
}
