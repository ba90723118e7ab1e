// SPDX-License-Identifier: MIT
/* sightline run */
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/version.h"
#include "cli/cli.h"
#include "cli/selection.h"
#include "report/report.h"
#include "runner/runner.h"

static void put_line(void *broken, const char *line, size_t size)
{
	if (write_all(STDOUT_FILENO, line, size))
		*(bool *)broken = true;
}

static void announce(void *report, const char *line)
{
	report_progress(report, "recording", line);
}

static struct totals run_cases(const struct selection *selection, const struct board *board,
			       struct report *report)
{
	CLEANUP(runner_end) struct runner runner;
	__auto_type cpus = cpuset_text(&board->usable);
	struct run_header header = {
		.build = sightline_version,
		.kernel = board->release,
		.board = board->compatible,
		.profile = selection->profile.origin,
		.cpus = cpus.text,
	};

	runner_begin(&runner, board, &selection->profile, announce, report);
	vec_for_each(test, &selection->list.cases)
		*vec_push(&header.cases.list) = xstrdup(test->name);
	report_begin(report, &header);
	names_free(&header.cases);
	vec_for_each(test, &selection->list.cases) {
		struct verdict verdict;

		report_running(report, test->name);
		verdict = runner_run(&runner, test);
		report_result(report, test->name, &verdict);
	}
	return report_end(report);
}

static int run_main(int argc, char **argv)
{
	CLEANUP(board_free) struct board board = { 0 };
	struct totals totals;
	bool broken = false;
	SELECTION(selection);
	int status = selection_parse(&selection, argc, argv, NULL, NULL, NULL);

	if (!status)
		status = selection_probe(&selection, &board);
	if (status)
		return status;
	totals = run_cases(&selection, &board, report_new(FORMAT_TAP, put_line, &broken));
	if (broken)
		fputs("sightline: the results could not be written\n", stderr);
	return broken ? EXIT_FAILED : totals_status(&totals);
}

const struct command run_command = {
	.name = "run",
	.summary = "run the cases, and print TAP",
	.help = "usage: sightline run [OPTION]...\n"
		"Runs the cases, and prints TAP. It never goes online.\n\n" SELECTION_HELP,
	.main = run_main,
};
