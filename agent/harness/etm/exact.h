/* SPDX-License-Identifier: MIT */
/* The check under every ETM case: each thread's decoded path is the path that the thread ran. */
#pragma once

#include "harness/etm/account.h"

/* Returns false after failing the verdict with the most telling cause. */
bool etm_check_exact(const struct etm_decoded *decoded, struct verdict *verdict);

/*
 * The same, except that instructions may be missing just where loss was flagged. For trace so long
 * that a real FIFO would overflow in every try, and for cases about loss.
 */
bool etm_check_with_gaps(const struct etm_decoded *decoded, struct verdict *verdict);

/* etm_check_exact(), for a recording of which every job may be excluded. */
bool etm_check_watched(const struct etm_decoded *decoded, struct verdict *verdict);

/* Fails unless there are such packets if they were asked for, and none if they were not. */
bool etm_check_presence(bool asked, u64 count, const char *packets, struct verdict *verdict);

typedef void etm_check_fn(const struct etm_decoded *decoded, struct verdict *verdict);

/* Fails if any bytes come under a trace ID that no watched CPU has. */
etm_check_fn etm_check_no_other_source;

/*
 * Packets may name an address outside a filter, such as where a return goes. Nothing may run there.
 */
bool etm_check_filtered(const struct etm_decoded *decoded, struct verdict *verdict);

/* Judges evidence that has FACT_MUST_REFUSE, and returns false for any other evidence. */
bool etm_judge_refusal(const struct evidence *evidence, struct verdict *verdict);

/* The judge of cases that ask for no more than exact paths. */
void etm_judge_exact(const struct evidence *evidence, struct verdict *verdict);
/* The same, with no trace from any other source. It takes refusals and expected errnos too. */
void etm_judge_alone(const struct evidence *evidence, struct verdict *verdict);
/* The body of a judge that asks for exact paths, and then for one more check. */
void etm_judge_exact_and(const struct evidence *evidence, etm_check_fn *check,
			 struct verdict *verdict);
