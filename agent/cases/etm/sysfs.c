// SPDX-License-Identifier: MIT
/* Cases about sessions that are run through sysfs: their sources, their buffers, and perf. */
#include "harness/etm/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "harness/etm/exact.h"
#include "harness/system.h"

#define WALK_ITERATIONS 32
/* Larger buffers would take the decoder past its share of a small budget. */
#define MAX_WRAPPED_SIZE (64 * KIB)
/* Just more than the page allocator can give in one piece, with pages of 4 KiB. */
#define LARGE_BUFFER (4 * MIB + 64 * KIB)
/* The ns_exlevel_vinst that excludes EL0. */
#define EXCLUDE_USER 1
#define AXICTL_SCATTER_GATHER BIT(7)

/* The marker spells a count of the case's instructions so far, so that stale trace differs. */
static bool record_routines(struct session *session, const struct record_config *config)
{
	u64 so_far = verdict_measure(&session->ctx->verdict, "instructions");
	int cpu = cpuset_first(&config->cpus);
	struct job jobs[] = {
		marker_job(0, cpu, (u16)~so_far),
		{ .routine = ROUTINE_CALLS,
		  .cpu = cpu,
		  .count = 2,
		  .value = calls_value(MIXED_BITS, 0) },
		walk_job(cpu, case_scale_count(session->ctx, WALK_ITERATIONS)),
	};

	return sysfs_record(session, config, jobs, ARRAY_SIZE(jobs));
}

/*
 * The second session finds the tracer programmed, and must find nothing of the first in the sink.
 */
static bool record_twice(struct case_ctx *ctx, const struct target *target)
{
	struct record_config config;
	SESSION(session, ctx);

	return sysfs_prepare(&session, target, 1, &config) && sysfs_program(&session, &config) &&
	       record_routines(&session, &config) && record_routines(&session, &config);
}

DEFINE_CASE(etm_sysfs,
	.summary = "on each kind of sink that has a file in /dev, trace that is enabled through sysfs reads back exactly",
	.order = ORDER_LATE,
	.needs = { NEEDS_OF_SYSFS, .kernel = KERNEL_WITH_SAFE_RESET },
	.targets = etm_sink_kinds,
	.record = record_twice,
	.judge = etm_judge_alone);

/* A second 1 in enable_source changes nothing, so one 0 still stops the tracer. */
static bool record_one_leaving(struct session *session, const struct record_config *config,
			       size_t nth)
{
	struct job jobs[MAX_JOBS];
	size_t count = markers_on(&config->cpus, jobs);

	if (!sysfs_start(session, config) || !session_run(session, jobs, count) ||
	    !tracer_write(session->ctx, jobs[nth].cpu, "enable_source", 1) ||
	    !tracer_write(session->ctx, jobs[nth].cpu, "enable_source", 0))
		return false;
	jobs[nth].excluded = true;
	return session_run(session, jobs, count) && sysfs_stop(session) && session_judge(session);
}

static bool record_sources(struct case_ctx *ctx, const struct target *target)
{
	u32 count = cpuset_count(&target->cpus);
	struct record_config config;
	SESSION(session, ctx);

	if (!sysfs_prepare(&session, target, count, &config) || !sysfs_program(&session, &config))
		return false;
	for (u32 i = 0; i < count; i++)
		if (!record_one_leaving(&session, &config, i))
			return false;
	return true;
}

DEFINE_CASE(etm_sysfs_sources,
	.summary = "through sysfs, up to three CPUs trace to one sink, and each can stop while the others go on",
	.order = ORDER_LATE,
	.needs = { NEEDS_OF_SYSFS, .kernel = KERNEL_WITH_SAFE_RESET, .shared_sink = true },
	.targets = etm_shared_sinks,
	.record = record_sources,
	.judge = etm_judge_alone,
	.commits = COMMITS("coresight: Fix run time warnings while reusing ETR buffer (bd2767ec3df2)"));

static bool check_one_reader(struct case_ctx *ctx, const struct sink *sink)
{
	AUTO_FREE char *path = xasprintf("/dev/%s", sink->name);
	AUTO_CLOSE int first = open(path, O_RDONLY | O_CLOEXEC), second = -1;

	if (!case_expect_errno(ctx, 0, first < 0 ? errno : 0, "opening %s during a session", path))
		return false;
	second = open(path, O_RDONLY | O_CLOEXEC);
	return case_expect_errno(ctx, EBUSY, second < 0 ? errno : 0, "a second reader of %s", path);
}

/* The second CPU's tracer keeps the session going, while the first CPU's is started and read. */
static bool record_while_running(struct case_ctx *ctx, const struct target *target)
{
	int keeper = cpuset_nth(&target->cpus, 1);
	struct record_config config;
	SESSION(session, ctx);
	bool passed;

	if (!sysfs_prepare(&session, target, 1, &config) || !sysfs_program(&session, &config))
		return false;
	config.cpus = cpuset_of(cpuset_first(&target->cpus));
	passed = tracer_write(ctx, keeper, "enable_source", 1) &&
		 record_routines(&session, &config) && record_routines(&session, &config) &&
		 check_one_reader(ctx, target->sink);
	/* After a failure too, or a retry would find the sink busy. */
	return tracer_write(ctx, keeper, "enable_source", 0) && passed &&
	       record_routines(&session, &config);
}

DEFINE_CASE(etm_sysfs_read,
	.summary = "a sink that is read during a sysfs session gives the trace since the last read, starts again, and turns a second reader away",
	.order = ORDER_LATE,
	.needs = { NEEDS_OF_SYSFS, .kernel = KERNEL_WITH_SAFE_RESET, .shared_sink = true },
	.targets = etm_shared_sinks,
	.record = record_while_running,
	.judge = etm_judge_exact);

/* Each of these settings alone would keep the workload out of the trace, or end its trace early. */
static bool block_trace(struct session *session, int cpu)
{
	struct filter all = etm_range(session, LABEL_traced_start, LABEL_traced_end);
	AUTO_FREE char *left_out =
		xasprintf("0x%" PRIx64 " 0x%" PRIx64 " 1", all.address, all.address + all.size);
	struct case_ctx *ctx = session->ctx;
	u32 last = 2U * ctx->board->etm.comparators[cpu] - 1;

	if (!tracer_write(ctx, cpu, "reset", 1) || !tracer_write(ctx, cpu, "mode", 0) ||
	    !tracer_write(ctx, cpu, "event_vinst", 0) ||
	    !tracer_write(ctx, cpu, "ns_exlevel_vinst", EXCLUDE_USER) ||
	    !tracer_write(ctx, cpu, "addr_stop", workload_label(&session->workload, LABEL_marker)))
		return false;
	return last < 3 ||
	       (tracer_write(ctx, cpu, "addr_idx", last - 1) &&
		case_expect_write(ctx, tracer_attribute(cpu, "addr_range").path, left_out, 0));
}

static bool record_reset(struct case_ctx *ctx, const struct target *target)
{
	int cpu = cpuset_first(&target->cpus);
	struct record_config config;
	SESSION(session, ctx);

	if (!sysfs_prepare(&session, target, 1, &config))
		return false;
	config.thread_ids = false;
	return block_trace(&session, cpu) && tracer_write(ctx, cpu, "reset", 1) &&
	       sysfs_write_filters(ctx, cpu, &config) && record_routines(&session, &config);
}

DEFINE_CASE(etm_sysfs_reset,
	.summary = "after reset, no earlier filter is left, and a tracer that is given only a range traces that range",
	.order = ORDER_LATE,
	.needs = { NEEDS_OF_SYSFS, .kernel = KERNEL_WITH_SAFE_RESET },
	.targets = etm_core_types,
	.record = record_reset,
	.judge = etm_judge_alone);

/* With wrap, the walk outgrows the buffer. Else the walk fills up to half of the buffer. */
static struct job walk_for(struct session *session, struct record_config *config, bool wrap)
{
	u64 size = MIN(config->sink_size, MAX_WRAPPED_SIZE);
	int cpu = cpuset_first(&config->cpus);
	struct job walk;

	config->aux_size = MIN(size, session->ctx->scale.aux_size);
	fact_set(&session->facts, "min_trace_bytes", wrap ? size : 0);
	walk = wrap ? walk_past(session->ctx, cpu, size) :
		      walk_job(cpu, size / 2 / WALK_ITERATION_BYTES);
	walk.value = verdict_measure(&session->ctx->verdict, "instructions");
	return walk;
}

static bool record_walk(struct session *session, struct record_config *config, bool wrap)
{
	struct job walk = walk_for(session, config, wrap);

	return sysfs_record(session, config, &walk, 1);
}

/* The driver silently takes another mode if it cannot allocate a buffer in the preferred mode. */
static bool check_buffer_mode(struct case_ctx *ctx, const struct sink *sink)
{
	AUTO_FREE char *mode = file_text("%s", sink_attribute(sink, "buf_mode_preferred").path);
	u64 control = 0;

	file_number(&control, "%s", sink_attribute(sink, "mgmt/axictl").path);
	if (!mode || !strcmp(mode, "auto") ||
	    !strcmp(mode, "tmc-sg") == !!(control & AXICTL_SCATTER_GATHER))
		return true;
	verdict_fail(&ctx->verdict, STAGE_RECORD,
		     "kernel fault: %s does not use the buffer mode %s, which it offers",
		     sink->name, mode);
	return false;
}

/* The session that is running keeps its buffer, even when a second source joins the session. */
static bool record_resized(struct session *session, struct record_config *config, u64 size)
{
	struct job walk = walk_for(session, config, true);
	struct cpuset others = cpuset_minus(&config->sink.cpus, &config->cpus);
	struct record_config second = *config;
	struct case_ctx *ctx = session->ctx;
	int cpu;

	others = cpuset_and(&others, &ctx->board->usable);
	cpu = cpuset_first(&others);
	if (cpu >= 0) {
		second.cpus = cpuset_of(cpu);
		if (!sysfs_claim(ctx, cpu) || !sysfs_program(session, &second))
			return false;
	}
	if (!sysfs_start(session, config) || !check_buffer_mode(ctx, &config->sink) ||
	    !sysfs_set_size(ctx, config, size))
		return false;
	if (cpu >= 0 && (!tracer_write(ctx, cpu, "enable_source", 1) ||
			 !tracer_write(ctx, cpu, "enable_source", 0)))
		return false;
	return session_run(session, &walk, 1) && sysfs_stop(session) && session_judge(session);
}

/* An ETR keeps the buffer of a session that nobody has read, and must not use it at a new size. */
static bool leave_unread(struct session *session, const struct record_config *config)
{
	return sysfs_start(session, config) &&
	       tracer_write(session->ctx, cpuset_first(&config->cpus), "enable_source", 0);
}

static bool record_sizes(struct session *session, struct record_config *config)
{
	struct case_ctx *ctx = session->ctx;
	u64 page = ctx->board->page_size, usual = sink_buffer_size(ctx->board, &config->sink);
	u64 least = MAX(page, 2 * ETM_SYNC_PERIOD),
	    odd = MAX(MIN(5 * page, MAX_WRAPPED_SIZE), least + page);

	return sysfs_set_size(ctx, config, least) && record_resized(session, config, odd) &&
	       record_walk(session, config, true) && leave_unread(session, config) &&
	       sysfs_set_size(ctx, config, least) && record_walk(session, config, true) &&
	       leave_unread(session, config) && sysfs_set_size(ctx, config, usual) &&
	       record_walk(session, config, false);
}

static bool record_buffer_sizes(struct case_ctx *ctx, const struct target *target)
{
	struct record_config config;
	SESSION(session, ctx);

	if (!sysfs_prepare(&session, target, 1, &config) || !sysfs_program(&session, &config))
		return false;
	if (target->sink->kind == SINK_ETR)
		return etr_in_each_buffer_mode(&session, &config, record_sizes);
	if (config.sink_size > MAX_WRAPPED_SIZE)
		verdict_note(&ctx->verdict, "%s was not filled, as it holds over 64 KiB",
			     target->sink->name);
	return record_walk(&session, &config, config.sink_size <= MAX_WRAPPED_SIZE);
}

static void judge_buffer(const struct evidence *evidence, struct verdict *verdict)
{
	u64 wanted = fact_value(&evidence->facts, "min_trace_bytes");
	ETM_DECODED(decoded);

	if (!etm_decode_evidence(evidence, &decoded, verdict))
		return;
	if (etm_check_with_gaps(&decoded, verdict) && evidence->sink_bytes.len < wanted) {
		verdict_fail(
			verdict, STAGE_RECORD,
			"a walk that should have filled the buffer gave less than the whole buffer");
		verdict_wanted(verdict, "%" PRIu64 " bytes", wanted);
		verdict_found(verdict, "%zu", evidence->sink_bytes.len);
		verdict_retry(verdict, RETRY_MORE_WORK);
	}
	etm_conclude(&decoded, verdict);
}

DEFINE_CASE(etm_sysfs_buffer_size,
	.summary = "through sysfs, a full buffer of up to 64 KiB reads back whole and ends with the newest trace, in each of an ETR's buffer modes and with buffer_size changed between sessions and during a session",
	.order = ORDER_LATE,
	.needs = { NEEDS_OF_SYSFS, .kernel = KERNEL_WITH_SAFE_RESET, .sink_size = 2 * ETM_SYNC_PERIOD },
	.targets = etm_sink_kinds,
	.record = record_buffer_sizes,
	.judge = judge_buffer,
	.memory = 4 * MAX_WRAPPED_SIZE);

/* An ETR that can use no table of pages may have to refuse such a buffer. */
static bool record_if_allocated(struct session *session, struct record_config *config)
{
	struct attribute enable = tracer_attribute(cpuset_first(&config->cpus), "enable_source");

	return file_try_write(enable.path, "1") == ENOMEM || record_routines(session, config);
}

static bool record_large_buffer(struct case_ctx *ctx, const struct target *target)
{
	struct record_config config;
	SESSION(session, ctx);

	return sysfs_prepare(&session, target, 1, &config) && sysfs_program(&session, &config) &&
	       record_routines(&session, &config) && sysfs_set_size(ctx, &config, LARGE_BUFFER) &&
	       etr_in_each_buffer_mode(&session, &config, record_if_allocated);
}

DEFINE_CASE(etm_large_buffer,
	.summary = "an ETR's buffer of over 4 MiB works or is refused with ENOMEM, with no warning, in each buffer mode",
	.order = ORDER_LATER,
	.needs = { NEEDS_OF_SYSFS, .kernel = KERNEL_WITH_SAFE_RESET, .etr = true },
	.targets = etm_sink_kinds,
	.record = record_large_buffer,
	.judge = etm_judge_alone,
	.commits = COMMITS("coresight: tmc-etr: Disable warnings for allocation failures (e5028011885a)"),
	.opt_in = OPT_IN_DISTURB,
	.memory = LARGE_BUFFER);
