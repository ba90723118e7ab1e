// SPDX-License-Identifier: MIT
/* sightline run */
#include <stdio.h>
#include <unistd.h>

#include "base/version.h"
#include "cli/cli.h"
#include "cli/selection.h"
#include "report/tap.h"
#include "runner/runner.h"

static void announce(void *tap, const char *line)
{
	tap_comment(tap, "recording", "%s", line);
}

static void run_cases(const struct selection *selection, const struct board *board, struct tap *tap)
{
	CLEANUP(runner_end) struct runner runner;

	runner_begin(&runner, board, &selection->profile, announce, tap);
	tap_plan(tap, selection->list.cases.len);
	tap_comment(tap, "sightline", "%s", sightline_version);
	tap_comment(tap, "kernel", "%s", board->release);
	tap_comment(tap, "profile", "%s", selection->profile.origin);
	tap_comment(tap, "cpus", "%s", cpuset_text(&board->usable).text);
	vec_for_each(test, &selection->list.cases) {
		struct verdict verdict;

		tap_comment(tap, "running", "%s", test->name);
		verdict = runner_run(&runner, test);
		tap_result(tap, test->name, &verdict);
	}
	tap_totals(tap);
}

static int run_main(int argc, char **argv)
{
	CLEANUP(board_free) struct board board = { 0 };
	struct tap tap = { .fd = STDOUT_FILENO };
	SELECTION(selection);
	int status = selection_parse(&selection, argc, argv, NULL, NULL, NULL);

	if (!status)
		status = selection_probe(&selection, &board);
	if (status)
		return status;
	run_cases(&selection, &board, &tap);
	if (tap.broken)
		fputs("sightline: the results could not be written\n", stderr);
	if (tap.failed || tap.broken)
		return EXIT_FAILED;
	return tap.passed || tap.known ? 0 : EXIT_SKIPPED;
}

const struct command run_command = {
	.name = "run",
	.summary = "run the cases, and print TAP",
	.help = "usage: sightline run [OPTION]...\n"
		"Runs the cases, and prints TAP. It never goes online.\n\n" SELECTION_HELP,
	.main = run_main,
};
