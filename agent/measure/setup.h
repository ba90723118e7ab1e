/* SPDX-License-Identifier: MIT */
/* What "measure" traces with: the event, the CPUs and their sinks, and the sizes of ring. */
#pragma once

#include "probe/expect.h"
#include "record/config.h"

struct setup_request {
	const char *event, *sink; /* as the user typed them; NULL for the default */
	const struct expect *expect;
	u64 memory;
};

struct setup {
	const struct board *board;
	char event[EVENT_SIZE]; /* with the terms that perf would add */
	char pmu[32];		/* as perf is to be told: "arm_spe_1" if only that PMU is meant */
	char sink[48];		/* as the user named the sink; "" for each CPU's best */
	struct cpuset cpus;
	/* One for each shared sink, for the TRBEs, or for each SPE PMU. */
	VEC(struct record_config) groups;
	u64 memory;
	u64 min_ring, max_ring;
};

/* What perf can record with the setup's event. */
enum perf_scope {
	PERF_ALL_THREADS,
	PERF_FIRST_THREAD, /* to follow threads, perf must open the event on every CPU */
	PERF_WHOLE_CPUS,   /* without -C, perf refuses a board on which some CPU has no tracer */
};

#define SETUP(name) CLEANUP(setup_free) struct setup name = { 0 }

/* Reads the event and the sink. Returns 0, or the exit status after filling in err. */
int setup_parse(struct setup *setup, const struct board *board, const struct setup_request *request,
		struct error *err);
/* Chooses where a program is traced, as perf would. Returns 0 or the exit status, likewise. */
int setup_for_program(struct setup *setup, struct error *err);
/* The same for one CPU that traces to this sink. */
int setup_for_sink(struct setup *setup, const struct sink *sink, int cpu, struct error *err);
void setup_free(struct setup *setup);

/* Whether the sink is among those that the user asked for. */
bool setup_wants(const struct setup *setup, const struct sink *sink);
enum perf_scope setup_perf_scope(const struct setup *setup);
/* The shortest period that every SPE PMU takes. */
u64 setup_min_period(const struct setup *setup);

/* The line that records the program with this ring. The line is printable ASCII. */
char *setup_perf_command(const struct setup *setup, u64 ring, char *const *argv);
