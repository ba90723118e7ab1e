/* SPDX-License-Identifier: MIT */
/* One run of one case: it sums up the verdicts on its recordings, and rations the retries. */
#pragma once

#include "cases/case.h"

/* How the next attempt differs from the first. */
struct effort {
	int work;	   /* doublings; negative for halvings */
	unsigned int ring; /* doublings of the data ring */
	bool slow;	   /* one CPU at a time */
};

struct trial {
	const struct test_case *test;
	const struct board *board;
	struct budget budget;
	u64 deadline; /* by clock_ms() */
	/* Returns once the line has been written out, in case the board hangs next. */
	void (*announce)(const char *line);
	struct verdict verdict;
	struct effort effort;
	unsigned int retries[RETRY_KINDS]; /* since the last pass */
};

/* Runs the case. Afterwards the verdict is a pass, a failure or a skip. */
void trial_run(struct trial *trial);

/* Has the case's judge look at one recording. Returns whether it passed. */
bool trial_judge(struct trial *trial, const struct evidence *evidence);

/*
 * After a failure: if its judge allows another try and some are left, withdraws
 * it, adjusts the effort and returns true.
 */
bool trial_retry(struct trial *trial);

/* Makes an attempt on each CPU, with retries. Returns whether all passed. */
bool trial_visit_cpus(struct trial *trial, const struct cpuset *cpus,
		      bool (*attempt)(struct trial *trial, int cpu));

/* An amount of work, as the effort now scales it. Never 0. */
u64 trial_work(const struct trial *trial, u64 amount);

/* When to give up waiting, so that there is still time to judge what came. */
u64 trial_patience(const struct trial *trial);

/* Fails the case, and returns false. */
bool trial_error(struct trial *trial, enum stage stage, const struct error *err);
