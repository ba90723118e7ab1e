/* SPDX-License-Identifier: MIT */
/* Call stacks of a known shape: main calls parent, which calls a leaf that spins until stopped. */
#include "workloads/asm.inc"

.macro push_record
	stp	x29, x30, [sp, #-16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x29, -16
	.cfi_offset x30, -8
	mov	x29, sp
.endm

.macro pop_record
	ldp	x29, x30, [sp], #16
	.cfi_def_cfa_offset 0
	.cfi_restore x29
	.cfi_restore x30
.endm

.macro spin
1:	ldr	w5, [x3, #CONTROL_STOP]
	cbz	w5, 1b
.endm

	.balign 16
function unwind_bare
	adr	x4, sl_bare_leaf
	b	sl_unwind_entry
end unwind_bare

function unwind_framed
	adr	x4, sl_framed_leaf
	b	sl_unwind_entry
end unwind_framed

/* Gives main a caller at a known address, so that a doubled main shows. */
function unwind_entry
	push_record
	bl	sl_unwind_main
mark unwind_entry_return
	pop_record
	ret
end unwind_entry

function unwind_main
	push_record
	bl	sl_unwind_parent
mark unwind_main_return
	pop_record
	ret
end unwind_main

function unwind_parent
	push_record
	blr	x4
mark unwind_parent_return
	pop_record
	ret
mark unwind_end
end unwind_parent

/* No frame record: only LR knows the caller. */
function bare_leaf
	spin
	ret
mark bare_leaf_end
end bare_leaf

function framed_leaf
	push_record
mark framed_leaf_live
	spin
	pop_record
mark framed_leaf_dead
	ret
mark framed_leaf_end
end framed_leaf
