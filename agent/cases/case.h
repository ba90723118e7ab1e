/* SPDX-License-Identifier: MIT */
/* A case is one declaration: what it needs, what it records, what it runs, and its judge. */
#pragma once

#include "cases/verdict.h"
#include "probe/needs.h"
#include "profile/profile.h"
#include "record/evidence.h"

struct trial;

/* A pure function: no I/O, and nothing but the evidence. */
typedef void judge_fn(const struct evidence *evidence, struct verdict *verdict);

struct case_def {
	const char *name;
	const char *summary; /* what a pass proves */
	unsigned int needs;  /* enum need */
	struct settings event;
	void (*run)(struct trial *trial); /* records the workload, once or more */
	judge_fn *judge;		  /* of each recording */
};

/* A declaration, or one of the cases that it stands for. */
struct test_case {
	char name[64];
	const char *summary;
	const struct case_def *def;
	size_t argument; /* a thread count, or a row of the recordings */
};

struct case_list {
	VEC(struct test_case) cases;
};

/* Every case, in the order in which they run. */
struct case_list catalog(const struct profile *profile);
void case_list_free(struct case_list *list);

extern const struct case_def etm_threads, etm_pure_loop;
extern const struct case_def spe_snapshot, spe_memory;
extern const struct case_def unwind_fp_leaf, unwind_attr;
