/* SPDX-License-Identifier: MIT */
/* One run of the program, traced or not. */
#pragma once

#include "measure/program.h"
#include "measure/setup.h"
#include "measure/tally.h"

/* How long perf may take to wake and to write a ring out: a tick at the lowest CONFIG_HZ. */
#define PERF_DELAY_MS 10

struct run_options {
	u64 ring;	/* 0 for no tracing */
	u64 watermark;	/* 0 for half of the ring, as perf has it */
	u64 delay_ms;	/* from a wake-up until the ring is emptied */
	u64 slice_ms;	/* if not 0, the trace is stopped so often, which empties the sinks */
	u64 scan_limit; /* as in struct reader */
	bool counts_instructions;
	bool checks_escapes; /* fail if part of the program runs where no event follows */
};

struct reading {
	u64 elapsed_us;
	struct tally tally;
	u64 scanned;	  /* bytes of the tracers' streams, without the frames around them */
	u64 instructions; /* 0 if there is no counter */
	u64 sliced_us;	  /* how long the trace was on */
	u64 peak_rate;	  /* of any slice, in bytes a second */
};

/* On error, program->status is the status to exit with. */
int meter_run(const struct setup *setup, struct program *program, const struct run_options *options,
	      struct reading *reading, struct error *err);

static inline u64 bytes_per_second(u64 bytes, u64 us)
{
	return (u64)((double)bytes * 1e6 / (double)MAX(us, 1));
}
