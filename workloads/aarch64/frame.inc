/* SPDX-License-Identifier: MIT */
/* A frame record: two instructions to make, and one to take down. */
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
