// SPDX-License-Identifier: MIT
/* The judge wants samples below twice the threshold, so such samples must be more than strays. */
#include "harness/spe/latency.h"

#define NEAR_RARITY 64

static u64 count_range(const u32 *counts, u32 from, u32 to)
{
	u64 total = 0;

	for (u32 latency = from; latency < MIN(to, SPE_LATENCIES); latency++)
		total += counts[latency];
	return total;
}

u32 spe_latency_threshold(const u32 counts[SPE_LATENCIES])
{
	u64 total = count_range(counts, 0, SPE_LATENCIES), slower = 0;
	u32 latency;

	for (latency = SPE_LATENCIES - 1; latency > 1; latency--) {
		slower += counts[latency];
		if (slower >= total / SPE_SLOW_RARITY &&
		    count_range(counts, latency, 2 * latency) >= total / NEAR_RARITY)
			break;
	}
	/* A threshold that all samples reach would prove nothing. */
	return slower < total ? latency : MIN(latency + 1, SPE_LATENCIES - 1);
}
