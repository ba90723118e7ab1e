// SPDX-License-Identifier: MIT
/*
 * Each tracer in each ring has a queue. Packets wait in their queue until the queue gets a time,
 * and the ring with the earliest time goes next. Every rule here, down to the size of a queue and
 * the order of equal times, shows in perf's output, so each follows perf.
 */
#include "script/merge.h"

#define MAX_QUEUE_PACKETS 1023
#define INSTRUCTIONS_PER_TICK 10
#define TS_SOURCE_VIRTUAL 1

struct queue {
	struct trace_packets waiting;
	u64 time;
	u64 limit;	  /* the latest timestamp; 0 until the first after a gap or a context */
	u64 instructions; /* not yet turned into time */
};

/* A queue whose packets are due at a time. */
struct heap_item {
	u64 time;
	size_t ring, queue;
};

struct merge {
	struct trace *trace;
	merge_visit *visit;
	void *arg;
	bool timed;
	struct time_conv clock;
	size_t width; /* queues in each ring */
	struct queue *queues;
	struct heap_item *heap; /* at most one item for each ring */
	size_t heap_len;
};

size_t merge_queue_count(const struct trace *trace)
{
	return trace->rings.len * trace->tracers.list.len;
}

static void heap_place(struct heap_item *heap, size_t hole, struct heap_item item)
{
	for (; hole && heap[(hole - 1) / 2].time > item.time; hole = (hole - 1) / 2)
		heap[hole] = heap[(hole - 1) / 2];
	heap[hole] = item;
}

static void heap_push(struct merge *merge, struct heap_item item)
{
	heap_place(merge->heap, merge->heap_len++, item);
}

/* The hole sinks to a leaf, to the right among equals, and the last item rises from there. */
static struct heap_item heap_pop(struct merge *merge)
{
	struct heap_item *heap = merge->heap, first = heap[0];
	size_t last = --merge->heap_len, hole = 0;

	for (size_t child; (child = 2 * hole + 1) <= last; hole = child) {
		if (child < last && heap[child + 1].time <= heap[child].time)
			child++;
		heap[hole] = heap[child];
	}
	if (hole != last)
		heap_place(heap, hole, heap[last]);
	return first;
}

/* Timestamps are on the kernel's clock only if every tracer takes them from the virtual counter. */
static struct time_conv read_clock(const struct trace *trace)
{
	struct time_conv clock = { .multiplier = 1 };
	struct perf_record record;

	vec_for_each(tracer, &trace->tracers.list)
		if (tracer->ts_source != TS_SOURCE_VIRTUAL)
			return clock;
	if (perfdata_find(trace->machine->data, RECORD_TIME_CONV, &record))
		memcpy(&clock, record.body, MIN(record.size, sizeof(clock)));
	clock.shift %= 64;
	return clock;
}

static u64 clock_convert(const struct time_conv *clock, u64 count)
{
	if (!count)
		return 0;
	if (clock->wraps)
		count = clock->cycles + ((count - clock->cycles) & clock->mask);
	return clock->zero + (count >> clock->shift) * clock->multiplier +
	       (((count & (BIT(clock->shift) - 1)) * clock->multiplier) >> clock->shift);
}

/*
 * A timestamp follows the code that it dates. Returns whether the queue is now due, which is so
 * only at the first timestamp after a gap or a context.
 */
static bool apply_timestamp(struct queue *queue, u64 time)
{
	u64 earlier = queue->limit, elapsed = queue->instructions / INSTRUCTIONS_PER_TICK;

	queue->limit = time;
	if (earlier) {
		queue->time = earlier;
		return false;
	}
	queue->time = !time || elapsed > time ? 0 : MAX(queue->time, time - elapsed);
	queue->instructions = 0;
	return true;
}

/* Between timestamps, time is estimated from the instructions. */
static bool process_range(struct queue *queue, u32 instructions)
{
	queue->instructions += instructions;
	if (!queue->limit)
		return false;
	queue->time = MIN(queue->limit, queue->time + queue->instructions / INSTRUCTIONS_PER_TICK);
	queue->instructions %= INSTRUCTIONS_PER_TICK;
	return true;
}

/* Reads a ring until a queue has a time or is full, or the block ends. item->time may stay 0. */
static int advance(struct merge *merge, struct heap_item *item, struct error *err)
{
	struct trace_ring *ring = &merge->trace->rings.items[item->ring];
	const struct trace_packet *packet;
	int more;

	item->time = 0;
	while ((more = trace_ring_next(ring, &packet, err)) > 0) {
		size_t index = item->ring * merge->width + packet->queue;
		struct queue *queue = &merge->queues[index];
		bool due = false;

		/* perf never tells its decoder that a block has ended. */
		if (packet->flushed || packet->kind == ETM_UNREADABLE)
			continue;
		if (packet->kind == ETM_GAP || packet->kind == ETM_OVERFLOW ||
		    packet->kind == ETM_CONTEXT)
			queue->limit = queue->instructions = 0;
		if (packet->kind == ETM_TIMESTAMP)
			due = apply_timestamp(queue,
					      clock_convert(&merge->clock, packet->timestamp));
		else
			*trace_packets_add(&queue->waiting) = *packet;
		if (queue->waiting.len >= MAX_QUEUE_PACKETS)
			return 0;
		if (packet->kind == ETM_RANGE && merge->timed)
			due = process_range(queue, packet->instructions);
		if (due) {
			item->time = queue->time;
			item->queue = index;
			return 0;
		}
	}
	return more;
}

static void drain_queue(struct merge *merge, size_t index)
{
	struct queue *queue = &merge->queues[index];

	vec_for_each(packet, &queue->waiting)
		if (packet->kind != ETM_CONTEXT)
			merge->visit(merge->arg, index, packet);
	queue->waiting.len = 0;
}

/*
 * Reads a ring until one of its queues is due, or to its end if the trace is not timed. Packets
 * that get no time are visited at once, but are dropped before the ring's first time.
 */
static int schedule(struct merge *merge, size_t ring, bool first, struct error *err)
{
	struct heap_item item = { .ring = ring };

	while (trace_ring_refill(&merge->trace->rings.items[ring])) {
		if (advance(merge, &item, err))
			return -1;
		if (merge->timed && item.time) {
			heap_push(merge, item);
			break;
		}
		for (size_t i = ring * merge->width; i < (ring + 1) * merge->width; i++) {
			if (merge->timed && first)
				merge->queues[i].waiting.len = 0;
			drain_queue(merge, i);
		}
	}
	return 0;
}

static void merge_free(struct merge *merge)
{
	for (size_t i = 0; i < merge_queue_count(merge->trace); i++)
		vec_free(&merge->queues[i].waiting);
	free(merge->queues);
	free(merge->heap);
}

int merge_run(struct trace *trace, bool timeless, merge_visit *visit, void *arg, struct error *err)
{
	CLEANUP(merge_free)
	struct merge merge = {
		.trace = trace,
		.visit = visit,
		.arg = arg,
		.timed = !timeless && (trace->tracers.list.items[0].configr & ETM_CONFIG_TIMESTAMP),
		.clock = read_clock(trace),
		.width = trace->tracers.list.len,
		.queues = xcalloc(merge_queue_count(trace), sizeof(struct queue)),
		.heap = xcalloc(trace->rings.len, sizeof(struct heap_item)),
	};

	for (size_t ring = 0; ring < trace->rings.len; ring++)
		if (schedule(&merge, ring, true, err))
			return -1;
	while (merge.heap_len) {
		struct heap_item item = heap_pop(&merge);

		drain_queue(&merge, item.queue);
		if (schedule(&merge, item.ring, false, err))
			return -1;
	}
	return 0;
}
