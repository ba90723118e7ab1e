/* SPDX-License-Identifier: MIT */
/* One open event's data ring and AUX ring. */
#pragma once

#include "perfdata/perfdata.h"

struct ring {
	int fd, cpu, tid;
	u32 index;
	struct perf_event_mmap_page *control;
	u8 *data, *aux;
	size_t data_size, aux_size;
	bool overwrite;
	/*
	 * In a snapshot SPE gives offsets inside the ring, where CoreSight's only
	 * grow. We unwrap them, so that all snapshots read alike. An SPE stream has no
	 * sync marker either, so it can be read only from the start of a record.
	 */
	bool spe;
	u64 wrapped;	     /* bytes: the ring's size, times the wraps so far */
	u64 aux_end;	     /* of the newest record */
	u64 aux_total;	     /* the sum of the records' sizes */
	VEC(u64) aux_starts; /* of a snapshot's records */
	struct buf hw_ids;   /* records that the kernel sends once, and every recording needs */
};

/* These return 0, or -1 with errno set. */
int ring_map_data(struct ring *ring, size_t size);
int ring_map_aux(struct ring *ring, size_t size);
void ring_close(struct ring *ring);

/* Adds a TIME_CONV record, if the ring is mapped and the kernel offers the figures. */
void ring_describe_clock(const struct ring *ring, struct perfdata *out);
/* Moves the waiting records to the recording. */
int ring_drain_data(struct ring *ring, struct perfdata *out, struct error *err);
/* Moves the waiting trace there. The event must be disabled. */
int ring_drain_aux(struct ring *ring, struct perfdata *out, struct error *err);
