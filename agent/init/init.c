// SPDX-License-Identifier: MIT
/* Mounts, loads modules, runs the command in a child, and powers off. */
#include "init/init.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "base/file.h"

/* One module a line: its path, then any parameters. */
#define MODULE_LIST "/etc/sightline/modules"

bool is_system_init(void)
{
	/* This asks for what is already so, and only the initial PID namespace may. */
	return getpid() == 1 && !reboot((int)RB_ENABLE_CAD);
}

static void mount_all(void)
{
	static const struct {
		const char *type, *path;
	} mounts[] = { { "devtmpfs", "/dev" }, { "proc", "/proc" }, { "sysfs", "/sys" } };

	array_for_each(each, mounts) {
		mkdir(each->path, 0755);
		if (mount(each->type, each->path, each->type, MS_NOSUID, NULL) && errno != EBUSY)
			fprintf(stderr, "sightline: cannot mount %s: %m\n", each->path);
	}
}

/* A module that does not load leaves its hardware absent, and the cases say so. */
static void load_modules(void)
{
	AUTO_FREE char *list = file_text(MODULE_LIST);

	for (char *rest = list, *line; (line = strsep(&rest, "\r\n"));) {
		const char *path = strsep(&line, " ");
		AUTO_CLOSE int fd = -1;

		if (!*path || *path == '#')
			continue;
		fd = open(path, O_RDONLY | O_CLOEXEC);
		if (fd < 0 ||
		    (syscall(SYS_finit_module, fd, line ? line : "", 0) && errno != EEXIST))
			fprintf(stderr, "sightline: cannot load %s: %m\n", path);
	}
}

/* Process 1 starts without the CPUs that isolcpus= names, but they are to be tested too. */
static void claim_all_cpus(void)
{
	cpu_set_t all;

	memset(&all, 0xff, sizeof(all));
	sched_setaffinity(0, sizeof(all), &all);
}

/* In a child, because the kernel panics if process 1 exits or crashes. */
static int run_command(int (*command)(int argc, char **argv))
{
	AUTO_FREE char *line = file_text("/proc/cmdline");
	CLEANUP(names_free) struct names arguments = init_arguments(line ? line : "");
	int child = fork(), status = 0, pid;

	if (!child)
		exit(command((int)arguments.list.len - 1, arguments.list.items));
	do
		pid = wait(&status);
	while (pid != child && pid >= 0);
	return pid > 0 && WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

_Noreturn void init_main(int (*command)(int argc, char **argv))
{
	mount_all();
	load_modules();
	claim_all_cpus();
	dprintf(STDOUT_FILENO, "# exit status %d\n", run_command(command));
	tcdrain(STDOUT_FILENO);
	sync();
	reboot(RB_POWER_OFF);
	for (;;)
		pause();
}
