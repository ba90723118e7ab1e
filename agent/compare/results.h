/* SPDX-License-Identifier: MIT */
/* What a comparison needs to know of one run. */
#pragma once

#include "report/check_record.h"
#include "report/report.h"

#define MAX_COMPARED_CASES 8192

enum run_fact {
	FACT_LABEL,
	FACT_DATE,
	FACT_BUILD,
	FACT_KERNEL,
	FACT_BOARD,
	FACT_PROFILE,
	FACT_CPUS,
	FACT_DEVICES,
	FACT_UNCHECKED,
	RUN_FACTS
};

/* As a report's header spells them. */
extern const char *const run_fact_keys[RUN_FACTS];

struct case_result {
	struct case_name name;
	enum check_kind kind;
	char *text; /* a failure's cause, or the reason for a skip or a known failure; or NULL */
	VEC(struct measure) measures;
};

struct results {
	char *facts[RUN_FACTS]; /* NULL if not known */
	VEC(struct case_result) cases;
};

/* Ignores a key that is none of run_fact_keys. */
void results_set_fact(struct results *results, const char *key, const char *text);
void results_set_header(struct results *results, const struct run_header *header);
void results_add(struct results *results, const char *name, const struct verdict *verdict);
/* NULL if the run has no such case. */
const struct case_result *results_find(const struct results *results, const char *name);
void results_free(struct results *results);

void result_set_text(struct case_result *result, const char *text);
/* Drops the measures past VERDICT_MEASURES. */
void result_add_measure(struct case_result *result, const char *name, u64 value);
/*
 * Whether the result is a failure that only stands in for a verdict, which was lost or never came.
 */
bool result_is_missing(const struct case_result *result);
/* Whether only the second of two failures is a kernel's warning, a crash, a hang or a timeout. */
bool result_has_new_fault(const struct case_result *old, const struct case_result *new);
