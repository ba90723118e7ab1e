// SPDX-License-Identifier: MIT
/* Sums a run up: what works, what was skipped, what failed and why, and what to type next. */
#include "report/summary.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "report/groups.h"

/* A line must fit a struct quote, and a brief list of skips three lines of a terminal. */
#define NAMES_WIDTH 600
#define SHORT_NAMES_WIDTH 40
#define BRIEF_SKIPS_WIDTH 170
#define PLAIN_PATH "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./"

static const struct {
	const char *title, *cases;
} features[] = { { "CoreSight", "etm_*" }, { "SPE", "spe_*" }, { "unwinding", "unwind_*" } };

struct feature {
	size_t cases, passed, failed, known, unjudged;
	bool tested; /* more has passed than the case that finds the driver */
	struct groups skips;
};

struct run_summary {
	struct feature features[ARRAY_SIZE(features)];
	struct groups failures, skips;
	struct names fixed;
	struct mentions mentions;
	size_t failed; /* of those that were judged */
	char *devices;
	struct buf profile_option, suggested, after_failure;
};

/* A report spells some bytes as \xNN, which a shell reads only between $' and '. */
static void put_escaped_path(struct buf *command, const char *path)
{
	buf_printf(command, "$'");
	for (; *path; path++) {
		bool special = *path == '\'' || (*path == '\\' && path[1] != 'x');

		buf_printf(command, special ? "\\x%02x" : "%c", *path);
	}
	buf_printf(command, "'");
}

static void put_path(struct buf *command, const char *path)
{
	struct quote shown = quoted(path);

	if (strstr(shown.text, "\\x")) {
		put_escaped_path(command, shown.text);
		return;
	}
	if (!path[strspn(path, PLAIN_PATH)]) {
		buf_printf(command, "%s", path);
		return;
	}
	buf_printf(command, "'");
	for (; *path; path++)
		buf_printf(command, *path == '\'' ? "'\\'%c" : "%c", *path);
	buf_printf(command, "'");
}

struct run_summary *run_summary_new(const struct run_header *header)
{
	/* What follows the name of a profile that the user chose. The agent finds any other. */
	static const char *const remarks[] = { " (file)", " (built in, chosen by name)" };
	struct run_summary *summary = xcalloc(1, sizeof(*summary));
	AUTO_FREE char *profile = xstrdup(header->profile ? header->profile : "");

	summary->devices = xstrdup(header->devices ? header->devices : "");
	array_for_each(remark, remarks) {
		char *end = strstr(profile, *remark);

		if (!end)
			continue;
		*end = '\0';
		buf_printf(&summary->profile_option, " --profile ");
		put_path(&summary->profile_option, profile);
		break;
	}
	return summary;
}

/* Whether the case failed for want of a result, which says nothing about the board. */
static bool is_unjudged(const char *cause)
{
	static const char *const causes[] = { "not run*", "interrupted by a signal",
					      "the result was lost*" };

	return glob_matches_any(causes, ARRAY_SIZE(causes), cause);
}

/* Without these options the case would not exist, or would not do what failed. */
static void put_rerun_options(struct buf *command, const char *name, const struct verdict *verdict)
{
	const char *seed = strstr(verdict->why.cause, "seed ");
	u64 runs = verdict_measure(verdict, "runs");

	if (!fnmatch("etm_threads_[0-9]*", name, 0))
		buf_printf(command, " --threads %s", strrchr(name, '_') + 1);
	if (seed && !fnmatch("*_shuffle", name, 0))
		buf_printf(command, " --seed %lu", strtoul(seed + strlen("seed "), NULL, 10));
	if (runs > 1)
		buf_printf(command, " --repeat %" PRIu64, runs);
}

static void choose_command(struct run_summary *summary, const char *name,
			   const struct verdict *verdict)
{
	const char *profile = buf_text(&summary->profile_option);
	struct buf *command = &summary->after_failure;

	if (command->len)
		return;
	if (strstr(verdict->why.fix, "--start-after")) {
		buf_printf(command, "sightline run%s --start-after %s", profile, name);
	} else if (!fnmatch("*_present", name, 0)) {
		buf_printf(command, "sightline doctor%s", profile);
	} else {
		buf_printf(command, "sightline run%s --only %s", profile, name);
		put_rerun_options(command, name, verdict);
		buf_printf(command, " -v --keep bundles");
	}
}

static void add_failure(struct run_summary *summary, const char *name,
			const struct verdict *verdict)
{
	AUTO_FREE char *text = xasprintf("%s %s", verdict->why.cause, verdict->perf_command);
	struct group *group = groups_add(&summary->failures, verdict->why.cause, true, name);

	if (is_unjudged(verdict->why.cause))
		return;
	summary->failed++;
	mentions_add(&group->mentions, text, summary->devices);
	mentions_add(&summary->mentions, text, summary->devices);
}

/* Returns an index into features, or the size of that array. */
static size_t feature_of(const char *name)
{
	size_t i = 0;

	while (i < ARRAY_SIZE(features) && fnmatch(features[i].cases, name, 0))
		i++;
	return i;
}

void run_summary_add(struct run_summary *summary, const char *name, enum check_kind kind,
		     const struct verdict *verdict)
{
	struct feature *feature = summary->features + feature_of(name);
	bool of_feature = feature_of(name) < ARRAY_SIZE(features);
	bool passed = kind == CHECK_PASS || kind == CHECK_FIXED;
	bool unjudged = kind == CHECK_FAIL && is_unjudged(verdict->why.cause);
	bool failed = kind == CHECK_FAIL && !unjudged;

	if (kind == CHECK_FAIL)
		add_failure(summary, name, verdict);
	else if (kind == CHECK_SKIP)
		groups_add(&summary->skips, verdict->reason, false, name);
	else if (kind == CHECK_FIXED)
		*vec_push(&summary->fixed.list) = xstrdup(name);
	/* Any other name is of a case that "collect" or process 1 has added, and that cannot be
	 * run. */
	if (failed && (of_feature || !fnmatch("decode_*", name, 0)))
		choose_command(summary, name, verdict);
	if (!of_feature)
		return;
	feature->cases++;
	feature->passed += passed;
	feature->failed += failed;
	feature->unjudged += unjudged;
	feature->known += kind == CHECK_KNOWN;
	feature->tested |= passed && fnmatch("*_present", name, 0);
	if (kind == CHECK_SKIP)
		groups_add(&feature->skips, verdict->reason, false, name);
}

void run_summary_suggest(struct run_summary *summary, const char *command, const char *path)
{
	if (summary->suggested.len)
		return;
	buf_printf(&summary->suggested, "sightline %s %s", command, *path == '-' ? "./" : "");
	put_path(&summary->suggested, path);
}

/* Moves the text to a new line of the summary. */
static void end_line(struct summary_lines *lines, enum outcome outcome, struct buf *text)
{
	*vec_push(&lines->list) =
		(struct summary_line){ .outcome = outcome, .text = quoted(buf_text(text)) };
	buf_free(text);
}

static const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

static const char *commonest_skip(const struct feature *feature)
{
	const struct group *most = NULL;

	vec_for_each(group, &feature->skips.list)
		if (group->text && (!most || group->cases.list.len > most->cases.list.len))
			most = group;
	if (most)
		return most->text;
	return feature->cases ? "only the driver was looked for" : "no case was selected";
}

static enum outcome describe_feature(const struct feature *feature, struct buf *text)
{
	size_t cases = feature->cases;

	if (feature->failed || (feature->known && !feature->tested)) {
		buf_printf(text, "broken: %zu of %zu case%s failed",
			   feature->failed + feature->known, cases, plural(cases));
		return OUTCOME_FAIL;
	}
	if (feature->unjudged) {
		buf_printf(text, "not tested%s: no result for %zu of %zu case%s",
			   feature->tested ? " in full" : "", feature->unjudged, cases,
			   plural(cases));
		return OUTCOME_SKIP;
	}
	if (!feature->tested) {
		buf_printf(text, "not tested: %s", commonest_skip(feature));
		return OUTCOME_SKIP;
	}
	buf_printf(text, "works: %zu of %zu case%s passed", feature->passed, cases, plural(cases));
	if (feature->known)
		buf_printf(text, ", with %zu known failure%s", feature->known,
			   plural(feature->known));
	return OUTCOME_PASS;
}

static void put_names(struct buf *text, const struct names *names, size_t width)
{
	size_t start = text->len, done = 0;

	for (; done < names->list.len && text->len - start < width; done++)
		buf_printf(text, "%s%s", done ? ", " : "", names->list.items[done]);
	if (done < names->list.len)
		buf_printf(text, " and %zu more", names->list.len - done);
}

static void write_skips(const struct groups *skips, bool brief, struct summary_lines *lines)
{
	struct buf text = { 0 };
	size_t others = 0;

	vec_for_each(group, &skips->list) {
		const char *reason = group->text ? group->text : "other reasons";

		if (!brief) {
			buf_printf(&text, "skipped (%s): ", reason);
			put_names(&text, &group->cases, NAMES_WIDTH / 2);
			end_line(lines, OUTCOME_NONE, &text);
		} else if (group->text && text.len + strlen(reason) < BRIEF_SKIPS_WIDTH) {
			buf_printf(&text, "%s%s (%zu)", text.len ? ", " : "skipped: ", reason,
				   group->cases.list.len);
		} else {
			others += group->cases.list.len;
		}
	}
	if (others)
		buf_printf(&text, ", other reasons (%zu)", others);
	if (text.len)
		end_line(lines, OUTCOME_NONE, &text);
}

/* Names the sink and the CPUs that at least this many of the cases share. */
static void write_shared(const struct mentions *mentions, size_t least, size_t cases,
			 const char *indent, struct summary_lines *lines)
{
	const struct mention *most[] = { most_mentioned(mentions, false),
					 most_mentioned(mentions, true) };
	bool together = most[0] && most[1] && most[0]->cases == cases && most[1]->cases == cases;
	struct buf text = { 0 };

	/* Beside what all share, what most share is only the cases' usual sink or CPU. */
	array_for_each(mention, most)
		if (*mention && (*mention)->cases == cases)
			least = cases;
	for (size_t i = 0; i < ARRAY_SIZE(most) - together; i++) {
		if (!most[i] || most[i]->cases < least)
			continue;
		buf_printf(&text, "%s", indent);
		if (most[i]->cases < cases)
			buf_printf(&text, "%zu of ", most[i]->cases);
		buf_printf(&text, "the %zu failed cases share %s", cases, most[i]->device);
		if (together)
			buf_printf(&text, " and %s", most[1]->device);
		end_line(lines, OUTCOME_NONE, &text);
	}
}

static void write_failures(const struct run_summary *summary, struct summary_lines *lines)
{
	struct buf text = { 0 };

	vec_for_each(group, &summary->failures.list) {
		const char *cause = group->text ? group->text : "various";
		size_t cases = group->cases.list.len;

		buf_printf(&text, "failed: ");
		put_names(&text, &group->cases,
			  is_unjudged(cause) ? SHORT_NAMES_WIDTH : NAMES_WIDTH);
		end_line(lines, OUTCOME_FAIL, &text);
		buf_printf(&text, "  cause%s: %s", group->varies ? " of the first" : "", cause);
		end_line(lines, OUTCOME_NONE, &text);
		/* Otherwise the cause, or the line on all the failures, names what is shared. */
		if (group->varies && cases < summary->failed)
			write_shared(&group->mentions, cases, cases, "  ", lines);
	}
	write_shared(&summary->mentions, DIV_ROUND_UP(summary->failed, 2), summary->failed, "",
		     lines);
}

static void put_next(const struct run_summary *summary, struct buf *text)
{
	const struct buf *chosen =
		summary->suggested.len ? &summary->suggested : &summary->after_failure;
	const char *profile = buf_text(&summary->profile_option);
	bool untested = false;

	array_for_each(feature, summary->features)
		untested |= feature->skips.list.len && !feature->tested;
	if (chosen->len)
		buf_printf(text, "next: %s", chosen->data);
	else if (summary->failures.list.len)
		buf_printf(text, "next: sightline run%s", profile);
	else if (untested)
		buf_printf(text, "next: sightline doctor%s", profile);
	else
		buf_printf(text, "next: sightline run%s --repeat 10", profile);
}

void run_summary_write(const struct run_summary *summary, bool brief, struct summary_lines *lines)
{
	struct buf text = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		buf_printf(&text, "%s: ", features[i].title);
		end_line(lines, describe_feature(&summary->features[i], &text), &text);
	}
	write_skips(&summary->skips, brief, lines);
	if (summary->fixed.list.len) {
		buf_printf(&text, "known failures that passed: ");
		put_names(&text, &summary->fixed, brief ? SHORT_NAMES_WIDTH : NAMES_WIDTH);
		end_line(lines, OUTCOME_NONE, &text);
	}
	write_failures(summary, lines);
	put_next(summary, &text);
	end_line(lines, OUTCOME_NONE, &text);
	vec_last(&lines->list)->command = true;
}

void run_summary_free(struct run_summary *summary)
{
	array_for_each(feature, summary->features)
		groups_free(&feature->skips);
	groups_free(&summary->failures);
	groups_free(&summary->skips);
	names_free(&summary->fixed);
	vec_free(&summary->mentions.list);
	free(summary->devices);
	buf_free(&summary->profile_option);
	buf_free(&summary->suggested);
	buf_free(&summary->after_failure);
	free(summary);
}
