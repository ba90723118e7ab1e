// SPDX-License-Identifier: MIT
/* Finds why CPUs have no tracer, or the tracers no sink. */
#include "doctor/checks.h"

/* The ETM of a CPU that is offline, or that nr_cpus= left out, has no tracer. */
static bool etm_lacks_tracer(const struct board *board)
{
	struct cpuset offline = cpuset_minus(&board->present, &board->online);
	u32 tracers = cpuset_count(&board->etm.cpus);

	return tracers < cpuset_count(&board->online) &&
	       parts_enabled(&board->fw_info, PART_ETM) > tracers + cpuset_count(&offline);
}

void explain_forbidden(const struct board *board, struct error *why)
{
	const struct cpuset *cpus = &board->etm.forbidden;

	error_write(
		why,
		"firmware or fuses forbid trace on cpu%s: TRCAUTHSTATUS is %#x, so Non-secure non-invasive debug is disabled",
		cpuset_text(cpus).text, board_tracer(board, cpuset_first(cpus))->authstatus);
	error_write_fix(
		why,
		"use a boot loader or firmware that allows debug (NIDEN or DBGEN); where fuses forbid debug, use a development device");
}

static void report_undescribed(const struct board *board, struct findings *findings)
{
	const struct fw_info *fw_info = &board->fw_info;
	const char *release = release_needed(board, PART_ETM);
	struct error describe;

	fix_by_describing(board, PART_ETM, &describe);
	/* A tree that an older version saved does not show the ACPI namespace. */
	if (release && fw_info->acpi && has_ete(board))
		error_write_fix(
			finding_add(
				findings, TOPIC_CORESIGHT | IS_NOTE,
				"no CPU has a tracer: Linux %s is too old to drive an ETE under ACPI",
				board->release),
			"use Linux %s or later, or 6.8 for the TRBE; the ACPI tables must also describe each ETE",
			release);
	else
		error_write_fix(
			finding_add(findings, TOPIC_CORESIGHT | IS_NOTE,
				    "no CPU has a tracer: the %s no ETM or ETE",
				    fw_info->acpi	 ? "ACPI tables describe" :
				    fw_info->device_tree ? "device tree describes" :
							   "device tree or ACPI describes"),
			"%.400s%s", describe.fix,
			fw_info->coresight_bus ?
				"" :
				"; the driver is coresight-etm4x (CONFIG_CORESIGHT_SOURCE_ETM4X)");
}

static void check_tracers(const struct board *board, struct findings *findings)
{
	const struct etm_pmu *etm = &board->etm;
	struct cpuset without = cpuset_minus(&board->online, &etm->cpus);
	unsigned int flags = TOPIC_TRACER | (etm_lacks_tracer(board) ? IS_BROKEN : 0);
	struct error *text;
	bool explained;

	without = cpuset_minus(&without, &etm->older);
	explained = check_part(board, PART_ETM, cpuset_count(&without), findings);
	if (cpuset_count(&etm->older))
		error_write_fix(
			finding_add(
				findings, TOPIC_TRACER | IS_NOTE,
				"the tracers of cpu%s are ETMv3 or PTM, which report no thread IDs",
				cpuset_text(&etm->older).text),
			"test trace on cores with ETMv4 or ETE");
	if (cpuset_count(&etm->forbidden))
		explain_forbidden(board, finding_add(findings, TOPIC_TRACER | IS_BROKEN, "%s", ""));
	if (!cpuset_count(&without))
		return;
	if (cpuset_count(&etm->cpus)) {
		text = finding_add(findings, flags,
				   "no tracer on cpu%s; the other CPUs are still tested",
				   cpuset_text(&without).text);
		if (explained)
			error_write_fix(text, "fix the ETMs named above");
		else if (flags & IS_BROKEN)
			error_write_fix(
				text,
				"every ETM is bound, so check that each names a CPU of its own");
		else
			fix_by_describing(board, PART_ETM, text);
	} else if (explained) {
		if (etm_lacks_tracer(board) || board->fw_info.in_acpi[PART_ETM])
			vec_last(&findings->list)->broken = true;
	} else if (part_described(&board->fw_info, PART_ETM)) {
		error_write_fix(
			finding_add(findings, flags,
				    "firmware describes ETMs, but no online CPU has a tracer"),
			"check each ETM's cpu property, and that the bus that holds it is enabled");
	} else {
		report_undescribed(board, findings);
	}
}

static void report_no_sink(const struct board *board, struct findings *findings)
{
	const struct fw_info *fw_info = &board->fw_info;
	const char *release = release_needed(board, PART_TRBE);
	enum part_kind kind = has_ete(board) ? PART_TRBE : PART_TMC;
	struct error *text = finding_add(findings, TOPIC_SINK | IS_BROKEN,
					 "there are tracers, but no sink that perf events can use");

	if (parts_enabled(fw_info, PART_TMC) || parts_enabled(fw_info, PART_ETB) ||
	    parts_enabled(fw_info, PART_SMB))
		error_write_fix(
			text,
			"a sink is bound, but cs_etm/sinks does not offer it; " KERNEL_FAULT_FIX);
	else if (kind == PART_TRBE && release)
		error_write_fix(
			text,
			"this kernel is too old to drive a TRBE here: use Linux %s or later, with %s",
			release, parts[kind].symbol);
	else if (kind == PART_TRBE && fw_info->acpi)
		error_write_fix(
			text, "%s",
			fw_info->madt_trbe == MADT_NONE || fw_info->has_driver[kind] ?
				"get firmware whose MADT gives the TRBE an interrupt" :
				"use a kernel with CONFIG_CORESIGHT_TRBE; if this kernel has it, run doctor as root, to see whether the MADT gives the TRBE an interrupt");
	else
		error_write_fix(
			text,
			"describe an \"%s\" in the device tree or ACPI; its driver is %s (%s)",
			parts[kind].compatible, parts[kind].module, parts[kind].symbol);
}

/* Whether a CPU lacks a route to a sink, on a board whose firmware describes tracers. */
static bool misses_route(const struct board *board)
{
	const struct etm_pmu *etm = &board->etm;

	cpuset_for_each(cpu, &etm->cpus)
		if (!board_default_sink(board, cpu))
			return true;
	return etm_lacks_tracer(board) ||
	       (!cpuset_count(&etm->cpus) && part_described(&board->fw_info, PART_ETM));
}

static void check_sinks_and_links(const struct board *board, struct findings *findings)
{
	static const enum part_kind kinds[] = { PART_TMC,    PART_ETB,	      PART_SMB, PART_TRBE,
						PART_FUNNEL, PART_REPLICATOR, PART_CATU };
	const struct etm_pmu *etm = &board->etm;
	bool missed = misses_route(board);

	array_for_each(kind, kinds)
		check_part(board, *kind, missed, findings);
	check_madt(board, PART_TRBE, missed, findings);
	if (etm->unlisted[0])
		error_write_fix(
			finding_add(findings, TOPIC_SINK | IS_BROKEN,
				    "a tracer reaches %s, but cs_etm/sinks does not offer it",
				    etm->unlisted),
			KERNEL_FAULT_FIX);
	if (!etm->sinks.len && !etm->avoided.len && cpuset_count(&etm->cpus) &&
	    !blame_first_obstacle(findings, TOPIC_SINK))
		report_no_sink(board, findings);
}

/*
 * Linux 5.8 added the connections directories, and cs_etm/sinks is older. Some vendors have both.
 */
static bool check_age(const struct board *board, struct findings *findings)
{
	const struct etm_pmu *etm = &board->etm;
	bool loaded = etm->components.len;

	if (kernel_at_least(board, 5, 8) ||
	    !(cpuset_count(&etm->cpus) || parts_enabled(&board->fw_info, PART_ETM)))
		return false;
	vec_for_each(component, &etm->components)
		if (component->outputs.list.len || component->kind == SINK_TRBE)
			return false;
	error_write_fix(
		finding_add(
			findings,
			TOPIC_CORESIGHT | TOPIC_CONTEXT | IS_BROKEN | (loaded ? 0 : IS_GUESS),
			"Linux %s is too old for the CoreSight cases: its sysfs does not show how the devices are connected",
			board->release),
		"use a later kernel: Linux 5.10 is the oldest that was tried");
	return true;
}

static void check_context(const struct board *board, struct findings *findings)
{
	const struct fw_info *fw_info = &board->fw_info;
	bool in_vmid = etm_context_in_vmid(board);
	struct cpuset without = { 0 };

	cpuset_for_each(cpu, &board->etm.cpus)
		if (!etm_has_context(board, cpu))
			cpuset_add(&without, cpu);
	if (!cpuset_count(&without) || board->pid_namespace)
		return;
	if (!pmu_field(&board->etm.pmu, "contextid"))
		error_write_fix(
			finding_add(
				findings, TOPIC_CONTEXT | TOPIC_TRACER | IS_BROKEN,
				"the kernel lists no cs_etm/format/contextid, which every ETMv4 driver has"),
			kernel_at_least(board, 5, 10) ?
				KERNEL_FAULT_FIX :
				"this kernel is too old: use Linux 5.10 or later");
	else if (board->etm.el2_context_untraced)
		error_write_fix(
			finding_add(
				findings,
				TOPIC_CONTEXT |
					(fw_info_logged(fw_info, "*Host Extensions") ||
							 fw_info_logged(fw_info, "*VHE mode*") ?
						 0 :
						 IS_GUESS),
				"Linux %s is too old to trace thread IDs at EL2, as it has no cs_etm/format/contextid2, and it runs at EL2",
				board->release),
			"use Linux 5.12 or later, or build this kernel without CONFIG_ARM64_VHE");
	else
		error_write_fix(
			finding_add(findings, TOPIC_CONTEXT | (in_vmid ? 0 : IS_NOTE),
				    "the tracer of cpu%s cannot trace a 32-bit thread ID",
				    cpuset_text(&without).text),
			in_vmid ?
				"boot with kvm-arm.mode=nvhe, so that the kernel uses CONTEXTIDR_EL1" :
				"none: the cases that tell threads apart skip on this hardware");
}

static void check_core(const struct board *board, struct findings *findings)
{
	const struct fw_info *fw_info = &board->fw_info;
	bool described = part_described(fw_info, PART_ETM);

	fix_by_driver(board, "coresight", "CONFIG_CORESIGHT",
		      finding_add(findings,
				  TOPIC_CORESIGHT | (described ? 0 : IS_NOTE) |
					  (parts_enabled(fw_info, PART_ETM) ? IS_BROKEN : 0),
				  "the kernel has no CoreSight bus and no cs_etm PMU"));
}

void check_coresight(const struct board *board, struct findings *findings)
{
	const struct fw_info *fw_info = &board->fw_info;
	bool has_core = fw_info->coresight_bus || board->etm.pmu.name[0];
	bool described = part_described(fw_info, PART_ETM);
	/* With no device tree, ACPI or devices to read, nothing is known about the tracers. */
	bool readable = fw_info->device_tree || fw_info->acpi || fw_info->devices.len;

	if (fw_info->hypervisor[0] && !cpuset_count(&board->etm.cpus) && !described) {
		blame_hypervisor(fw_info->hypervisor, TOPIC_CORESIGHT, "CoreSight", findings);
		return;
	}
	if (check_age(board, findings) && cpuset_count(&board->etm.cpus))
		return;
	if (!has_core && (described || !readable))
		check_core(board, findings);
	if (has_core || readable)
		check_tracers(board, findings);
	check_sinks_and_links(board, findings);
	check_routes(board, findings);
	check_context(board, findings);
}
