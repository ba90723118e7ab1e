/* SPDX-License-Identifier: MIT */
/* The memory that a case takes, in the agent, the workload and the kernel together. */
#pragma once

#include "harness/case.h"

/* The size of the agent's file, which its processes share. */
#define PROGRAM_FILE (2 * MIB)

/* How much a case may record at once. */
struct scale {
	u64 aux_size; /* of each ring */
	u32 group;    /* CPUs recorded at once */
};

/* Bytes, each an upper bound. */
struct cost {
	u64 program; /* the agent's three processes, and the workload's data */
	u64 rings;
	u64 sink;    /* an ETR's hidden buffer */
	u64 threads; /* stacks, in user and kernel space */
	u64 decoder; /* the copy of the trace, and what is decoded from that copy */
	u64 total;
};

struct cost case_cost(const struct test_case *test, const struct board *board, struct scale scale);

/* The smallest scale at which the case still proves what it should. */
struct scale min_scale(const struct test_case *test, const struct board *board);

/* What the kernel holds, outside any process, for these events and that many workers. */
u64 kernel_cost(const struct board *board, const struct record_config *config, u32 workers);
/* For events whose trace is read where it lies, and that are opened again and again. */
u64 streaming_cost(const struct board *board, const struct record_config *config);
/* The part of any cost that is the agent's own. */
u64 program_cost(const struct board *board);
/* What a cost may come to on this board, whatever the budget. */
u64 spare_memory(const struct board *board);
