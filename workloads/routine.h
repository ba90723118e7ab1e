/* SPDX-License-Identifier: MIT */
/* The assembly routines, and the jobs that run them. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "workloads/labels.h"

enum routine {
	ROUTINE_MARKER,
	ROUTINE_PURE_LOOP,
	ROUTINE_COPY,
	ROUTINE_TOUCH,
	ROUTINE_CALLS,
	ROUTINE_WALK,
	ROUTINE_UNROLLED,
	ROUTINE_ADDITIONS,
	ROUTINE_SHIFTED_TOUCH,
	ROUTINE_BARE_LEAF,
	ROUTINE_FRAMED_LEAF,
	ROUTINE_DEEP,
	ROUTINE_COUNT,
};

struct routine_info {
	const char *name, *summary;
	enum label entry;
	bool spins; /* runs until told to stop, whatever the count */
};

extern const struct routine_info routines[ROUTINE_COUNT];

#define UNTIL_STOPPED UINT64_MAX
#define ANY_CPU (-1)

/* One thread's run of one routine, on one CPU. */
struct job {
	/* Set by the case. */
	u32 worker;
	enum routine routine;
	int cpu;
	u64 count, value; /* the routine's two arguments */
	bool excluded;	  /* the event must not record this job */
	/* Set by the worker. */
	int pid, tid;
	int error; /* an errno, if the worker could not run on the CPU */
};

/* For a marker: some of its branches are taken and some are not, in no regular order. */
#define MIXED_BITS 0xa5c3

/* The value for ROUTINE_CALLS: the marker's bits, and how long its system call sleeps. */
static inline u64 calls_value(u16 bits, u32 sleep_us)
{
	enum {
		ARM64_NANOSLEEP = 101,
		ARM64_SCHED_YIELD = 124
	};

	return bits | (u64)(sleep_us ? ARM64_NANOSLEEP : ARM64_SCHED_YIELD) << 16 |
	       (u64)sleep_us * 1000 << 32;
}

/* How a running routine is stopped and watched. */
struct control {
	_Atomic u32 stop;
	_Atomic u64 rounds;
};

typedef void routine_fn(unsigned long count, unsigned long value, void *arena,
			struct control *control);

routine_fn *routine_entry(enum routine routine);
bool routine_exists(enum routine routine);

/* This process's address of each label; 0 for those that this architecture lacks. */
void labels_read(u64 labels[LABEL_COUNT]);
const char *label_name(enum label label);
/* The code from LABEL_traced_start to LABEL_traced_end. */
const u8 *traced_code(void);
/* Where that code lies in this program's file. */
u64 traced_code_offset(void);

/* Memory for the routines, already paged in. NULL, with errno set, if there is none. */
void *arena_new(void);

/* Starts a detached thread with a small stack. Returns an errno. */
int start_thread(void *(*function)(void *), void *arg);

/* Moves a thread (0: the caller) to a CPU. Returns 0, or -1 with errno set. */
int pin_thread(int tid, int cpu);

/* Runs the job on the calling thread, and fills in the worker's fields. */
void job_run(struct job *job, void *arena, struct control *control);
/* Fails if the worker could not run the job. */
int job_check(const struct job *job, struct error *err);
