// SPDX-License-Identifier: MIT
/* Parses an SPE recording, and checks whose samples it holds. */
#include "cases/spe/reading.h"

/* The architecture's limit. */
#define LARGEST_RECORD 2048
/* Beside its routine, a worker runs a few hundred instructions: a sample or two. */
#define MOST_ELSEWHERE 8

bool spe_read(const struct evidence *evidence, struct spe_reading *reading, struct verdict *verdict)
{
	reading->evidence = evidence;
	reading->verdict = verdict;
	return aux_flags_read(evidence, &reading->flags, verdict);
}

void spe_reading_free(struct spe_reading *reading)
{
	aux_flags_free(&reading->flags);
}

/* The block that the next record is in, or NULL. */
static const struct aux_block *parse_next(struct spe_reading *reading, struct spe_record *record)
{
	for (; reading->block < reading->flags.blocks.list.len;
	     reading->block++, reading->offset = 0) {
		const struct aux_block *block = &reading->flags.blocks.list.items[reading->block];
		size_t start = reading->offset;
		struct error err;
		int got = spe_next(block->bytes, block->size, &reading->offset, record, &err);

		if (got > 0)
			return block;
		/* PARTIAL says that the hardware may have cut the last record. */
		if (got < 0 && !(block->flags & PERF_AUX_FLAG_PARTIAL &&
				 block->size - start <= LARGEST_RECORD)) {
			error_write_context(&err, "the records are damaged, with no loss flagged");
			verdict_error(reading->verdict, STAGE_DECODE, &err);
			break;
		}
	}
	return NULL;
}

/*
 * Context packets need privilege and CONFIG_PID_IN_CONTEXTIDR. Without them, the
 * AUX record of a per-thread event says whose samples these are.
 */
static int thread_of(const struct setup *setup, const struct aux_block *block,
		     const struct spe_record *record)
{
	return setup->context && record->has & SPE_HAS_CONTEXT ? (int)record->context : block->tid;
}

bool spe_read_next(struct spe_reading *reading, struct spe_record *record)
{
	const struct evidence *evidence = reading->evidence;
	const struct aux_block *block;

	while (reading->verdict->outcome != OUTCOME_FAIL && (block = parse_next(reading, record))) {
		int tid = thread_of(&evidence->setup, block, record);

		reading->records++;
		if (!(record->has & SPE_HAS_PC) || !statement_traced(&evidence->said, record->pc))
			continue;
		if (statement_find(&evidence->said, tid)) {
			reading->ours++;
			return true;
		}
		verdict_fail(reading->verdict, STAGE_COMPARE,
			     "a sample at %s is under the wrong thread ID",
			     statement_place(&evidence->said, record->pc).text);
		verdict_wanted(reading->verdict, "TID %d", evidence->setup.tid);
		verdict_found(reading->verdict, "TID %d", tid);
	}
	return false;
}

bool spe_check_enough(const struct spe_reading *reading, u64 count, const char *what)
{
	struct verdict *verdict = reading->verdict;

	if (verdict->outcome == OUTCOME_FAIL)
		return false;
	if (count >= SPE_ENOUGH)
		return true;
	if (aux_flags_explain(reading->evidence, &reading->flags, verdict))
		return false;
	if (!reading->records)
		verdict_fail(verdict, STAGE_RECORD,
			     "no SPE records came from cpu%s, and no loss was flagged",
			     cpuset_text(&reading->evidence->setup.cpus).text);
	else
		verdict_fail(verdict, STAGE_COMPARE, "too few %s", what);
	verdict_wanted(verdict, "at least %d %s", SPE_ENOUGH, what);
	verdict_found(verdict,
		      "%" PRIu64 "; %" PRIu64 " bytes hold %" PRIu64 " records, %" PRIu64
		      " at the workload's PCs",
		      count, reading->flags.bytes, reading->records, reading->ours);
	/* A collision drops a sample. */
	if (reading->records && reading->flags.collided)
		verdict_retry(verdict, RETRY_MORE_WORK);
	return false;
}

void spe_conclude(const struct spe_reading *reading)
{
	const struct aux_flags *flags = &reading->flags;
	u64 elsewhere = reading->records - reading->ours;
	struct verdict *verdict = reading->verdict;

	if (flags->refused && !flags->full)
		aux_flags_explain(reading->evidence, flags, verdict);
	/* Speculation runs ahead of a return, so allow a share too. */
	if (elsewhere > MOST_ELSEWHERE + reading->records / 50) {
		verdict_fail(verdict, STAGE_COMPARE,
			     "samples have PCs that the workload did not run");
		verdict_wanted(verdict, "nearly all of the %" PRIu64 " at its PCs",
			       reading->records);
		verdict_found(verdict, "%" PRIu64 " elsewhere", elsewhere);
	}
	verdict_count(verdict, "samples", reading->ours);
	aux_flags_mention(flags, verdict);
	verdict_pass(verdict);
}
