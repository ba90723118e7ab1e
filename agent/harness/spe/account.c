// SPDX-License-Identifier: MIT
/* Holds each retired sample to the instruction at its PC, and the samples to the work done. */
#include "harness/spe/account.h"

#include "harness/session.h"
#include "workloads/access.h"
#include "workloads/instruction.h"
#include "workloads/path.h"
#include "workloads/workload.h"

/* Beside its routine, a worker runs a few hundred instructions: a sample or two. */
#define MAX_ELSEWHERE 8
/* A new thread costs a few thousand instructions of the C library. */
#define ELSEWHERE_PER_SPAWN 8
/* Fusion can halve the operations, and collisions can drop half of the samples of those. */
#define MIN_SHARE 4
/* In each routine that a filter by type watches, this share or more is of each type. */
#define TYPE_SHARE 8
#define BOTH_WAYS_SAMPLES 64

struct branch_counts {
	u64 taken, not_taken;
};

struct tally {
	u64 samples[MAX_JOBS]; /* under the first job of each thread on each CPU */
	struct branch_counts loops, hashed;
};

/*
 * An indirect call goes to a routine, a return to the instruction after a call, and the jump in
 * shifted_touch to one of the entries that follow the jump.
 */
static bool fits_indirect(const struct workload_log *workload, u64 pc, struct instruction branch,
			  u64 target)
{
	u64 entries = workload->labels[LABEL_shifted_entries];

	if (pc + INSTRUCTION_SIZE == entries)
		return target - entries < (u64)SHIFTS * INSTRUCTION_SIZE &&
		       !(target % INSTRUCTION_SIZE);
	if (branch.call)
		return target == workload->labels[LABEL_calls_inner] ||
		       between_labels(workload, target, LABEL_walk_pads, LABEL_unrolled);
	if (in_routines(workload, target))
		return instruction_at(workload, target - INSTRUCTION_SIZE).call;
	return target && !(target % INSTRUCTION_SIZE) && !(target >> 63);
}

/* What a branch that was not taken gives as its target, if anything, is up to the core. */
static void check_branch(const struct spe_iter *iter, const struct spe_record *record, u64 pc,
			 struct tally *tally)
{
	const struct workload_log *workload = &iter->evidence->workload;
	struct instruction branch = instruction_at(workload, pc);
	bool taken = !(record->events & SPE_EVENT_NOT_TAKEN), has = record->has & SPE_HAS_TARGET;
	bool right = branch.target ? record->target == branch.target :
				     fits_indirect(workload, pc, branch, record->target);
	struct branch_counts *counts = branch.target < pc ? &tally->loops : &tally->hashed;

	if (!taken && !branch.conditional) {
		spe_reject(iter, record, "says that an unconditional branch was not taken");
	} else if (taken ? !has || !right :
			   has && !right && record->target != pc + INSTRUCTION_SIZE) {
		spe_reject(iter, record, "has a wrong target for a branch that was %s",
			   taken ? "taken" : "not taken");
		verdict_wanted(iter->verdict, "%s",
			       branch.target ? symbolize(workload, branch.target).text :
					       "an address that the branch can go to");
		verdict_found(iter->verdict, "%s",
			      has ? symbolize(workload, record->target).text : "no target");
	}
	if (branch.conditional &&
	    (branch.target < pc || routine_reaches(workload, ROUTINE_TOUCH, pc) ||
	     routine_reaches(workload, ROUTINE_SHIFTED_TOUCH, pc))) {
		counts->taken += taken;
		counts->not_taken += !taken;
	}
}

/*
 * A core may split an instruction into operations of which some are neither access nor branch,
 * and may fuse an instruction with the next and report either PC.
 */
static void check_operation(const struct spe_iter *iter, const struct spe_record *record,
			    struct tally *tally)
{
	const struct workload_log *workload = &iter->evidence->workload;
	bool fused = instruction_at(workload, record->pc).kind == INSTRUCTION_OTHER;
	u64 pc = record->pc + (fused ? INSTRUCTION_SIZE : 0);
	const struct memory_access *access = memory_access_at(workload, pc);
	unsigned int kind = instruction_at(workload, pc).kind;

	if (record->op == SPE_OP_OTHER || kind == INSTRUCTION_SVC)
		return;
	if (record->op != (kind == INSTRUCTION_LOAD   ? SPE_OP_LOAD :
			   kind == INSTRUCTION_STORE  ? SPE_OP_STORE :
			   kind == INSTRUCTION_BRANCH ? SPE_OP_BRANCH :
							SPE_OP_OTHER))
		spe_reject(iter, record, "is %s, which the instruction there is not",
			   spe_op_name(record->op));
	else if (record->op == SPE_OP_BRANCH)
		check_branch(iter, record, pc, tally);
	else if (access)
		spe_check_address(iter, record, access);
}

static bool ran(const struct spe_iter *iter, u64 pc)
{
	const struct workload_log *workload = &iter->evidence->workload;

	vec_for_each(job, &workload->jobs)
		if (job->cpu == iter->job->cpu && routine_reaches(workload, job->routine, pc) &&
		    (iter->tid == ANY_TID || job->tid == iter->tid))
			return true;
	return false;
}

static void check_samples(const struct spe_iter *whole, struct tally *tally)
{
	struct spe_iter iter = spe_iter_rewound(whole);
	struct spe_record record;

	while (spe_iter_next(&iter, &record)) {
		tally->samples[(iter.job - iter.evidence->workload.jobs.items) % MAX_JOBS]++;
		if (!spe_retired(&record))
			continue;
		if (ran(&iter, record.pc))
			check_operation(&iter, &record, tally);
		else
			spe_reject(&iter, &record, "is in a routine that TID %d did not run",
				   iter.job->tid);
	}
}

/*
 * A loop's branch falls through only at its end, and a touch routine's other branch follows a hash.
 */
static void check_taken(const struct tally *tally, struct verdict *verdict)
{
	const struct branch_counts *loops = &tally->loops, *hashed = &tally->hashed;

	if (loops->not_taken > loops->taken + MAX_ELSEWHERE) {
		verdict_fail(verdict, STAGE_COMPARE, "a loop's branch is mostly flagged not taken");
		verdict_found(verdict, "%" PRIu64 " taken, %" PRIu64 " not taken", loops->taken,
			      loops->not_taken);
	} else if (hashed->taken + hashed->not_taken >= BOTH_WAYS_SAMPLES &&
		   !(hashed->taken && hashed->not_taken)) {
		verdict_fail(verdict, STAGE_COMPARE,
			     "a branch that goes each way half of the time is always flagged %s",
			     hashed->taken ? "taken" : "not taken");
	}
}

/* Of the samples that the period gives, the event keeps at least one in this many; 0 if unknown. */
static u64 kept_share(const struct spe_iter *iter)
{
	const struct record_config *config = &iter->evidence->config;
	const char *event = config->event;
	bool by_type = event_term(event, "load_filter") || event_term(event, "store_filter") ||
		       event_term(event, "branch_filter");

	if (event_term(event, "event_filter") || event_term(event, "inv_event_filter") ||
	    event_term(event, "min_latency") || event_term(event, "discard") || config->snapshot ||
	    event_levels(event) == LEVELS_KERNEL || iter->flags.full || iter->flags.refused)
		return 0;
	return (u64)MIN_SHARE * (by_type ? TYPE_SHARE : 1);
}

static void check_threads(const struct spe_iter *iter, const struct tally *tally)
{
	const struct record_config *config = &iter->evidence->config;
	const struct workload_log *workload = &iter->evidence->workload;
	u64 share = kept_share(iter);

	for (size_t i = 0; share && i < MIN(workload->jobs.len, MAX_JOBS); i++) {
		const struct job *job = &workload->jobs.items[i];
		int tid = iter->tid == ANY_TID ? ANY_TID : job->tid;
		u64 min;

		if (job != spe_watched_job(workload, tid, job->cpu) ||
		    (config->scope == SCOPE_THREAD && job->tid != config->tid))
			continue;
		min = path_length(workload, tid, job->cpu) / config_period(config) / share;
		if (tally->samples[i] >= min || spe_explain_loss(iter))
			continue;
		verdict_fail(iter->verdict, STAGE_COMPARE,
			     "TID %d on cpu%d has too few samples for the instructions that it ran",
			     job->tid, job->cpu);
		verdict_wanted(iter->verdict, "at least %" PRIu64, min);
		verdict_found(iter->verdict, "%" PRIu64, tally->samples[i]);
	}
}

void spe_conclude(const struct spe_iter *iter)
{
	const struct aux_flags *flags = &iter->flags;
	struct verdict *verdict = iter->verdict;
	u64 spawns = fact_value(&iter->evidence->facts, FACT_SPAWNS_AND_EXITS);
	struct tally tally = { 0 };

	if (flags->refused && !flags->full)
		spe_explain_loss(iter);
	/* Speculation runs ahead of a return, so allow a share too. */
	if (iter->elsewhere > MAX_ELSEWHERE + spawns * ELSEWHERE_PER_SPAWN + iter->records / 50) {
		verdict_fail(verdict, STAGE_COMPARE,
			     "samples have PCs that the workload did not run");
		verdict_wanted(verdict, "nearly all of the %" PRIu64 " at its PCs", iter->records);
		verdict_found(verdict, "%" PRIu64 " elsewhere", iter->elsewhere);
	}
	check_samples(iter, &tally);
	if (verdict->outcome == OUTCOME_FAIL)
		return;
	check_taken(&tally, verdict);
	check_threads(iter, &tally);
	verdict_count(verdict, "samples", iter->ours);
	aux_flags_mention(flags, verdict);
	verdict_pass(verdict);
}

void spe_judge_samples(const struct evidence *evidence, struct verdict *verdict)
{
	SPE_ITER(iter);

	if (spe_iter_begin(evidence, &iter, verdict) &&
	    spe_check_enough(&iter, spe_count_retired(&iter), "retired samples"))
		spe_conclude(&iter);
}
