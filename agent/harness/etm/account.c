// SPDX-License-Identifier: MIT
/* Holds the bytes that did not decode, and the instructions that are missing, to their causes. */
#include "harness/etm/account.h"

#include "harness/etm/match.h"
#include "harness/etm/target.h"

/* What a thread may run while a FIFO drains, or until a TRBE's interrupt is taken. */
#define MAX_GAP_INSTRUCTIONS 8192
/*
 * An iteration of the walk, the only routine long enough to meet a gap, is 15 in at least 4 bytes.
 */
#define MAX_INSTRUCTIONS_PER_BYTE 4
#define ALIGNMENT_SLACK 256

static void check_bytes(const struct etm_decoded *decoded, struct verdict *verdict)
{
	const struct etm_stats *stats = etm_decoder_stats(decoded->decoder);

	vec_for_each(fault, &stats->faults) {
		verdict_fail(verdict, STAGE_DECODE, "the trace is damaged, with no loss flagged");
		verdict_found(verdict,
			      "trace ID 0x%x: %s, %" PRIu64 " times, first at offset %" PRIu64,
			      fault->trace_id, fault->name, fault->count, fault->first_offset);
	}
	/* The flag that explains a block may have been in a lost record. */
	if (decoded->unexplained.size && !decoded->flags.lost) {
		verdict_fail(verdict, STAGE_DECODE,
			     "more of the trace is padding or has no sync than any loss explains");
		verdict_wanted(verdict, "at most %" PRIu64 " bytes that do not decode",
			       decoded->unexplained.allowed);
		verdict_found(verdict, "%" PRIu64 " of the %" PRIu64 " bytes at offset %" PRIu64,
			      decoded->unexplained.undecoded, decoded->unexplained.size,
			      decoded->unexplained.offset);
	}
}

bool etm_check_full(const struct etm_decoded *decoded, struct verdict *verdict)
{
	const struct record_config *config = &decoded->evidence->config;
	/* A TRBE's limit is a page short of the tail, and an erratum may cost another. */
	bool wastes =
		config->sink.kind == SINK_TRBE && (!config->snapshot || decoded->flags.padded);
	u64 room = wastes ? config->aux_size / 2 : etm_capacity(config);

	if (decoded->flags.bytes + ALIGNMENT_SLACK >= room)
		return true;
	verdict_fail(verdict, STAGE_RECORD,
		     "kernel fault: %s dropped trace that there was room for", config->sink.name);
	verdict_wanted(verdict, "at least %" PRIu64 " bytes", room - ALIGNMENT_SLACK);
	verdict_found(verdict, "%" PRIu64, decoded->flags.bytes);
	return false;
}

bool etm_last_gap_is_short(const struct etm_decoded *decoded, const struct thread_trace *thread)
{
	struct path path = path_begin(&decoded->evidence->workload, thread->tid, thread->cpu);
	bool limit = decoded->flags.collided && !decoded->flags.refused;
	bool awaits_sync = !decoded->tail.synced && decoded->tail.unsynced <= ETM_MAX_UNSYNCED;
	/* A limit may cut off the first sync that comes, and then the wait begins again. */
	u64 undecoded = limit ? MIN(decoded->tail.bytes, 2 * ETM_MAX_UNSYNCED) : 0;

	return (decoded->tail.overflow || (limit && awaits_sync)) &&
	       trace_ends_within(thread, path,
				 MAX_GAP_INSTRUCTIONS + undecoded * MAX_INSTRUCTIONS_PER_BYTE);
}

static u64 count_missing(const struct etm_decoded *decoded)
{
	u64 missing = 0;

	vec_for_each(thread, &decoded->threads) {
		u64 length = thread->ours && thread->gaps.len ?
				     path_length(&decoded->evidence->workload, thread->tid,
						 thread->cpu) :
				     0;

		missing += length - MIN(length, thread->instructions);
	}
	return missing;
}

static void check_gaps(const struct etm_decoded *decoded, struct verdict *verdict)
{
	u64 missing = count_missing(decoded);
	u64 gaps = decoded->overflows + decoded->flags.collided;
	u64 allowed = gaps * MAX_GAP_INSTRUCTIONS + decoded->undecoded * MAX_INSTRUCTIONS_PER_BYTE;

	if (missing && (decoded->overwritten || decoded->flags.refused)) {
		etm_check_full(decoded, verdict);
	} else if (missing > allowed) {
		verdict_fail(verdict, STAGE_COMPARE,
			     "more of the path is missing than the flagged gaps explain");
		verdict_wanted(verdict, "at most %" PRIu64 " instructions, in %" PRIu64 " gaps",
			       allowed, gaps);
		verdict_found(verdict, "%" PRIu64, missing);
		verdict_retry(verdict, RETRY_SAME_WORK);
	}
}

void etm_conclude(const struct etm_decoded *decoded, struct verdict *verdict)
{
	aux_flags_check(decoded->evidence, &decoded->flags, verdict);
	check_bytes(decoded, verdict);
	if (verdict->outcome == OUTCOME_FAIL)
		return;
	check_gaps(decoded, verdict);
	aux_flags_mention(&decoded->flags, verdict);
	if (decoded->overflows)
		verdict_count(verdict, "fifo_overflows", decoded->overflows);
	verdict_pass(verdict);
}
