// SPDX-License-Identifier: MIT
/*
 * Cases about autofdo, the configuration that Linux brings. Its two counters strobe the trace: on
 * for a window of cycles, and then off for a period of so many windows.
 */
#include <errno.h>

#include "base/clock.h"
#include "harness/etm/exact.h"
#include "harness/etm/explain.h"
#include "harness/etm/sysfs.h"
#include "harness/system.h"

#define STROBING_DIR CONFIGFS_DIR "/cs-syscfg/features/strobing/params"
#define WINDOW 5000
#define SYSFS_PERIOD 8
#define LAST_PRESET 9
#define COUNTER_MAX 0xffff
#define PERIOD_COUNTER 1

/* So many strobes that the first and the last matter little. */
#define STROBES 24
/* Trace starts and stops at branches, and the windows also fall on interrupts. */
#define SHARE_TOLERANCE 2
/* What the trace bus may still hold of an earlier session. */
#define MAX_STALE_BYTES 64
/* Hundreds of the longest windows, where a session with no work has a few. */
#define LONG_ITERATIONS 12000

static const struct {
	u32 number, period;
} presets[] = { { 1, 2 }, { 3, 8 }, { 5, 64 } };

static const char *lacks_strobing(const struct board *board, const struct target *target,
				  struct error *why)
{
	int cpu = cpuset_first(&target->cpus);
	struct etm_resources has = etm_resources(board_tracer(board, cpu));

	if (board->etm.autofdo_id && has.counters >= 2 && has.selectors >= 4)
		return NULL;
	if (board->etm.autofdo_id)
		error_write(why, "the tracer of cpu%d lacks the two counters that autofdo takes",
			    cpu);
	else
		error_write(why, "the kernel lists no cs_etm/events/autofdo");
	return "no autofdo";
}

static struct job straight_job(int cpu, u64 iterations)
{
	return (struct job){ .routine = ROUTINE_UNROLLED, .cpu = cpu, .count = iterations };
}

static struct job strobed_job(int cpu, u32 period)
{
	return straight_job(cpu, (u64)STROBES * WINDOW * (period + 1) / UNROLLED_ADDS);
}

static bool record_presets(struct case_ctx *ctx, const struct target *target)
{
	int cpu = cpuset_first(&target->cpus);
	struct job marker = marker_job(0, cpu, MIXED_BITS);
	struct record_config config, plain;
	SESSION(session, ctx);

	if (!etm_prepare(&session, target, 1, &plain))
		return false;
	config = plain;
	event_set_term(config.event, "configid", ctx->board->etm.autofdo_id);
	array_for_each(preset, presets) {
		struct job straight = strobed_job(cpu, preset->period);

		event_set_term(config.event, "preset", preset->number);
		fact_set(&session.facts, "period", preset->period);
		if (!session_record_with(&session, &config, &straight, 1))
			return false;
	}
	session.facts = (struct facts){ 0 };
	if (!session_record_with(&session, &plain, &marker, 1))
		return false;
	event_set_term(config.event, "preset", LAST_PRESET + 1);
	fact_set(&session.facts, FACT_MUST_REFUSE, true);
	return session_record_with(&session, &config, &marker, 1);
}

static void check_share(const struct etm_decoded *decoded, u64 period, struct verdict *verdict)
{
	const struct thread_trace *thread = &decoded->threads.items[0];
	u64 ran = path_length(&decoded->evidence->workload, thread->tid, thread->cpu);
	u64 min = ran / (period + 1) / SHARE_TOLERANCE, max = ran / (period + 1) * SHARE_TOLERANCE;

	if (thread->instructions >= min && thread->instructions <= max)
		return;
	if (etm_explain_stage(decoded, thread->cpu, verdict))
		return;
	verdict_fail(verdict, STAGE_COMPARE,
		     "the trace is not strobed with a period of %" PRIu64 " windows", period);
	verdict_wanted(verdict, "%" PRIu64 " to %" PRIu64 " of the %" PRIu64 " instructions", min,
		       max, ran);
	verdict_found(verdict, "%" PRIu64, thread->instructions);
}

/*
 * Strobed trace is a few hundred bytes, and a context switch splits it into blocks. So the share
 * could be right with a whole block garbled.
 */
static void check_all_decodes(const struct etm_decoded *decoded, struct verdict *verdict)
{
	const struct etm_stats *stats = etm_decoder_stats(decoded->decoder);
	u64 undecoded = stats->unclaimed;

	array_for_each(id, stats->ids)
		undecoded += id->skipped;
	etm_check_no_other_source(decoded, verdict);
	if (undecoded <= MAX_STALE_BYTES)
		return;
	verdict_fail(verdict, STAGE_DECODE, "the strobed trace is damaged, with no loss flagged");
	verdict_wanted(verdict, "at most %d bytes that do not decode", MAX_STALE_BYTES);
	verdict_found(verdict, "%" PRIu64, undecoded);
}

static void judge(const struct evidence *evidence, struct verdict *verdict)
{
	u64 period = fact_value(&evidence->facts, "period");
	ETM_DECODED(decoded);

	if (!period || !evidence->workload.jobs.len) {
		etm_judge_alone(evidence, verdict);
	} else if (etm_decode_evidence(evidence, &decoded, verdict) &&
		   !etm_explain_loss(&decoded, verdict)) {
		check_share(&decoded, period, verdict);
		check_all_decodes(&decoded, verdict);
		etm_conclude(&decoded, verdict);
	}
}

/* Nobody knows which windows a strobed trace should have. */
#define WINDOWS_UNKNOWN (DAMAGE_CUT_SHORT | DAMAGE_SWAPPED_HALVES)

DEFINE_CASE(etm_configuration,
	.summary = "autofdo's configid strobes the trace as each preset says, leaves the next event alone, and refuses a preset that it lacks",
	.needs = { .pmu = PMU_ETM, .comparators = true, .bare_filters = true, .lacks = lacks_strobing },
	.event = "cs_etm//u",
	.scope = SCOPE_THREAD,
	.targets = etm_core_types,
	.record = record_presets,
	.judge = judge,
	.unchecked = WINDOWS_UNKNOWN);

/* The kernel lets go of an earlier event's configuration from a work queue. */
static bool set_parameter(struct case_ctx *ctx, const char *path, u32 value)
{
	AUTO_FREE char *old = file_text("%s", path), *text = xasprintf("%u", value);
	u64 deadline = case_soft_deadline(ctx);

	while (old && file_try_write(path, old) == EBUSY && clock_ms() < deadline)
		sleep_ms(1);
	return case_write(ctx, path, text);
}

/* A preset that is chosen here could not be taken back, so the parameters are set instead. */
static bool enable_autofdo(struct session *session, u32 window, u32 period)
{
	struct case_ctx *ctx = session->ctx;

	fact_set(&session->facts, "period", period);
	return set_parameter(ctx, STROBING_DIR "/window/value", window) &&
	       set_parameter(ctx, STROBING_DIR "/period/value", period) &&
	       case_write(ctx, AUTOFDO_DIR "/enable", "1");
}

static bool disable_autofdo(struct session *session)
{
	fact_set(&session->facts, "period", 0);
	return case_write(session->ctx, AUTOFDO_DIR "/enable", "0");
}

static bool record_and_read_counter(struct session *session, const struct record_config *config,
				    u64 iterations, u64 *counter)
{
	struct job straight = straight_job(cpuset_first(&config->cpus), iterations);

	if (!sysfs_start(session, config) || !session_run(session, &straight, 1) ||
	    !sysfs_stop(session) ||
	    !tracer_write(session->ctx, straight.cpu, "cntr_idx", PERIOD_COUNTER))
		return false;
	file_number(counter, "%s", tracer_attribute(straight.cpu, "cntr_val").path);
	return true;
}

/*
 * The end of a session saves the counters, so that the next session goes on with the same period.
 */
static bool check_carried_over(struct session *session, const struct record_config *config)
{
	struct case_ctx *ctx = session->ctx;
	u64 first = 0, second = 0;

	if (!sysfs_program(session, config) ||
	    !record_and_read_counter(session, config, LONG_ITERATIONS, &first) ||
	    !record_and_read_counter(session, config, 1, &second))
		return false;
	if (second <= first && first < COUNTER_MAX)
		return true;
	verdict_fail(
		&ctx->verdict, STAGE_RECORD,
		"kernel fault: the configuration's counter did not carry over from one session to the next");
	verdict_found(&ctx->verdict,
		      "0x%" PRIx64 " after the first session, and 0x%" PRIx64 " after the second",
		      first, second);
	/* A session that was held up for seconds may have seen the counter reload. */
	verdict_retry(&ctx->verdict, RETRY_SAME_WORK);
	return false;
}

static bool record_through_configfs(struct case_ctx *ctx, const struct target *target)
{
	int cpu = cpuset_first(&target->cpus);
	struct job marker = marker_job(0, cpu, MIXED_BITS),
		   strobed = strobed_job(cpu, SYSFS_PERIOD);
	struct record_config config;
	SESSION(session, ctx);
	bool passed;

	if (!case_expect_text(ctx, AUTOFDO_DIR "/enable", "0") ||
	    !case_expect_write(ctx, AUTOFDO_DIR "/preset", "10", EINVAL) ||
	    !sysfs_prepare(&session, target, 1, &config))
		return false;
	passed = enable_autofdo(&session, WINDOW, SYSFS_PERIOD) &&
		 etm_record_in_mode(&session, &config, &strobed, 1) && disable_autofdo(&session) &&
		 enable_autofdo(&session, COUNTER_MAX, COUNTER_MAX) &&
		 check_carried_over(&session, &config);
	return disable_autofdo(&session) && passed &&
	       etm_record_in_mode(&session, &config, &marker, 1);
}

static const char *lacks_parameters(const struct board *board, const struct target *target,
				    struct error *why)
{
	if (!board->etm.autofdo_preset)
		return lacks_strobing(board, target, why);
	error_write(why, "a preset in " AUTOFDO_DIR
			 " overrides the parameters, and cannot be taken back");
	return "preset chosen";
}

DEFINE_CASE(etm_sysfs_configuration,
	.summary = "autofdo, enabled in configfs, strobes sysfs sessions, carries its counters from one session to the next, and is gone once disabled",
	.order = ORDER_LATE,
	.needs = { NEEDS_OF_SYSFS, .kernel = KERNEL_WITH_SAFE_RESET, .facilities = FACILITY_CONFIGFS, .lacks = lacks_parameters },
	.targets = etm_core_types,
	.record = record_through_configfs,
	.judge = judge,
	.unchecked = WINDOWS_UNKNOWN,
	.commits = COMMITS("coresight/etm4: fix missing disable active config (895b12b7d7b8)"));
