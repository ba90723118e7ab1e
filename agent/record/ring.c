// SPDX-License-Identifier: MIT
/* Maps and reads the rings, trusting none of the kernel's offsets. */
#include "record/ring.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "perfdata/auxtrace.h"

#define MAX_CLOCK_READS 10000

struct aux_record {
	struct perf_event_header header;
	u64 offset, size, flags;
};

static size_t page_size(void)
{
	return (size_t)getpagesize();
}

int ring_map_data(struct ring *ring, size_t size)
{
	u8 *map = mmap(NULL, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);

	if (map == MAP_FAILED)
		return -1;
	ring->control = (void *)map;
	ring->data = map + page_size();
	ring->data_size = size;
	return 0;
}

int ring_map_aux(struct ring *ring, size_t size)
{
	size_t offset = page_size() + ring->data_size;
	u8 *map;

	ring->control->aux_offset = offset;
	ring->control->aux_size = size;
	/* A read-only mapping asks for overwrite mode. */
	map = mmap(NULL, size, ring->overwrite ? PROT_READ : PROT_READ | PROT_WRITE, MAP_SHARED,
		   ring->fd, (off_t)offset);
	if (map == MAP_FAILED)
		return -1;
	ring->aux = map;
	ring->aux_size = size;
	return 0;
}

void ring_close(struct ring *ring)
{
	if (ring->aux)
		munmap(ring->aux, ring->aux_size);
	if (ring->control)
		munmap(ring->control, page_size() + ring->data_size);
	close_fd(&ring->fd);
	vec_free(&ring->aux_starts);
	buf_free(&ring->hw_ids);
}

void ring_describe_clock(const struct ring *ring, struct perfdata *out)
{
	const struct perf_event_mmap_page *page = ring->control;

	/* The kernel rewrites the page whenever the event starts. */
	for (int i = 0; page && i < MAX_CLOCK_READS; i++) {
		u32 sequence = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
		struct time_conv clock = {
			.shift = page->time_shift,
			.multiplier = page->time_mult,
			.zero = page->time_zero,
			.cycles = page->time_cycles,
			.mask = page->time_mask,
			.has_zero = page->cap_user_time_zero,
			.wraps = page->cap_user_time_short,
		};

		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		if (sequence % 2 || sequence != __atomic_load_n(&page->lock, __ATOMIC_RELAXED))
			continue;
		if (clock.has_zero)
			perfdata_add_record(out, RECORD_TIME_CONV, &clock, sizeof(clock));
		return;
	}
}

static void copy_out(struct buf *out, const u8 *memory, size_t size, u64 from, u64 to)
{
	size_t at = (size_t)(from % size), len = (size_t)(to - from), first = MIN(len, size - at);

	buf_append(out, memory + at, first);
	buf_append(out, memory, len - first);
}

static void note_aux(struct ring *ring, char *bytes)
{
	struct aux_record record;

	memcpy(&record, bytes, sizeof(record));
	ring->aux_total += record.size;
	if (!ring->overwrite || !ring->spe)
		return;
	if (ring->wrapped + record.offset - record.size < ring->aux_end)
		ring->wrapped += ring->aux_size;
	record.offset += ring->wrapped;
	ring->aux_end = record.offset;
	*vec_push(&ring->aux_starts) = record.offset - record.size;
	memcpy(bytes, &record, sizeof(record));
}

int ring_drain_data(struct ring *ring, struct perfdata *out, struct error *err)
{
	u64 head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	u64 tail = ring->control->data_tail;
	struct buf *records = &out->records;
	size_t at = records->len;

	if (head - tail > ring->data_size)
		return error_set(err,
				 "kernel fault: the data ring of %zu bytes claims to hold %" PRIu64,
				 ring->data_size, head - tail);
	copy_out(records, ring->data, ring->data_size, tail, head);
	__atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
	while (at < records->len) {
		struct perf_event_header header = { 0 };

		memcpy(&header, records->data + at, MIN(sizeof(header), records->len - at));
		if (header.size < sizeof(header) || header.size > records->len - at)
			return error_set(
				err,
				"kernel fault: the data ring holds a record of a wrong size, %u",
				header.size);
		if (header.type == PERF_RECORD_AUX && header.size >= sizeof(struct aux_record))
			note_aux(ring, records->data + at);
		if (header.type == PERF_RECORD_AUX_OUTPUT_HW_ID)
			buf_append(&ring->hw_ids, records->data + at, header.size);
		at += header.size;
	}
	return 0;
}

static u64 snapshot_start(const struct ring *ring, u64 head)
{
	u64 oldest = head - MIN(head, ring->aux_size);

	if (!ring->spe)
		return oldest;
	vec_for_each(start, &ring->aux_starts)
		if (*start >= oldest && *start <= head)
			return *start;
	return head;
}

int ring_drain_aux(struct ring *ring, struct perfdata *out, struct error *err)
{
	u64 head = __atomic_load_n(&ring->control->aux_head, __ATOMIC_ACQUIRE);
	u64 tail = ring->control->aux_tail;
	CLEANUP(buf_free) struct buf trace = { 0 };

	if (!ring->aux)
		return 0;
	if (ring->overwrite) {
		/* SPE's head may have moved over padding since the last record, and wrapped. */
		head += ring->wrapped;
		if (ring->spe && head < ring->aux_end)
			head += ring->aux_size;
		tail = snapshot_start(ring, head);
	}
	if (head - tail > ring->aux_size)
		return error_set(err,
				 "kernel fault: the AUX ring of %zu bytes claims to hold %" PRIu64,
				 ring->aux_size, head - tail);
	copy_out(&trace, ring->aux, ring->aux_size, tail, head);
	/* perf finds a CPU's ring by its number, and crashes if that is another's. */
	if (trace.len)
		perfdata_add_auxtrace(out, (u32)MAX(ring->cpu, 0), ring->cpu, ring->tid, tail,
				      trace.data, trace.len);
	if (!ring->overwrite)
		__atomic_store_n(&ring->control->aux_tail, head, __ATOMIC_RELEASE);
	return 0;
}
