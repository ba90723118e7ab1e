/* SPDX-License-Identifier: MIT */
/* The program that is measured, which is started once for each run. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "base/cpuset.h"
#include "base/error.h"

struct program {
	char *const *argv;	     /* ended by NULL; or NULL, and the child calls the function */
	void (*function)(void *arg); /* in a copy of this process */
	void *arg;
	int signals;	   /* readable when the program has ended, or this process is to end */
	sigset_t old_mask; /* for the program */
	off_t input_start; /* of standard input; -1 if the input cannot be read again */
	int pid, gate;
	u64 user_us; /* of the run that has ended, with the children that were waited for */
	int status;  /* what to exit with after an error: the program's status, or 128 + a signal */
};

/* From here on, Ctrl-C and SIGTERM make the run that is under way, or the next run, fail. */
int program_open(struct program *program, struct error *err);
/* Whether standard input is a pipe, in place of which the program gets no input. */
bool program_loses_input(const struct program *program);

/* Forks onto these CPUs. The child waits, so that events can be opened on it. */
int program_fork(struct program *program, const struct cpuset *cpus, struct error *err);
void program_release(struct program *program);
/* Returns 0 while the program runs, 1 once the program has ended with status 0, or -1. */
int program_poll(struct program *program, struct error *err);
/* Whether the program has not even begun to exit. */
bool program_lives_on(const struct program *program);
/* Kills whatever is left of the program's process group. */
void program_reap(struct program *program);
