// SPDX-License-Identifier: MIT
/* The working half of a trace unit: decides what to say about each thing that its CPU does. */
#ifndef PLUGIN_TRACER_H
#define PLUGIN_TRACER_H

#include "encoder.h"

#define ADDRESS_RANGES 4

struct address_range {
	u64 first, last; /* both are inside the range */
	u32 ignored_levels;
	bool include, exclude;
};

/* What the registers said when the unit was enabled. */
struct tracer_config {
	bool context_ids, timestamps, branch_broadcast;
	size_t sync_period; /* in bytes, or 0 for never */
	u32 excluded_levels;
	struct address_range ranges[ADDRESS_RANGES];
	unsigned int range_count;
};

struct tracer {
	struct tracer_config config;
	struct encoder encoder;
	bool synchronised;
	bool active;		/* a decoder knows where execution is */
	struct context context; /* as last traced */
};

void tracer_start(struct tracer *tracer, const struct tracer_config *config);
void tracer_stop(struct tracer *tracer);
void tracer_run(struct tracer *tracer, const struct run *run);
void tracer_exception(struct tracer *tracer, const struct exception *exception);

#endif
