/* SPDX-License-Identifier: MIT */
/*
 * Runs a case in a process group of its own, so that a crash, a leak or a hang stays in that group.
 */
#pragma once

#include "harness/context.h"

enum ending {
	ENDED_IN_TIME,
	ENDED_BY_DEADLINE,
	ENDED_BY_SIGNAL
};

/* Who is told how a case is getting on. Either call may be NULL. */
struct listener {
	void (*announce)(void *arg, const char *line);
	void (*tick)(void *arg); /* about once a second */
	void *arg;
};

struct watcher {
	int signals; /* a signalfd: the run is to end when it is readable */
	struct listener listener;
};

/* Fills in ctx->verdict, unless the deadline or a signal comes first. Time spent
 * on announcements is added to the deadline, up to the latest. */
enum ending isolate(struct case_ctx *ctx, const struct watcher *watcher, u64 latest);
