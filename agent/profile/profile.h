/* SPDX-License-Identifier: MIT */
/* A board's profile: the hardware to expect, and the limits on a run. */
#pragma once

#include "base/error.h"
#include "probe/board.h"
#include "probe/expect.h"
#include "recordings/recordings.h"

#define MAX_THREAD_COUNTS 16
#define MAX_THREADS 10000
#define MAX_RECORDINGS 1000
#define MIN_AUX_SIZE (16 * KIB)

struct thread_counts {
	u32 list[MAX_THREAD_COUNTS];
	size_t len;
};

struct budget {
	u64 memory, aux_per_cpu; /* bytes */
	struct thread_counts threads;
	u64 case_timeout, run_timeout; /* milliseconds */
	bool memory_given, aux_given;  /* by a profile or an option */
};

enum choice {
	CHOICE_UNSET,
	CHOICE_NO,
	CHOICE_YES
};

/* One entry of "cases:". A field that the entry does not give is zero. */
struct case_entry {
	char name[64]; /* of a case, or a glob */
	bool is_glob;
	size_t line;
	struct budget budget;
	char *skip, *known_failure;
	enum choice enable, require;
};

struct profile {
	char board[64];
	bool names_board; /* board is a board's name, and not that of a file or of a kind of budget
			   */
	char source[256]; /* the file, or the built-in name */
	char origin[384]; /* which profile this is and how it was chosen, for the output */
	struct buf text;  /* as it was written */
	struct buf image; /* what follows "image:", for "tune" to pass on */
	struct names compatible;
	struct expect expect;
	struct names avoid_sinks; /* named as in struct expect */
	struct budget budget;	  /* with the overrides applied */
	struct budget overrides;  /* from the command line; the rest is zero */
	VEC(struct case_entry) cases;
	VEC(struct recording) recordings; /* with absolute paths */
};

/* The settings for one case. The profile owns the strings. */
struct case_rule {
	struct budget budget;
	const char *skip, *known_failure; /* NULL if not given */
	enum choice enable;
	const char *required_by; /* the entry whose "require" makes a skip a failure, or NULL */
	/* The key that set each limit: "budget.memory", "cases.NAME.timeout" or "--memory". */
	char timeout_key[96], memory_key[96], aux_key[96];
};

void profile_defaults(struct profile *profile);
/* Raises the limits that nobody gave, for large pages, many CPUs or a large ETR buffer. */
void profile_scale_defaults(struct profile *profile, const struct board *board);
void profile_free(struct profile *profile);

/* These three apply a profile over the defaults. */
int profile_load(struct profile *profile, const char *name_or_path, struct error *err);
/* Loads the built-in profile that matches the device tree under root, else "generic". */
int profile_choose(struct profile *profile, const char *root, struct error *err);
int profile_parse(struct profile *profile, const char *source, const char *text, size_t size,
		  struct error *err);

/* Sets one budget key, overriding both the profile's budget and each case's own value. */
int profile_override(struct profile *profile, const char *name, const char *value,
		     struct error *err);

/* Key by key, the entry of the case's name outranks globs, and a later glob an earlier glob. */
struct case_rule profile_rule(const struct profile *profile, const char *case_name);
/* The same for a presence case, which no glob can skip, leave out or excuse. */
struct case_rule profile_presence_rule(const struct profile *profile, const char *case_name);

/* Sets one budget key. A list is separated by commas. */
int budget_set(struct budget *budget, const char *name, const char *value, struct error *err);
int thread_counts_add(struct thread_counts *counts, const char *text, struct error *err);
