/* SPDX-License-Identifier: MIT */
/* The exit statuses, which are the same for every command. */
#pragma once

enum {
	EXIT_PASSED = 0,
	EXIT_FAILED = 1,
	EXIT_USAGE = 2,	   /* or bad input */
	EXIT_SKIPPED = 4,  /* as kselftest has it */
	EXIT_SIGNAL = 128, /* plus the signal's number, as a shell has it */
};
