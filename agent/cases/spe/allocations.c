// SPDX-License-Identifier: MIT
/*
 * Cases about the driver's error paths and leaks, which take a kernel that is built for debugging.
 */
#include "harness/allocations.h"

#include "harness/spe/account.h"
#include "harness/spe/target.h"

static bool record_after_failures(struct case_ctx *ctx, const struct target *target)
{
	struct record_config config = spe_config(ctx, target);

	config.aux_size = small_aux_size(ctx);
	for (config.scope = SCOPE_CPU; config.scope <= SCOPE_THREAD; config.scope++) {
		config.snapshot = config.scope == SCOPE_THREAD;
		if (!case_fail_each_allocation(ctx, &config))
			return false;
	}
	return spe_record_each_cpu(ctx, target);
}

DEFINE_CASE(spe_allocation_failures,
	.summary = "each allocation of open, map and enable fails in turn with no warning, and sampling then works",
	.order = ORDER_LATER,
	.needs = { .pmu = PMU_SPE, .privilege = PRIVILEGE_ROOT, .facilities = FACILITY_FAULT_INJECTION },
	.event = "arm_spe/jitter/u",
	.scope = SCOPE_THREAD,
	.targets = spe_core_types,
	.record = record_after_failures,
	.judge = spe_judge_samples,
	.opt_in = OPT_IN_DISTURB);

static bool record_and_scan(struct case_ctx *ctx, const struct target *target)
{
	bool injects = ctx->board->facilities & FACILITY_FAULT_INJECTION;

	case_mark_allocations();
	return (injects ? record_after_failures : spe_record_each_cpu)(ctx, target) &&
	       case_check_leaks(ctx);
}

DEFINE_CASE(spe_leaks,
	.summary = "kmemleak finds nothing that SPE events have leaked, even where their allocations were made to fail",
	.order = ORDER_LATER,
	.needs = { .pmu = PMU_SPE, .privilege = PRIVILEGE_ROOT, .facilities = FACILITY_KMEMLEAK },
	.event = "arm_spe/jitter/u",
	.scope = SCOPE_THREAD,
	.targets = spe_core_types,
	.record = record_and_scan,
	.judge = spe_judge_samples,
	.opt_in = OPT_IN_DISTURB);
