// SPDX-License-Identifier: MIT
/* sightline run */
#include <stdio.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/selection.h"
#include "runner/runner.h"

static int run_main(int argc, char **argv)
{
	CLEANUP(board_free) struct board board = { 0 };
	struct tap tap = { .fd = STDOUT_FILENO };
	SELECTION(selection);
	int status = selection_parse(&selection, argc, argv, NULL, NULL, NULL);
	struct error err;

	if (status)
		return status;
	if (board_probe(&board, selection.root, &selection.profile.avoid_sinks, &err)) {
		error_print(&err);
		return EXIT_USAGE;
	}
	run_cases(&selection.list, &board, &selection.profile, &tap);
	if (tap.broken)
		fputs("sightline: the results could not be written\n", stderr);
	if (tap.failed || tap.broken)
		return EXIT_FAILED;
	return tap.passed ? 0 : EXIT_SKIPPED;
}

const struct command run_command = {
	.name = "run",
	.summary = "run the cases, and print TAP",
	.help = "usage: sightline run [OPTION]...\n"
		"Runs the cases, and prints TAP. It never goes online.\n\n" SELECTION_HELP,
	.main = run_main,
};
