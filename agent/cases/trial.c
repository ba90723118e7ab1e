// SPDX-License-Identifier: MIT
/* Sums up the verdicts on a case's recordings. */
#include "cases/trial.h"

#include <fcntl.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"

/* Five halvings take a wave of 32 threads down to one. */
static const unsigned int retries_allowed[RETRY_KINDS] = {
	[RETRY_SAME] = 3,   [RETRY_LESS_WORK] = 5,   [RETRY_MORE_WORK] = 5,
	[RETRY_SLOWER] = 3, [RETRY_LARGER_RING] = 2,
};

/* Keeps cores from powering down, and their tracers with them, until the fd is closed. */
static int hold_idle_off(void)
{
	int fd = open("/dev/cpu_dma_latency", O_WRONLY | O_CLOEXEC);
	int32_t microseconds = 0;

	if (fd >= 0 && write_all(fd, &microseconds, sizeof(microseconds)))
		close_fd(&fd);
	return fd;
}

void trial_run(struct trial *trial)
{
	AUTO_CLOSE int awake = trial->test->def->needs & NEED_ETM ? hold_idle_off() : -1;
	struct error why = { 0 };
	const char *reason = board_lacks(trial->board, trial->test->def->needs, &why);

	if (reason)
		verdict_skip(&trial->verdict, reason, &why);
	else
		trial->test->def->run(trial);
	if (trial->verdict.outcome == OUTCOME_NONE)
		verdict_fail(&trial->verdict, STAGE_RUN, "the case ended with nothing judged");
}

bool trial_judge(struct trial *trial, const struct evidence *evidence)
{
	struct verdict *sum = &trial->verdict, one = { 0 };

	trial->test->def->judge(evidence, &one);
	if (one.outcome == OUTCOME_NONE)
		verdict_fail(&one, STAGE_RUN, "the judge reached no verdict");
	if (one.outcome != OUTCOME_PASS) {
		verdict_adopt(sum, &one);
		return false;
	}
	array_for_each(measure, one.measures)
		if (measure->name[0])
			verdict_count(sum, measure->name, measure->value);
	array_for_each(note, one.notes)
		if (**note)
			verdict_note(sum, "%s", *note);
	memset(trial->retries, 0, sizeof(trial->retries));
	verdict_pass(sum);
	return true;
}

bool trial_retry(struct trial *trial)
{
	struct verdict *verdict = &trial->verdict;
	enum retry retry = verdict->retry;

	if (verdict->outcome != OUTCOME_FAIL || verdict->failures > 1 || retry == RETRY_NEVER)
		return false;
	if (trial->retries[retry] == retries_allowed[retry]) {
		error_write_context(&verdict->why, "after %u retries", retries_allowed[retry]);
		return false;
	}
	trial->retries[retry]++;
	trial->effort.work += retry == RETRY_MORE_WORK;
	trial->effort.work -= retry == RETRY_LESS_WORK || retry == RETRY_SLOWER;
	trial->effort.ring += retry == RETRY_LARGER_RING;
	trial->effort.slow |= retry == RETRY_SLOWER;
	verdict_count(verdict, "retries", 1);
	verdict_note(verdict, "retried: %.150s", verdict->why.cause);
	verdict_withdraw(verdict);
	return true;
}

bool trial_visit_cpus(struct trial *trial, const struct cpuset *cpus,
		      bool (*attempt)(struct trial *trial, int cpu))
{
	cpuset_for_each(cpu, cpus) {
		trial->effort = (struct effort){ 0 };
		while (!attempt(trial, cpu))
			if (!trial_retry(trial))
				return false;
	}
	return true;
}

u64 trial_work(const struct trial *trial, u64 amount)
{
	int work = MAX(MIN(trial->effort.work, 16), -16);

	return MAX(work < 0 ? amount >> -work : amount << work, 1);
}

u64 trial_patience(const struct trial *trial)
{
	u64 now = clock_ms();

	return now + (MAX(trial->deadline, now) - now) / 2;
}

bool trial_error(struct trial *trial, enum stage stage, const struct error *err)
{
	verdict_error(&trial->verdict, stage, err);
	return false;
}
