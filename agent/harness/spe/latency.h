/* SPDX-License-Identifier: MIT */
/* Chooses a threshold for the latency filter, from the latencies of an unfiltered recording. */
#pragma once

#include "base/base.h"

#define SPE_LATENCIES 4096 /* the filter's field has 12 bits */
/* At least one sample in this many reaches the threshold. */
#define SPE_SLOW_RARITY 12

/* counts has the number of samples of each latency. */
u32 spe_latency_threshold(const u32 counts[SPE_LATENCIES]);
