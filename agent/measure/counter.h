/* SPDX-License-Identifier: MIT */
/* Counts an event in a program, from its exec on, and in all that the program starts. */
#pragma once

#include "base/cpuset.h"
#include "record/event_text.h"

struct counter {
	VEC(int) fds; /* empty if some CPU cannot count the event */
};

void counter_open(struct counter *counter, u32 type, u64 config, int pid, const struct cpuset *cpus,
		  enum levels levels);
/* 0 unless every CPU has counted all the time. */
u64 counter_read(const struct counter *counter);
void counter_close(struct counter *counter);
