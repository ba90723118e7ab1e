// SPDX-License-Identifier: MIT OR GPL-2.0
/* Catches the instructions with which the stock SPE driver finds and drives its hardware. */
#include <linux/kprobes.h>
#include <linux/module.h>

#include "shim.h"

#define DRIVER "arm_spe_pmu"
#define READ_DEBUG_FEATURES 0xd5380500 /* mrs xN, id_aa64dfr0_el1 */
#define REGISTER_FIELD 0x1f
#define FEATURE_SPE BIT_ULL(32)

/* The CPU has no SPE, so each access to one of its registers is an undefined instruction. */
static int on_undefined(struct kprobe *probe, struct pt_regs *regs)
{
	struct pt_regs *faulted = (struct pt_regs *)regs_get_kernel_argument(regs, 0);

	if (!spe_emulate(faulted, *(u32 *)faulted->pc))
		return 0;
	faulted->pc += AARCH64_INSN_SIZE;
	/* Return from the probed function without running it. */
	instruction_pointer_set(regs, procedure_link_pointer(regs));
	return 1;
}

static int on_feature_read(struct kprobe *probe, struct pt_regs *regs)
{
	pt_regs_write_reg(regs, le32_to_cpu(probe->opcode) & REGISTER_FIELD,
			  read_sysreg(id_aa64dfr0_el1) | FEATURE_SPE);
	regs->pc += AARCH64_INSN_SIZE;
	return 1;
}

static struct kprobe undefined_probe = { .symbol_name = "do_el1_undef",
					 .pre_handler = on_undefined };
static struct kprobe feature_probe;

/* A read of ID_AA64DFR0_EL1 does not trap, so the driver's one read gets a probe of its own. */
static void advertise_spe(const struct module *driver)
{
	kprobe_opcode_t *text = driver->mem[MOD_TEXT].base;
	unsigned int reads = 0;
	int err;

	feature_probe = (struct kprobe){ .pre_handler = on_feature_read };
	for (size_t i = 0; i < driver->mem[MOD_TEXT].size / sizeof(*text); i++) {
		if ((le32_to_cpu(text[i]) & ~REGISTER_FIELD) == READ_DEBUG_FEATURES) {
			feature_probe.addr = &text[i];
			reads++;
		}
	}
	self_check(reads == 1, DRIVER " reads ID_AA64DFR0_EL1 in %u places, not one", reads);
	err = register_kprobe(&feature_probe);
	self_check(!err, "cannot probe the read of ID_AA64DFR0_EL1 in " DRIVER ": error %d", err);
}

static int on_module(struct notifier_block *notifier, unsigned long state, void *data)
{
	const struct module *module = data;

	if (strcmp(module->name, DRIVER) != 0)
		return NOTIFY_DONE;
	if (state == MODULE_STATE_COMING)
		advertise_spe(module);
	else if (state == MODULE_STATE_GOING)
		unregister_kprobe(&feature_probe);
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = { .notifier_call = on_module };

void traps_init(void)
{
	int err = register_kprobe(&undefined_probe);

	self_check(!err, "cannot probe do_el1_undef: error %d", err);
	err = register_module_notifier(&module_notifier);
	self_check(!err, "cannot watch modules load: error %d", err);
}
