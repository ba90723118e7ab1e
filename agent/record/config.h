/* SPDX-License-Identifier: MIT */
/* What one recording asks of the kernel. Each field that a case sets has its key in
 * bundle/format.c. */
#pragma once

#include "probe/board.h"
#include "record/event_text.h"
#include "workloads/routine.h"

enum scope {
	SCOPE_CPU,    /* whatever runs on each CPU */
	SCOPE_THREAD, /* one thread, into one ring, wherever the thread runs */
	SCOPE_TASK,   /* a thread and all that it starts later, into a ring for each CPU */
};

/* The cs_etm PMU takes this many. A config has room for one more, which must be refused. */
#define MAX_ETM_FILTERS 8
#define MAX_FILTERS (MAX_ETM_FILTERS + 1)

/* From Linux 6.3 on, the driver hands out trace IDs from a map: from 6.12 on, each sink's own. */
#define TRACE_IDS_PER_MAP 111
/* System trace sources, such as an STM, may take a few. */
#define TRACE_IDS_FOR_CPUS (TRACE_IDS_PER_MAP - 8)

/* An address filter. */
struct filter {
	enum {
		FILTER_NONE,
		FILTER_RANGE,
		FILTER_START,
		FILTER_STOP
	} kind;
	u64 address, size;
	bool in_file; /* the address is an offset in this program's file */
};

struct record_config {
	char event[EVENT_SIZE];
	enum scope scope;
	bool snapshot;
	struct cpuset cpus;
	int tid;		 /* unless the scope is SCOPE_CPU */
	u64 data_size, aux_size; /* of each ring */
	u64 watermark;		 /* 0 for the default */
	bool thread_ids;	 /* context IDs in the trace or the samples are our TIDs */
	bool from_exec;		 /* the event starts by itself when the thread calls exec() */
	/* ETM */
	struct sink sink; /* for TRBE, the first CPU's */
	u64 sink_size;
	struct filter filters[MAX_FILTERS];
	u64 resume_at, pause_at; /* breakpoints that resume and pause the trace; 0 for none */
	bool reports_ids;	 /* the kernel owes an AUX_OUTPUT_HW_ID record for each CPU */
	/* SPE */
	u32 midr;
	bool micro_ops; /* the core samples micro-operations, not instructions */
};

/* Never 0, so that a judge may divide by the period of any stored event. */
static inline u64 config_period(const struct record_config *config)
{
	u64 period = event_term(config->event, "period");

	return period ? period : 1;
}

/* The filters as PERF_EVENT_IOC_SET_FILTER and "perf record --filter" take them. */
void config_filter_text(const struct record_config *config, const char *program, struct buf *text);

/* The "perf record" line that asks for the same recording of the job, which may be NULL. */
char *config_perf_command(const struct record_config *config, const struct job *job);
