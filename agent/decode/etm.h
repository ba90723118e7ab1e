/* SPDX-License-Identifier: MIT */
/* ETMv4 and ETE instruction trace, decoded by OpenCSD. */
#pragma once

#include "perfdata/auxtrace.h"

enum etm_kind {
	ETM_RANGE,	/* instructions from start up to end executed */
	ETM_UNREADABLE, /* code at start executed, but there is no image of it */
	ETM_GAP,	/* trace begins, resumes or ends */
	ETM_OVERFLOW,	/* a gap because the tracer's FIFO overflowed */
	ETM_EXCEPTION,	/* start is the preferred return address */
	ETM_EXCEPTION_RETURN,
	ETM_CONTEXT,
	ETM_TIMESTAMP,
};

struct etm_element {
	enum etm_kind kind;
	const struct etm_tracer *tracer;
	size_t offset; /* in the block */
	/* The context that was current when the element was decoded. */
	int tid;   /* from the context ID or the VMID, as TRCCONFIGR says; -1 if not traced */
	int level; /* exception level; -1 if not known */
	u64 start, end;
	u32 instructions;
	u8 last_size; /* of the range's last instruction, in bytes */
	bool thumb;   /* the range is T32 code, whose instructions vary in size */
	bool flushed; /* OpenCSD held the element back until the end of the block */
	bool taken;   /* the range ends in a branch that was taken */
	u32 exception;
	u64 timestamp;
};

struct etm_client {
	/* Returns the code at address and the bytes left from there, or NULL. */
	const u8 *(*code)(void *arg, const struct etm_tracer *tracer, u64 address, size_t *size);
	void (*element)(void *arg, const struct etm_element *element);
	void *arg;
};

/* All the errors of one kind under one trace ID. */
struct etm_fault {
	const char *name;
	u8 trace_id;
	u64 count, first_offset;
};

#define ETM_TRACE_IDS 128

/* How far one trace ID's stream got, summed over the blocks. */
struct etm_progress {
	u64 bytes;   /* after deformatting; counted even for an ID that no tracer has */
	u64 syncs;   /* A-sync packets */
	u64 skipped; /* bytes passed over before a sync or after an error */
};

struct etm_stats {
	struct etm_progress ids[ETM_TRACE_IDS];
	u64 addresses, thread_ids, cycle_counts;    /* counts of packets */
	u64 cycles;				    /* the sum of the cycle counts that are known */
	u64 kernel_addresses, first_kernel_address; /* among the address packets */
	u32 cycle_threshold;			    /* as the last Trace Info packet gave it */
	u64 overflows;				    /* Overflow packets */
	u64 barriers;  /* frames that a sink's driver wrote over lost data */
	u64 unclaimed; /* bytes before the first trace ID, or under an ID that no tracer has */
	u64 padding;   /* bytes under the null ID, and ETE's Ignore packets */
	VEC(struct etm_fault) faults;
};

/* Adds the fault, or adds its count to an earlier fault of the same name and trace ID. */
void etm_stats_add_fault(struct etm_stats *stats, const struct etm_fault *fault);

struct etm_decoder;

/*
 * tracers and client must outlive the decoder. Returns NULL on error. OpenCSD
 * is set up for a tracer at its first sync, so its refusals come from decoding.
 */
struct etm_decoder *etm_decoder_new(const struct etm_tracers *tracers,
				    const struct etm_client *client, struct error *err);
/* Takes the handle's address, to suit CLEANUP(). */
void etm_decoder_free(struct etm_decoder **decoder);

/*
 * Decodes one block, framed or raw as its flags say, from a reset to its very
 * end. Damage is counted in the stats, and decoding resumes at the next sync.
 */
int etm_decode_block(struct etm_decoder *decoder, const struct aux_block *block, struct error *err);

/*
 * etm_decode_block() in steps, for a caller that merges several rings. A step decodes a few frames
 * and returns 1, 0 once the block is finished, or -1.
 */
void etm_decode_begin(struct etm_decoder *decoder, const struct aux_block *block);
int etm_decode_step(struct etm_decoder *decoder, struct error *err);
/* Where in the block's bytes the next step starts. */
const u8 *etm_decode_position(const struct etm_decoder *decoder);

const struct etm_stats *etm_decoder_stats(const struct etm_decoder *decoder);
