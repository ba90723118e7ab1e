// SPDX-License-Identifier: MIT OR GPL-2.0
/* The buffer half of SPE: its system registers, the writes to PMBPTR, and the interrupt. */
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/of.h>
#include <linux/of_irq.h>
#include <linux/sched.h>

#include "shim.h"

/* MRS or MSR with op0 = 3, op1 = 0 and CRn = 9. */
#define ACCESS_MASK 0xffdff000
#define ACCESS 0xd5189000
#define ACCESS_IS_READ BIT(21)
#define FIRST_REGISTER (9 * 8)

#define PMBLIMITR_MODE GENMASK(2, 1)
#define PMBLIMITR_DISCARD BIT(2)
#define PMBSR_DATA_LOST BIT(19)
#define PMBSR_STAGE_1_ABORT (0x24U << 26)
#define TRANSLATION_FAULT 0x07 /* at level 3 */

/* The events that SPEv1.0 can filter by, and those that SPEv1.1 and SPEv1.2 add. */
#define PMSEVFR_EVENTS 0xffff0000ff00f0aaULL
#define PMSEVFR_V1P2_EVENTS (BIT(6) | BIT(11) | BIT(17) | BIT(18))

#define PARTITION_CELL 3
#define DELIVERY_PERIOD NSEC_PER_MSEC

static DEFINE_PER_CPU(struct hrtimer, delivery_timer);
static DEFINE_PER_CPU(unsigned int, spe_irq); /* 0 if the CPU has no SPE */

/* The interrupt is a level, which follows PMBSR.S. */
static void update_interrupt(const struct spe_unit *spe)
{
	int err = irq_set_irqchip_state(this_cpu_read(spe_irq), IRQCHIP_STATE_PENDING,
					spe->reg[PMBSR] & PMBSR_SERVICE);

	self_check(!err, "the GIC will not set the state of SPE's interrupt: error %d", err);
}

static void ask_for_service(struct spe_unit *spe, u64 syndrome)
{
	spe->reg[PMBSR] = (spe->reg[PMBSR] & PMBSR_COLLISION) | PMBSR_SERVICE | syndrome;
	update_interrupt(spe);
}

static bool is_writable(u64 address)
{
	u64 saved = read_sysreg_par();
	u64 result;

	asm volatile("at s1e1w, %0" : : "r"(address));
	isb();
	result = read_sysreg_par();
	write_sysreg(saved, par_el1);
	return is_ttbr1_addr(address) && !(result & SYS_PAR_EL1_F);
}

/* A bad pointer is a buffer management event, and no oops. It may leave part of a record. */
static bool write_record(struct spe_unit *spe, const struct spe_record *record, u64 *good_page)
{
	for (unsigned int done = 0, size; done < record->size; done += size) {
		u64 at = spe->reg[PMBPTR];

		if ((at & PAGE_MASK) != *good_page && !is_writable(at)) {
			ask_for_service(spe, PMBSR_STAGE_1_ABORT | TRANSLATION_FAULT |
						     (done ? PMBSR_DATA_LOST : 0));
			return false;
		}
		*good_page = at & PAGE_MASK;
		size = min_t(u64, record->size - done, PAGE_SIZE - offset_in_page(at));
		memcpy((void *)at, record->bytes + done, size);
		spe->reg[PMBPTR] += size;
	}
	return true;
}

static void deliver(struct spe_unit *spe)
{
	/* When the kernel is being sampled, more records come while this runs. */
	u32 made = READ_ONCE(spe->made.records);
	u64 good_page = U64_MAX;

	if (!spe_buffer_accepts(spe))
		return;
	if (xchg(&spe->dropped, 0))
		spe->reg[PMBSR] |= PMBSR_COLLISION;

	while (spe->delivered.records != made && !spe_buffer_full_after(spe, 0)) {
		const struct spe_record *record = &spe->queue[spe->delivered.records % SPE_SLOTS];

		if (!write_record(spe, record, &good_page))
			return;
		spe->delivered.bytes += record->size;
		smp_store_release(&spe->delivered.records, spe->delivered.records + 1);
	}
	if (spe_buffer_full_after(spe, 0))
		ask_for_service(spe, PMBSR_FULL);
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	struct spe_unit *spe = &this_mailbox()->spe;
	bool idle = is_idle_task(current) && READ_ONCE(spe->made.records) == spe->delivered.records;

	if (!(spe->reg[PMSCR] & PMSCR_ENABLES))
		return HRTIMER_NORESTART;
	/* A driver that forgot to clear PMBSR.S is interrupted again. */
	if (spe->reg[PMBSR] & PMBSR_SERVICE)
		update_interrupt(spe);
	deliver(spe);
	hrtimer_forward_now(timer, idle ? IDLE_PERIOD : DELIVERY_PERIOD);
	return HRTIMER_RESTART;
}

/* Records that do not fit must not reach the next owner's buffer. */
static void drain(struct spe_unit *spe)
{
	deliver(spe);
	spe->delivered = spe->made;
}

/* With no PMU events to count, a buffer that discards is as good as one that is off. */
static u64 effective_limit(u64 value)
{
	return (value & PMBLIMITR_MODE) == PMBLIMITR_DISCARD ? value & ~(u64)PMBLIMITR_ENABLE :
							       value;
}

static void write_register(struct spe_unit *spe, enum spe_register index, u64 value)
{
	if (index == PMSIDR || index == PMBIDR)
		return;
	if (index == PMBLIMITR)
		value = effective_limit(value);
	if (index == PMSEVFR || index == PMSNEVFR)
		value &= PMSEVFR_EVENTS | (trace_features() ? PMSEVFR_V1P2_EVENTS : 0);
	WRITE_ONCE(spe->reg[index], value);
	barrier();

	if (index == PMBSR) {
		update_interrupt(spe);
	} else if (index == PMSCR && value & PMSCR_ENABLES) {
		hrtimer_start(this_cpu_ptr(&delivery_timer), DELIVERY_PERIOD,
			      HRTIMER_MODE_REL_PINNED_HARD);
	} else if (index == PMSCR || (index == PMBLIMITR && !(value & PMBLIMITR_ENABLE))) {
		drain(spe);
	}
}

/* Only the Armv9 boards have more than SPEv1.0. */
static bool has_register(unsigned int index)
{
	if (index == PMSNEVFR || index == PMSDSFR)
		return trace_features();
	return index <= PMBPTR || index == PMBSR || index == PMBIDR;
}

bool spe_emulate(struct pt_regs *regs, u32 insn)
{
	unsigned int index = (insn >> 5 & 0x7f) - FIRST_REGISTER;
	struct spe_unit *spe = &this_mailbox()->spe;
	int operand = insn & 0x1f;

	if (!this_cpu_read(spe_irq) || (insn & ACCESS_MASK) != ACCESS || !has_register(index))
		return false;
	if (insn & ACCESS_IS_READ)
		pt_regs_write_reg(regs, operand, spe->reg[index]);
	else
		write_register(spe, index, pt_regs_read_reg(regs, operand));
	return true;
}

/* An interrupt with no partition serves every CPU. */
static bool serves(struct device_node *pmu, unsigned int cpu)
{
	struct device_node *partition, *member;
	u32 phandle;

	if (of_property_read_u32_index(pmu, "interrupts", PARTITION_CELL, &phandle) || !phandle)
		return true;
	partition = of_find_node_by_phandle(phandle);
	for (int i = 0; (member = of_parse_phandle(partition, "affinity", i)); i++)
		if (of_cpu_node_to_id(member) == cpu)
			return true;
	return false;
}

static void add_pmu(struct device_node *node)
{
	unsigned int irq = irq_of_parse_and_map(node, 0);
	unsigned int cpu;

	self_check(irq, "the device tree gives SPE no interrupt");
	for_each_possible_cpu(cpu) if (serves(node, cpu)) per_cpu(spe_irq, cpu) = irq;
}

void spe_init(void)
{
	struct device_node *node;

	for_each_compatible_node(node, NULL, "arm,statistical-profiling-extension-v1")
		add_pmu(node);
	setup_cpu_timers(&delivery_timer, on_timer);
}
