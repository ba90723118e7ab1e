// SPDX-License-Identifier: MIT
/* Reads a recording's events, their names, its build IDs and its CPU's ID. */
#include "perfdata/features.h"

/* The kind of EVENT_UPDATE record that names an event. */
#define UPDATE_NAME 2

/*
 * perf_event_attr only grows at its end, so the file's may be shorter or longer than this build's.
 */
void perfdata_read_event(struct perfdata *data, const u8 *attr, size_t attr_size, struct cursor ids)
{
	struct perf_event_desc *event = vec_push(&data->events);

	memcpy(&event->attr, attr, MIN(attr_size, sizeof(event->attr)));
	while (ids.left >= sizeof(u64))
		*vec_push(&event->ids) = cursor_u64(&ids);
	if (event->ids.len)
		qsort(event->ids.items, event->ids.len, sizeof(u64), perf_id_compare);
}

static void rename_event(struct perf_event_desc *event, const char *name)
{
	free(event->name);
	event->name = xstrdup(name);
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
		rename_event(&data->events.items[i], cursor_text(&in, cursor_u32(&in)));
		cursor_array(&in, ids, sizeof(u64));
	}
	return !in.overrun;
}

bool perfdata_read_feature(struct perfdata *data, u64 feature, struct cursor body)
{
	if (body.overrun)
		return false;
	if (feature == FEATURE_BUILD_ID)
		return read_build_ids(data, body);
	if (feature == FEATURE_EVENT_DESC)
		return read_names(data, body);
	if (feature == FEATURE_CPUID)
		data->midr = (u32)strtoull(cursor_text(&body, cursor_u32(&body)), NULL, 16);
	return !body.overrun;
}

static bool read_attr_record(struct perfdata *data, struct cursor in)
{
	struct cursor field = cursor_slice(in, offsetof(struct perf_event_attr, size), sizeof(u32));
	u32 size = cursor_u32(&field);
	const u8 *attr = cursor_skip(&in, size);

	if (!attr || size < PERF_ATTR_SIZE_VER0)
		return false;
	perfdata_read_event(data, attr, size, in);
	return true;
}

static bool read_update(struct perfdata *data, struct cursor in)
{
	u64 kind = cursor_u64(&in), id = cursor_u64(&in);
	const char *name;

	if (kind != UPDATE_NAME)
		return !in.overrun;
	name = cursor_text(&in, in.left);
	vec_for_each(event, &data->events) {
		if (event->ids.len &&
		    bsearch(&id, event->ids.items, event->ids.len, sizeof(id), perf_id_compare)) {
			rename_event(event, name);
			break;
		}
	}
	return !in.overrun;
}

/* Like perf, ignores an old pipe's EVENT_TYPE records: the attr gives the name. */
bool perfdata_read_description(struct perfdata *data, const struct perf_record *record)
{
	const size_t header = sizeof(struct perf_event_header);
	struct cursor in = cursor_of(record->body, record->size);
	u64 feature;

	switch (record->type) {
	case RECORD_ATTR:
		return read_attr_record(data, in);
	case RECORD_BUILD_ID:
		return read_build_ids(data,
				      cursor_of(record->body - header, record->size + header));
	case RECORD_EVENT_UPDATE:
		return read_update(data, in);
	case RECORD_FEATURE:
		feature = cursor_u64(&in);
		return perfdata_read_feature(data, feature, in);
	default:
		return true;
	}
}
