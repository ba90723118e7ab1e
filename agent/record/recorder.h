/* SPDX-License-Identifier: MIT */
/* Opens a configuration's events, and turns what they record into evidence. */
#pragma once

#include "record/event.h"
#include "record/evidence.h"
#include "record/ring.h"

struct recorder {
	struct record_config config;
	struct event event;
	VEC(struct ring) rings;
	VEC(int) breakpoints;
	u64 lost;
	int error; /* the errno of the system call that failed in recorder_open(), if one did */
};

/* The calling thread then owns any shared sink. Close the recorder on error too. */
int recorder_open(struct recorder *recorder, const struct board *board,
		  const struct record_config *config, struct error *err);
/* The two steps of recorder_open(). */
int recorder_open_events(struct recorder *recorder, const struct board *board,
			 const struct record_config *config, struct error *err);
int recorder_map(struct recorder *recorder, struct error *err);
void recorder_close(struct recorder *recorder);

/* Begins a recording with the event, and with the trace IDs that the kernel has reported. */
void recorder_describe(const struct recorder *recorder, struct perfdata *data);
/* Starts new evidence, and enables the events. */
int recorder_start(struct recorder *recorder, struct evidence *evidence, struct error *err);
/* Enables or disables the events, and does nothing else. */
int recorder_switch(struct recorder *recorder, bool on, struct error *err);
/* Disables the event of one CPU early. */
int recorder_stop_cpu(struct recorder *recorder, int cpu, struct error *err);
/* Reads the records that have come so far. */
int recorder_poll(struct recorder *recorder, struct evidence *evidence, struct error *err);
/* Disables the events, and reads the remaining records and the trace. */
int recorder_stop(struct recorder *recorder, struct evidence *evidence, struct error *err);

/* Records that did not fit. A LOST record comes only ahead of the next record that does fit. */
u64 recorder_lost(const struct recorder *recorder);
/* The AUX bytes that the records taken so far have announced. */
u64 recorder_aux_total(const struct recorder *recorder);
