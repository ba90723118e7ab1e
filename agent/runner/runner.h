/* SPDX-License-Identifier: MIT */
/* Runs cases one at a time, each inside its budget and under its deadline. */
#pragma once

#include "runner/isolate.h"
#include "runner/klog.h"

struct runner {
	const struct board *board;
	const struct profile *profile;
	struct watcher watcher;
	struct klog log;
	u64 rounds, deadline;
	bool interrupted;
};

/*
 * Starts the run's clock, with a run_timeout for each round. From now on SIGINT,
 * SIGTERM and SIGHUP end the run in good order.
 */
void runner_begin(struct runner *runner, const struct board *board, const struct profile *profile,
		  u64 rounds, struct listener listener);
void runner_end(struct runner *runner);

/* One verdict for all the rounds, if only that the case was not run. A flaky case fails. */
struct verdict runner_run(struct runner *runner, const struct test_case *test);
