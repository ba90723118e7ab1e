// SPDX-License-Identifier: MIT
/* Why a board cannot run a case. */
#include "probe/needs.h"

#include "workloads/routine.h"

static const char *lacks_etm(const struct board *board, struct error *why)
{
	const struct etm_pmu *etm = &board->etm;
	struct cpuset tracers = cpuset_and(&board->usable, &etm->cpus);

	if (cpuset_count(&tracers) && etm->sinks.len)
		return NULL;
	if (!etm->pmu.name[0]) {
		error_write(why, "the kernel has no cs_etm PMU");
		error_write_fix(
			why,
			"load the coresight modules, or build the kernel with CONFIG_CORESIGHT");
		return "no CoreSight";
	}
	if (cpuset_count(&etm->older)) {
		error_write(why, "the tracers are ETMv3 or PTM, which report no thread IDs");
		return "no ETMv4";
	}
	if (!cpuset_count(&tracers)) {
		error_write(why, "CoreSight is there, but no usable CPU has a tracer");
		error_write_fix(
			why,
			"load coresight-etm4x, and check that the device tree or ACPI describes the ETMs");
		return "no ETM";
	}
	error_write(why, "there are tracers, but no sink that perf events can use");
	error_write_fix(why, "load coresight-tmc or coresight-trbe");
	return "no trace sink";
}

static const char *lacks_context(const struct board *board, struct error *why)
{
	struct cpuset traceable = board_traceable(board);

	if (board->pid_namespace) {
		error_write(why, "the kernel traces no thread IDs inside a PID namespace");
		error_write_fix(why, "run in the initial PID namespace");
		return "PID namespace";
	}
	cpuset_for_each(cpu, &traceable) {
		if (!etm_has_context(board, cpu)) {
			error_write(why, "the tracer of cpu%d cannot trace a 32-bit thread ID",
				    cpu);
			return "no context ID";
		}
	}
	return NULL;
}

static const char *lacks_spe(const struct board *board, struct error *why)
{
	cpuset_for_each(cpu, &board->usable)
		if (spe_of_cpu(board, cpu))
			return NULL;
	error_write(why, "the kernel has no arm_spe PMU for a usable CPU");
	error_write_fix(why,
			"if the cores have SPE, load arm_spe_pmu and see what the kernel log says");
	return "no SPE";
}

const char *board_lacks(const struct board *board, unsigned int needs, struct error *why)
{
	const char *reason = NULL;

	if (needs & (NEED_ETM | NEED_SPE) && !routine_exists(ROUTINE_MARKER)) {
		error_write(why, "CoreSight and SPE are tested on arm64 only");
		return "not arm64";
	}
	if (needs & NEED_ETM)
		reason = lacks_etm(board, why);
	if (!reason && needs & NEED_ETM_CONTEXT)
		reason = lacks_context(board, why);
	if (!reason && needs & NEED_SPE)
		reason = lacks_spe(board, why);
	return reason;
}
