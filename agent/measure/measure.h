/* SPDX-License-Identifier: MIT */
/* What tracing costs a program, and which ring and period the program needs. */
#pragma once

#include <stdio.h>

#include "measure/meter.h"

#define MAX_MEASURE_ROUNDS 100

struct spread {
	double least, median, most;
};

struct measurement {
	char event[EVENT_SIZE]; /* of the timed runs */
	u64 rounds;
	struct spread untraced_us, traced_us, slowdown, bytes;
	double bytes_per_instruction; /* 0 if there is no counter */
	u64 mean_rate, peak_rate;     /* bytes a second */
	u64 peak_ms;		      /* over which the peak was taken */
	bool rates_lost;	      /* trace was lost even so, and the true rates are higher */
	struct losses lost;	      /* with the largest ring */
	u64 scanned;		      /* bytes in which FIFO overflows were looked for */
	u64 ring;      /* the smallest that adds no loss; 0 if even the largest does */
	u64 period;    /* SPE's shortest that loses nothing; 0 if none was found */
	bool threaded; /* the program starts threads or children */
	bool lossless; /* the perf line, with the setup's event and that ring, loses nothing */
};

/*
 * Leaves the setup with the event to advise. On error, program->status is the status to exit with.
 */
int measure_program(struct setup *setup, struct program *program, u64 rounds, FILE *progress,
		    struct measurement *found, struct error *err);
