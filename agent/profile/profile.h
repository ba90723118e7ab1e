/* SPDX-License-Identifier: MIT */
/* A board's profile: the limits that a run lives inside. */
#pragma once

#include "base/error.h"

#define MAX_THREAD_COUNTS 16
#define MAX_THREADS 10000

struct thread_counts {
	u32 list[MAX_THREAD_COUNTS];
	size_t len;
};

struct budget {
	u64 memory, aux_per_cpu; /* bytes */
	struct thread_counts threads;
	u64 case_timeout, run_timeout; /* milliseconds */
};

struct profile {
	char board[64];
	struct budget budget;
};

void profile_defaults(struct profile *profile);

/* Applies a built-in profile or a file over what is there. */
int profile_load(struct profile *profile, const char *name_or_path, struct error *err);
int profile_parse(struct profile *profile, const char *source, const char *text, size_t size,
		  struct error *err);

/* Sets one budget key from a command line. A list is separated by commas. */
int budget_set(struct budget *budget, const char *name, const char *value, struct error *err);
