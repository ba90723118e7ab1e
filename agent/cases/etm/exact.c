// SPDX-License-Identifier: MIT
/* Compares decoded paths with the workload's, and finds out why they differ. */
#include "cases/etm/exact.h"

#define NOWHERE UINT32_MAX

struct difference {
	u64 after;	   /* this many equal instructions */
	u32 wanted, found; /* offsets, or NOWHERE past the end */
};

static bool follows(const struct strand *strand, struct path path, struct difference *difference)
{
	struct span *wanted;

	*difference = (struct difference){ 0, NOWHERE, NOWHERE };
	vec_for_each(span, &strand->spans) {
		for (u32 at = span->start; at < span->end;) {
			u32 step;

			wanted = path_peek(&path);
			if (!wanted || wanted->start != at) {
				difference->wanted = wanted ? wanted->start : NOWHERE;
				difference->found = at;
				return false;
			}
			step = MIN(span->end, wanted->end) - at;
			wanted->start += step;
			at += step;
			difference->after += step / INSTRUCTION_SIZE;
		}
	}
	wanted = path_peek(&path);
	if (wanted)
		difference->wanted = wanted->start;
	return !wanted && difference->after == strand->instructions;
}

static struct path path_of(const struct etm_reading *reading, const struct strand *strand)
{
	return path_begin(&reading->evidence->said, strand->tid, strand->cpu);
}

static bool is_exact(const struct etm_reading *reading, const struct strand *strand)
{
	struct difference difference;

	return follows(strand, path_of(reading, strand), &difference);
}

/*
 * Loss can shorten a path, but never turn it into the whole of another thread's.
 * So this is a fault whatever the flags say.
 */
static bool explain_stray(const struct etm_reading *reading, const struct strand *missing,
			  struct verdict *verdict)
{
	struct difference difference;

	vec_for_each(other, &reading->strands) {
		if (other == missing || other->tid == ANY_TID ||
		    !follows(other, path_of(reading, missing), &difference) ||
		    (other->ours && is_exact(reading, other)))
			continue;
		verdict_fail(verdict, STAGE_COMPARE,
			     "kernel fault: a thread's path is under the wrong %s",
			     other->tid != missing->tid ? "thread ID" : "trace ID");
		verdict_wanted(verdict, "TID %d on cpu%d", missing->tid, missing->cpu);
		verdict_found(verdict, "TID %d on cpu%d", other->tid, other->cpu);
		return true;
	}
	return false;
}

static bool explain_loss(const struct etm_reading *reading, struct verdict *verdict)
{
	if (aux_flags_explain(reading->evidence, &reading->flags, verdict))
		return true;
	if (reading->flags.collided) {
		verdict_fail(
			verdict, STAGE_RECORD,
			"budget too small: the trace buffer reached its limit, and dropped trace while it was restarted");
		verdict_fix(verdict, "raise budget.aux_per_cpu");
		verdict_retry(verdict, RETRY_LESS_WORK);
		return true;
	}
	if (reading->overflows) {
		verdict_fail(verdict, STAGE_RECORD,
			     "too little trace bandwidth: a tracer's FIFO overflowed");
		verdict_fix(verdict, "lower the CPU clock, or raise the trace clock");
		verdict_retry(verdict, RETRY_SLOWER);
		return true;
	}
	return false;
}

static void list_trace_ids(const struct etm_stats *stats, struct verdict *verdict)
{
	CLEANUP(buf_free) struct buf ids = { 0 };

	for (unsigned int id = 1; id < ETM_TRACE_IDS; id++)
		if (stats->ids[id].bytes)
			buf_printf(&ids, " 0x%x", id);
	verdict_found(verdict, "trace IDs:%s", ids.len ? ids.data : " none");
}

static bool explain_faults(const struct etm_stats *stats, u8 trace_id, struct verdict *verdict)
{
	vec_for_each(fault, &stats->faults) {
		if (fault->trace_id != trace_id)
			continue;
		verdict_fail(verdict, STAGE_DECODE, "the trace is damaged, with no loss flagged");
		verdict_found(verdict,
			      "trace ID 0x%x: %s, %" PRIu64 " times, first at offset %" PRIu64
			      "; %" PRIu64 " bytes skipped",
			      trace_id, fault->name, fault->count, fault->first_offset,
			      stats->ids[trace_id].skipped);
		return true;
	}
	return false;
}

/* Names the first stage that came up empty or damaged, if one did. */
static bool explain_stage(const struct etm_reading *reading, int cpu, struct verdict *verdict)
{
	const struct etm_stats *stats = etm_decoder_stats(reading->decoder);
	const struct setup *setup = &reading->evidence->setup;
	u8 id = 0;

	vec_for_each(tracer, &reading->tracers.list)
		if (tracer->cpu == cpu)
			id = tracer->trace_id;
	if (!reading->flags.bytes) {
		verdict_fail(verdict, STAGE_RECORD,
			     "no trace bytes came from cpu%d through %s, and no loss was flagged",
			     cpu, setup->sink.name);
		verdict_wanted(verdict, "AUX data");
		verdict_found(verdict, "%zu AUX records, 0 bytes", reading->flags.blocks.list.len);
	} else if (!stats->ids[id].bytes) {
		verdict_fail(verdict, STAGE_RECORD,
			     "none of the %" PRIu64 " bytes from %s carry the trace ID of cpu%d",
			     reading->flags.bytes, setup->sink.name, cpu);
		verdict_wanted(verdict, "trace ID 0x%x", id);
		list_trace_ids(stats, verdict);
	} else if (!stats->ids[id].syncs) {
		verdict_fail(verdict, STAGE_DECODE, "the trace of cpu%d never synchronised", cpu);
		verdict_wanted(verdict, "an A-sync packet");
		verdict_found(verdict, "none in %" PRIu64 " bytes", stats->ids[id].bytes);
	} else if (explain_faults(stats, id, verdict)) {
		return true;
	} else if (setup->context && !reading->identified && reading->spans) {
		verdict_fail(verdict, STAGE_DECODE,
			     "kernel fault: thread IDs were asked for, but the trace holds none");
		verdict_fix(verdict, "check CONFIG_PID_IN_CONTEXTIDR");
	} else {
		return false;
	}
	return true;
}

static struct place place_of(const struct statement *said, u32 offset)
{
	if (offset == NOWHERE)
		return (struct place){ "the end" };
	return statement_place(said, said->marks[MARK_traced_start] + offset);
}

static void explain_difference(const struct etm_reading *reading, const struct strand *strand,
			       struct verdict *verdict)
{
	const struct statement *said = &reading->evidence->said;
	const struct deed *deed = statement_find(said, strand->tid);
	u64 length = path_length(said, strand->tid, strand->cpu);
	struct difference difference;

	follows(strand, path_of(reading, strand), &difference);
	verdict_fail(
		verdict, STAGE_COMPARE, "thread %u (TID %d) on cpu%d %s, and no loss was flagged",
		deed ? deed->worker : 0, deed ? deed->tid : said->deeds.items[0].tid, strand->cpu,
		strand->instructions ? "took another path than its trace shows" :
				       "is missing from the trace");
	verdict_wanted(verdict, "%" PRIu64 " instructions, with %s after the first %" PRIu64,
		       length, place_of(said, difference.wanted).text, difference.after);
	if (!strand->instructions && reading->unreadable)
		verdict_found(verdict,
			      "none, but code outside the workload %" PRIu64
			      " times, first at 0x%" PRIx64,
			      reading->unreadable, reading->first_unreadable);
	else
		verdict_found(verdict, "%" PRIu64 " instructions, with %s there",
			      strand->instructions, place_of(said, difference.found).text);
}

static bool check_flags(const struct etm_reading *reading, struct verdict *verdict)
{
	const struct aux_flags *flags = &reading->flags;

	if (flags->partial)
		verdict_fail(
			verdict, STAGE_RECORD,
			"kernel fault: an AUX record is flagged PARTIAL, which no CoreSight sink has cause for");
	else if (etm_decoder_stats(reading->decoder)->barriers && !flags->truncated &&
		 !reading->evidence->setup.asked.snapshot)
		verdict_fail(
			verdict, STAGE_RECORD,
			"kernel fault: the sink's driver marked a loss with a barrier, but flagged no record TRUNCATED");
	return verdict->outcome != OUTCOME_FAIL;
}

bool etm_check_exact(const struct etm_reading *reading, struct verdict *verdict)
{
	const struct strand *wrong = NULL;
	u64 instructions = 0;

	if (!check_flags(reading, verdict))
		return false;
	vec_for_each(strand, &reading->strands) {
		/* Another process may have code of its own at the same addresses. */
		if (!strand->ours && !statement_find(&reading->evidence->said, strand->tid))
			continue;
		instructions += strand->instructions;
		if (is_exact(reading, strand))
			continue;
		if (strand->ours && explain_stray(reading, strand, verdict))
			return false;
		wrong = wrong ? wrong : strand;
	}
	if (wrong) {
		if (!explain_loss(reading, verdict) && !explain_stage(reading, wrong->cpu, verdict))
			explain_difference(reading, wrong, verdict);
		return false;
	}
	if (!instructions) {
		verdict_fail(verdict, STAGE_WORKLOAD, "the workload ran nothing");
		return false;
	}
	verdict_count(verdict, "instructions", instructions);
	aux_flags_mention(&reading->flags, verdict);
	if (reading->overflows)
		verdict_count(verdict, "fifo_overflows", reading->overflows);
	return true;
}

void etm_judge_exact(const struct evidence *evidence, struct verdict *verdict)
{
	ETM_READING(reading);

	if (etm_read(evidence, &reading, verdict) && etm_check_exact(&reading, verdict))
		verdict_pass(verdict);
}
