// SPDX-License-Identifier: MIT
/* sightline replay */
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/version.h"
#include "bundle/directory.h"
#include "bundle/replay.h"
#include "cli/cli.h"
#include "cli/prose.h"
#include "report/report.h"

/* The case that a report gains if a bundle cannot be read. */
#define REPLAY_COMPLETE "replay_complete"

struct replayed {
	const char *dir;
	struct manifest manifest;
	struct verdict verdict;
};

struct replay {
	struct replay_format {
		enum format report;
		bool prose;
	} format;
	bool verbose;
	VEC(struct replayed) bundles;
	struct verdict unread; /* a failure that names the first bundle that cannot be read */
};

static void print_line(void *arg, const char *line, size_t size)
{
	if (arg)
		fwrite(line, 1, size, arg);
}

static void show_row(struct report *report, const char *label, const char *wanted,
		     const char *found, bool differs)
{
	AUTO_FREE char *row =
		xasprintf("%c %11s  %-28s %s", differs ? '>' : '|', label, wanted, found);

	report_progress(report, "compare", row);
}

static void show_diff(struct report *report, const struct diff *diff)
{
	if (!diff->len)
		return;
	show_row(report, diff->unit, "wanted", "found", false);
	for (u32 i = 0; i < diff->len; i++) {
		AUTO_FREE char *number = xasprintf("%" PRIu64, diff->first + i + 1);

		show_row(report, number, diff->rows[i].wanted, diff->rows[i].found,
			 diff->first + i == diff->differs);
	}
}

/* The header holds only what all the bundles say alike. */
static void keep_if_same(const char **shared, const char *own)
{
	if (*shared && strcmp(*shared, own) != 0)
		*shared = NULL;
}

static void begin_report(struct report *report, const struct replay *replay)
{
	const struct manifest *first = &replay->bundles.items->manifest;
	struct run_header header = manifest_header(first);
	struct cpulist cpus = cpuset_text(&first->cpus);

	header.cpus = cpus.text;
	vec_for_each(bundle, &replay->bundles) {
		const struct manifest *own = &bundle->manifest;

		keep_if_same(&header.build, own->build);
		keep_if_same(&header.kernel, own->kernel);
		keep_if_same(&header.board, own->board);
		keep_if_same(&header.profile, own->profile);
		keep_if_same(&header.cpus, cpuset_text(&own->cpus).text);
		keep_if_same(&header.devices, own->devices);
		keep_if_same(&header.profile_board, own->profile_board);
		keep_if_same(&header.label, own->label);
		keep_if_same(&header.date, own->date);
		keep_if_same(&header.id, own->run);
		*vec_push(&header.cases.list) = xstrdup(own->name);
	}
	if (replay->unread.outcome)
		*vec_push(&header.cases.list) = xstrdup(REPLAY_COMPLETE);
	report_begin(report, &header);
	names_free(&header.cases);
	report_progress(report, "replayed_by", sightline_version);
}

/* Returns the exit status, also when there is no file to print to. */
static int print_report(FILE *out, const struct replay *replay)
{
	struct style style = style_for(replay->format.report, replay->verbose, STDOUT_FILENO);
	struct report *report = report_new(style, print_line, out);
	/* A KTAP parser gives a comment to the result that follows. */
	bool comments_first = style.format == FORMAT_KTAP;
	struct totals totals;

	begin_report(report, replay);
	vec_for_each(bundle, &replay->bundles) {
		if (bundle->verdict.outcome == OUTCOME_FAIL && !bundle->verdict.known_failure)
			report_suggest(report, "replay --format text", bundle->dir);
		if (!comments_first)
			report_result(report, bundle->manifest.name, &bundle->verdict);
		if (replay->bundles.len > 1)
			report_progress(report, "bundle", bundle->dir);
		show_diff(report, &bundle->verdict.diff);
		if (comments_first)
			report_result(report, bundle->manifest.name, &bundle->verdict);
	}
	if (replay->unread.outcome)
		report_result(report, REPLAY_COMPLETE, &replay->unread);
	totals = report_end(report);
	return totals_status(&totals);
}

static void print_prose(const struct replay *replay)
{
	vec_for_each(bundle, &replay->bundles) {
		if (bundle != replay->bundles.items)
			putchar('\n');
		prose_print(stdout, bundle->dir, &bundle->manifest, &bundle->verdict);
	}
}

static int option_format(const struct option_def *option, const char *text, void *field,
			 struct error *err)
{
	struct replay_format *format = field;
	struct error known;

	(void)option;
	*format = (struct replay_format){ .prose = !strcasecmp(text, "text") };
	if (format->prose || !format_parse(text, &format->report, &known))
		return 0;
	return error_set(err, "%s; and text, for a mailing list", known.cause);
}

static const struct option_def replay_options[] = {
	{ .name = "format",
	  .value = "tap|short|lava|junit|json|ktap|kselftest|text",
	  .help = "text is a report for a mailing list (default: short on a pseudo-terminal, else "
		  "tap)",
	  .parse = option_format,
	  .offset = offsetof(struct replay, format) },
	{ .name = "verbose",
	  .help = "show every detail of each result in the short form",
	  .parse = option_flag,
	  .offset = offsetof(struct replay, verbose) },
	{ 0 },
};

/*
 * DIR/ with a wildcard names a collector's reports too, so among several paths a file is ignored.
 */
static void find_bundles(const struct operands *operands, struct names *dirs)
{
	for (int i = 0; i < operands->count; i++) {
		struct stat status;

		if (stat(operands->all[i], &status) || !S_ISREG(status.st_mode))
			bundle_dir_list(operands->all[i], dirs);
	}
	if (!dirs->list.len)
		bundle_dir_list(operands->first, dirs);
}

/* A bundle that cannot be read does not keep the others from being judged. */
static void judge_bundles(struct replay *replay, const struct names *dirs)
{
	vec_for_each(dir, &dirs->list) {
		struct replayed *bundle = vec_push(&replay->bundles);
		struct error err;

		bundle->dir = *dir;
		if (!bundle_replay(*dir, &bundle->manifest, &bundle->verdict, &err))
			continue;
		error_write_context(&err, "%s", *dir);
		error_print(&err);
		if (!replay->unread.outcome)
			verdict_error(&replay->unread, STAGE_SETUP, &err);
		replay->bundles.len--;
	}
}

static int replay_main(int argc, char **argv)
{
	CLEANUP(names_free) struct names dirs = { 0 };
	struct replay replay = { 0 };
	struct operands operands;
	int status = EXIT_USAGE;

	if (options_parse(&replay_command, argc, argv, &replay, &operands))
		return EXIT_USAGE;
	if (!operands.first)
		return usage_error(argv[0], "needs a bundle, or a directory of bundles");
	find_bundles(&operands, &dirs);
	judge_bundles(&replay, &dirs);
	if (replay.format.prose)
		print_prose(&replay);
	if (replay.bundles.len)
		status = print_report(replay.format.prose ? NULL : stdout, &replay);
	if (replay.unread.outcome)
		status = EXIT_USAGE;
	vec_free(&replay.bundles);
	return status;
}

const struct command replay_command = {
	.name = "replay",
	.operand = "BUNDLE...",
	.summary = "judge kept bundles again, on any machine",
	.description =
		"Judges the recordings that \"run --keep\" or \"collect --keep\" wrote, and prints "
		"one report. BUNDLE is a bundle's directory, or a directory of bundles. For a wrong "
		"path or callchain, shows what was wanted beside what was found.\n"
		"The exit status is that of \"run\", or 2 if a file of any bundle is missing, "
		"truncated or malformed.",
	.groups = { { replay_options, 0 } },
	.main = replay_main,
};
