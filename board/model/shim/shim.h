// SPDX-License-Identifier: MIT OR GPL-2.0
/* The shim: the part of the virtual board that runs as a module of the guest's kernel. */
#ifndef SHIM_H
#define SHIM_H

#include <linux/hrtimer.h>
#include <linux/kernel.h>
#include <linux/ptrace.h>
#include <linux/sched.h>

#include "mailbox.h"

/* Of an idle CPU's timers: long enough for the governor to choose the state that powers down. */
#define IDLE_PERIOD (10 * NSEC_PER_MSEC)

/* Ends the run, since a model that has gone wrong would give false trace. */
#define self_check(condition, format, ...)                                        \
	do {                                                                      \
		if (!(condition))                                                 \
			panic("shim: self-check failed: " format, ##__VA_ARGS__); \
	} while (0)

static inline void setup_cpu_timers(struct hrtimer __percpu *timers,
				    enum hrtimer_restart (*expired)(struct hrtimer *))
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
	{
		struct hrtimer *timer = per_cpu_ptr(timers, cpu);

#ifdef HAS_HRTIMER_SETUP
		hrtimer_setup(timer, expired, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
#else
		hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
		timer->function = expired;
#endif
	}
}

/* The caller must not be able to move to another CPU. */
struct mailbox *this_mailbox(void);

void spe_init(void);

/* Emulates an access to an SPE register. Returns false for any other instruction. */
bool spe_emulate(struct pt_regs *regs, u32 insn);

void trace_init(void);

/* The fields of ID_AA64DFR0_EL1 for ETE and TRBE, or 0 if the board has neither. */
u64 trace_features(void);

/* The same as spe_emulate(), for the registers of ETE and TRBE. */
bool trace_emulate(struct pt_regs *regs, u32 insn);

void traps_init(void);
void idle_init(void);
void hooks_init(void);

/* Called before hooks_init() starts the other CPUs. */
void cores_init(void);

#endif
