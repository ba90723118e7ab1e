// SPDX-License-Identifier: MIT
/* Reads a perf.data file, in its ordinary layout or in pipe mode. */
#include "perfdata/file.h"

#include <unistd.h>

#include "perfdata/compressed.h"
#include "perfdata/features.h"
#include "perfdata/layout.h"

#define MAGIC_SWAPPED "2ELIFREP"
#define PIPE_HEADER_SIZE 16
/* simpleperf numbers its own features from 128. */
#define SIMPLEPERF_FEATURE_WORD 2

static struct cursor slice(const struct perfdata *data, u64 offset, u64 size)
{
	return cursor_slice(cursor_of(data->file.bytes, data->file.size), offset, size);
}

static struct cursor read_section(const struct perfdata *data, struct cursor *in)
{
	struct section section;

	cursor_copy(in, &section, sizeof(section));
	return in->overrun ? *in : slice(data, section.offset, section.size);
}

static int read_header(const struct perfdata *data, struct file_header *header, struct error *err)
{
	*header = (struct file_header){ 0 };
	if (!data->file.size)
		return error_set(err, "the file is empty");
	memcpy(header, data->file.bytes, MIN(sizeof(*header), data->file.size));
	if (!memcmp(header->magic, MAGIC_SWAPPED, sizeof(header->magic)))
		return error_set(err, "recordings from big-endian machines are not supported");
	if (memcmp(header->magic, PERFDATA_MAGIC, sizeof(header->magic)) != 0)
		return error_set(err, "not a perf.data file");
	if (header->size == PIPE_HEADER_SIZE && data->file.size >= PIPE_HEADER_SIZE)
		return 0;
	if (data->file.size < sizeof(*header))
		return error_set(err, "the file is cut short at offset %zu, inside its header",
				 data->file.size);
	if (header->features[0] & BIT(FEATURE_DIRECTORY))
		return error_set(err,
				 "recordings made with `perf record --threads` are not supported");
	return 0;
}

static int read_events(struct perfdata *data, const struct file_header *header, struct error *err)
{
	struct cursor in = slice(data, header->attrs.offset, header->attrs.size);
	size_t id_room = data->file.size;
	bool valid = in.left && header->attr_size >= PERF_ATTR_SIZE_VER0 + sizeof(struct section);

	while (valid && in.left) {
		struct cursor attr =
			cursor_take(&in, header->attr_size - sizeof(struct section), 1);
		struct cursor ids = read_section(data, &in);

		/* Lists that overlap could otherwise multiply a small file into gigabytes. */
		valid = !attr.overrun && !ids.overrun && ids.left <= id_room;
		if (!valid)
			break;
		id_room -= ids.left;
		perfdata_read_event(data, attr.at, attr.left, ids);
	}
	return valid ? 0 :
		       error_set(err, "the list of events at offset %" PRIu64 " is cut or damaged",
				 header->attrs.offset);
}

static int read_features(struct perfdata *data, const struct file_header *header, struct error *err)
{
	u64 table = header->data.offset + header->data.size;
	struct cursor in = slice(data, table, data->file.size - table);

	for (unsigned int bit = 0; bit < FEATURE_WORDS * 64; bit++) {
		if (!(header->features[bit / 64] & BIT(bit % 64)))
			continue;
		if (!perfdata_read_feature(data, bit, read_section(data, &in))) {
			error_write(err,
				    "feature %u, after the records at offset %" PRIu64
				    ", is cut or damaged",
				    bit, table);
			return PERFDATA_PARTIAL;
		}
	}
	return 0;
}

static int read_sections(struct perfdata *data, const struct file_header *header, struct error *err)
{
	size_t room;

	if (read_events(data, header, err))
		return -1;
	if (header->data.offset > data->file.size)
		return error_set(err, "the file is cut short at offset %zu, before its records",
				 data->file.size);
	room = data->file.size - (size_t)header->data.offset;
	data->records.data = (char *)data->file.bytes + header->data.offset;
	data->records.len = room;
	data->cut = !header->data.size || header->data.size > room;
	if (!header->data.size) {
		error_write(
			err,
			"the recording was never finished: it ends at offset %zu, and its header gives the records no size",
			data->file.size);
		return PERFDATA_PARTIAL;
	}
	if (header->data.size > room) {
		error_write(
			err,
			"the file is cut short at offset %zu; its records should reach %" PRIu64,
			data->file.size, header->data.offset + header->data.size);
		return PERFDATA_PARTIAL;
	}
	data->records.len = (size_t)header->data.size;
	return read_features(data, header, err);
}

static int read_pipe(struct perfdata *data, bool *compressed, struct error *err)
{
	struct perf_record record;
	size_t at = 0, next = 0;
	int more;

	data->records.data = (char *)data->file.bytes + PIPE_HEADER_SIZE;
	data->records.len = data->file.size - PIPE_HEADER_SIZE;
	for (; (more = perfdata_next(data, &next, &record, err)) > 0; at = next) {
		if (data->events.len > PERFDATA_MAX_EVENTS)
			break;
		*compressed |= perf_record_compressed(&record);
		if (!perfdata_read_description(data, &record)) {
			more = perf_record_short(&record, err);
			break;
		}
	}
	data->records.len = at;
	data->cut = more < 0;
	if (data->events.len)
		return more ? PERFDATA_PARTIAL : 0;
	if (more)
		return -1;
	return error_set(err, "the recording ends at offset %zu, and describes no event",
			 data->file.size);
}

/* simpleperf writes a record with the IDs of events on a CPU that came online late. */
static void index_late_ids(struct perfdata *data)
{
	struct perf_record record;
	struct error ignored;

	for (size_t at = 0; perfdata_next(data, &at, &record, &ignored) > 0;) {
		struct cursor in = cursor_of(record.body, record.size);

		if (record.type != RECORD_SIMPLEPERF_EVENT_ID)
			continue;
		for (u64 left = cursor_u64(&in); left && !in.overrun; left--) {
			u64 event = cursor_u64(&in), id = cursor_u64(&in);

			if (!in.overrun && event < data->events.len)
				*vec_push(&data->ids) = (struct perf_event_id){ id, (size_t)event };
		}
	}
}

static void index_events(struct perfdata *data, const struct file_header *header)
{
	if (header->size != PIPE_HEADER_SIZE && header->features[SIMPLEPERF_FEATURE_WORD])
		index_late_ids(data);
	for (size_t i = 0; i < data->events.len; i++)
		vec_for_each(id, &data->events.items[i].ids)
			*vec_push(&data->ids) = (struct perf_event_id){ *id, i };
	if (data->ids.len)
		qsort(data->ids.items, data->ids.len, sizeof(*data->ids.items), perf_id_compare);
}

static int read_mapped(struct perfdata *data, struct error *err)
{
	struct file_header header;
	struct error expansion_error;
	bool compressed = false;
	int status, expanded;

	if (read_header(data, &header, err))
		return -1;
	if (header.size == PIPE_HEADER_SIZE) {
		status = read_pipe(data, &compressed, err);
	} else {
		status = read_sections(data, &header, err);
		compressed = header.features[0] & BIT(FEATURE_COMPRESSED);
	}
	if (status < 0)
		return -1;
	if (data->events.len > PERFDATA_MAX_EVENTS)
		return error_set(err, "the recording has more than the limit of %d events",
				 PERFDATA_MAX_EVENTS);
	expanded = compressed ? perfdata_expand(data, &expansion_error) : 0;
	if (expanded) {
		*err = expansion_error;
		status = expanded;
	}
	if (status >= 0)
		index_events(data, &header);
	return status;
}

int perfdata_open(struct perfdata *data, const char *path, struct error *err)
{
	*data = (struct perfdata){ 0 };
	return mapping_open(&data->file, path, err) ? -1 : read_mapped(data, err);
}

int perfdata_read(struct perfdata *data, int fd, struct error *err)
{
	const size_t limit = PERFDATA_MEMORY_GIB * GIB;
	size_t size = 0;
	ssize_t got = 1;
	u8 *bytes = NULL;

	*data = (struct perfdata){ 0 };
	while (got > 0 && size <= limit) {
		if (size == data->file.size)
			bytes = mapping_resize(&data->file,
					       MIN(size + size / 8 + (size_t)MIB, limit + 1), err);
		if (!bytes)
			return -1;
		got = read(fd, bytes + size, data->file.size - size);
		size += (size_t)MAX(got, 0);
		/* Stop at a wrong magic number, since such a stream may never end. */
		if (size >= strlen(PERFDATA_MAGIC) &&
		    memcmp(bytes, PERFDATA_MAGIC, strlen(PERFDATA_MAGIC)) != 0)
			break;
	}
	if (got < 0)
		return error_set(err, "%m");
	if (size > limit) {
		error_write(err, "the stream is longer than the limit of %d GiB",
			    PERFDATA_MEMORY_GIB);
		return error_fix(err, "save it to a file, and give the file's name");
	}
	if (!size)
		mapping_close(&data->file);
	return size && !mapping_resize(&data->file, size, err) ? -1 : read_mapped(data, err);
}
