// SPDX-License-Identifier: MIT
/* Takes the AUX records as they come, and looks at the trace where it lies in the ring. */
#include "measure/reader.h"

#include <sys/ioctl.h>

#include "base/cursor.h"
#include "decode/etm.h"

int reader_open(struct reader *reader, const struct board *board,
		const struct record_config *config, struct error *err)
{
	if (recorder_open(&reader->recorder, board, config, err))
		return -1;
	while (reader->states.len < reader->recorder.rings.len)
		vec_push(&reader->states);
	return 0;
}

void reader_close(struct reader *reader)
{
	recorder_close(&reader->recorder);
	vec_free(&reader->states);
}

static const u8 *no_code(void *arg, const struct etm_tracer *tracer, u64 address, size_t *size)
{
	(void)arg, (void)tracer, (void)address, (void)size;
	return NULL;
}

static void no_element(void *arg, const struct etm_element *element)
{
	(void)arg, (void)element;
}

static int scan_block(struct reader *reader, struct etm_decoder *decoder,
		      const struct aux_block *block, struct error *err)
{
	const struct ring *ring = &reader->recorder.rings.items[block->owner];
	u64 left = MIN(MIN(block->reported_size, reader->scan_limit), ring->aux_size);
	struct aux_block part = *block;

	/* A block that wraps is taken as two, of which the second is read from its first sync. */
	for (size_t at = (size_t)(block->offset % ring->aux_size); left; at = 0) {
		part.bytes = ring->aux + at;
		part.size = (size_t)MIN(left, ring->aux_size - at);
		if (etm_decode_block(decoder, &part, err))
			return -1;
		left -= part.size;
	}
	return 0;
}

/* A CPU's trace ID is known only once the event has run there, so each call asks anew. */
static int scan(struct reader *reader, const struct aux_blocks *blocks, struct tally *tally,
		struct error *err)
{
	static const struct etm_client client = { no_code, no_element, NULL };
	const struct recorder *recorder = &reader->recorder;
	CLEANUP(perfdata_free) struct perfdata ids = { 0 };
	CLEANUP(etm_tracers_free) struct etm_tracers tracers = { 0 };
	CLEANUP(etm_decoder_free) struct etm_decoder *decoder = NULL;
	const struct etm_stats *stats;

	recorder_describe(recorder, &ids);
	if (etm_tracers_read(&ids, &tracers, err))
		return -1;
	decoder = etm_decoder_new(&tracers, &client, err);
	if (!decoder)
		return -1;
	vec_for_each(block, &blocks->list)
		if (scan_block(reader, decoder, block, err))
			return -1;
	stats = etm_decoder_stats(decoder);
	tally->lost.fifo += stats->overflows;
	vec_for_each(tracer, &tracers.list)
		reader->scanned +=
			stats->ids[tracer->trace_id].syncs ? stats->ids[tracer->trace_id].bytes : 0;
	return 0;
}

static void count_block(struct reader *reader, const struct aux_block *block, struct tally *tally)
{
	const struct record_config *config = &reader->recorder.config;
	const struct ring *ring = &reader->recorder.rings.items[block->owner];
	struct ring_state *state = &reader->states.items[block->owner];

	tally_block(tally, config, block);
	state->end = block->offset + block->reported_size;
	state->stopped |= block->flags & PERF_AUX_FLAG_TRUNCATED;
	reader->wakes |= state->stopped || state->end / config->watermark >
						   ring->control->aux_tail / config->watermark;
}

static int count_ring(struct reader *reader, struct ring *ring, struct aux_blocks *blocks,
		      struct tally *tally, struct error *err)
{
	CLEANUP(perfdata_free) struct perfdata data = { 0 };
	struct ring_state *state = &reader->states.items[ring->index];
	struct perf_record record;
	size_t offset = 0;
	int more;

	if (ring_drain_data(ring, &data, err))
		return -1;
	while ((more = perfdata_next(&data, &offset, &record, err)) > 0) {
		struct cursor body = cursor_of(record.body, record.size);
		struct aux_block block = { .cpu = ring->cpu, .owner = (int)ring->index };

		/* The records that did not fit may have flagged a loss, and stopped the event. */
		if (record.type == PERF_RECORD_LOST) {
			tally->lost.ring++;
			reader->wakes = state->stopped = true;
		}
		if (record.type != PERF_RECORD_AUX)
			continue;
		block.offset = cursor_u64(&body);
		block.reported_size = cursor_u64(&body);
		block.flags = cursor_u64(&body);
		cursor_u32(&body); /* the process */
		tally->threaded |= (int)cursor_u32(&body) != ring->tid;
		count_block(reader, &block, tally);
		if (reader->scan_limit && block.reported_size)
			*vec_push(&blocks->list) = block;
	}
	return more;
}

int reader_count(struct reader *reader, struct tally *tally, struct error *err)
{
	CLEANUP(aux_blocks_free) struct aux_blocks blocks = { 0 };

	vec_for_each(ring, &reader->recorder.rings)
		if (count_ring(reader, ring, &blocks, tally, err))
			return -1;
	return blocks.list.len ? scan(reader, &blocks, tally, err) : 0;
}

void reader_release(struct reader *reader)
{
	vec_for_each(ring, &reader->recorder.rings) {
		struct ring_state *state = &reader->states.items[ring->index];
		u64 head = __atomic_load_n(&ring->control->aux_head, __ATOMIC_ACQUIRE);

		/* A scan must not give back a block that it has yet to look at. */
		__atomic_store_n(&ring->control->aux_tail, reader->scan_limit ? state->end : head,
				 __ATOMIC_RELEASE);
		state->end = MAX(state->end, ring->control->aux_tail);
		if (state->stopped)
			ioctl(ring->fd, PERF_EVENT_IOC_ENABLE, 0);
		state->stopped = false;
	}
	reader->wakes = false;
}
