// SPDX-License-Identifier: MIT
/* Formats verdicts as TAP. */
#include "report/tap.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

#define LONGEST_LINE 1024

/* LAVA takes these for a crash wherever they stand, so a quotation gets the other letter case. */
static void defuse(char *text)
{
	static const char *const alarms[] = {
		"Kernel panic", "U-Boot SPL",	   "WARNING:",	      "BUG:",	      "BUG at",
		"Oops",		"Unhandled fault", "invalid opcode:", "[ cut here ]",
	};

	array_for_each(alarm, alarms) {
		int (*convert)(int) = isupper((u8) * *alarm) ? tolower : toupper;

		for (char *at = text; (at = strstr(at, *alarm));)
			for (size_t left = strlen(*alarm); left; left--, at++)
				*at = (char)convert((u8)*at);
	}
}

static void PRINTF(2, 3) put_line(struct tap *tap, const char *fmt, ...)
{
	CLEANUP(buf_free) struct buf line = { 0 };
	char text[LONGEST_LINE];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	defuse(text);
	buf_printf(&line, "%s\n", printable(text).text);
	if (write_all(tap->fd, line.data, line.len))
		tap->broken = true;
}

void tap_plan(struct tap *tap, size_t cases)
{
	put_line(tap, "TAP version 13");
	put_line(tap, "1..%zu", cases);
}

void tap_comment(struct tap *tap, const char *key, const char *fmt, ...)
{
	char text[LONGEST_LINE];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	if (text[0])
		put_line(tap, "# %s: %s", key, text);
}

static void put_details(struct tap *tap, const struct verdict *verdict)
{
	CLEANUP(buf_free) struct buf measures = { 0 };

	if (verdict->outcome == OUTCOME_FAIL)
		tap_comment(tap, "stage", "%s", stage_name(verdict->stage));
	tap_comment(tap, "cause", "%s", verdict->why.cause);
	tap_comment(tap, "wanted", "%s", verdict->wanted);
	tap_comment(tap, "found", "%s", verdict->found);
	tap_comment(tap, "fix", "%s", verdict->why.fix);
	array_for_each(line, verdict->kernel_log)
		tap_comment(tap, "dmesg", "%s", *line);
	array_for_each(note, verdict->notes)
		tap_comment(tap, "note", "%s", *note);
	array_for_each(measure, verdict->measures)
		if (measure->name[0])
			buf_printf(&measures, "%s%s=%" PRIu64, measures.len ? " " : "",
				   measure->name, measure->value);
	tap_comment(tap, "measured", "%s", buf_text(&measures));
}

void tap_result(struct tap *tap, const char *name, const struct verdict *verdict)
{
	size_t number = tap->passed + tap->failed + tap->skipped + tap->known + 1;

	if (verdict->known_failure) {
		bool passed = verdict->outcome == OUTCOME_PASS;

		put_line(tap, "%sok %zu %s # TODO %s", passed ? "" : "not ", number, name,
			 verdict->reason);
		if (passed)
			tap_comment(tap, "note",
				    "unexpected pass: take known_failure out of the profile");
		tap->passed += passed;
		tap->known += !passed;
	} else if (verdict->outcome == OUTCOME_PASS) {
		put_line(tap, "ok %zu %s", number, name);
		tap->passed++;
	} else if (verdict->outcome == OUTCOME_SKIP) {
		put_line(tap, "ok %zu %s # SKIP %s", number, name, verdict->reason);
		tap->skipped++;
	} else {
		put_line(tap, "not ok %zu %s", number, name);
		tap->failed++;
	}
	put_details(tap, verdict);
}

void tap_totals(struct tap *tap)
{
	tap_comment(tap, "totals", "pass=%zu fail=%zu skip=%zu known_failure=%zu", tap->passed,
		    tap->failed, tap->skipped, tap->known);
}
