// SPDX-License-Identifier: MIT
/* Records callchain samples, and picks out those in the workload's leaf. */
#include "cases/unwind/sampling.h"

#include "base/clock.h"

/* A millisecond of cpu-clock, and about that in cycles. */
#define PERIOD 1000000
#define PLANNED_SAMPLES (2 * LEAF_SAMPLES)

static bool in_leaf(const struct statement *said, u64 pc)
{
	/* With no link register, nothing names the caller while the record is not in place. */
	if (!has_link_register(said))
		return leaf_is_framed(said, pc);
	return statement_between(said, pc, MARK_bare_leaf, MARK_bare_leaf_end) ||
	       statement_between(said, pc, MARK_framed_leaf, MARK_framed_leaf_end);
}

static u64 count_samples(const struct perfdata *data, size_t *offset)
{
	struct perf_record record;
	struct error err;
	u64 count = 0;

	while (perfdata_next(data, offset, &record, &err) > 0)
		count += record.type == PERF_RECORD_SAMPLE;
	return count;
}

bool unwind_take(struct trial *trial, int cpu, enum routine routine)
{
	struct deed spin = { .routine = routine, .cpu = cpu };
	struct cpuset cpus = cpuset_of(cpu);
	struct setup setup = session_setup(trial, &cpus);
	u64 patience = trial_patience(trial), samples = 0;
	SESSION(session, trial);
	size_t offset = 0;

	setup.period = PERIOD;
	if (!session_launch(&session, 1, false) || !session_hire(&session, 1, WORKER_THREAD) ||
	    !session_open(&session, &setup) || !session_start(&session, &spin, 1, CREW_TOGETHER))
		return false;
	while (samples < trial_work(trial, PLANNED_SAMPLES) && clock_ms() < patience) {
		if (!session_poll(&session))
			return false;
		samples += count_samples(&session.evidence.data, &offset);
	}
	return session_stop(&session) && session_halt(&session) && session_judge(&session);
}

bool leaf_next(struct leaf_walk *walk, struct perf_sample *sample)
{
	const struct evidence *evidence = walk->evidence;
	struct error err;

	while (walk->verdict->outcome != OUTCOME_FAIL) {
		int got = perfdata_next(&evidence->data, &walk->offset, &walk->record, &err);

		if (!got)
			break;
		if (got > 0 && walk->record.type != PERF_RECORD_SAMPLE)
			continue;
		if (got < 0 || perf_sample_parse(&evidence->data, &walk->record, sample, &err)) {
			verdict_error(walk->verdict, STAGE_DECODE, &err);
			break;
		}
		walk->samples++;
		if (in_leaf(&evidence->said, sample->ip)) {
			walk->in_leaf++;
			return true;
		}
	}
	return false;
}

void leaf_conclude(const struct leaf_walk *walk)
{
	const struct setup *setup = &walk->evidence->setup;
	const char *event = setup->cpu_clock ? "cpu-clock" : "cycles";
	struct verdict *verdict = walk->verdict;

	if (walk->in_leaf < LEAF_SAMPLES) {
		verdict_fail(verdict, STAGE_RECORD, "too few %s samples in the leaf on cpu%s",
			     event, cpuset_text(&setup->cpus).text);
		verdict_wanted(verdict, "at least %d", LEAF_SAMPLES);
		verdict_found(verdict, "%" PRIu64 ", of %" PRIu64 " samples in all", walk->in_leaf,
			      walk->samples);
		if (!walk->samples && !setup->cpu_clock)
			verdict_fix(verdict,
				    "check the PMU's interrupt in the device tree or ACPI");
	}
	verdict_count(verdict, "leaf_samples", walk->in_leaf);
	verdict_note(verdict, "cpu%s sampled with %s", cpuset_text(&setup->cpus).text, event);
	verdict_pass(verdict);
}
