/* SPDX-License-Identifier: MIT */
/* Makes samples from SPE records as perf does, in step with the recording's other records. */
#pragma once

#include "decode/itrace.h"
#include "decode/script_sample.h"
#include "decode/spe_trace.h"

struct spe_synth {
	struct spe_trace *trace;
	struct machine *machine;
	const struct itrace *itrace;
	const struct script_sink *sink;

	bool timed;	  /* so the rings are merged */
	bool has_context; /* the trace names its threads, so switch records are not needed */
	u64 time_shift, time_mult, time_zero;
};

/* Call it once the first four fields are set. */
void spe_synth_begin(struct spe_synth *synth);

/* Yields the samples that are older than the record, which the machine must not have seen yet. */
void spe_synth_reach(struct spe_synth *synth, const struct perf_record *record,
		     const struct perf_sample *trailer);

void spe_synth_finish(struct spe_synth *synth);
