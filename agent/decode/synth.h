/* SPDX-License-Identifier: MIT */
/* Makes instruction and branch samples from ETM trace, as perf's --itrace does. */
#pragma once

#include "decode/itrace.h"
#include "decode/script_sample.h"
#include "decode/trace.h"

struct synth_events {
	struct script_event instructions, branches;
};

int synth_run(struct trace *trace, const struct itrace *itrace, const struct synth_events *events,
	      const struct script_sink *sink, struct error *err);
