// SPDX-License-Identifier: MIT
/* Probes the CPUs and SPE. */
#include "probe/board.h"

#include <sched.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"

#define CPU_DIR "/sys/devices/system/cpu"
#define INITIAL_PID_NAMESPACE 0xeffffffc /* the kernel's fixed inode number */
#define MIDR_CORE_TYPE 0xff00fff0	 /* implementer and part */
#define SPE_LARGEST_MIN_INTERVAL 4096

static void probe_cpus(struct board *board)
{
	AUTO_FREE char *online = file_text("%s" CPU_DIR "/online", board->root);
	cpu_set_t allowed;

	if (!sched_getaffinity(0, sizeof(allowed), &allowed))
		for (int cpu = 0; cpu < MAX_CPUS; cpu++)
			if (CPU_ISSET((size_t)cpu, &allowed))
				cpuset_add(&board->usable, cpu);
	if (!online || !cpuset_parse(online, &board->online))
		board->online = board->usable;
	cpuset_for_each(cpu, &board->online) {
		u64 midr = 0;

		file_number(&midr, "%s" CPU_DIR "/cpu%d/regs/identification/midr_el1", board->root,
			    cpu);
		board->midr[cpu] = (u32)midr;
	}
}

static void probe_spe(struct board *board, const char *name)
{
	AUTO_FREE char *mask = file_text("%s" PMU_DIR "/%s/cpumask", board->root, name);
	struct spe_pmu spe = { .min_interval = SPE_LARGEST_MIN_INTERVAL };
	u64 arch_inst = 0;

	if (!mask || !cpuset_parse(mask, &spe.cpus) || !pmu_probe(&spe.pmu, board->root, name))
		return;
	file_number(&spe.min_interval, "%s" PMU_DIR "/%s/caps/min_interval", board->root, name);
	file_number(&arch_inst, "%s" PMU_DIR "/%s/caps/arch_inst", board->root, name);
	spe.samples_instructions = arch_inst;
	*vec_push(&board->spe) = spe;
}

/* The ETMv4 driver selects it. Without that driver, only a distribution's config file tells. */
static bool has_tid_in_contextidr(const struct board *board)
{
	AUTO_FREE char *release = file_text("%s/proc/sys/kernel/osrelease", board->root);
	AUTO_FREE char *path = xasprintf("%s/boot/config-%s", board->root, release ? release : "");
	CLEANUP(buf_free) struct buf config = { 0 };
	struct error err;

	return cpuset_count(&board->etm.cpus) ||
	       (board->spe.len && !file_read(path, MIB, &config, &err) &&
		strstr(buf_text(&config), "\nCONFIG_PID_IN_CONTEXTIDR=y"));
}

void board_probe(struct board *board)
{
	CLEANUP(names_free) struct names spe = dir_list("arm_spe_*", PMU_DIR);
	struct stat namespace;

	*board = (struct board){ .root = xstrdup(""), .page_size = (u64)getpagesize() };
	board->pid_namespace =
		!stat("/proc/self/ns/pid", &namespace) && namespace.st_ino != INITIAL_PID_NAMESPACE;
	probe_cpus(board);
	coresight_probe(board);
	vec_for_each(name, &spe.list)
		probe_spe(board, *name);
	board->tid_in_contextidr = has_tid_in_contextidr(board);
	board->max_stack = PERF_MAX_STACK_DEPTH;
	file_number(&board->max_stack, "%s/proc/sys/kernel/perf_event_max_stack", board->root);
#ifdef __aarch64__
	board->signs_pointers = getauxval(AT_HWCAP) & HWCAP_PACA;
#endif
}

void board_free(struct board *board)
{
	vec_for_each(spe, &board->spe)
		pmu_free(&spe->pmu);
	vec_free(&board->spe);
	pmu_free(&board->etm.pmu);
	etm_tracers_free(&board->etm.tracers);
	vec_free(&board->etm.sinks);
	free(board->root);
}

struct cpuset board_core_types(const struct board *board, const struct cpuset *cpus)
{
	struct cpuset firsts = { 0 };

	cpuset_for_each(cpu, cpus) {
		bool known = false;

		cpuset_for_each(first, &firsts)
			known |= !((board->midr[first] ^ board->midr[cpu]) & MIDR_CORE_TYPE);
		if (!known)
			cpuset_add(&firsts, cpu);
	}
	return firsts;
}

const struct spe_pmu *spe_of_cpu(const struct board *board, int cpu)
{
	vec_for_each(spe, &board->spe)
		if (cpuset_has(&spe->cpus, cpu))
			return spe;
	return NULL;
}
