/* SPDX-License-Identifier: MIT */
/* Reads one recorder's rings while a program runs, and keeps none of the trace. */
#pragma once

#include "measure/tally.h"
#include "record/recorder.h"

struct ring_state {
	u64 end;      /* of the newest block that was counted */
	bool stopped; /* the kernel has disabled the event, after a loss */
};

struct reader {
	struct recorder recorder;
	VEC(struct ring_state) states; /* one for each ring */
	u64 scan_limit; /* of each block, so many bytes are searched for Overflow packets */
	u64 scanned;
	bool wakes; /* as perf would: a ring has passed its watermark, or has stopped */
};

/* Close the reader on error too. */
int reader_open(struct reader *reader, const struct board *board,
		const struct record_config *config, struct error *err);
void reader_close(struct reader *reader);

/* Counts the blocks that have been announced. */
int reader_count(struct reader *reader, struct tally *tally, struct error *err);
/* Gives their room back, and enables any event that a loss has stopped, as perf does. */
void reader_release(struct reader *reader);
