// SPDX-License-Identifier: MIT
/* Cases in which a filter must keep enough of one kind of sample, and none of another. */
#include "harness/spe/account.h"
#include "harness/spe/latency.h"
#include "harness/spe/target.h"
#include "workloads/access.h"

/* In shifted_touch, one instruction in eight is a load, as many are stores, and more branch. */
#define KIND_RARITY 8
/* One instruction in sixteen loads from a table that is four times any L1. */
#define MISS_RARITY 18

static bool record_kind(struct case_ctx *ctx, const struct target *target)
{
	struct record_config config = spe_config(ctx, target);

	return spe_record_routine(ctx, &config, ROUTINE_SHIFTED_TOUCH,
				  event_term(config.event, "event_filter") ? MISS_RARITY :
									     KIND_RARITY);
}

/* Latencies differ from core to core, so an unfiltered recording chooses the threshold. */
static u32 choose_latency(const struct evidence *evidence, struct facts *facts)
{
	AUTO_FREE u32 *counts = xcalloc(SPE_LATENCIES, sizeof(*counts));
	struct verdict scratch = { 0 };
	struct spe_record record;
	SPE_ITER(iter);

	spe_iter_begin(evidence, &iter, &scratch);
	while (spe_iter_next(&iter, &record))
		counts[MIN(record.latency, SPE_LATENCIES - 1)]++;
	fact_set(facts, "with_latency", iter.ours - counts[0]);
	return spe_latency_threshold(counts);
}

static bool record_latency(struct case_ctx *ctx, const struct target *target)
{
	struct record_config config = spe_config(ctx, target);
	u64 samples = spe_planned(ctx, &config);
	struct job all = spe_job(&config, ROUTINE_SHIFTED_TOUCH, samples),
		   slow = spe_job(&config, ROUTINE_SHIFTED_TOUCH, samples * SPE_SLOW_RARITY / 2);
	SESSION(session, ctx);

	/* The first recording warms the caches. */
	if (!spe_open(&session, &config) || !session_record(&session, &all, 1, JOBS_IN_TURN) ||
	    !session_open(&session, &config) || !session_record(&session, &all, 1, JOBS_IN_TURN))
		return false;
	event_set_term(config.event, "min_latency",
		       choose_latency(&session.evidence, &session.facts));
	return session_open(&session, &config) && session_record(&session, &slow, 1, JOBS_IN_TURN);
}

static bool record_touch(struct case_ctx *ctx, const struct target *target)
{
	struct record_config config = spe_config(ctx, target);

	return spe_record_routine(ctx, &config, ROUTINE_SHIFTED_TOUCH, 1);
}

/* The filter looks at the low six bits of a load's data source. */
static u64 source_bit(const struct spe_record *record)
{
	return record->op == SPE_OP_LOAD && record->has & SPE_HAS_SOURCE ?
		       BIT(record->source % 64) :
		       0;
}

/* Data sources differ from core to core, so an unfiltered recording chooses the commonest. */
static void choose_source(const struct evidence *evidence, struct record_config *config,
			  struct facts *facts)
{
	struct verdict scratch = { 0 };
	struct spe_record record;
	u64 counts[64] = { 0 }, total = 0;
	size_t commonest = 0;
	SPE_ITER(iter);

	spe_iter_begin(evidence, &iter, &scratch);
	while (spe_iter_next(&iter, &record)) {
		if (!source_bit(&record))
			continue;
		total++;
		if (++counts[record.source % 64] > counts[commonest])
			commonest = record.source % 64;
	}
	event_set_term(config->event, "inv_data_src_filter", BIT(commonest));
	fact_set(facts, "chosen_source", counts[commonest]);
	fact_set(facts, "other_sources", total - counts[commonest]);
}

static bool record_source(struct case_ctx *ctx, const struct target *target)
{
	struct record_config config = spe_config(ctx, target);
	struct job touch = spe_job(&config, ROUTINE_SHIFTED_TOUCH, spe_planned(ctx, &config));
	SESSION(session, ctx);

	if (!spe_open(&session, &config) || !session_record(&session, &touch, 1, JOBS_IN_TURN))
		return false;
	choose_source(&session.evidence, &config, &session.facts);
	return session_record_with(&session, &config, &touch, 1);
}

static void check_sample(const struct spe_iter *iter, const struct spe_record *record)
{
	const char *event = iter->evidence->config.event;
	u64 events = event_term(event, "event_filter"), latency = event_term(event, "min_latency");
	enum spe_op op = event_term(event, "load_filter")   ? SPE_OP_LOAD :
			 event_term(event, "store_filter")  ? SPE_OP_STORE :
			 event_term(event, "branch_filter") ? SPE_OP_BRANCH :
							      SPE_OP_NONE;
	const struct memory_access *access =
		memory_access_at(&iter->evidence->workload, record->pc);
	enum spe_op truth = !access ? SPE_OP_BRANCH : access->store ? SPE_OP_STORE : SPE_OP_LOAD;

	if (op != SPE_OP_NONE && (record->op != op || (spe_retired(record) && truth != op))) {
		spe_reject(iter, record, "should have been filtered out");
		verdict_wanted(iter->verdict, "%s", spe_op_name(op));
		verdict_found(iter->verdict, "%s",
			      spe_op_name(record->op != op ? record->op : truth));
	} else if (events & ~record->events) {
		spe_reject(iter, record, "should have been filtered out");
		verdict_wanted(iter->verdict, "all of the events 0x%" PRIx64, events);
		verdict_found(iter->verdict, "0x%" PRIx64, record->events);
	} else if (event_term(event, "inv_event_filter") & record->events) {
		spe_reject(iter, record, "should have been filtered out");
		verdict_wanted(iter->verdict, "none of the events 0x%" PRIx64,
			       event_term(event, "inv_event_filter"));
		verdict_found(iter->verdict, "0x%" PRIx64, record->events);
	} else if (event_term(event, "inv_data_src_filter") & source_bit(record)) {
		spe_reject(iter, record,
			   "should have been filtered out for its data source, %" PRIu64,
			   record->source);
	} else if (record->latency < latency) {
		spe_reject(iter, record, "should have been filtered out");
		verdict_wanted(iter->verdict, "a latency of %" PRIu64 " or more", latency);
		verdict_found(iter->verdict, "%u", record->latency);
	}
}

/* Samples cannot tell a model from silicon whose counters are dead, so both fail. */
static void explain_nothing_kept(const struct spe_iter *iter)
{
	const struct fact *timed = fact_find(&iter->evidence->facts, "with_latency");

	if (timed && !timed->value)
		verdict_fail(iter->verdict, STAGE_COMPARE,
			     "every sample had a latency of 0, so the filter has nothing to keep");
	else if (event_term(iter->evidence->config.event, "event_filter") && !iter->records &&
		 !spe_explain_loss(iter))
		verdict_fail(
			iter->verdict, STAGE_RECORD,
			"no SPE records came of loads that must miss the L1 cache, and no loss was flagged");
	else
		return;
	verdict_fix(iter->verdict, SPE_MODEL_FIX);
}

static void judge(const struct evidence *evidence, struct verdict *verdict)
{
	u32 threshold = (u32)event_term(evidence->config.event, "min_latency"), lowest = UINT32_MAX;
	u64 sources = 0;
	struct spe_record record;
	SPE_ITER(iter);

	if (!spe_iter_begin(evidence, &iter, verdict))
		return;
	while (spe_iter_next(&iter, &record)) {
		check_sample(&iter, &record);
		lowest = MIN(lowest, record.latency);
		sources |= source_bit(&record);
	}
	explain_nothing_kept(&iter);
	if (event_term(evidence->config.event, "inv_data_src_filter"))
		spe_check_enough(&iter, fact_value(&evidence->facts, "chosen_source"),
				 "loads from one data source before the filter was set");
	if (!sources && fact_value(&evidence->facts, "other_sources") >= SPE_ENOUGH)
		verdict_fail(verdict, STAGE_COMPARE,
			     "the data source filter drops the loads from other sources too");
	/* The threshold was a common latency a moment ago. Latencies may drift, but hardly double.
	 */
	if (spe_check_enough(&iter, iter.ours, "samples that pass the filter") && threshold &&
	    lowest >= 2 * threshold) {
		verdict_fail(verdict, STAGE_COMPARE,
			     "the latency filter drops more than it should");
		verdict_wanted(verdict, "latencies from %u", threshold);
		verdict_found(verdict, "none below %u", lowest);
	}
	spe_conclude(&iter);
}

DEFINE_CASE(spe_load_filter,
	.summary = "the load filter keeps loads, and nothing else",
	.needs = { .pmu = PMU_SPE },
	.event = "arm_spe/jitter,load_filter/u",
	.scope = SCOPE_THREAD,
	.targets = spe_core_types,
	.record = record_kind,
	.judge = judge,
	.unchecked = DAMAGE_MEMORY_LEVEL,
	.arena = true);

DEFINE_CASE(spe_store_filter,
	.summary = "the store filter keeps stores, and nothing else",
	.needs = { .pmu = PMU_SPE },
	.event = "arm_spe/jitter,store_filter/u",
	.scope = SCOPE_THREAD,
	.targets = spe_core_types,
	.record = record_kind,
	.judge = judge,
	.arena = true);

DEFINE_CASE(spe_branch_filter,
	.summary = "the branch filter keeps branches, with their targets and taken bits, and nothing else",
	.needs = { .pmu = PMU_SPE },
	.event = "arm_spe/jitter,branch_filter/u",
	.scope = SCOPE_THREAD,
	.targets = spe_core_types,
	.record = record_kind,
	.judge = judge,
	.arena = true);

/* Bit 3 of the events is an L1 data cache refill. */
DEFINE_CASE(spe_event_filter,
	.summary = "the event filter keeps L1 misses, and nothing else",
	.needs = { .pmu = PMU_SPE },
	.event = "arm_spe/jitter,event_filter=0x8/u",
	.scope = SCOPE_THREAD,
	.targets = spe_core_types,
	.record = record_kind,
	.judge = judge,
	.unchecked = DAMAGE_MEMORY_LEVEL | DAMAGE_MOST_SAMPLES_LOST,
	.arena = true);

DEFINE_CASE(spe_latency_filter,
	.summary = "the latency filter keeps slow operations, and nothing else",
	.needs = { .pmu = PMU_SPE },
	.event = "arm_spe/jitter/u",
	.scope = SCOPE_THREAD,
	.targets = spe_core_types,
	.record = record_latency,
	.judge = judge,
	.unchecked = DAMAGE_MEMORY_LEVEL | DAMAGE_MOST_SAMPLES_LOST,
	.arena = true);

DEFINE_CASE(spe_inverted_filter,
	.summary = "the inverted event filter drops L1 misses, and keeps the rest",
	.needs = { .pmu = PMU_SPE, .feature = { "no inverted filter", .format = "inv_event_filter" } },
	.event = "arm_spe/jitter,inv_event_filter=0x8/u",
	.scope = SCOPE_THREAD,
	.targets = spe_core_types,
	.record = record_touch,
	.judge = judge,
	.unchecked = DAMAGE_MEMORY_LEVEL | DAMAGE_MOST_SAMPLES_LOST,
	.arena = true);

DEFINE_CASE(spe_source_filter,
	.summary = "the data source filter drops the loads from one source, and keeps those from the others",
	.needs = { .pmu = PMU_SPE, .feature = { "no data source filter", .format = "inv_data_src_filter" } },
	.event = "arm_spe/jitter/u",
	.scope = SCOPE_THREAD,
	.targets = spe_core_types,
	.record = record_source,
	.judge = judge,
	.unchecked = DAMAGE_MEMORY_LEVEL,
	.arena = true);
