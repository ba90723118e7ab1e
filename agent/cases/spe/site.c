// SPDX-License-Identifier: MIT
/* Chooses the CPUs and the period of an SPE case. */
#include "cases/spe/site.h"

/* Shorter ones make real cores drop many samples as collisions. */
#define SHORTEST_PERIOD 1024

struct setup spe_setup(const struct trial *trial, int cpu)
{
	const struct spe_pmu *spe = spe_of_cpu(trial->board, cpu);
	struct cpuset cpus = cpuset_of(cpu);
	struct setup setup = session_setup(trial, &cpus);

	setup.period = MAX(spe->min_interval, SHORTEST_PERIOD);
	setup.midr = trial->board->midr[cpu];
	setup.micro_ops = !spe->samples_instructions;
	setup.context = !trial->board->pid_namespace;
	return setup;
}

bool spe_open(struct session *session, const struct setup *setup)
{
	return session_launch(session, 1, true) && session_hire(session, 1, WORKER_THREAD) &&
	       session_open(session, setup);
}

bool spe_visit_core_types(struct trial *trial, bool (*attempt)(struct trial *trial, int cpu))
{
	struct cpuset cpus = { 0 };

	cpuset_for_each(cpu, &trial->board->usable)
		if (spe_of_cpu(trial->board, cpu))
			cpuset_add(&cpus, cpu);
	cpus = board_core_types(trial->board, &cpus);
	return trial_visit_cpus(trial, &cpus, attempt);
}
