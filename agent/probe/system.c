// SPDX-License-Identifier: MIT
/* Probes the CPUs, the memory, and the limits on this process. */
#include <errno.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/module.h"
#include "base/text.h"
#include "probe/board.h"

/* The kernel's fixed inode numbers. */
#define INITIAL_PID_NAMESPACE "pid:[4026531836]"
#define INITIAL_USER_NAMESPACE "user:[4026531837]"
#define DEFAULT_PARANOID 2
#define DEFAULT_MLOCK (512 * KIB) /* and a page */

/* What follows a key at the start of one of the lines, or NULL. */
static const char *value_of(const struct names *lines, const char *key)
{
	vec_for_each(line, &lines->list)
		if (!strncmp(*line, key, strlen(key)))
			return *line + strlen(key) + strspn(*line + strlen(key), ": \t");
	return NULL;
}

static u64 kib_of(const struct sysroot *sysroot, const char *path, const char *key)
{
	AUTO_FREE char *pattern = xasprintf("^%s: *[0-9]{1,12} kB", key);
	CLEANUP(names_free) struct names lines = { 0 };

	sysroot_grep(sysroot, path, pattern, &lines);
	return lines.list.len ? strtoull(value_of(&lines, key), NULL, 10) * KIB : 0;
}

static bool in_namespace(const struct sysroot *sysroot, const char *kind, const char *initial)
{
	AUTO_FREE char *link = sysroot_link(sysroot, "/proc/self/ns/%s", kind);

	return link && strcmp(link, initial) != 0;
}

/* For a saved tree, which cannot ask the kernel. */
static void probe_architecture(struct board *board, const struct sysroot *sysroot)
{
	AUTO_FREE char *arch = sysroot_text(sysroot, SYSCTL_DIR "/arch");
	CLEANUP(names_free) struct names lines = { 0 };
	const char *features;

	sysroot_grep(sysroot, "/proc/cpuinfo", "^(Features.*|vendor_id)", &lines);
	features = value_of(&lines, "Features");
	if (arch)
		board->arm64 = !strcmp(arch, "aarch64");
	else
		board->arm64 =
			!value_of(&lines, "vendor_id") && !(features && strstr(features, "thumb"));
	board->signs_pointers = features && strstr(features, " paca");
	board->page_size = kib_of(sysroot, "/proc/self/smaps", "KernelPageSize");
	if (board->page_size != 16 * KIB && board->page_size != 64 * KIB)
		board->page_size = 4 * KIB;
}

/* These system calls work even where /proc is not mounted. */
static void ask_running_kernel(struct board *board)
{
	struct utsname system;
	cpu_set_t allowed;

	uname(&system);
	/* armv8l is what an arm64 kernel calls itself under linux32. */
	board->arm64 = !strcmp(system.machine, "aarch64") || !strcmp(system.machine, "armv8l");
	board->is_32bit = sizeof(void *) < sizeof(u64);
	board->page_size = (u64)getpagesize();
#ifdef __aarch64__
	board->signs_pointers = getauxval(AT_HWCAP) & HWCAP_PACA;
#else
	board->signs_pointers = false;
#endif
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return;
	board->usable = (struct cpuset){ 0 };
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (CPU_ISSET((size_t)cpu, &allowed))
			cpuset_add(&board->usable, cpu);
}

/* State 0 is always WFI. */
static bool has_deep_idle(const struct sysroot *sysroot, int cpu)
{
	u64 disabled = 1;

	for (int state = 1;
	     disabled && sysroot_number(sysroot, &disabled, IDLE_STATE_DIR "/disable", cpu, state);)
		state++;
	return !disabled;
}

static void probe_cpus(struct board *board, const struct sysroot *sysroot, const char *allowed)
{
	AUTO_FREE char *present = sysroot_text(sysroot, CPU_DIR "/present");
	AUTO_FREE char *online = sysroot_text(sysroot, CPU_DIR "/online");

	if (allowed && !cpuset_parse(allowed, &board->usable))
		board->usable = (struct cpuset){ 0 };
	if (!sysroot->root[0])
		ask_running_kernel(board);
	if (!online || !cpuset_parse(online, &board->online))
		board->online = board->usable;
	if (!present || !cpuset_parse(present, &board->present))
		board->present = board->online;
	board->usable = cpuset_and(&board->usable, &board->online);
	if (!cpuset_count(&board->usable))
		board->usable = board->online;
	cpuset_for_each(cpu, &board->online) {
		u64 midr = 0;

		sysroot_number(sysroot, &midr, CPU_DIR "/cpu%d/regs/identification/midr_el1", cpu);
		board->midr[cpu] = (u32)midr;
		if (sysroot_exists(sysroot, CPU_DIR "/cpu%d/online", cpu))
			cpuset_add(&board->hotpluggable, cpu);
		if (has_deep_idle(sysroot, cpu))
			cpuset_add(&board->deep_idle, cpu);
	}
}

static bool lists_cycles(const struct sysroot *sysroot, const char *pmu)
{
	static const char *const names[] = { "cpu_cycles", "cpu-cycles", "cycles" };

	array_for_each(name, names)
		if (sysroot_exists(sysroot, PMU_DIR "/%s/events/%s", pmu, *name))
			return true;
	return false;
}

static void probe_cycle_counters(struct board *board, const struct sysroot *sysroot)
{
	/* The CPU PMUs, except the 32-bit PMUs that cannot exclude the kernel. */
	static const char *const globs[] = { "armv[89]_*", "apple_*",	      "cpu",
					     "cpu_core",   "armv7_cortex_a7", "armv7_cortex_a1?",
					     "armv7_krait" };
	CLEANUP(names_free) struct names pmus = sysroot_list(sysroot, "*", PMU_DIR);

	vec_for_each(pmu, &pmus.list) {
		AUTO_FREE char *list = NULL;
		struct cpuset cpus;

		if (!glob_matches_any(globs, ARRAY_SIZE(globs), *pmu) ||
		    !lists_cycles(sysroot, *pmu))
			continue;
		list = sysroot_text(sysroot, PMU_DIR "/%s/cpus", *pmu);
		if (!list || !cpuset_parse(list, &cpus))
			cpus = board->online;
		cpuset_for_each(cpu, &cpus)
			cpuset_add(&board->cycle_counters, cpu);
	}
}

/* A container may mount sysfs and the sysctls read-only, and may filter system calls. */
static void probe_sandbox(struct limits *limits)
{
	struct statvfs sysfs;

	limits->may_configure &= !access(SYSCTL_DIR "/threads-max", W_OK) &&
				 !statvfs("/sys", &sysfs) && !(sysfs.f_flag & ST_RDONLY);
	/* With no attributes, the call can only fail. */
	syscall(SYS_perf_event_open, NULL, 0, -1, -1, 0);
	limits->has_perf |= errno != ENOSYS;
	limits->seccomp_forbids = errno == EPERM && prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER;
}

static void probe_limits(struct board *board, const struct sysroot *sysroot,
			 const char *capabilities)
{
	CLEANUP(names_free) struct names lines = { 0 };
	u64 paranoid = DEFAULT_PARANOID, mlock_kb = (DEFAULT_MLOCK + board->page_size) / KIB;
	u64 held = capabilities ? strtoull(capabilities, NULL, 16) : 0;
	struct limits *limits = &board->limits;

	limits->has_perf = sysroot_number(sysroot, &paranoid, SYSCTL_DIR "/perf_event_paranoid") ||
			   sysroot_exists(sysroot, PMU_DIR);
	limits->paranoid = (int)paranoid;
	sysroot_number(sysroot, &mlock_kb, SYSCTL_DIR "/perf_event_mlock_kb");
	limits->mlock = (u32)mlock_kb * KIB;
	sysroot_grep(sysroot, "/proc/self/limits", "^Max locked memory +[0-9]{1,18}", &lines);
	limits->memlock = lines.list.len ?
				  strtoull(value_of(&lines, "Max locked memory"), NULL, 10) :
				  UINT64_MAX;
	/* perf asks for capabilities in the initial user namespace. */
	if (in_namespace(sysroot, "user", INITIAL_USER_NAMESPACE))
		held = 0;
	limits->user_known = capabilities;
	limits->may_trace = held & BIT(CAP_SYS_ADMIN) ||
			    (held & BIT(CAP_PERFMON) && limits->paranoid <= DEFAULT_PARANOID);
	limits->may_lock = held & BIT(CAP_IPC_LOCK) || limits->paranoid < 0;
	limits->may_configure = held & BIT(CAP_SYS_ADMIN) && held & BIT(CAP_SETUID);
	if (!sysroot->root[0])
		probe_sandbox(limits);
	board->max_stack = PERF_MAX_STACK_DEPTH;
	sysroot_number(sysroot, &board->max_stack, SYSCTL_DIR "/perf_event_max_stack");
}

static void probe_facilities(struct board *board, const struct sysroot *sysroot)
{
	static const struct {
		enum facility facility;
		const char *path;
	} signs[] = {
		{ FACILITY_FAULT_INJECTION, FAILSLAB_DIR "/verbose" },
		{ FACILITY_KMEMLEAK, KMEMLEAK },
		{ FACILITY_CONFIGFS, AUTOFDO_DIR "/enable" },
		{ FACILITY_ETM_MODULE, MODULE_DIR "/coresight_etm4x/refcnt" },
		{ FACILITY_SPE_MODULE, MODULE_DIR "/arm_spe_pmu/refcnt" },
		{ FACILITY_MODULE_LOADER, MODULE_LIST },
	};
	AUTO_FREE char *modprobe = sysroot_text(sysroot, SYSCTL_DIR "/modprobe");
	AUTO_FREE char *namespace = sysroot_link(sysroot, "/proc/self/ns/pid");

	array_for_each(sign, signs)
		if (sysroot_exists(sysroot, "%s", sign->path))
			board->facilities |= sign->facility;
	if (modprobe && *modprobe == '/' && sysroot_exists(sysroot, "%s", modprobe))
		board->facilities |= FACILITY_MODULE_LOADER;
	if (namespace)
		board->facilities |= FACILITY_PID_NAMESPACES;
}

bool kernel_at_least(const struct board *board, unsigned int major, unsigned int minor)
{
	char *rest;
	unsigned long first = strtoul(board->release, &rest, 10);

	if (*rest != '.')
		return true;
	return first != major ? first > major : strtoul(rest + 1, NULL, 10) >= minor;
}

void system_probe(struct board *board, const struct sysroot *sysroot)
{
	CLEANUP(names_free)
	struct names compatibles = sysroot_strings(sysroot, DEVICE_TREE_DIR "/compatible");
	AUTO_FREE char *release = sysroot_text(sysroot, SYSCTL_DIR "/osrelease");
	CLEANUP(names_free) struct names status = { 0 };

	if (compatibles.list.len)
		board->compatible = xstrdup(compatibles.list.items[0]);
	copy_text(board->release, release ? release : "");
	sysroot_grep(sysroot, "/proc/self/status", "^(CapEff|Cpus_allowed_list):.*", &status);
	if (!sysroot_is_plain(sysroot))
		probe_architecture(board, sysroot);
	probe_cpus(board, sysroot, value_of(&status, "Cpus_allowed_list"));
	probe_cycle_counters(board, sysroot);
	probe_limits(board, sysroot, value_of(&status, "CapEff"));
	probe_facilities(board, sysroot);
	board->mem_available = kib_of(sysroot, "/proc/meminfo", "MemAvailable");
	board->pid_namespace = in_namespace(sysroot, "pid", INITIAL_PID_NAMESPACE);
}
