/* SPDX-License-Identifier: MIT */
/* Runs a case in a process group of its own, so that a crash, a leak or a hang stays inside it. */
#pragma once

#include "cases/trial.h"

enum ending {
	ENDED_IN_TIME,
	ENDED_BY_DEADLINE,
	ENDED_BY_SIGNAL
};

struct watcher {
	int signals; /* a signalfd: the run is to end when it is readable */
	void (*announce)(void *arg, const char *line);
	void *arg;
};

/* Fills in trial->verdict, unless the deadline or a signal comes first. */
enum ending isolate(struct trial *trial, const struct watcher *watcher);
