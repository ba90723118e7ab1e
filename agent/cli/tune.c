// SPDX-License-Identifier: MIT
/* sightline tune */
#include "runner/tune.h"

#include "base/units.h"
#include "cli/cli.h"
#include "cli/selection.h"

/* In double quotes, where YAML reads \xNN as we write it. */
static void print_quoted(const char *text)
{
	putchar('"');
	for (; *text; text++)
		printf(*text < ' ' || *text > '~' || *text == '"' || *text == '\\' ? "\\x%02x" :
										     "%c",
		       (u8)*text);
	putchar('"');
}

/* By address or by kind, since the numbers in sysfs names follow the order of probing. */
static void print_sinks(const struct board *board)
{
	bool named[SINK_KINDS] = { 0 };

	printf("  sinks:\n");
	vec_for_each(sink, &board->etm.sinks) {
		struct cpuset cpus = cpuset_and(&sink->cpus, &board->usable);

		if (cpuset_count(&cpus) && sink->address)
			printf("    - \"0x%" PRIx64 "\"  # an %s\n", sink->address,
			       sink_kind_name(sink->kind));
		else if (cpuset_count(&cpus) && !named[sink->kind])
			printf("    - %s\n", sink_kind_name(sink->kind));
		named[sink->kind] |= cpuset_count(&cpus) && !sink->address;
	}
}

static void print_expect(const struct board *board)
{
	struct cpuset cpus = board_traceable(board);

	printf("\n# What the board has now. If any of it goes missing, cases fail instead of skipping.\nexpect:\n");
	if (cpuset_count(&cpus)) {
		if (cpuset_count(&cpus) == cpuset_count(&board->online))
			printf("  etm_cpus: all\n");
		else
			printf("  etm_cpus: \"%s\"\n", cpuset_text(&cpus).text);
		print_sinks(board);
	}
	printf("  spe: %s\n", board->spe.len ? "true" : "false");
}

static void print_budget(const struct tuning *tuning)
{
	const struct budget *budget = &tuning->budget;

	printf("\nbudget:\n  # The largest case plans for %" PRIu64
	       " KiB; this is a quarter more.\n",
	       DIV_ROUND_UP(tuning->largest_plan, KIB));
	printf("  memory: %s\n", size_text(budget->memory).text);
	if (tuning->smallest_ring)
		printf("  # %s passed %d rounds; this is twice that.\n",
		       size_text(tuning->smallest_ring).text, TUNE_ROUNDS);
	printf("  aux_per_cpu: %s\n", size_text(budget->aux_per_cpu).text);
	if (tuning->most_threads)
		printf("  # %u threads passed, within three quarters of the available memory.\n",
		       tuning->most_threads);
	printf("  threads: [");
	for (size_t i = 0; i < budget->threads.len; i++)
		printf("%s%u", i ? ", " : "", budget->threads.list[i]);
	printf("]\n  # The slowest case took %" PRIu64 " ms, and all of them %" PRIu64
	       " ms; these are at least five times that.\n",
	       tuning->slowest_ms, tuning->total_ms);
	printf("  case_timeout: %s\n  run_timeout: %s\n", duration_text(budget->case_timeout).text,
	       duration_text(budget->run_timeout).text);
}

/* What the starting profile said to leave alone must stay so. */
static void print_kept(const struct selection *selection)
{
	const char *heading = "\ncases:\n";

	if (selection->profile.avoid_sinks.list.len)
		printf("\navoid_sinks:");
	vec_for_each(sink, &selection->profile.avoid_sinks.list) {
		printf("\n  - ");
		print_quoted(*sink);
	}
	if (selection->profile.avoid_sinks.list.len)
		putchar('\n');
	vec_for_each(test, &selection->list.cases) {
		struct case_rule rule = profile_rule(&selection->profile, test->name);

		if (!rule.skip && !rule.known_failure)
			continue;
		printf("%s  %s:\n    %s: ", heading, test->name,
		       rule.skip ? "skip" : "known_failure");
		print_quoted(rule.skip ? rule.skip : rule.known_failure);
		putchar('\n');
		heading = "";
	}
}

static void print_profile(const struct selection *selection, const struct board *board,
			  const struct tuning *tuning)
{
	printf("# Measured on this board by \"sightline tune\".\n");
	vec_for_each(name, &tuning->failing.list)
		printf("# %s fails here whatever the budget.\n", *name);
	printf("board: tuned\n");
	if (board->compatible) {
		printf("compatible: ");
		print_quoted(board->compatible);
		putchar('\n');
	}
	print_expect(board);
	print_budget(tuning);
	print_kept(selection);
}

static int tune_main(int argc, char **argv)
{
	CLEANUP(board_free) struct board board = { 0 };
	struct tuning tuning = { 0 };
	SELECTION(selection);
	struct error err;
	int status = selection_parse(&selection, argc, argv, NULL, NULL, NULL);

	if (!status)
		status = selection_probe(&selection, &board);
	if (status)
		return status;
	if (tune(&tuning, &board, &selection.profile, stderr, &err)) {
		error_print(&err);
		status = EXIT_FAILED;
	} else {
		print_profile(&selection, &board, &tuning);
		status = tuning.failing.list.len ? EXIT_FAILED : tuning.passed ? 0 : EXIT_SKIPPED;
	}
	names_free(&tuning.failing);
	return status;
}

const struct command tune_command = {
	.name = "tune",
	.summary = "measure this board, and print a profile for it",
	.help = "usage: sightline tune [--profile NAME|FILE]\n"
		"Runs the cases under one budget after another, and prints a profile with margins.\n"
		"Progress goes to stderr. The profile that it starts from gives the sinks to avoid\n"
		"and the cases to skip.\n",
	.main = tune_main,
};
