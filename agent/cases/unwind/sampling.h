/* SPDX-License-Identifier: MIT */
/* Samples a workload that spins in a leaf function. */
#pragma once

#include "cases/session.h"
#include "perfdata/sample.h"

#define LEAF_SAMPLES 20

/* Records that routine on one CPU until there are enough samples, and has it judged. */
bool unwind_take(struct trial *trial, int cpu, enum routine routine);

struct leaf_walk {
	const struct evidence *evidence;
	struct verdict *verdict;
	size_t offset;
	u64 samples, in_leaf;
	struct perf_record record;
};

static inline bool has_link_register(const struct statement *said)
{
	return said->marks[MARK_bare_leaf];
}

/* Whether the leaf's frame record is in place at pc. */
static inline bool leaf_is_framed(const struct statement *said, u64 pc)
{
	return statement_between(said, pc, MARK_framed_leaf_live, MARK_framed_leaf_dead);
}

/* The next sample in a leaf. Returns false at the end, or once the verdict has failed. */
bool leaf_next(struct leaf_walk *walk, struct perf_sample *sample);

/* Passes the verdict if it has not failed and there were enough samples. */
void leaf_conclude(const struct leaf_walk *walk);
