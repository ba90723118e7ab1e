// SPDX-License-Identifier: MIT
/*
 * Cases about the drivers' error paths and leaks, which take a kernel that is built for debugging.
 */
#include "harness/allocations.h"

#include "harness/etm/drivers.h"
#include "harness/etm/exact.h"
#include "harness/etm/sysfs.h"
#include "harness/system.h"

static bool takes_sysfs(const struct board *board, const struct target *target)
{
	int cpu = cpuset_first(&target->cpus);

	return target->sink->kind != SINK_TRBE && target->sink->kind != SINK_OTHER &&
	       board->etm.comparators[cpu] && kernel_at_least(board, 6, 3) &&
	       !sink_is_bypassed_to_avoided(board, target->sink, &target->cpus);
}

static bool record_each_mode(struct case_ctx *ctx, const struct target *target)
{
	struct job marker = marker_job(0, cpuset_first(&target->cpus), MIXED_BITS);
	struct record_config config;
	SESSION(session, ctx);

	if (!etm_prepare(&session, target, 1, &config))
		return false;
	for (enum scope scope = SCOPE_CPU; scope <= SCOPE_TASK; scope++) {
		config.scope = scope;
		if (!session_open_as_new_owner(&session, &config) ||
		    !session_record(&session, &marker, 1, JOBS_IN_TURN))
			return false;
	}
	recorder_close(&session.recorder);
	return !takes_sysfs(ctx->board, target) ||
	       (sysfs_take_over(&session, target, &config) &&
		etm_record_in_mode(&session, &config, &marker, 1));
}

static void run_and_scan(struct case_ctx *ctx, record_fn *record)
{
	CLEANUP(targets_free)
	struct targets targets = case_targets(ctx->test->def, ctx->board, ctx->scale.group);

	case_mark_allocations();
	vec_for_each(target, &targets.list)
		if (!record(ctx, target))
			return;
	case_check_leaks(ctx);
}

static void run_leaks(struct case_ctx *ctx)
{
	run_and_scan(ctx, record_each_mode);
}

DEFINE_CASE(etm_leaks,
	.summary = "kmemleak finds nothing that sessions of each scope, and through sysfs, have leaked on each kind of sink",
	.order = ORDER_LATER,
	.needs = { .pmu = PMU_ETM, .privilege = PRIVILEGE_ROOT, .facilities = FACILITY_KMEMLEAK },
	.event = "cs_etm//u",
	.scope = SCOPE_CPU,
	.targets = etm_sink_kinds,
	.run = run_leaks,
	.judge = etm_judge_exact,
	.commits = COMMITS("coresight: tmc: sg: Do not leak sg_table"),
	.opt_in = OPT_IN_DISTURB);

static bool fail_in_each_mode(struct session *session, struct record_config *config)
{
	struct case_ctx *ctx = session->ctx;
	struct target target = { &config->sink, config->cpus };
	struct record_config sysfs = *config;

	for (config->scope = SCOPE_CPU; config->scope <= SCOPE_THREAD; config->scope++) {
		config->snapshot = config->scope == SCOPE_THREAD;
		if (!case_fail_each_allocation(ctx, config))
			return false;
	}
	config->snapshot = false;
	return !takes_sysfs(ctx->board, &target) ||
	       (sysfs_take_over(session, &target, &sysfs) && sysfs_program(session, &sysfs) &&
		case_fail_each_in_write(
			ctx, tracer_attribute(cpuset_first(&config->cpus), "enable_source").path,
			"1", "0"));
}

/* Each page of a buffer is an allocation, so the buffers are small. */
static bool fail_allocations(struct case_ctx *ctx, const struct target *target)
{
	struct record_config config;
	SESSION(session, ctx);

	if (!etm_prepare(&session, target, 0, &config))
		return false;
	config.aux_size = small_aux_size(ctx);
	if (target->sink->kind != SINK_ETR)
		return fail_in_each_mode(&session, &config);
	return sysfs_set_size(ctx, &config, config.aux_size) &&
	       etr_in_each_buffer_mode(&session, &config, fail_in_each_mode);
}

static bool record_after_failures(struct case_ctx *ctx, const struct target *target)
{
	return fail_allocations(ctx, target) && etm_record_markers(ctx, target);
}

/* Linux 7.3 keeps its modules from being unloaded afterwards: see etm_allocation_leaks. */
DEFINE_CASE(etm_allocation_failures,
	.summary = "on each kind of sink, each allocation of open, map and enable fails in turn with no warning, and the trace is then exact",
	.order = ORDER_LAST,
	.needs = { .pmu = PMU_ETM, .privilege = PRIVILEGE_ROOT, .facilities = FACILITY_FAULT_INJECTION },
	.event = "cs_etm//u",
	.scope = SCOPE_CPU,
	.targets = etm_sink_kinds,
	.record = record_after_failures,
	.judge = etm_judge_exact,
	.commits = COMMITS("coresight: trbe: Return NULL pointer for allocation failures (8a55c161f7f9)"),
	.opt_in = OPT_IN_DISTURB);

static void run_allocation_leaks(struct case_ctx *ctx)
{
	CLEANUP(targets_free)
	struct targets targets = case_targets(ctx->test->def, ctx->board, ctx->scale.group);
	NAMES(modules);

	run_and_scan(ctx, record_after_failures);
	vec_for_each(target, &targets.list)
		etm_route_modules(ctx->board, target, &modules);
	if (ctx->verdict.outcome != OUTCOME_FAIL)
		modules_check_released(ctx, &modules);
}

DEFINE_CASE(etm_allocation_leaks,
	.summary = "failed allocations leak no memory, and no reference to a module",
	.order = ORDER_LAST,
	.needs = { .pmu = PMU_ETM, .privilege = PRIVILEGE_ROOT, .facilities = FACILITY_FAULT_INJECTION | FACILITY_KMEMLEAK },
	.event = "cs_etm//u",
	.scope = SCOPE_CPU,
	.targets = etm_sink_kinds,
	.run = run_allocation_leaks,
	.judge = etm_judge_exact,
	.known_bug = "path-leak",
	.opt_in = OPT_IN_BY_NAME);
