// SPDX-License-Identifier: MIT
/* Traces a short walk with a plain event, since the user's event may filter all of the walk out. */
#include "measure/cpus.h"

#include <stdio.h>

#define ETM_ITERATIONS 16
/* Some tens of samples at 4096, the highest of the shortest periods that a PMU may have. */
#define SPE_ITERATIONS 8192

static void walk(void *arg)
{
	routine_entry(ROUTINE_WALK)(*(bool *)arg ? SPE_ITERATIONS : ETM_ITERATIONS, 0, NULL, NULL);
}

static int check_cpu(const struct setup *setup, struct record_config group, int cpu,
		     struct program *program, struct error *err)
{
	struct run_options options = { .ring = setup->min_ring, .scan_limit = UINT64_MAX };
	struct setup single = { .board = setup->board, .cpus = cpuset_of(cpu) };
	bool spe = event_pmu(setup->event) == PMU_SPE;
	struct program walker = *program;
	struct reading reading;
	int failed;

	if (spe)
		snprintf(single.event, EVENT_SIZE, "arm_spe/period=%" PRIu64 "/u",
			 setup_min_period(setup));
	else if (group.sink.kind == SINK_TRBE)
		snprintf(single.event, EVENT_SIZE, "cs_etm//u");
	else
		snprintf(single.event, EVENT_SIZE, "cs_etm/@%s/u", group.sink.name);
	group.cpus = single.cpus;
	*vec_push(&single.groups) = group;
	walker.argv = NULL;
	walker.function = walk;
	walker.arg = &spe;
	failed = meter_run(&single, &walker, &options, &reading, err);
	program->status = walker.status;
	setup_free(&single);
	if (failed || (spe ? reading.tally.bytes : reading.scanned) ||
	    losses_any(&reading.tally.lost))
		return failed;
	error_write(err, "cpu%d gives no %s", cpu, spe ? "samples" : "trace with a sync packet");
	return error_fix(err, "\"sightline run\" tells what is wrong; taskset leaves a CPU out");
}

int check_cpus(const struct setup *setup, struct program *program, struct error *err)
{
	vec_for_each(group, &setup->groups)
		cpuset_for_each(cpu, &group->cpus)
			if (check_cpu(setup, *group, cpu, program, err))
				return -1;
	return 0;
}
