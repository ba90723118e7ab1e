// SPDX-License-Identifier: MIT
/* Dates and names a run. */
#include "report/identity.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#include "base/text.h"

/* A clock that nothing has set starts at 1970, 2000 or the like, and so long before Sightline. */
#define EARLIEST_YEAR 2026
#define MAX_PART 36

struct date date_now(void)
{
	struct date date = { "" };
	struct timespec now;
	struct tm utc;

	/* time() may lag by a tick, and so give a second that has passed. */
	clock_gettime(CLOCK_REALTIME, &now);
	if (!gmtime_r(&now.tv_sec, &utc) || utc.tm_year + 1900 < EARLIEST_YEAR ||
	    snprintf(date.text, sizeof(date.text), "%d-%02d-%02dT%02d:%02d:%02dZ",
		     utc.tm_year + 1900, utc.tm_mon + 1, utc.tm_mday, utc.tm_hour, utc.tm_min,
		     utc.tm_sec) >= (int)sizeof(date.text))
		date.text[0] = '\0';
	return date;
}

/* Each run of other characters becomes the separator, or nothing if the separator is "". */
static void add_part(struct buf *name, const char *text, const char *separator)
{
	const char *gap = name->len ? "_" : "";
	size_t start = name->len;

	for (; text && *text && name->len - start < MAX_PART; text++) {
		if (isalnum((u8)*text)) {
			buf_printf(name, "%s%c", gap, *text);
			gap = "";
		} else if (name->len > start) {
			gap = separator;
		}
	}
}

struct run_name run_name(const struct run_header *header)
{
	CLEANUP(buf_free) struct buf text = { 0 };
	struct run_name name;

	add_part(&text, header->profile_board, "-");
	if (!text.len)
		add_part(&text, header->board, "-");
	if (!text.len)
		add_part(&text, "unknown", "");
	add_part(&text, header->label, "-");
	add_part(&text, header->date, "");
	copy_text(name.text, text.data);
	return name;
}
