/* SPDX-License-Identifier: MIT */
/* The commands. Each takes its own name as argv[0] and returns the exit status. */
#pragma once

#include "base/error.h"
#include "base/status.h"

struct command {
	const char *name;
	const char *summary; /* one line for the overview */
	const char *help;    /* for "sightline NAME --help": the usage line, then the options */
	int (*main)(int argc, char **argv);
};

extern const struct command collect_command, decode_command, doctor_command, fetch_command,
	list_command, plan_command, replay_command, tune_command, run_command, workload_command;

/* Prints the message and the way to help. Returns EXIT_USAGE. */
int usage_error(const char *command, const char *fmt, ...) PRINTF(2, 3);

/* For when getopt_long(), given an option string that starts with ':', returns '?' or ':'. */
int option_error(char **argv, int option);
