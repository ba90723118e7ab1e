// SPDX-License-Identifier: MIT
/* Parses --itrace. */
#include "decode/itrace.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#define DEFAULT_PERIOD 100000
#define SEPARATORS " ,"

/* For ETM, perf takes a tick or a nanosecond to be one instruction. */
static const struct {
	const char *name;
	u64 instructions;
} units[] = { { "i", 1 }, { "t", 1 }, { "ns", 1 }, { "us", 1000 }, { "ms", 1000000 } };

static int parse_period(const char **at, u64 *period, struct error *err)
{
	const char *unit_text;
	u64 scale = 0;
	char *end;

	*at += strspn(*at, SEPARATORS);
	*period = DEFAULT_PERIOD;
	if (!isdigit((unsigned char)**at))
		return 0;
	errno = 0;
	*period = strtoull(*at, &end, 10);
	*at = unit_text = end + strspn(end, SEPARATORS);
	array_for_each(unit, units) {
		if (!strncmp(unit_text, unit->name, strlen(unit->name))) {
			scale = unit->instructions;
			*at += strlen(unit->name);
		}
	}
	if (!scale && *unit_text)
		return error_set(err, "the period needs a unit (i, t, ns, us or ms) before \"%s\"",
				 unit_text);
	if (errno || __builtin_mul_overflow(*period, MAX(scale, 1), period))
		return error_set(err, "the period is too large");
	/* As in perf, 0 asks for the shortest. */
	*period = MAX(*period, 1);
	return 0;
}

int itrace_parse(const char *spec, struct itrace *itrace, struct error *err)
{
	*itrace = (struct itrace){ .branches = !spec, .data = !spec };
	for (const char *at = spec ? spec : ""; *at;) {
		char letter = *at++;

		if (letter == 'i' && parse_period(&at, &itrace->period, err))
			return error_context(err, "--itrace=%s", spec);
		if (!strchr("ibZ" SEPARATORS, letter))
			return error_set(
				err,
				"--itrace=%s: '%c' is not supported; the letters are i, b and Z",
				spec, letter);
		itrace->branches |= letter == 'b';
		itrace->timeless |= letter == 'Z';
	}
	if (!itrace->period && !itrace->branches)
		return error_set(err, "--itrace=%s asks for no samples; add i or b", spec);
	return 0;
}
