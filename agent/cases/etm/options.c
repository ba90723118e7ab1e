// SPDX-License-Identifier: MIT
/*
 * Cases about the tracer's options. Each must show in the packets when it is asked
 * for, and be gone from the next event, which does not ask. The path stays exact.
 */
#include "cases/etm/exact.h"
#include "cases/etm/site.h"

#define TRCIDR0_BROADCAST (1u << 5)
#define TRCIDR0_CYCLE_COUNT (1u << 7)
#define TRCIDR0_RETURN_STACK (1u << 9)
#define TRCIDR0_TIMESTAMP_SIZE (0x1fu << 24)

/* Thousands of cycles, where a cycle count comes every 256. */
#define WALK_TURNS 128
#define FEWEST_TURNS 32
/* 77,000 instructions, in which the driver's counter asks for many timestamps. */
#define STRAIGHT_TURNS 64
#define FEWEST_PERIODIC 8
/* Many ticks even of a 32 kHz timestamp generator. */
#define NAP_US 2000
/* An exception costs its return address, its vector and the way back; so may each sync. */
#define ADDRESSES_PER_EXCEPTION 4

/* These need a filter. Without one, the count would take in code that we do not know. */
static bool counts_addresses(const struct settings *asked)
{
	return asked->return_stack || asked->branch_broadcast;
}

/* NULL if the tracer has all that is asked for. */
static const char *lacking(const struct trial *trial, int cpu)
{
	const struct settings *asked = &trial->test->def->event;
	u32 idr0 = board_tracer(trial->board, cpu)->idr0;

	if (asked->timestamps && !(idr0 & TRCIDR0_TIMESTAMP_SIZE))
		return "no timestamps";
	if (asked->cycle_counts && !(idr0 & TRCIDR0_CYCLE_COUNT))
		return "no cycle counts";
	if (asked->branch_broadcast &&
	    (!(idr0 & TRCIDR0_BROADCAST) || !pmu_field(&trial->board->etm.pmu, "branch_broadcast")))
		return "no branch broadcast";
	if (asked->return_stack && !(idr0 & TRCIDR0_RETURN_STACK))
		return "no return stack";
	if (counts_addresses(asked) && !trial->board->etm.comparators[cpu])
		return "no address filters";
	return NULL;
}

static bool on_then_off(struct trial *trial, const struct site *site, const struct deed *deeds,
			size_t count, bool off)
{
	SESSION(session, trial);
	struct setup setup;

	cpuset_for_each(cpu, &site->cpus)
		if (lacking(trial, cpu))
			return trial_pass_over(trial, lacking(trial, cpu),
					       "the tracer of cpu%d has %s", cpu,
					       lacking(trial, cpu));
	if (!etm_prepare(&session, site, 1, &setup) || !session_open(&session, &setup))
		return false;
	if (counts_addresses(&setup.asked) && !etm_filtered(&session))
		return etm_needs_bare_filters(trial);
	if (!session_take(&session, deeds, count, CREW_IN_TURN))
		return false;
	if (!off)
		return true;
	setup.asked = (struct settings){ .source = SOURCE_ETM, .scope = setup.asked.scope };
	setup.context &= !(trial->test->def->needs & NEED_ETM_CONTEXT);
	return session_open(&session, &setup) && session_take(&session, deeds, count, CREW_IN_TURN);
}

static bool attempt_walk(struct trial *trial, const struct site *site)
{
	struct deed walk = { .routine = ROUTINE_WALK,
			     .cpu = cpuset_first(&site->cpus),
			     .count = MAX(trial_work(trial, WALK_TURNS), FEWEST_TURNS) };

	return on_then_off(trial, site, &walk, 1, true);
}

/* Across the first two CPUs and back, since all tracers share one clock. */
static bool play_naps(struct trial *trial, const struct site *site, bool off)
{
	struct site pair = { site->sink, cpuset_of(cpuset_first(&site->cpus)) };
	struct deed naps[3];

	cpuset_add(&pair.cpus, cpuset_nth(&site->cpus, 1));
	for (u32 i = 0; i < ARRAY_SIZE(naps); i++)
		naps[i] = (struct deed){ .routine = ROUTINE_CALLS,
					 .cpu = cpuset_nth(&pair.cpus, i),
					 .count = 1,
					 .value = calls_value((u16)i, NAP_US) };
	return on_then_off(trial, &pair, naps,
			   (size_t)MIN(trial_work(trial, ARRAY_SIZE(naps)), ARRAY_SIZE(naps)), off);
}

static bool attempt_timestamps(struct trial *trial, const struct site *site)
{
	struct deed straight = { .routine = ROUTINE_UNROLLED,
				 .cpu = cpuset_first(&site->cpus),
				 .count = STRAIGHT_TURNS };

	return play_naps(trial, site, false) && on_then_off(trial, site, &straight, 1, false);
}

static bool attempt_no_timestamps(struct trial *trial, const struct site *site)
{
	return play_naps(trial, site, true);
}

struct times {
	u64 count, first, last;
	u64 before_fall, after_fall; /* the first step backwards */
};

static void note_time(void *arg, const struct etm_element *element)
{
	struct times *times = arg;

	if (element->kind != ETM_TIMESTAMP)
		return;
	if (!times->count++)
		times->first = element->timestamp;
	if (element->timestamp < times->last && !times->before_fall) {
		times->before_fall = times->last;
		times->after_fall = element->timestamp;
	}
	times->last = element->timestamp;
}

static bool read_exact(const struct evidence *evidence, struct etm_reading *reading,
		       struct times *times, struct verdict *verdict)
{
	reading->watch = times ? note_time : NULL;
	reading->arg = times;
	return etm_read(evidence, reading, verdict) && etm_check_exact(reading, verdict);
}

static void check_presence(bool asked, u64 count, const char *what, struct verdict *verdict)
{
	if (asked && !count)
		verdict_fail(verdict, STAGE_COMPARE, "%s were asked for, but the trace has none",
			     what);
	if (!asked && count)
		verdict_fail(verdict, STAGE_COMPARE,
			     "%s were not asked for, but the trace has %" PRIu64, what, count);
	verdict_pass(verdict);
}

static void judge_timestamps(const struct evidence *evidence, struct verdict *verdict)
{
	struct times times = { 0 };
	ETM_READING(reading);

	if (!read_exact(evidence, &reading, &times, verdict))
		return;
	check_presence(true, times.count, "timestamps", verdict);
	if (times.before_fall) {
		verdict_fail(verdict, STAGE_COMPARE, "the timestamps are out of order");
		verdict_found(verdict, "0x%" PRIx64 " after 0x%" PRIx64, times.after_fall,
			      times.before_fall);
	} else if (evidence->said.deeds.items[0].routine == ROUTINE_UNROLLED) {
		if (times.count < FEWEST_PERIODIC + reading.exceptions)
			verdict_fail(
				verdict, STAGE_COMPARE,
				"only %" PRIu64
				" timestamps came along a long stretch of code: none is periodic",
				times.count);
	} else if (times.count && times.last == times.first) {
		verdict_fail(verdict, STAGE_COMPARE, "the timestamps stand still across a sleep");
		verdict_found(verdict, "0x%" PRIx64 ", %" PRIu64 " times", times.first,
			      times.count);
		verdict_fix(verdict, "have the firmware start the CoreSight timestamp generator");
	}
	verdict_count(verdict, "timestamps", times.count);
}

static void judge_no_timestamps(const struct evidence *evidence, struct verdict *verdict)
{
	struct times times = { 0 };
	ETM_READING(reading);

	if (read_exact(evidence, &reading, &times, verdict))
		check_presence(false, evidence->setup.asked.timestamps ? 0 : times.count,
			       "timestamps", verdict);
}

static void judge_context_id(const struct evidence *evidence, struct verdict *verdict)
{
	ETM_READING(reading);

	if (read_exact(evidence, &reading, NULL, verdict))
		check_presence(evidence->setup.context,
			       etm_decoder_stats(reading.decoder)->thread_ids, "thread IDs",
			       verdict);
}

static void judge_cycle_counts(const struct evidence *evidence, struct verdict *verdict)
{
	ETM_READING(reading);

	if (read_exact(evidence, &reading, NULL, verdict))
		check_presence(evidence->setup.asked.cycle_counts,
			       etm_decoder_stats(reading.decoder)->cycle_counts, "cycle counts",
			       verdict);
}

/*
 * A turn of the walk has a call and a return, each with an address. Broadcast adds
 * one for the loop's branch, and a return stack saves the return's.
 */
static void judge_addresses(const struct evidence *evidence, struct verdict *verdict)
{
	const struct settings *asked = &evidence->setup.asked;
	u64 each = asked->branch_broadcast ? 3 : asked->return_stack ? 1 : 2;
	u64 turns, found, least, most;
	ETM_READING(reading);

	if (!read_exact(evidence, &reading, NULL, verdict))
		return;
	turns = evidence->said.deeds.items[0].count;
	found = etm_decoder_stats(reading.decoder)->addresses;
	least = each * turns - 1;
	most = each * turns + turns / 2 + ADDRESSES_PER_EXCEPTION * reading.exceptions;
	if (found < least || found > most) {
		verdict_fail(verdict, STAGE_COMPARE,
			     "the trace has the wrong number of addresses for %s",
			     asked->branch_broadcast ? "branch broadcast" :
			     asked->return_stack     ? "a return stack" :
						       "an event with no options");
		verdict_wanted(verdict, "%" PRIu64 " to %" PRIu64, least, most);
		verdict_found(verdict, "%" PRIu64, found);
	}
	verdict_pass(verdict);
}

#define OPTION_CASE(id, option, where, how, by, what)                                     \
	const struct case_def id = {                                                      \
		.name = #id,                                                              \
		.summary = (what),                                                        \
		.needs = NEED_ETM,                                                        \
		.event = { .source = SOURCE_ETM, .scope = SCOPE_THREAD, .option = true }, \
		.sites = (where),                                                         \
		.attempt = (how),                                                         \
		.judge = (by),                                                            \
	}

OPTION_CASE(etm_timestamps, timestamps, etm_all_cpus, attempt_timestamps, judge_timestamps,
	    "timestamps come when asked for, in order, and advance");
OPTION_CASE(etm_no_timestamps, timestamps, etm_all_cpus, attempt_no_timestamps, judge_no_timestamps,
	    "an event that asks for no timestamps gets none, even after one that did");
OPTION_CASE(etm_cycle_counts, cycle_counts, etm_core_types, attempt_walk, judge_cycle_counts,
	    "cycle counts come when asked for, and only then");
OPTION_CASE(etm_branch_broadcast, branch_broadcast, etm_core_types, attempt_walk, judge_addresses,
	    "direct branches carry addresses when asked to, and only then");
OPTION_CASE(etm_return_stack, return_stack, etm_core_types, attempt_walk, judge_addresses,
	    "returns carry no address when the return stack is asked for, and only then");

const struct case_def etm_context_id = {
	.name = "etm_context_id",
	.summary = "thread IDs come when asked for, and only then",
	.needs = NEED_ETM | NEED_ETM_CONTEXT,
	.event = { .source = SOURCE_ETM, .scope = SCOPE_THREAD },
	.sites = etm_core_types,
	.attempt = attempt_walk,
	.judge = judge_context_id,
};
