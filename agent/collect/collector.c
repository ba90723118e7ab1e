// SPDX-License-Identifier: MIT
/*
 * Passes a log through its stages: bytes to rows, rows to lines, lines to runs, runs to a report.
 */
#include "collect/collector.h"

#include "base/status.h"
#include "collect/line_reader.h"
#include "collect/unwrapper.h"

struct collector {
	enum source source;
	struct capture capture;
	struct unwrapper unwrapper;
	struct line_reader reader;
	struct bundle_lines bundles;
	const char *label;
	struct date date;
};

struct collector *collector_new(void)
{
	struct collector *collector = xcalloc(1, sizeof(*collector));

	collector->capture.take = unwrapper_add;
	collector->capture.arg = &collector->unwrapper;
	collector->unwrapper.take = line_reader_add;
	collector->unwrapper.arg = &collector->reader;
	collector->reader.bundles = &collector->bundles;
	return collector;
}

void collector_set_source(struct collector *collector, enum source source)
{
	collector->source = source;
	collector->reader.log.live = source == SOURCE_PORT;
	if (source == SOURCE_LOG)
		return;
	collector->capture.take = line_reader_add;
	collector->capture.arg = &collector->reader;
}

void collector_feed(struct collector *collector, const char *bytes, size_t size)
{
	bool had_run = collector->reader.log.runs.len;

	capture_feed(&collector->capture, bytes, size);
	if (collector->source != SOURCE_LOG && !had_run)
		collector->date = date_now();
}

bool collector_catch_up(struct collector *collector)
{
	size_t held = collector->unwrapper.rows.len;

	unwrapper_flush(&collector->unwrapper, true);
	return collector->unwrapper.rows.len < held;
}

int collector_end(struct collector *collector, struct error *err)
{
	const struct parsed_log *log = &collector->reader.log;

	capture_feed(&collector->capture, "\n", 1);
	unwrapper_flush(&collector->unwrapper, false);
	line_reader_finish(&collector->reader);
	if (log->runs.len)
		return 0;
	if (!log->has_short_form)
		return error_set(err, "no run was found");
	error_write(err, SHORT_FORM_CAUSE);
	return error_fix(err, SHORT_FORM_FIX);
}

bool collector_complete(const struct collector *collector)
{
	const struct parsed_log *log = &collector->reader.log;

	return log->runs.len && vec_last(&log->runs)->ended && !parsed_log_in_header(log);
}

u64 collector_line_count(const struct collector *collector)
{
	return collector->reader.records + collector->reader.comments;
}

const char *collector_last_run_id(const struct collector *collector)
{
	const struct parsed_log *log = &collector->reader.log;

	return log->runs.len > 1 ? vec_last(&log->runs)->id : NULL;
}

const char *collector_run_id(const struct collector *collector)
{
	const struct parsed_log *log = &collector->reader.log;

	return log->runs.len ? log->runs.items[0].id : NULL;
}

void collector_set_label(struct collector *collector, const char *label)
{
	collector->label = label;
}

void collector_set_date(struct collector *collector, struct date date)
{
	if (collector->source != SOURCE_LOG)
		collector->date = date;
}

struct run_header collector_header(const struct collector *collector)
{
	struct run_header header = merged_header(&collector->reader.log);

	if (!header.label)
		header.label = collector->label;
	if (!header.date)
		header.date = collector->date.text;
	return header;
}

bool collector_has_cases(const struct collector *collector)
{
	return collector->reader.log.case_count;
}

static void write_header(void *report, const struct run_header *header)
{
	report_begin(report, header);
}

static void write_result(void *report, const char *name, const struct verdict *verdict)
{
	report_result(report, name, verdict);
}

int collector_report(const struct collector *collector, struct style style,
		     void (*write)(void *arg, const char *line, size_t size), void *arg)
{
	struct result_visitor writer = { write_header, write_result, NULL };
	struct totals totals;

	if (!collector_run_id(collector))
		return EXIT_USAGE;
	writer.arg = report_new(style, write, arg);
	merge_runs(&collector->reader.log, collector_header(collector), &writer);
	totals = report_end(writer.arg);
	return totals_status(&totals);
}

int collector_visit(struct collector *collector, const struct result_visitor *visitor,
		    struct error *err)
{
	if (collector_end(collector, err))
		return -1;
	merge_runs(&collector->reader.log, collector_header(collector), visitor);
	return 0;
}

struct bundle_lines *collector_bundles(struct collector *collector)
{
	return &collector->bundles;
}

void collector_free(struct collector *collector)
{
	if (!collector)
		return;
	unwrapper_free(&collector->unwrapper);
	parsed_log_free(&collector->reader.log);
	bundle_lines_free(&collector->bundles);
	free(collector);
}
