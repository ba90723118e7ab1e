/* SPDX-License-Identifier: MIT */
/* Monotonic time, in milliseconds. */
#pragma once

#include <time.h>

#include "base/base.h"

#define SECOND_MS ((u64)1000)
#define MINUTE_MS (60 * SECOND_MS)
#define DAY_MS (MINUTE_MS * 60 * 24)

static inline u64 clock_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (u64)now.tv_sec * SECOND_MS + (u64)now.tv_nsec / 1000000;
}

static inline void sleep_ms(u64 ms)
{
	struct timespec span = { (time_t)(ms / SECOND_MS), (long)(ms % SECOND_MS) * 1000000 };

	nanosleep(&span, NULL);
}
