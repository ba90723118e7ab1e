// SPDX-License-Identifier: MIT
/*
 * A copy loop runs until the ring has wrapped. Its twin then takes over, and the
 * snapshot is taken while that runs: the samples must end with the twin's.
 */
#include "base/clock.h"
#include "cases/spe/reading.h"
#include "cases/spe/site.h"
#include "workloads/path.h"

#define INSTRUCTIONS_PER_ROUND (COPY_BYTES / 8 * 5)

static bool wrap_ring(struct session *session, int cpu)
{
	struct deed copy = { .routine = ROUTINE_COPY_OLD, .cpu = cpu, .count = UNTIL_STOPPED };
	const struct setup *setup = &session->recorder.setup;
	u64 patience = trial_patience(session->trial);
	/* Enough to wrap many times, even at one byte a sample: past this nothing is coming. */
	u64 most_rounds = 2 * setup->aux_size * setup->period / INSTRUCTIONS_PER_ROUND;

	if (!session_start(session, &copy, 1, CREW_IN_TURN))
		return false;
	while (recorder_aux_total(&session->recorder) <= setup->aux_size &&
	       crew_rounds(&session->crew) < most_rounds && clock_ms() < patience)
		if (!session_poll(session))
			return false;
	return session_halt(session);
}

static bool attempt(struct trial *trial, int cpu)
{
	struct deed twin = { .routine = ROUTINE_COPY_NEW, .cpu = cpu, .count = UNTIL_STOPPED };
	struct setup setup = spe_setup(trial, cpu);
	u64 rounds = trial_work(trial, setup.period * 10 * SPE_ENOUGH / INSTRUCTIONS_PER_ROUND);
	SESSION(session, trial);

	if (!spe_open(&session, &setup) || !wrap_ring(&session, cpu))
		return false;
	crew_begin(&session.crew, &twin, 1, CREW_IN_TURN);
	while (crew_rounds(&session.crew) < rounds && !crew_idle(&session.crew))
		if (!session_poll(&session))
			return false;
	return session_stop(&session) && session_halt(&session) && session_judge(&session);
}

static void run(struct trial *trial)
{
	spe_visit_core_types(trial, attempt);
}

static bool in_copy(const struct statement *said, u64 pc, enum mark copy)
{
	return pc - said->marks[copy] < (u64)COPY_INSTRUCTIONS * INSTRUCTION_SIZE;
}

static void judge(const struct evidence *evidence, struct verdict *verdict)
{
	const struct statement *said = &evidence->said;
	struct spe_record record;
	SPE_READING(reading);
	u64 newest = 0;

	if (!spe_read(evidence, &reading, verdict))
		return;
	while (spe_read_next(&reading, &record)) {
		if (in_copy(said, record.pc, MARK_copy_new)) {
			newest++;
		} else if (newest || !in_copy(said, record.pc, MARK_copy_old)) {
			verdict_fail(verdict, STAGE_COMPARE,
				     "the snapshot holds a sample out of its place");
			verdict_wanted(verdict,
				       "samples of the first copy loop, then only of the second");
			verdict_found(verdict, "%s after %" PRIu64 " of the second",
				      statement_place(said, record.pc).text, newest);
		}
	}
	if (!spe_check_enough(&reading, newest, "samples of the loop that ran last"))
		return;
	if (reading.flags.announced <= evidence->setup.aux_size) {
		verdict_fail(verdict, STAGE_RECORD, "the ring never wrapped");
		verdict_wanted(verdict, "more than %" PRIu64 " bytes", evidence->setup.aux_size);
		verdict_found(verdict, "%" PRIu64, reading.flags.announced);
	}
	spe_conclude(&reading);
}

const struct case_def spe_snapshot = {
	.name = "spe_snapshot",
	.summary = "a snapshot of a wrapped ring parses cleanly and holds the newest samples",
	.needs = NEED_SPE,
	.event = { .source = SOURCE_SPE, .scope = SCOPE_THREAD, .snapshot = true },
	.run = run,
	.judge = judge,
};
