// SPDX-License-Identifier: MIT
/* The kernel has one flag for a full sink, a full ring and a busy sink. Sizes tell them apart. */
#include "measure/tally.h"

/* A driver aligns what it copies out of a sink. */
#define FULL_MARGIN 256

static bool filled_the_sink(const struct record_config *config, u64 size)
{
	return config->sink_size < config->aux_size && size <= config->sink_size &&
	       size + FULL_MARGIN >= config->sink_size;
}

/* A TMC that has wrapped gives all that it holds, whether or not its driver flags the block. */
static bool wrapped(const struct record_config *config, u64 size)
{
	return size + FULL_MARGIN >= config->aux_size ||
	       (size && size == config->sink_size && config->sink.kind != SINK_ETR);
}

void tally_block(struct tally *tally, const struct record_config *config,
		 const struct aux_block *block)
{
	bool etm = event_pmu(config->event) == PMU_ETM;
	bool trbe = etm && config->sink.kind == SINK_TRBE, tmc = etm && !trbe;
	u64 size = block->reported_size, end = block->offset + size;

	tally->bytes += size;
	tally->largest_block = MAX(tally->largest_block, size);
	if (trbe)
		tally->trbe_end = MAX(tally->trbe_end, end);
	tally->lost.collisions +=
		!!(block->flags & (PERF_AUX_FLAG_COLLISION | (trbe ? PERF_AUX_FLAG_PARTIAL : 0)));
	if (!(block->flags & PERF_AUX_FLAG_TRUNCATED) && !(tmc && wrapped(config, size)))
		return;
	/* A block's room was set when the block began, by a tail that may have moved on since. */
	if (!size && end < config->aux_size / 2)
		tally->refusals++;
	else if (tmc && filled_the_sink(config, size))
		tally->lost.sink++;
	else
		tally->lost.ring++;
}

void losses_add(struct losses *sum, const struct losses *more)
{
	sum->fifo += more->fifo;
	sum->sink += more->sink;
	sum->ring += more->ring;
	sum->collisions += more->collisions;
}
