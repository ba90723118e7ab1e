// SPDX-License-Identifier: MIT
/* Cases in which sysfs and perf want the same tracer or the same sink. */
#include <errno.h>
#include <fcntl.h>

#include "harness/etm/exact.h"
#include "harness/etm/sysfs.h"
#include "harness/system.h"

#define KERNEL_WITH_SAFE_DISABLE                                                     \
	{                                                                            \
		{ 6, 9 }, "no safe disable",                                         \
			"writing 0 to enable_source under perf can crash the kernel" \
	}

static bool expect_busy(struct case_ctx *ctx, const struct target *target)
{
	cpuset_for_each(cpu, &target->cpus)
		if (!case_expect_write(ctx, tracer_attribute(cpu, "enable_source").path, "1",
				       EBUSY) ||
		    !case_expect_text(ctx, tracer_attribute(cpu, "enable_source").path, "0"))
			return false;
	return true;
}

static bool expect_unreadable(struct case_ctx *ctx, const struct sink *sink)
{
	AUTO_FREE char *path = xasprintf("/dev/%s", sink->name);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	return case_expect_errno(ctx, EINVAL, fd < 0 ? errno : 0,
				 "opening %s while perf uses the sink", path);
}

/* perf traces the first CPU. With intrude, sysfs then asks for the sink from each CPU. */
static bool record_perf_first(struct case_ctx *ctx, const struct target *target, bool intrude)
{
	int cpu = cpuset_first(&target->cpus);
	struct job before = marker_job(0, cpu, 1), after = marker_job(0, cpu, 2);
	struct record_config config, sysfs;
	SESSION(session, ctx);

	if (!etm_prepare(&session, &(struct target){ target->sink, cpuset_of(cpu) }, 1, &config))
		return false;
	sysfs = config;
	return sysfs_take_over(&session, target, &sysfs) && session_open(&session, &config) &&
	       session_start(&session, &before, 1, JOBS_IN_TURN) && session_finish(&session) &&
	       tracer_write(ctx, cpu, "enable_source", 0) &&
	       (!intrude || expect_busy(ctx, target)) &&
	       (target->sink->kind == SINK_ETB || expect_unreadable(ctx, target->sink)) &&
	       session_run(&session, &after, 1) && session_stop(&session) &&
	       session_judge(&session);
}

/* sysfs traces the first CPU, and perf then asks for the sink from each CPU. */
static bool record_sysfs_first(struct case_ctx *ctx, const struct target *target)
{
	int cpu = cpuset_first(&target->cpus);
	struct target first = { target->sink, cpuset_of(cpu) };
	struct job before = marker_job(0, cpu, 3), after = marker_job(0, cpu, 4);
	struct record_config config, sysfs;
	SESSION(session, ctx);
	SESSION(perf, ctx);
	struct error err;

	if (!sysfs_prepare(&session, &first, 1, &sysfs) || !sysfs_program(&session, &sysfs))
		return false;
	config = etm_config(&session, target);
	fact_set(&perf.facts, FACT_MUST_REFUSE, true);
	if (!session_open(&perf, &config) || !sysfs_start(&session, &sysfs) ||
	    !session_run(&session, &before, 1))
		return false;
	if (recorder_start(&perf.recorder, &perf.evidence, &err))
		return case_error(ctx, STAGE_RECORD, &err);
	return session_stop(&perf) && session_judge(&perf) && session_run(&session, &after, 1) &&
	       sysfs_stop(&session) && session_judge(&session);
}

/*
 * An ETF that turns sysfs away keeps a pointer to freed memory, so that part has a case of its own.
 */
static bool record_both_orders(struct case_ctx *ctx, const struct target *target)
{
	return record_sysfs_first(ctx, target) &&
	       record_perf_first(ctx, target, target->sink->kind == SINK_ETR);
}

DEFINE_CASE(etm_sysfs_and_perf,
	.summary = "whichever of sysfs and perf has a sink keeps its exact trace; perf is turned away from each kind of sink, and sysfs from an ETR",
	.order = ORDER_LATE,
	.needs = { NEEDS_OF_SYSFS, .kernel = KERNEL_WITH_SAFE_DISABLE },
	.event = "cs_etm//u",
	.scope = SCOPE_CPU,
	.targets = etm_shared_sinks,
	.record = record_both_orders,
	.judge = etm_judge_alone,
	.commits = COMMITS("coresight: Fix crash when Perf and sysfs modes are used concurrently (287e82cf69aa)"),
	.two_sinks = true);

/* Once sysfs has been turned away, the sink has no trace to give, and still works. */
static bool record_busy_sink(struct case_ctx *ctx, const struct target *target)
{
	AUTO_FREE char *path = xasprintf("/dev/%s", target->sink->name);
	AUTO_CLOSE int fd = -1;

	if (!record_perf_first(ctx, target, true))
		return false;
	fd = target->sink->kind == SINK_ETB ? -1 : open(path, O_RDONLY | O_CLOEXEC);
	return (fd < 0 ||
		case_expect_errno(ctx, EINVAL, 0, "opening %s, which holds no trace,", path)) &&
	       record_sysfs_first(ctx, target);
}

DEFINE_CASE(etm_sysfs_busy_sink,
	.summary = "a sink that has turned sysfs away for perf's sake has nothing to read, and then works through sysfs",
	.order = ORDER_LAST,
	.needs = { NEEDS_OF_SYSFS, .kernel = KERNEL_WITH_SAFE_DISABLE },
	.event = "cs_etm//u",
	.scope = SCOPE_CPU,
	.targets = etm_shared_sinks,
	.record = record_busy_sink,
	.judge = etm_judge_alone,
	.known_bug = "etf-freed-buffer",
	.opt_in = OPT_IN_BY_NAME,
	.two_sinks = true);
