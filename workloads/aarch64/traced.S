/* SPDX-License-Identifier: MIT */
/*
 * The routines that ETM and SPE watch. They lie together, so that one address
 * filter covers them, and call nothing else. workloads/path.c works out the
 * path of each by counting the instructions here.
 */
#include "workloads/asm.inc"

	.balign 64
mark traced_start
	udf	#0

/* Spells the low bits of value: a set bit runs a nop that a clear one skips. */
function marker
	.set	bit, 0
	.rept	MARKER_BITS
	tbz	x1, #bit, 1f
	nop
1:
	.set	bit, bit + 1
	.endr
	ret
end marker

/* count turns of 4 instructions, with one more whenever the turns left divide by 4. */
function pure_loop
1:	tst	x0, #3
	b.ne	2f
	add	x1, x1, #1
2:	subs	x0, x0, #1
	b.ne	1b
	ret
end pure_loop

/*
 * Copies a slice, count times or until told to stop. It moves on to the next
 * slice every 2^value rounds, so that an address tells how old a sample is.
 */
function copy
1:	ldr	x6, [x3, #CONTROL_ROUNDS]
	lsr	x7, x6, x1
	and	x7, x7, #SLICES - 1
	add	x7, x2, x7, lsl #SLICE_SHIFT
	add	x4, x7, #ARENA_TARGET
	mov	x5, #0
2:	ldr	x8, [x7, x5]
	str	x8, [x4, x5]
	add	x5, x5, #8
	cmp	x5, #COPY_BYTES
	b.ne	2b
	add	x6, x6, #1
	str	x6, [x3, #CONTROL_ROUNDS]
	ldr	w6, [x3, #CONTROL_STOP]
	cbnz	w6, 3f
	subs	x0, x0, #1
	b.ne	1b
3:	ret
mark copy_end
end copy

/*
 * count turns of loads and stores, each instruction with memory of its own.
 * Cells and branches follow a hash of the turn: caches miss, and no sampling
 * interval falls in step with the loop (as in Neoverse N1 erratum 1694299).
 */
function touch
	mov	w9, #SCATTER & 0xffff
	movk	w9, #SCATTER >> 16, lsl #16
	add	x10, x2, #ARENA_STRUCT
1:	mul	w4, w0, w9
	lsr	w5, w4, #32 - CELL_COUNT_BITS
	add	x5, x2, x5, lsl #CELL_SHIFT
mark touch_load_cell
	ldr	x6, [x5, #CELL_LOADED]
	add	x5, x5, #ARENA_TARGET
mark touch_store_cell
	str	x6, [x5, #CELL_STORED]
	tbz	w4, #17, 2f
	nop
2:
mark touch_load_field
	ldr	x7, [x10, #FIELD_LOADED]
mark touch_store_field
	str	x7, [x10, #FIELD_STORED]
	subs	x0, x0, #1
	b.ne	1b
	ret
mark touch_end
end touch

/* A range comparator includes its upper address, so nothing that runs may sit there. */
mark traced_end
	udf	#0
