// SPDX-License-Identifier: MIT
/* Finds why a device that firmware describes has no working driver. */
#include <string.h>

#include "doctor/checks.h"

#define FIRMWARE_FIX \
	"use firmware or a hypervisor that gives the buffer to the kernel (MDCR_EL3, MDCR_EL2)"
#define NO_FEATURE_FIX \
	"take the node out of the device tree, or leave the hypervisor that hides the feature"

#define ODD_BUFFER_FIX \
	"the driver does not support the value that the core reports: try a later kernel"

/* The messages that the drivers log when their probe gives up. */
static const struct {
	enum part_kind kind;
	const char *glob, *cause, *fix;
} driver_errors[] = {
	{ PART_SPE, "*buffer inaccessible",
	  "the SPE driver cannot reach its buffer under kernel page-table isolation (KPTI)",
	  KPTI_FIX },
	{ PART_SPE, "*buffer owned by higher*", "a higher exception level owns the SPE buffer",
	  FIRMWARE_FIX },
	{ PART_SPE, "*PMSVer", "SPE is described, but the core says that it has none",
	  NO_FEATURE_FIX },
	{ PART_SPE, "*unsupported PM*",
	  "the SPE driver refuses the core's buffer alignment or record size", ODD_BUFFER_FIX },
	{ PART_TRBE, "*Unsupported alignment", "the TRBE needs an alignment larger than a page",
	  "use a kernel with larger pages" },
	{ PART_TRBE, "arm_trbe: IRQ *", "the TRBE's interrupt is missing, or is not a PPI",
	  "give the TRBE one interrupt, a PPI, in the device tree or the MADT" },
	{ PART_TRBE, "*unmapped at EL0",
	  "the TRBE driver does not work under kernel page-table isolation (KPTI)", KPTI_FIX },
	{ PART_TRBE, "*TRBE is owned*", "a higher exception level owns the TRBE", FIRMWARE_FIX },
	{ PART_TRBE, "*TRBE is not implemented",
	  "a TRBE is described, but a core says that it has none", NO_FEATURE_FIX },
	{ PART_TRBE, "*Disabling TRBE*", "the driver turned a TRBE off, for an erratum of its core",
	  "trace that CPU to an ETR or ETF, or use a later revision of the core" },
};

unsigned int part_topic(enum part_kind kind)
{
	switch (kind) {
	case PART_ETM:
		return TOPIC_TRACER;
	case PART_FUNNEL:
	case PART_REPLICATOR:
	case PART_CATU:
		return TOPIC_ROUTE;
	case PART_SPE:
		return TOPIC_SPE;
	default:
		return TOPIC_SINK;
	}
}

bool part_described(const struct fw_info *fw_info, enum part_kind kind)
{
	vec_for_each(device, &fw_info->devices)
		if (device->kind == kind)
			return true;
	vec_for_each(node, &fw_info->nodes)
		if (node->kind == kind)
			return true;
	return fw_info->in_acpi[kind];
}

static size_t count_devices(const struct fw_info *fw_info, enum part_kind kind, bool bound)
{
	size_t count = 0;

	vec_for_each(device, &fw_info->devices)
		count += device->kind == kind && (device->bound || !bound);
	return count;
}

size_t parts_enabled(const struct fw_info *fw_info, enum part_kind kind)
{
	size_t nodes = 0;

	vec_for_each(node, &fw_info->nodes)
		nodes += node->kind == kind && !node->disabled;
	return MAX(nodes, count_devices(fw_info, kind, false));
}

static void check_disabled(const struct fw_info *fw_info, enum part_kind kind, bool missed,
			   struct findings *findings)
{
	NAME_LIST(disabled);

	vec_for_each(node, &fw_info->nodes)
		if (node->kind == kind && node->disabled)
			name_list_add(&disabled, node->path);
	if (disabled.count)
		error_write_fix(finding_add(findings,
					    missed ? part_topic(kind) : TOPIC_OTHER | IS_NOTE,
					    "the device tree disables the %s at %s",
					    parts[kind].title, buf_text(&disabled.text)),
				"set status = \"okay\" there, in the board's device tree");
}

static bool check_driver_errors(const struct fw_info *fw_info, enum part_kind kind,
				unsigned int flags, struct findings *findings)
{
	bool found = false;

	array_for_each(known, driver_errors) {
		if (known->kind != kind || !fw_info_logged(fw_info, "%s", known->glob))
			continue;
		error_write_fix(finding_add(findings, flags, "%s", known->cause), "%s", known->fix);
		found = true;
	}
	return found;
}

/* Adds one finding for each distinct cause, naming the devices that share the cause. */
static void check_unbound(const struct board *board, enum part_kind kind, struct findings *findings)
{
	struct group {
		struct unbound why;
		struct name_list devices;
	};
	VEC(struct group) groups = { 0 };

	vec_for_each(device, &board->fw_info.devices) {
		struct group *alike = NULL;
		struct unbound why;

		if (device->kind != kind || device->bound)
			continue;
		explain_unbound(board, device, &why);
		vec_for_each(group, &groups)
			if (!strcmp(group->why.text.cause, why.text.cause) &&
			    !strcmp(group->why.text.fix, why.text.fix))
				alike = group;
		if (!alike) {
			alike = vec_push(&groups);
			alike->why = why;
		}
		name_list_add(&alike->devices, device->name);
	}
	vec_for_each(group, &groups) {
		error_write_fix(
			finding_add(findings, part_topic(kind) | (group->why.guess ? IS_GUESS : 0),
				    "firmware describes the %s at %s, but %s is not bound%s",
				    parts[kind].title, buf_text(&group->devices.text),
				    parts[kind].module, group->why.text.cause),
			"%s", group->why.text.fix);
		name_list_free(&group->devices);
	}
	vec_free(&groups);
}

static struct cpuset trbe_cpus(const struct board *board)
{
	struct cpuset cpus = { 0 };

	cpuset_for_each(cpu, &board->present)
		if (board_trbe(board, cpu))
			cpuset_add(&cpus, cpu);
	return cpus;
}

/* SPE and TRBE are each one device, whose driver can bind and yet serve no CPU. */
static bool serves_no_cpu(const struct board *board, enum part_kind kind)
{
	struct cpuset trbes = trbe_cpus(board);

	return (kind == PART_SPE && !board->spe.len) ||
	       (kind == PART_TRBE && !cpuset_count(&trbes));
}

/* Errata and interrupt partitions follow the core's type, so like cores all have a TRBE. */
static struct cpuset lost_trbes(const struct board *board)
{
	struct cpuset with = trbe_cpus(board), lost = { 0 };
	struct cpuset without = cpuset_minus(&board->etm.cpus, &with);

	cpuset_for_each(cpu, &without)
		cpuset_for_each(other, &with)
			if (board->midr[cpu] && board->midr[cpu] == board->midr[other])
				cpuset_add(&lost, cpu);
	return lost;
}

static bool is_registered(const struct board *board, const struct fw_device *device)
{
	vec_for_each(component, &board->etm.components)
		if (!strcmp(component->parent, device->name))
			return true;
	return false;
}

/* A bound link or sink that is not on the CoreSight bus, or NULL. */
static const struct fw_device *unregistered(const struct board *board, enum part_kind kind)
{
	if (kind == PART_ETM || kind == PART_TRBE || kind == PART_SPE)
		return NULL;
	vec_for_each(device, &board->fw_info.devices)
		if (device->kind == kind && device->bound && !is_registered(board, device))
			return device;
	return NULL;
}

/* The devices of avoided sinks are not looked at, and are known to be bound. */
static size_t count_avoided(const struct board *board, enum part_kind kind)
{
	size_t count = 0;

	vec_for_each(sink, &board->etm.avoided)
		count +=
			kind == (sink->kind == SINK_TRBE ? PART_TRBE :
				 sink->kind == SINK_OTHER && !strstr(sink->name, "tmc") ? PART_SMB :
				 sink->kind == SINK_ETB && !strstr(sink->name, "tmc")	? PART_ETB :
											  PART_TMC);
	return count;
}

static bool part_works(const struct board *board, enum part_kind kind)
{
	const struct fw_info *fw_info = &board->fw_info;
	size_t bound = count_devices(fw_info, kind, true);
	struct cpuset lost = lost_trbes(board);

	return !parts_enabled(fw_info, kind) ||
	       (bound == count_devices(fw_info, kind, false) &&
		bound + count_avoided(board, kind) >= parts_enabled(fw_info, kind) &&
		!serves_no_cpu(board, kind) && !unregistered(board, kind) &&
		!(kind == PART_TRBE && cpuset_count(&lost)));
}

/* A kernel whose driver has bound or probed such a device has a backport, whatever its release. */
static bool check_age(const struct board *board, enum part_kind kind, struct findings *findings)
{
	const char *release = release_needed(board, kind);

	if (!release || (kind == PART_ETM && cpuset_count(&board->etm.cpus)))
		return false;
	/* Only a kernel that can drive SPE under ACPI makes a device from the MADT. */
	if (kind == PART_SPE && board->fw_info.acpi)
		return false;
	vec_for_each(device, &board->fw_info.devices) {
		struct unbound why;

		if (device->kind != kind)
			continue;
		explain_unbound(board, device, &why);
		if (device->bound || why.failed)
			return false;
	}
	error_write_fix(
		finding_add(findings, part_topic(kind),
			    "firmware describes the %s, but Linux %s is too old to drive it%s",
			    kind == PART_ETM && has_ete(board) ? "ETE" : parts[kind].title,
			    board->release, board->fw_info.acpi ? " under ACPI" : ""),
		"use Linux %s or later, with %s; a kernel with a backport may need only: modprobe %s",
		release, parts[kind].symbol, parts[kind].module);
	return true;
}

static void report_no_driver(const struct board *board, enum part_kind kind,
			     struct findings *findings)
{
	const struct part *part = &parts[kind];
	struct error *text =
		finding_add(findings, part_topic(kind),
			    "firmware describes the %s, but the kernel has no %s driver",
			    part->title, part->module);
	AUTO_FREE char *module = xstrdup(part->module);

	/* The log spells a module's name with underscores. */
	for (char *dash; (dash = strchr(module, '-'));)
		*dash = '_';
	if (fw_info_logged(&board->fw_info, "%s: Unknown symbol", module) ||
	    fw_info_logged(&board->fw_info, "%s: *version*", module))
		error_write_fix(
			text,
			"the kernel refused the module: install the modules that were built with Linux %s, and load them with modprobe",
			board->release);
	else
		fix_by_driver(board, part->module, part->symbol, text);
}

static void check_driver(const struct board *board, enum part_kind kind, struct findings *findings)
{
	const struct fw_info *fw_info = &board->fw_info;

	if (!part_described(fw_info, kind) || check_age(board, kind, findings))
		return;
	if (!fw_info->has_driver[kind])
		report_no_driver(board, kind, findings);
	if (fw_info->kpti && serves_no_cpu(board, kind))
		error_write_fix(
			finding_add(
				findings, part_topic(kind),
				"%s does not work under kernel page-table isolation (KPTI), which is on",
				parts[kind].title),
			KPTI_FIX);
	else if (fw_info->has_driver[kind])
		check_unbound(board, kind, findings);
}

/* One node stands for all that the kernel made no device of. */
static void check_nodes(const struct fw_info *fw_info, enum part_kind kind,
			struct findings *findings)
{
	struct error why;

	vec_for_each(node, &fw_info->nodes)
		if (node->kind == kind && !node->disabled &&
		    explain_no_device(fw_info, node, &why)) {
			*finding_add(findings, part_topic(kind), "%s", "") = why;
			return;
		}
}

static void report_unexplained(const struct board *board, enum part_kind kind,
			       struct findings *findings)
{
	const struct part *part = &parts[kind];
	const struct fw_device *absent = unregistered(board, kind);
	size_t devices = count_devices(&board->fw_info, kind, false);
	struct cpuset lost = lost_trbes(board);

	if (absent)
		error_write_fix(
			finding_add(
				findings, part_topic(kind),
				"%s is bound to the %s at %s, but registered no CoreSight device",
				part->module, part->title, absent->name),
			"look for the driver's messages in dmesg; its probe may have hidden an error");
	else if (kind == PART_TRBE && cpuset_count(&lost))
		error_write_fix(
			finding_add(
				findings, part_topic(kind),
				"no TRBE on cpu%s, though other cores of the same type have a TRBE",
				cpuset_text(&lost).text),
			"look for the driver's messages in dmesg, and check the CPUs of its interrupt");
	else if (devices < parts_enabled(&board->fw_info, kind))
		error_write_fix(
			finding_add(
				findings, part_topic(kind),
				"the device tree enables %zu %s nodes, but the kernel made devices of only %zu",
				parts_enabled(&board->fw_info, kind), part->title,
				devices + count_avoided(board, kind)),
			"look for the node's address in dmesg; it needs an apb_pclk clock, and a simple-bus above it");
	else
		error_write_fix(
			finding_add(
				findings, part_topic(kind),
				"firmware describes the %s and %s is bound, but it serves no CPU",
				part->title, part->module),
			"look for the driver's messages in dmesg, and check the CPUs of its interrupt");
}

/*
 * ACPI also has objects for CPUs that are absent, so only a kind with no device at all is missed.
 */
static void check_acpi_objects(const struct board *board, enum part_kind kind,
			       struct findings *findings)
{
	const struct fw_info *fw_info = &board->fw_info;
	const char *line = fw_info_logged(fw_info, "acpi *amba_device_add*");

	if (!fw_info->in_acpi[kind] || count_devices(fw_info, kind, false) ||
	    count_avoided(board, kind) || (kind == PART_ETM && cpuset_count(&board->etm.cpus)))
		return;
	error_write_fix(
		finding_add(
			findings, part_topic(kind),
			"the ACPI tables describe the %s, but the kernel made no device of it%s%s",
			parts[kind].title, line ? ": " : "", line ? line : ""),
		"check that firmware powers the debug domain and allows access, and the device's _CRS");
}

/*
 * An ETM does not bind if its CPU was left out by nr_cpus=, or, in Linux 6.1, was offline. With a
 * tracer on every online CPU, the ETMs that are left stop no case.
 */
static bool check_spare_etms(const struct fw_info *fw_info, struct findings *findings)
{
	NAME_LIST(unbound);

	vec_for_each(device, &fw_info->devices)
		if (device->kind == PART_ETM && !device->bound)
			name_list_add(&unbound, device->name);
	if (unbound.count)
		error_write_fix(
			finding_add(findings, TOPIC_OTHER | IS_NOTE,
				    "the ETM at %s is not bound, but every online CPU has a tracer",
				    buf_text(&unbound.text)),
			"to test the other CPUs, boot without maxcpus= and nr_cpus=");
	return unbound.count;
}

bool check_part(const struct board *board, enum part_kind kind, bool missed,
		struct findings *findings)
{
	const struct fw_info *fw_info = &board->fw_info;
	size_t before = findings->list.len, first;
	bool works = part_works(board, kind);

	check_disabled(fw_info, kind, missed, findings);
	if (kind == PART_ETM && !missed && check_spare_etms(fw_info, findings))
		return true;
	first = findings->list.len;
	/* A TRBE that an erratum turns off is no obstacle where its CPU has another sink. */
	if (!check_driver_errors(fw_info, kind,
				 works && !missed ? TOPIC_OTHER | IS_NOTE : part_topic(kind),
				 findings) &&
	    (!works || missed))
		check_driver(board, kind, findings);
	if (missed && findings->list.len == first)
		check_acpi_objects(board, kind, findings);
	if (!works) {
		if (count_devices(fw_info, kind, false) < parts_enabled(fw_info, kind))
			check_nodes(fw_info, kind, findings);
		if (findings->list.len == first)
			report_unexplained(board, kind, findings);
		while (first < findings->list.len)
			findings->list.items[first++].broken = true;
	}
	return findings->list.len > before;
}
