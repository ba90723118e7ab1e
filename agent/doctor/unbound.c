// SPDX-License-Identifier: MIT
/*
 * Finds why one device has no driver: from the driver's message, the probe's errno, or the device
 * that the probe waits for. The errnos and messages are those of Linux 5.10 to 7.3.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "doctor/checks.h"

#define EPROBE_DEFER 517
#define ANY_PART 0
#define PER_CPU_PARTS (BIT(PART_SPE) | BIT(PART_TRBE))

#define PORTS_FIX \
	"correct the ports in the device tree or the ACPI graph: each needs a number of its own, and one remote endpoint"
#define INTERRUPT_FIX "give the device one interrupt, a PPI, in the device tree or the MADT"
#define ADDRESS_FIX \
	"correct the device's address range (reg or _CRS): it is missing, or overlaps another device's"
#define CPU_FIX \
	"give the ETM a CPU that exists: the node's cpu property, or under ACPI the parent processor"
#define POWER_FIX \
	"load the drivers of its clocks and power-domains, and check that firmware powers the debug domain"
#define LATE_FIX \
	"a supplier, such as a power domain or an IOMMU, had no driver in time: build that driver in, or raise deferred_probe_timeout="
#define CLOCK_FIX "give the node the clocks that its binding names, apb_pclk above all"
#define MAPPING_FIX \
	"the kernel could not map the device or its buffer: check the address ranges that firmware gives"

/* What a driver logs about a device before the probe gives up. */
static const struct {
	const char *start, *fix;
} messages[] = {
	{ "Duplicate output port", PORTS_FIX },
	{ "Invalid Graph", "get firmware with a valid CoreSight graph in the device's _DSD" },
	{ "ETM arch init failed",
	  "the ETM's CPU was offline: bring the CPU online, and load coresight-etm4x again" },
	{ "Failed to setup DMA",
	  "check the ETR's iommus and dma-ranges, or its IORT node and _CCA under ACPI" },
	{ "can't request region", ADDRESS_FIX },
	{ "invalid resource", ADDRESS_FIX },
	{ "SMB device failed", ADDRESS_FIX },
	{ "ioremap failed", MAPPING_FIX },
	{ "Failed to ioremap", MAPPING_FIX },
	{ "Failed to init buffer", MAPPING_FIX },
	{ "ACPI handle failed", "get firmware that gives the SMB its _DSM method" },
	{ "Get GUID failed", KERNEL_FAULT_FIX },
	{ "can't get reset", "correct the node's resets, and load the reset controller's driver" },
	{ "IRQ ", INTERRUPT_FIX },
	{ "expected PPI", INTERRUPT_FIX },
	{ "failed to get IRQ", INTERRUPT_FIX },
	{ "failed to get PPI",
	  "point the interrupt at one of the GIC's ppi-partitions, or at none" },
	{ "deferred probe timeout", LATE_FIX },
	{ "ignoring dependency", LATE_FIX },
};

/* The first row that fits is taken. */
static const struct {
	int error;
	unsigned int kinds;
	const char *fix;
} errors[] = {
	{ EPERM, BIT(PART_SPE),
	  "the driver refuses kernel page-table isolation (KPTI): " KPTI_FIX },
	{ EOPNOTSUPP, BIT(PART_TRBE),
	  "the driver refuses kernel page-table isolation (KPTI): " KPTI_FIX },
	{ EACCES, BIT(PART_TMC),
	  "the ETR's AUTHSTATUS forbids Non-secure debug: use a boot loader or firmware that allows debug access, or a device whose fuses do" },
	{ EACCES, ANY_PART,
	  "firmware denied the device's power domain or clock: use firmware that allows debug access" },
	{ EEXIST, BIT(PART_ETM),
	  "two devices share one input port, or two ETMs one CPU: correct the connections, or the cpu, in the device tree or the ACPI graph" },
	{ EEXIST, ANY_PART,
	  "two devices share one input port: correct the connections in the device tree or the ACPI graph" },
	{ EINVAL, PER_CPU_PARTS, INTERRUPT_FIX },
	{ EINVAL, BIT(PART_ETM),
	  "the driver could not identify the trace unit, or parse its ports: check that the unit is powered while its CPU idles (try cpuidle.off=1), then the node's reg, cpu and out-ports" },
	{ EINVAL, ANY_PART, PORTS_FIX },
	{ ENXIO, PER_CPU_PARTS,
	  "check that the device has a PPI, and that firmware gives the buffer to the kernel (MDCR_EL3)" },
	{ EBUSY, PER_CPU_PARTS,
	  "another driver has the interrupt: correct the PPI's number in the device tree or the MADT" },
	{ EBUSY, ANY_PART, ADDRESS_FIX },
	{ ENODEV, PER_CPU_PARTS,
	  "check that the cores of the device's interrupt have the feature, and that no firmware or hypervisor hides it" },
	{ ENODEV, BIT(PART_ETM), CPU_FIX },
	{ ENODEV, ANY_PART,
	  "an out-port leads to no device, or the device does not answer: check its connections and its power domain" },
	{ ENOENT, ANY_PART, CLOCK_FIX },
	{ ENOMEM, ANY_PART,
	  "the kernel had no memory for the device or its mapping: free some, and load the driver again" },
	{ ETIMEDOUT, ANY_PART, LATE_FIX },
	{ EIO, BIT(PART_TMC), "the ETR cannot reach memory: check its iommus and dma-ranges" },
};

/* Whether the node's binding does not suit the cores. */
static bool fix_binding(const struct board *board, const struct fw_device *device,
			struct error *text)
{
	const struct dt_node *node = fw_info_node(&board->fw_info, device->node);
	bool known = core_of(board->midr[MAX(cpuset_first(&board->online), 0)]);

	if (device->kind != PART_ETM || !node)
		return false;
	if (!node->sysreg && has_ete(board))
		error_write_fix(
			text,
			"these cores have an ETE, which is not memory-mapped: use compatible = \"" ETE_COMPATIBLE
			"\", with no reg");
	else if (node->ete && known && !has_ete(board))
		error_write_fix(
			text,
			"these cores have an ETMv4, not an ETE: use compatible = \"arm,coresight-etm4x\", \"arm,primecell\", with the unit's reg");
	else if (node->sysreg && !node->ete)
		error_write_fix(
			text,
			"the driver found no trace unit behind the system registers: check that the cores have that interface, and that firmware allows it (CPTR_EL3.TTA); else describe the ETM by its address, as \"arm,coresight-etm4x\"");
	else if (node->ete)
		error_write_fix(
			text,
			"the driver found no ETE, or could not parse its ports: check that no firmware or hypervisor hides the trace registers, then the node's out-ports");
	else
		return false;
	return true;
}

static void fix_errno(const struct board *board, const struct fw_device *device, int error,
		      struct error *text)
{
	const struct fw_info *fw_info = &board->fw_info;

	if (error == EINVAL && fix_binding(board, device, text))
		return;
	if (error == EINVAL && device->kind == PART_ETM && fw_info_logged(fw_info, "TRCDEVARCH*")) {
		error_write_fix(
			text,
			"TRCDEVARCH does not read as an ETMv4's: check the ETM's address, and that the unit is powered; a later kernel may know the core's erratum");
		return;
	}
	if (error == EINVAL && device->kind == PART_TMC && fw_info_logged(fw_info, "*TMC config")) {
		error_write_fix(
			text,
			"DEVID shows no ETB, ETF or ETR: check the TMC's address, and that the TMC is powered");
		return;
	}
	if (error == ENOENT && fw_info->acpi) {
		error_write_fix(
			text,
			"get firmware whose _DSD gives the device a CoreSight graph, or a later kernel, which asks ACPI for no clock");
		return;
	}
	array_for_each(known, errors) {
		if (known->error == error && (!known->kinds || known->kinds & BIT(device->kind))) {
			error_write_fix(text, "%s", known->fix);
			return;
		}
	}
	error_write_fix(
		text,
		"the error is \"%s\", which the driver most likely passed on from %s (a guess): read the lines before it in dmesg",
		strerror(error),
		BIT(device->kind) & PER_CPU_PARTS ? "its interrupt, CPU hotplug or the perf core" :
						    "a clock, a power domain or the bus");
}

/* The errno of the device's probe; 0 if none was logged. */
static int probe_error(const struct fw_info *fw_info, const struct fw_device *device)
{
	const char *line = fw_info_logged(fw_info, "* %s[: ]*failed with error*", device->name);
	long error;

	if (!line)
		line = fw_info_logged(fw_info, "* %s[: ]*rejects match*", device->name);
	error = line ? strtol(strrchr(line, ' '), NULL, 10) : 0;
	return error < 0 && error > -4096 ? (int)-error : 0;
}

static bool explain_failure(const struct board *board, const struct fw_device *device,
			    struct error *text)
{
	const struct fw_info *fw_info = &board->fw_info;
	const char *duplicate = fw_info_logged(fw_info, "cannot create duplicate*");
	int error = probe_error(fw_info, device);
	char failed[48] = "";

	if (error && error != EPROBE_DEFER)
		snprintf(failed, sizeof(failed), " with error -%d", error);
	array_for_each(message, messages) {
		const char *line =
			fw_info_logged(fw_info, "* %s:* %s*", device->name, message->start);

		if (!line)
			line = fw_info_logged(fw_info, "* %s: %s*", device->name, message->start);
		if (!line)
			continue;
		error_write(text, ": the probe failed%s, and logged \"%s\"", failed,
			    strstr(line, message->start));
		error_write_fix(text, "%s", message->fix);
		return true;
	}
	if (!failed[0])
		return false;
	if (error == EEXIST && duplicate)
		error_write(text, ": the probe failed%s, and the log has \"%.200s\"", failed,
			    duplicate);
	else
		error_write(text, ": the probe failed%s", failed);
	fix_errno(board, device, error, text);
	return true;
}

/* The kernel's line on a device whose probe is deferred, or NULL. */
static const char *deferral_of(const struct fw_info *fw_info, const struct fw_device *device)
{
	size_t len = strlen(device->name);
	const char *logged = fw_info_logged(fw_info, "* %s: *supplier *", device->name);

	if (!logged)
		logged = fw_info_logged(fw_info, "* %s: *probe [pd]e[nf]*", device->name);
	vec_for_each(line, &fw_info->deferred.list)
		if (!strncmp(*line, device->name, len) &&
		    ((*line)[len] == '\t' || (!(*line)[len] && !logged)))
			return *line;
	return logged;
}

static bool is_below(const char *path, const struct dt_node *node)
{
	size_t len = strlen(node->path);

	return !strncmp(path, node->path, len) && (!path[len] || path[len] == '/');
}

static void wait_for_node(const struct dt_node *node, struct error *text)
{
	error_write(text, ": the probe is deferred, and waits for the %s at %s",
		    parts[node->kind].title, node->path);
	error_write_fix(text,
			node->disabled ? "set status = \"okay\" in %s, which an out-port leads to" :
					 "mend %s, which an out-port leads to",
			node->path);
}

static void wait_for_supplier(const struct fw_info *fw_info, const char *words, struct error *text)
{
	AUTO_FREE char *supplier = xasprintf("%.*s", (int)strcspn(words, " "), words);

	vec_for_each(node, &fw_info->nodes)
		if (is_below(supplier, node)) {
			wait_for_node(node, text);
			return;
		}
	error_write(text, ": the probe is deferred, and waits for %s", supplier);
	error_write_fix(text, "load the driver of %s, and check that firmware enables that device",
			supplier);
}

/*
 * A CoreSight probe waits until there is a device at each out-port. Linux 7.3 passes over a node
 * that is disabled; 6.12 waits for that too. False if no such node is in sight.
 */
static bool explain_out_port(const struct board *board, const struct fw_device *device,
			     struct unbound *why)
{
	const struct fw_info *fw_info = &board->fw_info;
	bool waits_for_disabled = !kernel_at_least(board, 7, 3);

	vec_for_each(edge, &fw_info->edges) {
		if (strcmp(edge->from->path, device->node) != 0)
			continue;
		if (edge->to->disabled ? waits_for_disabled :
					 !fw_info_has_device(fw_info, edge->to)) {
			wait_for_node(edge->to, &why->text);
			why->guess = false;
			return true;
		}
	}
	/* A tree that an older version saved has no edges. */
	if (fw_info->edges.len || !waits_for_disabled || BIT(device->kind) & PER_CPU_PARTS)
		return false;
	vec_for_each(node, &fw_info->nodes) {
		if (!node->disabled || node->kind == PART_ETM || BIT(node->kind) & PER_CPU_PARTS ||
		    (node->kind == PART_PORT && device->kind != PART_REPLICATOR))
			continue;
		error_write(
			&why->text,
			": the probe is deferred, most likely for a disabled device at an out-port");
		error_write_fix(
			&why->text,
			"enable each funnel, replicator, sink and trace port on the way, such as %s",
			node->path);
		why->guess = true;
		return true;
	}
	return false;
}

/* Until the AMBA bus has read a device's ID, the device waits for its power domain or clock. */
static void explain_deferral(const struct board *board, const struct fw_device *device,
			     const char *line, struct unbound *why)
{
	const char *supplier = strstr(line, "supplier ");

	if (supplier) {
		wait_for_supplier(&board->fw_info, supplier + strlen("supplier "), &why->text);
		return;
	}
	if (device->has_periphid && !device->periphid) {
		error_write(&why->text,
			    ": the probe is deferred, as the bus cannot read the device's ID");
		error_write_fix(&why->text, POWER_FIX);
		return;
	}
	if (explain_out_port(board, device, why))
		return;
	error_write(&why->text, ": the probe is deferred");
	if (BIT(device->kind) & PER_CPU_PARTS)
		error_write_fix(&why->text,
				"check the interrupt's controller and partition; " DEFERRED_LIST
				" may name the supplier");
	else
		error_write_fix(
			&why->text,
			"check that the device at each out-port exists, then load the drivers of its clocks and power-domains; " DEFERRED_LIST
			" may name the supplier");
}

/*
 * The kernel logs neither ENODEV nor ENXIO from a probe, nor an ID that no driver knows. Linux 5.10
 * logs no deferral by default.
 */
static void explain_silence(const struct board *board, const struct fw_device *device,
			    struct unbound *why)
{
	const struct fw_info *fw_info = &board->fw_info;
	const char *as_root = fw_info->log_readable ?
				      "" :
				      "run as root to see the probe error in the kernel log; else ";
	u32 midr = board->midr[MAX(cpuset_first(&board->online), 0)];
	const struct dt_node *node = fw_info_node(fw_info, device->node);
	struct error *text = &why->text;

	why->guess = true;
	/* KASLR turns KPTI on wherever a core lacks E0PD, and sysfs still says "Not affected". */
	if (device->kind == PART_SPE && core_of(midr) && !core_has(midr, CORE_E0PD) &&
	    !fw_info->kpti_off && !fw_info_logged(fw_info, "*isolation forced OFF")) {
		error_write(
			text,
			", most likely because KASLR turned on kernel page-table isolation (KPTI)");
		error_write_fix(text, KPTI_FIX);
	} else if (BIT(device->kind) & PER_CPU_PARTS) {
		error_write(
			text,
			", most likely because firmware keeps the buffer, or gives no interrupt");
		error_write_fix(
			text,
			"%suse firmware that gives the kernel the buffer (MDCR_EL3) and a PPI",
			as_root);
	} else if (node && !node->sysreg && fix_binding(board, device, text)) {
		error_write(text, ", most likely because the node has the wrong binding");
	} else if (device->periphid &&
		   !(device->kind == PART_ETM && kernel_at_least(board, 6, 5)) &&
		   part_of_periphid(device->periphid) == PART_KINDS) {
		error_write(text,
			    ", most likely because the driver does not know peripheral ID %#x",
			    device->periphid);
		error_write_fix(
			text,
			"use a later kernel, or set arm,primecell-periphid to an ID that the driver knows");
	} else if (!explain_out_port(board, device, why)) {
		why->guess = false;
		error_write(text, "%s",
			    fw_info->log_readable ? ", and the log does not say why" : "");
		error_write_fix(
			text, "%slook for the device in " DEFERRED_LIST "; %s" POWER_FIX, as_root,
			device->kind == PART_ETM ? "check that firmware gives the ETM its CPU; " :
						   "");
	}
}

void explain_unbound(const struct board *board, const struct fw_device *device, struct unbound *why)
{
	const char *deferral = deferral_of(&board->fw_info, device);

	*why = (struct unbound){ 0 };
	why->failed = explain_failure(board, device, &why->text);
	if (why->failed)
		return;
	if (deferral || (device->has_periphid && !device->periphid) ||
	    probe_error(&board->fw_info, device))
		explain_deferral(board, device, deferral ? deferral : "", why);
	else
		explain_silence(board, device, why);
}

bool explain_no_device(const struct fw_info *fw_info, const struct dt_node *node, struct error *why)
{
	const char *line = fw_info_logged(fw_info, "*() failed (*) for %s", node->path);
	long error = line ? -strtol(strrchr(line, '(') + 1, NULL, 10) : 0;

	if (!line)
		return false;
	error_write(why, "the kernel made no device of the %s: %s", parts[node->kind].title, line);
	error_write_fix(
		why, "%s",
		*line != 'a' || error == EBUSY ?
			ADDRESS_FIX :
		error == ENOENT ?
			CLOCK_FIX :
		error == ENODEV ?
			"the device's ID reads as 0: check its address, and that firmware powers the debug domain and allows access" :
		error == ETIMEDOUT ? LATE_FIX :
				     POWER_FIX);
	return true;
}
