// SPDX-License-Identifier: MIT OR GPL-2.0
/* The buffer half of SPE: its system registers, the writes to PMBPTR, and the interrupt. */
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/of.h>
#include <linux/of_irq.h>

#include "shim.h"

/* MRS or MSR with op0 = 3, op1 = 0 and CRn = 9. */
#define ACCESS_MASK 0xffdff000
#define ACCESS 0xd5189000
#define ACCESS_IS_READ BIT(21)
#define FIRST_REGISTER (9 * 8)

#define DELIVERY_PERIOD NSEC_PER_MSEC

static DEFINE_PER_CPU(struct hrtimer, delivery_timer);
static unsigned int irq;

/* The interrupt is a level, which follows PMBSR.S. */
static void update_interrupt(const struct spe_unit *spe)
{
	int err =
		irq_set_irqchip_state(irq, IRQCHIP_STATE_PENDING, spe->reg[PMBSR] & PMBSR_SERVICE);

	self_check(!err, "the GIC will not set the state of SPE's interrupt: error %d", err);
}

static void deliver(struct spe_unit *spe)
{
	/* When the kernel is being sampled, more records come while this runs. */
	u32 made = READ_ONCE(spe->made.records);

	if (!spe_buffer_accepts(spe))
		return;
	if (xchg(&spe->dropped, 0))
		spe->reg[PMBSR] |= PMBSR_COLLISION;

	while (spe->delivered.records != made && !spe_buffer_full_after(spe, 0)) {
		const struct spe_record *record = &spe->queue[spe->delivered.records % SPE_SLOTS];

		memcpy((void *)spe->reg[PMBPTR], record->bytes, record->size);
		spe->reg[PMBPTR] += record->size;
		spe->delivered.bytes += record->size;
		smp_store_release(&spe->delivered.records, spe->delivered.records + 1);
	}
	if (spe_buffer_full_after(spe, 0)) {
		spe->reg[PMBSR] |= PMBSR_SERVICE | PMBSR_FULL;
		update_interrupt(spe);
	}
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	struct spe_unit *spe = &this_mailbox()->spe;

	if (!(spe->reg[PMSCR] & PMSCR_ENABLES))
		return HRTIMER_NORESTART;
	deliver(spe);
	hrtimer_forward_now(timer, DELIVERY_PERIOD);
	return HRTIMER_RESTART;
}

static void write_register(struct spe_unit *spe, enum spe_register index, u64 value)
{
	if (index == PMSIDR || index == PMBIDR)
		return;
	WRITE_ONCE(spe->reg[index], value);
	barrier();

	if (index == PMBSR) {
		update_interrupt(spe);
	} else if (index == PMSCR && value & PMSCR_ENABLES) {
		hrtimer_start(this_cpu_ptr(&delivery_timer), DELIVERY_PERIOD,
			      HRTIMER_MODE_REL_PINNED_HARD);
	} else if (index == PMSCR) {
		deliver(spe);
		/* What did not fit must not reach the next owner's buffer. */
		spe->delivered = spe->made;
	}
}

bool spe_emulate(struct pt_regs *regs, u32 insn)
{
	unsigned int index = (insn >> 5 & 0x7f) - FIRST_REGISTER;
	struct spe_unit *spe = &this_mailbox()->spe;
	int operand = insn & 0x1f;

	if (!irq || (insn & ACCESS_MASK) != ACCESS || index >= SPE_REGISTERS)
		return false;
	if (insn & ACCESS_IS_READ)
		pt_regs_write_reg(regs, operand, spe->reg[index]);
	else
		write_register(spe, index, pt_regs_read_reg(regs, operand));
	return true;
}

void spe_init(void)
{
	struct device_node *node;
	unsigned int cpu;

	node = of_find_compatible_node(NULL, NULL, "arm,statistical-profiling-extension-v1");
	if (!node)
		return;
	irq = irq_of_parse_and_map(node, 0);
	of_node_put(node);
	self_check(irq, "the device tree gives SPE no interrupt");

	for_each_possible_cpu(cpu)
	{
		struct hrtimer *timer = per_cpu_ptr(&delivery_timer, cpu);

		hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
		timer->function = on_timer;
	}
}
