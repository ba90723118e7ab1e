// SPDX-License-Identifier: MIT
/* Expands COMPRESSED and COMPRESSED2 records, which all belong to one zstd stream. */
#include "perfdata/compressed.h"

#include <zstd.h>
#include <zstd_errors.h>

#include "base/cursor.h"

/* Twice the largest record, so there is always room beside an unfinished one. */
#define WINDOW_SIZE (128 * KIB)

struct expansion {
	ZSTD_DStream *stream;
	ZSTD_outBuffer window; /* expanded bytes that are not yet a whole record */
	u8 *out;	       /* NULL to measure only */
	size_t size, room;
	bool too_large;
};

static void expansion_free(struct expansion *expansion)
{
	ZSTD_freeDStream(expansion->stream);
	free(expansion->window.dst);
}

static void emit(struct expansion *expansion, const void *bytes, size_t size)
{
	expansion->too_large |= size > expansion->room - expansion->size;
	if (expansion->too_large)
		return;
	if (expansion->out)
		memcpy(expansion->out + expansion->size, bytes, size);
	expansion->size += size;
}

/* A record can span two COMPRESSED records, with uncompressed records between the two. */
static bool emit_whole_records(struct expansion *expansion)
{
	u8 *bytes = expansion->window.dst;
	struct perf_event_header header;
	size_t whole = 0;
	bool valid = true;

	while (expansion->window.pos - whole >= sizeof(header)) {
		memcpy(&header, bytes + whole, sizeof(header));
		valid = header.size >= sizeof(header);
		if (!valid || header.size > expansion->window.pos - whole)
			break;
		whole += header.size;
	}
	emit(expansion, bytes, whole);
	expansion->window.pos -= whole;
	memmove(bytes, bytes + whole, expansion->window.pos);
	return valid;
}

static int damaged(const struct perf_record *record, const char *how, struct error *err)
{
	return error_set(err, "the compressed record at offset %zu is damaged: %s", record->offset,
			 how);
}

static int expand_record(struct expansion *expansion, const struct perf_record *record,
			 struct error *err)
{
	struct cursor body = cursor_of(record->body, record->size);
	u64 size = record->type == RECORD_COMPRESSED2 ? cursor_u64(&body) : body.left;
	struct cursor packed = cursor_take(&body, size, 1);
	ZSTD_inBuffer in = { .src = packed.at, .size = packed.left };
	bool filled = false;

	if (body.overrun)
		return perf_record_short(record, err);
	while ((in.pos < in.size || filled) && !expansion->too_large) {
		size_t result = ZSTD_decompressStream(expansion->stream, &expansion->window, &in);

		if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
			out_of_memory();
		if (ZSTD_isError(result))
			return damaged(record, ZSTD_getErrorName(result), err);
		filled = expansion->window.pos == expansion->window.size;
		if (!emit_whole_records(expansion))
			return damaged(record, "it holds a record of an impossible size", err);
	}
	return 0;
}

static int expand(const struct perfdata *data, struct expansion *expansion, struct error *err)
{
	size_t start = (size_t)((const u8 *)data->records.data - data->file.bytes), latest = 0;
	struct perf_record record;
	int more = 0;

	expansion->stream = ZSTD_createDStream();
	if (!expansion->stream)
		return error_set(err, "there is no memory to expand the recording");
	expansion->window = (ZSTD_outBuffer){ xcalloc(WINDOW_SIZE, 1), WINDOW_SIZE, 0 };
	/* With the header kept, offsets are those of the same file uncompressed. */
	emit(expansion, data->file.bytes, start);
	for (size_t at = 0, next = 0;
	     !expansion->too_large && (more = perfdata_next(data, &next, &record, err)) > 0;
	     at = next) {
		if (!perf_record_compressed(&record)) {
			emit(expansion, data->records.data + at, next - at);
			continue;
		}
		latest = record.offset;
		if (expand_record(expansion, &record, err))
			return -1;
	}
	if (!more && expansion->window.pos)
		return error_set(err, "the compressed record at offset %zu ends inside a record",
				 latest);
	return more;
}

int perfdata_expand(struct perfdata *data, struct error *err)
{
	size_t start = (size_t)((const u8 *)data->records.data - data->file.bytes);
	CLEANUP(expansion_free) struct expansion trial = { .room = PERFDATA_MEMORY_GIB * GIB };
	CLEANUP(expansion_free) struct expansion real = { 0 };
	struct mapping copy = { 0 };
	int failed;

	/* Measuring first refuses a huge recording before it has taken any memory. */
	expand(data, &trial, err);
	if (trial.too_large) {
		error_write(err, "the recording expands to more than the limit of %d GiB",
			    PERFDATA_MEMORY_GIB);
		return error_fix(err, "expand it first, with `perf inject -i FILE -o NEW`");
	}
	real.room = trial.size;
	real.out = mapping_resize(&copy, real.room, err);
	if (!real.out)
		return -1;
	failed = expand(data, &real, err);
	mapping_close(&data->file);
	data->file = copy;
	data->records.data = (char *)real.out + start;
	data->records.len = MAX(real.size, start) - start;
	return failed ? PERFDATA_PARTIAL : 0;
}
