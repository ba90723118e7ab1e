// SPDX-License-Identifier: MIT
/* Finds why the trace of a CPU reaches no sink, or cannot be told from another CPU's. */
#include <string.h>

#include "doctor/checks.h"

/* Trace IDs run from 1 to 0x6f. Before Linux 6.3, a CPU's ID is 0x10 + 2 * cpu. */
#define TRACE_IDS 111
#define FIRST_CPU_WITHOUT_FIXED_ID 48

static void report_dead_end(const struct component *end, const struct cpuset *cpus, bool explained,
			    struct findings *findings)
{
	unsigned int flags = TOPIC_ROUTE | IS_BROKEN;

	error_write_fix(
		end ? finding_add(findings, flags,
				  "the route from cpu%s ends at %s, before any sink",
				  cpuset_text(cpus).text, end->name) :
		      finding_add(findings, flags,
				  "no route leads from the tracer of cpu%s to a sink",
				  cpuset_text(cpus).text),
		"%s",
		explained ?
			"mend the devices named above" :
		end && (strstr(end->name, "tpiu") || strstr(end->name, "dummy")) ?
			"that is a port, which stores no trace: connect an ETF or an ETR in the device tree or ACPI" :
			"check the out-ports there in the device tree or ACPI, and that the next device has a driver");
}

/* Where a board has TRBEs, a tracer without connections was meant to use its TRBE. */
static struct cpuset check_trbe_only(const struct board *board, const struct cpuset *lost,
				     struct findings *findings)
{
	const struct finding *first = finding_first(findings, TOPIC_SINK);
	struct cpuset cpus = { 0 };
	struct error why;

	vec_for_each(source, &board->etm.components)
		if (source->is_source && !source->outputs.list.len &&
		    cpuset_has(lost, cpuset_first(&source->cpus)))
			cpuset_add(&cpus, cpuset_first(&source->cpus));
	if (!cpuset_count(&cpus) || !parts_enabled(&board->fw_info, PART_TRBE))
		return (struct cpuset){ 0 };
	if (first && strstr(first->text.cause, "TRBE")) {
		why = first->text;
	} else {
		error_write(
			&why,
			"most likely an erratum turned that TRBE off, or the TRBE's interrupt does not cover the CPU (a guess)");
		error_write_fix(
			&why,
			"look for arm_trbe in the log of a fresh boot, and check the partition of the TRBE's interrupt");
	}
	error_write_context(&why, "cpu%s has no TRBE, and no route to another sink",
			    cpuset_text(&cpus).text);
	*finding_add(findings, TOPIC_SINK | TOPIC_ROUTE | IS_BROKEN, "%s", "") = why;
	return cpus;
}

/* For each device at which a route ends before any sink, names the CPUs on that route. */
static void check_dead_ends(const struct board *board, struct cpuset lost,
			    struct findings *findings)
{
	const struct finding *first = finding_first(findings, TOPIC_ROUTE | TOPIC_SINK);
	bool explained = first && !first->harmless;
	struct cpuset trbe_only = check_trbe_only(board, &lost, findings);

	lost = cpuset_minus(&lost, &trbe_only);
	if (explained && cpuset_count(&lost))
		blame_first_obstacle(findings, TOPIC_ROUTE | TOPIC_SINK);
	vec_for_each(end, &board->etm.components) {
		struct cpuset cpus = cpuset_and(&end->cpus, &lost);

		if (end->outputs.list.len || end->is_source || !cpuset_count(&cpus))
			continue;
		report_dead_end(end, &cpus, explained, findings);
		lost = cpuset_minus(&lost, &cpus);
	}
	if (cpuset_count(&lost))
		report_dead_end(NULL, &lost, explained, findings);
}

/* A device that a route from this one comes back to, or NULL. */
static const char *find_loop(const struct board *board, const char *name, struct names *entered,
			     struct names *left)
{
	const struct component *component = board_component(board, name);

	if (!component || names_has(left, name))
		return NULL;
	if (names_has(entered, name))
		return component->name;
	*vec_push(&entered->list) = xstrdup(name);
	vec_for_each(next, &component->outputs.list) {
		const char *loop = find_loop(board, *next, entered, left);

		if (loop)
			return loop;
	}
	*vec_push(&left->list) = xstrdup(name);
	return NULL;
}

/*
 * coresight_find_sink() recurses through every out-port, and keeps no list of devices (Linux 7.3).
 */
static void check_loops(const struct board *board, struct findings *findings)
{
	CLEANUP(names_free) struct names entered = { 0 }, left = { 0 };

	vec_for_each(source, &board->etm.components) {
		const char *loop =
			source->is_source ? find_loop(board, source->name, &entered, &left) : NULL;

		if (!loop)
			continue;
		error_write_fix(
			finding_add(
				findings, TOPIC_OTHER | IS_NOTE,
				"the trace graph has a loop through %s, in which the kernel's search for a sink may overflow its stack",
				loop),
			"if the board crashes when trace starts, take a connection of the loop out of the device tree or ACPI");
		return;
	}
}

/* A TRBE needs no trace ID. Since Linux 6.12, each other sink has IDs of its own. */
static void check_trace_ids(const struct board *board, struct findings *findings)
{
	struct cpuset without = { 0 };
	u32 most = kernel_at_least(board, 6, 12) ? 0 : cpuset_count(&board->etm.cpus);

	vec_for_each(sink, &board->etm.sinks) {
		if (sink->kind == SINK_TRBE)
			continue;
		most = MAX(most, cpuset_count(&sink->cpus));
		cpuset_for_each(cpu, &sink->cpus)
			if (cpu >= FIRST_CPU_WITHOUT_FIXED_ID && cpuset_has(&board->usable, cpu))
				cpuset_add(&without, cpu);
	}
	if (cpuset_count(&without) && !board->etm.reports_ids && !kernel_at_least(board, 6, 3))
		error_write_fix(
			finding_add(
				findings, TOPIC_OTHER,
				"Linux %s is too old for so many CPUs: its trace IDs for cpu%s are reserved or belong to other CPUs",
				board->release, cpuset_text(&without).text),
			"use Linux 6.3 or later, or run under taskset -c 0-%d",
			FIRST_CPU_WITHOUT_FIXED_ID - 1);
	else if (most > TRACE_IDS && cpuset_count(&board->usable) > TRACE_IDS)
		error_write_fix(
			finding_add(
				findings, TOPIC_OTHER | IS_NOTE,
				"%u CPUs share %d trace IDs, so the kernel may leave the later CPUs out of a per-thread event",
				most, TRACE_IDS),
			"if cases get no trace from those CPUs, run under taskset -c 0-%d%s",
			TRACE_IDS - 1,
			kernel_at_least(board, 6, 12) ? "" : ", or use Linux 6.12 or later");
}

static void check_sysfs_users(const struct board *board, struct findings *findings)
{
	NAME_LIST(enabled);

	vec_for_each(component, &board->etm.components)
		if (component->enabled)
			name_list_add(&enabled, component->name);
	if (enabled.count)
		error_write_fix(
			finding_add(
				findings, TOPIC_OTHER,
				"a session through sysfs holds %s; perf cannot use a tracer or a sink that is busy",
				buf_text(&enabled.text)),
			"write 0 to each source's enable_source, then to each sink's enable_sink, in " CORESIGHT_DIR);
}

void check_routes(const struct board *board, struct findings *findings)
{
	const struct etm_pmu *etm = &board->etm;
	struct cpuset lost = etm->cpus, via_avoided;

	vec_for_each(sink, &etm->sinks)
		lost = cpuset_minus(&lost, &sink->cpus);
	via_avoided = cpuset_and(&lost, &etm->near_avoided);
	if (etm->sinks.len)
		check_dead_ends(board, cpuset_minus(&lost, &via_avoided), findings);
	if (cpuset_count(&via_avoided) || (!etm->sinks.len && etm->avoided.len))
		error_write_fix(
			finding_add(
				findings, TOPIC_ROUTE | TOPIC_SINK,
				"cpu%s can reach no sink without touching one that the profile avoids",
				cpuset_text(etm->sinks.len ? &via_avoided : &lost).text),
			"if one of those sinks is safe, take it out of avoid_sinks");
	check_loops(board, findings);
	check_trace_ids(board, findings);
	check_sysfs_users(board, findings);
}
