// SPDX-License-Identifier: MIT
/* sightline tune */
#include "runner/tune.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/cli.h"
#include "cli/selection.h"
#include "doctor/diagnose.h"
#include "yaml/print.h"

static void print_quoted(const char *text, bool utf8)
{
	CLEANUP(buf_free) struct buf quoted = { 0 };

	print_string(&quoted, text, utf8);
	fputs(quoted.data, stdout);
}

static bool is_expected(const struct expect *expect, const struct sink *sink)
{
	vec_for_each(name, &expect->sinks.list)
		if (sink->address && sink_matches(sink, *name) && isdigit((u8)(*name)[0]))
			return true;
	return !sink->address && names_has(&expect->sinks, sink_kind_name(sink->kind));
}

/* By address or by kind, since the numbers in sysfs names follow the order of probing. */
static void print_sinks(const struct board *board, const struct expect *expect)
{
	bool named[SINK_KINDS] = { 0 };

	printf("  sinks:\n");
	vec_for_each(name, &expect->sinks.list)
		printf("    - \"%s\"\n", *name);
	vec_for_each(sink, &board->etm.sinks) {
		struct cpuset cpus = cpuset_and(&sink->cpus, &board->usable);

		if (is_expected(expect, sink))
			continue;
		if (cpuset_count(&cpus) && sink->address)
			printf("    - \"0x%" PRIx64 "\"  # an %s\n", sink->address,
			       sink_kind_name(sink->kind));
		else if (cpuset_count(&cpus) && !named[sink->kind])
			printf("    - %s\n", sink_kind_name(sink->kind));
		named[sink->kind] |= cpuset_count(&cpus) && !sink->address;
	}
}

/* In the profile as a comment, and on stderr for whoever sends the profile to a file. */
static PRINTF(1, 2) void warn(const char *fmt, ...)
{
	char text[ERROR_TEXT];

	format_into(text, fmt);
	printf("# Warning: %s.\n", text);
	fprintf(stderr, "tune: warning: %s\n", text);
}

static bool is_broken(const struct board *board, unsigned int topics)
{
	FINDINGS(findings);

	diagnose_hardware(board, &findings);
	vec_for_each(finding, &findings.list)
		if (finding->broken && finding->topics & topics)
			return true;
	return false;
}

/* What the starting profile expects stays expected, as does what a fault has taken away. */
static struct cpuset expected_cpus(const struct board *board, const struct expect *expect)
{
	struct cpuset cpus = expect->etm_all ? board->present : board_traceable(board);
	struct cpuset lost = cpuset_minus(&board->usable, &board->etm.near_avoided);
	bool broken = is_broken(board, TOPIC_CORESIGHT);

	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (cpuset_has(&expect->etm_cpus, cpu) || (broken && cpuset_has(&lost, cpu)))
			cpuset_add(&cpus, cpu);
	return cpus;
}

static void print_warnings(const struct selection *selection, const struct board *board,
			   const struct tuning *tuning)
{
	struct cpuset traceable = board_traceable(board);
	struct cpuset expected = expected_cpus(board, &selection->profile.expect);
	struct cpuset missing = cpuset_minus(&expected, &traceable);
	struct cpuset untraced = cpuset_minus(&board->present, &expected);

	if (cpuset_count(&missing))
		warn("cpu%s should have a tracer and a sink, but cannot be traced now; see \"sightline doctor\"",
		     cpuset_text(&missing).text);
	if (selection->only.list.len || selection->skip.list.len)
		warn("this profile is partial: the rings and time limits suit only the chosen cases");
	if (!tuning->smallest_ring)
		warn("no trace case passed, so aux_per_cpu was not measured");
	if (!tuning->max_threads)
		warn("no thread case passed, so threads was not measured");
	if (cpuset_count(&untraced) && cpuset_count(&board->etm.cpus))
		warn("cpu%s cannot be traced now, so etm_cpus expects no tracer there; see \"sightline doctor\"",
		     cpuset_text(&untraced).text);
}

static void print_expect(const struct board *board, const struct expect *expect)
{
	struct cpuset cpus = expected_cpus(board, expect);
	CLEANUP(buf_free) struct buf list = { 0 };

	printf("\n# The hardware that the board should have. If any is missing, cases fail instead of skipping.\nexpect:\n");
	cpuset_format(&cpus, &list);
	/* "all" would expect a tracer on an offline CPU too. */
	if (!memcmp(&cpus, &board->present, sizeof(cpus)))
		printf("  etm_cpus: all\n");
	else if (list.len)
		printf("  etm_cpus: \"%s\"\n", list.data);
	if (list.len || expect->sinks.list.len)
		print_sinks(board, expect);
	printf("  spe: %s\n",
	       board->spe.len || expect->spe || is_broken(board, TOPIC_SPE) ? "true" : "false");
}

static void print_budget(const struct tuning *tuning)
{
	const struct budget *budget = &tuning->budget;

	printf("\nbudget:\n  # Of all cases, chosen or not, the largest plans for %" PRIu64
	       " KiB; this is a quarter more.\n",
	       DIV_ROUND_UP(tuning->largest_plan, KIB));
	printf("  memory: %s\n", size_text(budget->memory).text);
	if (tuning->smallest_ring)
		printf("  # %s passed %d rounds; this is twice that.\n",
		       size_text(tuning->smallest_ring).text, TUNE_ROUNDS);
	printf("  aux_per_cpu: %s\n", size_text(budget->aux_per_cpu).text);
	if (tuning->max_threads)
		printf("  # %u threads passed, within three quarters of the available memory.\n",
		       tuning->max_threads);
	printf("  threads: [");
	for (size_t i = 0; i < budget->threads.len; i++)
		printf("%s%u", i ? ", " : "", budget->threads.list[i]);
	printf("]\n  # The slowest case took %" PRIu64 " ms, and all of them %" PRIu64
	       " ms; these are at least five times that.\n",
	       tuning->slowest_ms, tuning->total_ms);
	printf("  case_timeout: %s\n  run_timeout: %s\n", duration_text(budget->case_timeout).text,
	       duration_text(budget->run_timeout).text);
}

static void print_key(const char *key, const char *text)
{
	if (!text)
		return;
	printf("    %s: ", key);
	print_quoted(text, true);
	putchar('\n');
}

static void print_choice(const char *key, enum choice choice)
{
	if (choice)
		printf("    %s: %s\n", key, choice == CHOICE_YES ? "true" : "false");
}

/* Carries over avoid_sinks, skip, known_failure, enable and require from the starting profile. */
static void print_kept(const struct profile *profile)
{
	const char *heading = "\ncases:\n";

	if (profile->avoid_sinks.list.len)
		printf("\navoid_sinks:\n");
	vec_for_each(sink, &profile->avoid_sinks.list)
		printf("  - \"%s\"\n", *sink);
	vec_for_each(entry, &profile->cases) {
		if (!entry->skip && !entry->known_failure && !entry->enable && !entry->require)
			continue;
		printf("%s  ", heading);
		if (entry->is_glob)
			print_quoted(entry->name, true);
		printf("%s:\n", entry->is_glob ? "" : entry->name);
		print_key("skip", entry->skip);
		print_key("known_failure", entry->known_failure);
		print_choice("enable", entry->enable);
		print_choice("require", entry->require);
		heading = "";
	}
}

/* With absolute paths, since the new profile may be saved anywhere. */
static void print_recordings(const struct profile *profile)
{
	if (profile->recordings.len)
		printf("\nrecordings:\n");
	vec_for_each(own, &profile->recordings) {
		printf("  \"%s\":\n", own->name);
		print_key("folder", own->dir);
		print_key("itrace", own->itrace);
		print_key("buildid_dir", own->buildid_dir);
		print_key("symfs", own->symfs);
	}
}

static void print_profile(const struct selection *selection, const struct board *board,
			  const struct tuning *tuning)
{
	printf("# Measured on this board by \"sightline tune\". The budget is for Sightline's own cases;\n"
	       "# \"sightline measure -- PROGRAM\" finds the ring that a program of yours needs.\n");
	vec_for_each(name, &tuning->failing.list)
		printf("# %s fails here whatever the budget.\n", *name);
	print_warnings(selection, board, tuning);
	printf("board: ");
	if (selection->profile.names_board)
		print_quoted(selection->profile.board, true);
	puts(selection->profile.names_board ? "" : "tuned");
	if (board->compatible) {
		printf("compatible: ");
		print_quoted(board->compatible, false);
		putchar('\n');
	}
	print_expect(board, &selection->profile.expect);
	print_budget(tuning);
	print_kept(&selection->profile);
	print_recordings(&selection->profile);
	if (selection->profile.image.len)
		printf("\nimage:%s", selection->profile.image.data);
}

static int tune_main(int argc, char **argv)
{
	CLEANUP(board_free) struct board board = { 0 };
	struct tuning tuning = { 0 };
	SELECTION(selection);
	struct error err;
	int status = selection_parse(&selection, &tune_command, argc, argv, &selection);

	if (!status)
		status = selection_probe(&selection, &board);
	if (status)
		return status;
	if (tune(&tuning, &board, &selection.profile, &selection.list, stderr, &err)) {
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
	.description =
		"Runs the cases under one budget after another, and prints a profile with "
		"margins. Progress goes to stderr. The starting profile gives the hardware to "
		"expect, the sinks to avoid, the cases to skip and the recordings to decode.\n"
		"The figures are for Sightline's own cases; \"sightline measure\" finds what "
		"another program needs.",
	.groups = { { profile_options, 0 }, { case_options, 0 } },
	.main = tune_main,
};
