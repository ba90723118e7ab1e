// SPDX-License-Identifier: MIT OR GPL-2.0
/* Passes the system registers of ETE and TRBE on to the plugin, and raises TRBE's interrupt. */
#include <linux/cpu_pm.h>
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/of.h>
#include <linux/of_irq.h>

#include "shim.h"

#define FEATURE_TRACE_REGISTERS BIT_ULL(4)
#define FEATURE_TRACE_FILTER BIT_ULL(40)
#define FEATURE_TRACE_BUFFER BIT_ULL(44)
#define OS_LOCKED BIT(1)
#define WRITE_TRFCR_EL12 0xd51d1220

/* A plugin cannot interrupt a CPU, so a timer looks at the line while the buffer is enabled. */
#define POLL_PERIOD (4 * NSEC_PER_MSEC)

static DEFINE_PER_CPU(struct hrtimer, poll_timer);
static DEFINE_PER_CPU(bool, raised);
static unsigned int irq;

static void update_interrupt(const struct trace_port *port)
{
	bool level = READ_ONCE(port->interrupt);
	int err;

	if (!level && !this_cpu_read(raised))
		return;
	this_cpu_write(raised, level);
	err = irq_set_irqchip_state(irq, IRQCHIP_STATE_PENDING, level);
	self_check(!err, "the GIC will not set the state of TRBE's interrupt: error %d", err);
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	const struct trace_port *port = &this_mailbox()->trace;

	update_interrupt(port);
	if (!READ_ONCE(port->buffer_enabled))
		return HRTIMER_NORESTART;
	hrtimer_forward_now(timer, is_idle_task(current) ? IDLE_PERIOD : POLL_PERIOD);
	return HRTIMER_RESTART;
}

static void start_polling(void)
{
	hrtimer_start(this_cpu_ptr(&poll_timer), POLL_PERIOD, HRTIMER_MODE_REL_PINNED_HARD);
}

/* QEMU's CPU implements the OS lock, so a write does not trap and each request carries it. */
static void send_to_plugin(struct trace_port *port, u32 insn)
{
	port->os_locked = read_sysreg(oslsr_el1) & OS_LOCKED;
	port->ttbr1 = read_sysreg(ttbr1_el1);
	port->tcr = read_sysreg(tcr_el1);
	barrier();
	WRITE_ONCE(port->insn, insn);
	barrier();
}

bool trace_emulate(struct pt_regs *regs, u32 insn)
{
	struct trace_port *port = &this_mailbox()->trace;
	bool was_enabled = port->buffer_enabled;
	int operand = insn & 0x1f;

	/* KVM says here what a guest may trace. The board runs no guest. */
	if (irq && insn - operand == WRITE_TRFCR_EL12)
		return true;
	if (!irq || !(accesses_ete(insn) || accesses_trbe(insn) || accesses_trfcr(insn)))
		return false;
	port->value = pt_regs_read_reg(regs, operand);
	send_to_plugin(port, insn);
	if (port->undefined)
		return false;
	if (insn & SYSREG_READ)
		pt_regs_write_reg(regs, operand, port->value);
	update_interrupt(port);
	if (port->buffer_enabled && !was_enabled)
		start_polling();
	return true;
}

/* Runs after the ETM driver's notifier, whose last act on waking is to open the OS lock. */
static int on_power_change(struct notifier_block *notifier, unsigned long change, void *unused)
{
	struct trace_port *port = &this_mailbox()->trace;

	send_to_plugin(port, NO_ACCESS);
	update_interrupt(port);
	if (change == CPU_PM_ENTER)
		hrtimer_try_to_cancel(this_cpu_ptr(&poll_timer));
	else if (port->buffer_enabled)
		start_polling();
	return NOTIFY_OK;
}

static struct notifier_block power_notifier = { .notifier_call = on_power_change, .priority = -1 };

u64 trace_features(void)
{
	return irq ? FEATURE_TRACE_REGISTERS | FEATURE_TRACE_FILTER | FEATURE_TRACE_BUFFER : 0;
}

void trace_init(void)
{
	struct device_node *node;
	int err;

	node = of_find_compatible_node(NULL, NULL, "arm,trace-buffer-extension");
	if (!node)
		return;
	irq = irq_of_parse_and_map(node, 0);
	of_node_put(node);
	self_check(irq, "the device tree gives TRBE no interrupt");
	setup_cpu_timers(&poll_timer, on_timer);
	err = cpu_pm_register_notifier(&power_notifier);
	self_check(!err, "cannot watch CPUs sleep: error %d", err);
}
