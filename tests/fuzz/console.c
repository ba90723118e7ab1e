// SPDX-License-Identifier: MIT
/* Fuzzes console logs, through to the report that `sightline collect` makes of them. */
#include <stdio.h>
#include <string.h>

#include "bundle/lines.h"
#include "collect/collector.h"
#include "report/check_record.h"
#include "tests/fuzz/support/fuzz.h"

#define ANY_SUM "????????"

/* Nothing from a log may drive the terminal that shows the report. */
static void check_line(void *arg, const char *line, size_t size)
{
	(void)arg;
	assert(size && line[size - 1] == '\n');
	assert(!memchr(line, '\033', size) && !memchr(line, '\r', size) && !memchr(line, 0, size));
}

/* No mutation would guess a record's CRC, so an input may ask for the right one. */
static void fill_in_sums(char *text, size_t size)
{
	const char *open = NULL;

	for (size_t i = 0; i < size; i++) {
		char sum[sizeof(ANY_SUM)], *at = text + i;

		if (*at == '#' && !strncmp(at, CHECK_OPEN, strlen(CHECK_OPEN)))
			open = at;
		if (!open || *at != '?' || strncmp(at, ANY_SUM, strlen(ANY_SUM)) != 0)
			continue;
		snprintf(sum, sizeof(sum), "%08" PRIx32, check_sum(0, open, (size_t)(at - open)));
		memcpy(at, sum, sizeof(sum) - 1);
		open = NULL;
	}
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	static const enum format formats[] = { FORMAT_TAP, FORMAT_LAVA, FORMAT_JUNIT, FORMAT_JSON,
					       FORMAT_SHORT };
	struct style style = style_for(formats[size % ARRAY_SIZE(formats)], true, -1);
	struct collector *collector = collector_new();
	CLEANUP(buf_free) struct buf log = { 0 };
	struct error ignored;

	buf_append(&log, bytes, size);
	fill_in_sums(log.data, size);
	if (size % 2)
		collector_set_source(collector, SOURCE_PORT);
	collector_feed(collector, buf_text(&log), size / 2);
	collector_catch_up(collector);
	collector_feed(collector, buf_text(&log) + size / 2, size - size / 2);
	collector_complete(collector);
	collector_end(collector, &ignored);
	collector_report(collector, style, check_line, NULL);
	vec_for_each(bundle, &collector_bundles(collector)->list) {
		CLEANUP(buf_free) struct buf archive = { 0 };

		logged_bundle_unpack(bundle, &archive, &ignored);
	}
	collector_free(collector);
	return 0;
}
