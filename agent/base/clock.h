/* SPDX-License-Identifier: MIT */
/* Monotonic time. */
#pragma once

#include <time.h>

#include "base/base.h"

#define US_NS ((u64)1000)
#define MS_US ((u64)1000)
#define SECOND_MS ((u64)1000)
#define MINUTE_MS (60 * SECOND_MS)
#define DAY_MS (MINUTE_MS * 60 * 24)

static inline u64 clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (u64)now.tv_sec * SECOND_MS * MS_US * US_NS + (u64)now.tv_nsec;
}

static inline u64 clock_us(void)
{
	return clock_ns() / US_NS;
}

static inline u64 clock_ms(void)
{
	return clock_us() / MS_US;
}

static inline void sleep_ms(u64 ms)
{
	struct timespec span = { (time_t)(ms / SECOND_MS), (long)(ms % SECOND_MS) * 1000000 };

	nanosleep(&span, NULL);
}
