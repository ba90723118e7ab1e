// SPDX-License-Identifier: MIT
/* Probes the tracers, the sinks, and the routes between them. */
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "probe/board.h"

#define ETM_DIR PMU_DIR "/cs_etm"
#define DEVICE_DIR "/sys/bus/coresight/devices"
#define LONGEST_ROUTE 16
#define TMC_MODE_BUFFER 0
#define DEVARCH_MASK 0xffff
#define DEVARCH_ETE 0x5a13

#define TRCIDR2_CIDSIZE(idr2) ((idr2) >> 5 & 0x1f)
#define TRCIDR2_VMIDSIZE(idr2) ((idr2) >> 10 & 0x1f)
#define TRCIDR2_VMIDOPT(idr2) ((idr2) >> 29 & 3)

static const struct {
	const char *glob;
	enum sink_kind kind;
} sink_names[] = {
	{ "trbe*", SINK_TRBE },	  { "tmc_etr*", SINK_ETR }, { "tmc_etf*", SINK_ETF },
	{ "tmc_etb*", SINK_ETB }, { "etb*", SINK_ETB },
};

const char *sink_kind_name(enum sink_kind kind)
{
	static const char *const names[SINK_KINDS] = { "trbe", "etr", "etf", "etb" };

	return names[kind];
}

static void probe_sink(struct board *board, const char *name)
{
	array_for_each(known, sink_names) {
		struct sink sink = { .kind = known->kind };
		u64 hash;

		if (fnmatch(known->glob, name, 0) ||
		    !file_number(&hash, "%s" ETM_DIR "/sinks/%s", board->root, name))
			continue;
		snprintf(sink.name, sizeof(sink.name), "%s", name);
		sink.hash = (u32)hash;
		*vec_push(&board->etm.sinks) = sink;
	}
}

static bool reach(struct board *board, int cpu, const char *device)
{
	vec_for_each(sink, &board->etm.sinks) {
		if (!strcmp(sink->name, device)) {
			cpuset_add(&sink->cpus, cpu);
			return true;
		}
	}
	return false;
}

/* Follows a link to a device, and every connection out of that. */
static void follow(struct board *board, int cpu, const char *link, int hops)
{
	CLEANUP(names_free) struct names ports = { 0 };
	char target[PATH_MAX] = "";
	const char *device;

	if (hops > LONGEST_ROUTE || readlink(link, target, sizeof(target) - 1) < 0)
		return;
	device = strrchr(target, '/') ? strrchr(target, '/') + 1 : target;
	if (!reach(board, cpu, device))
		array_for_each(known, sink_names)
			if (!fnmatch(known->glob, device, 0))
				snprintf(board->etm.unlisted, sizeof(board->etm.unlisted), "%.31s",
					 device);
	ports = dir_list("out:*", "%s" DEVICE_DIR "/%s/connections", board->root, device);
	vec_for_each(port, &ports.list) {
		AUTO_FREE char *next =
			xasprintf("%s" DEVICE_DIR "/%s/connections/%s", board->root, device, *port);

		follow(board, cpu, next, hops + 1);
	}
}

static u32 tracer_value(const char *dir, const char *name, u64 fallback)
{
	file_number(&fallback, "%s/%s", dir, name);
	return (u32)fallback;
}

static void probe_tracer(struct board *board, int cpu)
{
	AUTO_FREE char *dir = xasprintf("%s" ETM_DIR "/cpu%d", board->root, cpu);
	AUTO_FREE char *trbe = xasprintf("trbe%d", cpu);
	struct etm_pmu *etm = &board->etm;
	struct etm_tracer *tracer;

	if (!file_exists("%s/trcidr/trcidr0", dir)) {
		if (file_exists("%s/mgmt/etmidr", dir))
			cpuset_add(&etm->older, cpu);
		return;
	}
	tracer = vec_push(&etm->tracers.list);
	*tracer = (struct etm_tracer){
		.cpu = cpu,
		.idr0 = tracer_value(dir, "trcidr/trcidr0", 0),
		.idr1 = tracer_value(dir, "trcidr/trcidr1", 0),
		.idr2 = tracer_value(dir, "trcidr/trcidr2", 0),
		.idr8 = tracer_value(dir, "trcidr/trcidr8", 0),
		.authstatus = tracer_value(dir, "mgmt/trcauthstatus", 0),
		.devarch = tracer_value(dir, "mgmt/trcdevarch", 0),
		.ts_source = (int)tracer_value(dir, "ts_source", UINT64_MAX),
	};
	tracer->ete = (tracer->devarch & DEVARCH_MASK) == DEVARCH_ETE;
	cpuset_add(&etm->cpus, cpu);
	etm->comparators[cpu] = (u8)tracer_value(dir, "nr_addr_cmp", 0);
	/* A TRBE is part of its CPU, and has no connection to show. */
	reach(board, cpu, trbe);
	follow(board, cpu, dir, 0);
}

void coresight_probe(struct board *board)
{
	CLEANUP(names_free) struct names sinks = dir_list("*", "%s" ETM_DIR "/sinks", board->root);

	if (!pmu_probe(&board->etm.pmu, board->root, "cs_etm"))
		return;
	/* This setting is younger than those records. */
	board->etm.reports_ids = file_exists("%s" ETM_DIR "/format/cc_threshold", board->root);
	vec_for_each(name, &sinks.list)
		probe_sink(board, *name);
	cpuset_for_each(cpu, &board->online)
		probe_tracer(board, cpu);
}

const struct etm_tracer *board_tracer(const struct board *board, int cpu)
{
	vec_for_each(tracer, &board->etm.tracers.list)
		if (tracer->cpu == cpu)
			return tracer;
	return NULL;
}

const struct sink *board_default_sink(const struct board *board, int cpu)
{
	const struct sink *best = NULL;

	vec_for_each(sink, &board->etm.sinks)
		if (cpuset_has(&sink->cpus, cpu) && (!best || sink->kind < best->kind))
			best = sink;
	return best;
}

struct cpuset board_traceable(const struct board *board)
{
	struct cpuset cpus = { 0 };

	cpuset_for_each(cpu, &board->usable)
		if (board_default_sink(board, cpu))
			cpuset_add(&cpus, cpu);
	return cpus;
}

u64 sink_buffer_size(const struct board *board, const struct sink *sink)
{
	const char *words = strncmp(sink->name, "tmc_", 4) != 0 ? "rdp" : "rsz";
	u64 size = 0;

	if (sink->kind == SINK_ETR) {
		size = MIB;
		file_number(&size, "%s" DEVICE_DIR "/%s/buffer_size", board->root, sink->name);
	} else if (sink->kind != SINK_TRBE) {
		file_number(&size, "%s" DEVICE_DIR "/%s/mgmt/%s", board->root, sink->name, words);
		size *= sizeof(u32);
	}
	return size;
}

enum sink_state sink_read_state(const struct board *board, const struct sink *sink)
{
	u64 control, mode = TMC_MODE_BUFFER;

	if (!file_number(&control, "%s" DEVICE_DIR "/%s/mgmt/ctl", board->root, sink->name))
		return SINK_UNKNOWN;
	file_number(&mode, "%s" DEVICE_DIR "/%s/mgmt/mode", board->root, sink->name);
	return control & 1 && mode == TMC_MODE_BUFFER ? SINK_CAPTURING : SINK_NOT_CAPTURING;
}

bool etm_context_in_vmid(const struct board *board)
{
	const struct pmu_field *used = pmu_field(&board->etm.pmu, "contextid");
	const struct pmu_field *el2 = pmu_field(&board->etm.pmu, "contextid2");

	return used && el2 && used->low == el2->low;
}

bool etm_has_context(const struct board *board, int cpu)
{
	const struct etm_tracer *tracer = board_tracer(board, cpu);

	if (board->pid_namespace || !tracer || !pmu_field(&board->etm.pmu, "contextid"))
		return false;
	if (etm_context_in_vmid(board))
		return TRCIDR2_VMIDSIZE(tracer->idr2) >= sizeof(u32) &&
		       TRCIDR2_VMIDOPT(tracer->idr2);
	return TRCIDR2_CIDSIZE(tracer->idr2) == sizeof(u32);
}
