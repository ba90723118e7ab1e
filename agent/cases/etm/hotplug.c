// SPDX-License-Identifier: MIT
/* Cases that take a CPU offline. */
#include "harness/etm/features.h"
#include "harness/system.h"

static int last_cpu(const struct target *target)
{
	return cpuset_nth(&target->cpus, cpuset_count(&target->cpus) - 1);
}

/*
 * The driver may take a CPU's tracer out of sysfs while the CPU is offline, but must put it back.
 */
static bool record_hotplug(struct case_ctx *ctx, const struct target *target)
{
	struct target first = { target->sink, cpuset_of(cpuset_first(&target->cpus)) };
	bool passed;

	if (!case_set_online(ctx, last_cpu(target), false))
		return false;
	passed = etm_record_markers(ctx, &first);
	return case_set_online(ctx, last_cpu(target), true) && passed && case_reprobe(ctx) &&
	       etm_check_routed(ctx, target) && etm_record_markers(ctx, target);
}

DEFINE_CASE(etm_hotplug,
	.summary = "trace works while a CPU is offline, and on that CPU once it is back",
	.order = ORDER_LATER,
	.needs = { .pmu = PMU_ETM, .privilege = PRIVILEGE_ROOT, .two_cpus = true, .hotplug = true },
	.event = "cs_etm//u",
	.scope = SCOPE_CPU,
	.targets = etm_all_cpus,
	.record = record_hotplug,
	.judge = etm_judge_exact,
	.opt_in = OPT_IN_DISTURB,
	.reprobe = true);

static bool cycle_cpu(struct session *session)
{
	return case_cycle_cpu(session->ctx, cpuset_first(&session->evidence.config.cpus));
}

static bool record_features(struct case_ctx *ctx, const struct target *target)
{
	struct target last = { board_default_sink(ctx->board, last_cpu(target)),
			       cpuset_of(last_cpu(target)) };
	struct record_config config;
	SESSION(session, ctx);

	session.after_enable = cycle_cpu;
	return etm_prepare(&session, &last, 1, &config) && etm_record_options(&session, &config) &&
	       etm_record_comparators(&session, &config);
}

/* Per-thread, because perf ends a CPU's own events when the CPU goes offline. */
DEFINE_CASE(etm_hotplug_options,
	.summary = "an enabled event keeps every option and every address comparator while its CPU goes offline and comes back",
	.order = ORDER_LATER,
	.needs = { .pmu = PMU_ETM, .privilege = PRIVILEGE_ROOT, .two_cpus = true, .comparators = true, .bare_filters = true, .hotplug = true },
	.event = "cs_etm//u",
	.scope = SCOPE_THREAD,
	.targets = etm_all_cpus,
	.record = record_features,
	.judge = etm_judge_features,
	.opt_in = OPT_IN_DISTURB,
	.reprobe = true);
