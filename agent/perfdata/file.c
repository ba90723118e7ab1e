// SPDX-License-Identifier: MIT
/* Reads the header, the events and the features of a perf.data file. */
#include "perfdata/file.h"

#include "perfdata/cursor.h"

#define MAGIC "PERFILE2"
#define MAGIC_SWAPPED "2ELIFREP"
#define PIPE_HEADER_SIZE 16
#define FEATURE_WORDS 4

enum {
	FEATURE_BUILD_ID = 2,
	FEATURE_EVENT_DESC = 12,
	FEATURE_DIRECTORY = 24,
	FEATURE_COMPRESSED = 27,
};

/* In the misc field of a build ID's record: the byte after the ID is its size. */
#define BUILD_ID_HAS_SIZE 0x8000

struct section {
	u64 offset, size;
};

struct file_header {
	char magic[8];
	u64 size, attr_size;
	struct section attrs, data, unused;
	u64 features[FEATURE_WORDS];
};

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
	if (memcmp(header->magic, MAGIC, sizeof(header->magic)) != 0)
		return error_set(err, "not a perf.data file");
	if (header->size == PIPE_HEADER_SIZE) {
		error_write(err, "recordings in pipe mode are not supported");
		return error_fix(err, "record to a file, with `perf record -o FILE`");
	}
	if (data->file.size < sizeof(*header))
		return error_set(err, "the file is cut short at offset %zu, inside its header",
				 data->file.size);
	if (header->features[0] & BIT(FEATURE_COMPRESSED)) {
		error_write(err, "compressed recordings are not supported");
		return error_fix(
			err, "record without -z, or expand it with `perf inject -i FILE -o NEW`");
	}
	if (header->features[0] & BIT(FEATURE_DIRECTORY))
		return error_set(err,
				 "recordings made with `perf record --threads` are not supported");
	return 0;
}

/* An attr may be shorter or longer than ours; the fields that both know are in the same places. */
static int read_events(struct perfdata *data, const struct file_header *header, struct error *err)
{
	struct cursor in = slice(data, header->attrs.offset, header->attrs.size);
	size_t attr_size = header->attr_size - sizeof(struct section);
	size_t id_room = data->file.size;
	bool sound = in.left && header->attr_size >= PERF_ATTR_SIZE_VER0 + sizeof(struct section);

	while (sound && in.left) {
		const u8 *attr = cursor_skip(&in, attr_size);
		struct cursor ids = read_section(data, &in);
		struct perf_event_desc *event;

		/* Lists that overlap could otherwise multiply a small file into gigabytes. */
		sound = attr && !ids.overrun && ids.left <= id_room;
		if (!sound)
			break;
		id_room -= ids.left;
		event = vec_push(&data->events);
		memcpy(&event->attr, attr, MIN(attr_size, sizeof(event->attr)));
		while (ids.left >= sizeof(u64))
			*vec_push(&event->ids) = cursor_u64(&ids);
		if (event->ids.len)
			qsort(event->ids.items, event->ids.len, sizeof(u64), perf_id_compare);
	}
	return sound ? 0 :
		       error_set(err, "the list of events at offset %" PRIu64 " is cut or damaged",
				 header->attrs.offset);
}

static bool read_build_ids(struct perfdata *data, struct cursor in)
{
	while (in.left) {
		struct build_id id = { .size = BUILD_ID_MAX };
		struct perf_event_header header;
		struct cursor body;
		const char *path;
		u8 size;

		cursor_copy(&in, &header, sizeof(header));
		body = cursor_slice(in, 0, header.size - sizeof(header));
		cursor_skip(&in, body.left);
		cursor_int(&body); /* which machine */
		cursor_copy(&body, id.bytes, sizeof(id.bytes));
		size = (u8)cursor_u32(&body);
		path = cursor_text(&body, body.left);
		if (body.overrun)
			return false;
		if (header.misc & BUILD_ID_HAS_SIZE)
			id.size = MIN(size, BUILD_ID_MAX);
		memset(id.bytes + id.size, 0, BUILD_ID_MAX - id.size);
		*vec_push(&data->build_ids) = (struct perf_build_id){ xstrdup(path), id };
	}
	return true;
}

/* The names come in the order of the events. */
static bool read_names(struct perfdata *data, struct cursor in)
{
	u32 count = cursor_u32(&in);
	u32 attr_size = cursor_u32(&in);

	for (size_t i = 0; i < MIN(count, data->events.len) && !in.overrun; i++) {
		u32 ids;

		cursor_skip(&in, attr_size);
		ids = cursor_u32(&in);
		data->events.items[i].name = xstrdup(cursor_text(&in, cursor_u32(&in)));
		cursor_array(&in, ids, sizeof(u64));
	}
	return !in.overrun;
}

static int read_features(struct perfdata *data, const struct file_header *header, struct error *err)
{
	u64 table = header->data.offset + header->data.size;
	struct cursor in = slice(data, table, data->file.size - table);

	for (unsigned int bit = 0; bit < FEATURE_WORDS * 64; bit++) {
		struct cursor body;

		if (!(header->features[bit / 64] & BIT(bit % 64)))
			continue;
		body = read_section(data, &in);
		if (body.overrun || (bit == FEATURE_BUILD_ID && !read_build_ids(data, body)) ||
		    (bit == FEATURE_EVENT_DESC && !read_names(data, body))) {
			error_write(err,
				    "feature %u, after the records at offset %" PRIu64
				    ", is cut or damaged",
				    bit, table);
			return PERFDATA_PARTIAL;
		}
	}
	return 0;
}

int perfdata_open(struct perfdata *data, const char *path, struct error *err)
{
	struct file_header header;
	size_t room;

	*data = (struct perfdata){ 0 };
	if (mapping_open(&data->file, path, err) || read_header(data, &header, err) ||
	    read_events(data, &header, err))
		return -1;
	if (header.data.offset > data->file.size)
		return error_set(err, "the file is cut short at offset %zu, before its records",
				 data->file.size);
	room = data->file.size - header.data.offset;
	data->records.data = (char *)data->file.bytes + header.data.offset;
	data->records.len = room;
	if (!header.data.size) {
		error_write(
			err,
			"the recording was never finished: its header gives the records no size");
		return PERFDATA_PARTIAL;
	}
	if (header.data.size > room) {
		error_write(
			err,
			"the file is cut short at offset %zu; its records should reach %" PRIu64,
			data->file.size, header.data.offset + header.data.size);
		return PERFDATA_PARTIAL;
	}
	data->records.len = header.data.size;
	return read_features(data, &header, err);
}
