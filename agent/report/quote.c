// SPDX-License-Identifier: MIT
/* Takes the meaning out of words that a reader of results would act on. */
#include "report/quote.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

#define ESCAPE_SIZE sizeof("\\xNN")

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

static bool starts_with_words(const char *text, const char *first, const char *second)
{
	if (strncasecmp(text, first, strlen(first)) != 0)
		return false;
	text += strlen(first);
	return !strncasecmp(text + strspn(text, " "), second, strlen(second));
}

/* Whether a line that began here would mean something. */
static bool is_syntax(const char *text)
{
	static const char *const phrases[][2] = {
		{ "Bail ", "out!" }, { "TAP ", "version" }, { "pragma ", "+" },
		{ "pragma ", "-" },  { "<LAVA", "_" },
	};

	array_for_each(phrase, phrases)
		if (starts_with_words(text, (*phrase)[0], (*phrase)[1]))
			return true;
	return text[0] == '#' && !isdigit((u8)text[1]);
}

/* It is the dot that gets escaped, since the escape of a 1 ends in a 1. */
static bool is_dot_of_plan(const char *start, const char *at)
{
	return at > start && !strncmp(at - 1, "1..", 3) && isdigit((u8)at[2]);
}

static bool ends_in_ok(const char *text, size_t len)
{
	return len >= 2 && text[len - 2] == 'o' && text[len - 1] == 'k';
}

struct quote quoted(const char *text)
{
	struct line plain = printable(text ? text : "");
	struct quote quote = { "" };
	size_t len = 0;

	defuse(plain.text);
	for (const char *at = plain.text; *at && len + ESCAPE_SIZE + 2 <= QUOTE_SIZE; at++) {
		bool escape = is_syntax(at) || is_dot_of_plan(plain.text, at);

		/* Even the end of "took" is a result, once a kernel message has gone before it. */
		if (ends_in_ok(quote.text, len) && (escape || !(isalnum((u8)*at) || *at == '_'))) {
			quote.text[len++] = '_';
			if (*at == ' ')
				continue;
		}
		if (escape)
			len += (size_t)snprintf(quote.text + len, ESCAPE_SIZE, "\\x%02x", (u8)*at);
		else
			quote.text[len++] = *at;
	}
	if (ends_in_ok(quote.text, len))
		quote.text[len] = '_';
	else if (len && quote.text[len - 1] == '#')
		quote.text[len - 1] = '\0';
	return quote;
}

struct case_name case_name(const char *text)
{
	struct case_name name = { "_" };
	size_t len = 0;

	for (; text[len] && len + 2 < NAME_SIZE; len++)
		name.text[len] = isalnum((u8)text[len]) ? (char)tolower((u8)text[len]) : '_';
	if (ends_in_ok(name.text, len))
		name.text[len] = '_';
	return name;
}
