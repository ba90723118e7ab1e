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
	u64 deadline;
	bool interrupted;
};

/* Starts the run's clock. From now on SIGINT, SIGTERM and SIGHUP end the run in good order. */
void runner_begin(struct runner *runner, const struct board *board, const struct profile *profile,
		  void (*announce)(void *arg, const char *line), void *arg);
void runner_end(struct runner *runner);

/* Always gives a verdict, if only that the case was not run. */
struct verdict runner_run(struct runner *runner, const struct test_case *test);
