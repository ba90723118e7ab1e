/* SPDX-License-Identifier: MIT */
/* Counts the trace and the losses that AUX records announce. */
#pragma once

#include "perfdata/auxtrace.h"
#include "record/config.h"

/* How often trace was lost, by the place. */
struct losses {
	u64 fifo;	/* Overflow packets */
	u64 sink;	/* an ETF or ETB wrapped */
	u64 ring;	/* the AUX ring, or an ETR's buffer of the same size, was full */
	u64 collisions; /* a TRBE stopped at its limit, or SPE dropped samples */
};

struct tally {
	u64 bytes, largest_block;
	u64 trbe_end;  /* how far a TRBE has written in its ring, laps included */
	u64 refusals;  /* the driver did not start, though the ring had never been half full */
	bool threaded; /* some trace is from a thread other than the first */
	struct losses lost;
};

void tally_block(struct tally *tally, const struct record_config *config,
		 const struct aux_block *block);

void losses_add(struct losses *sum, const struct losses *more);

static inline bool losses_any(const struct losses *lost)
{
	return lost->fifo || lost->sink || lost->ring || lost->collisions;
}
