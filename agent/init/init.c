// SPDX-License-Identifier: MIT
/* Mounts, loads modules, runs the command in a child, then powers off, reboots or waits. */
#include "init/init.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/module.h"
#include "base/status.h"
#include "base/text.h"

#define IMAGE_PROFILE "/etc/sightline/profile.yaml"
#define FEED_MS 200

static struct error disk_error;

const struct error *boot_disk_error(void)
{
	return disk_error.cause[0] ? &disk_error : NULL;
}

bool is_system_init(void)
{
	/* RB_ENABLE_CAD restates the default, and succeeds only in the initial PID namespace. */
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

/* A kernel may have neither, and configfs may be one of the modules. */
static void mount_optional(void)
{
	mount("configfs", CONFIGFS_DIR, "configfs", MS_NOSUID, NULL);
	mount("debugfs", DEBUGFS_DIR, "debugfs", MS_NOSUID, NULL);
}

/* Process 1 starts without the CPUs that isolcpus= names, but they are to be tested too. */
static void claim_all_cpus(void)
{
	cpu_set_t all;

	memset(&all, 0xff, sizeof(all));
	sched_setaffinity(0, sizeof(all), &all);
}

/* The kernel opens /dev/console for init only if the root file system has that node. */
static void open_console(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/console", O_RDWR | O_NOCTTY);
}

/* Reaps orphans and feeds the watchdog until that child has gone. Returns its exit status. */
static int supervise(int child, int watchdog)
{
	const struct timespec period = { .tv_nsec = FEED_MS * 1000000L };
	int status, pid;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigprocmask(SIG_BLOCK, &set, NULL);
	while (child >= 0) {
		while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
			if (pid == child)
				return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILED;
		if (watchdog >= 0)
			write_all(watchdog, "", 1);
		sigtimedwait(&set, NULL, watchdog >= 0 ? &period : NULL);
	}
	return EXIT_FAILED;
}

/* Inserts --profile as the first option, so that a --profile from the user overrides it. */
static void add_image_profile(struct names *arguments)
{
	static const char *const commands[] = {
		"run", "list", "plan", "tune", "measure", "doctor"
	};

	array_for_each(command, commands) {
		char **words;

		if (strcmp(arguments->list.items[1], *command) != 0 || !file_exists(IMAGE_PROFILE))
			continue;
		vec_push(&arguments->list);
		words = arguments->list.items;
		memmove(words + 3, words + 2, (arguments->list.len - 3) * sizeof(*words));
		words[2] = xstrdup("--profile=" IMAGE_PROFILE);
	}
}

/* Each step that fails leaves the command something to do, and so none is fatal. */
static void await_hardware(struct boot_options *options)
{
	struct error err;

	await_trace_devices(options->probe_wait_ms);
	if (options->disk && disk_mount(options->disk, options->probe_wait_ms, &disk_error)) {
		error_write_context(&disk_error, "sightline.disk");
		error_print(&disk_error);
		boot_options_drop_disk_files(options);
	}
	/* A link that needs the network falls back on the console. */
	if ((options->ip && network_up(options->ip, options->probe_wait_ms, &err)) ||
	    resolver_set_up(options->ip, &err)) {
		error_write_context(&err, "ip=");
		error_print(&err);
	}
}

static int child_main(struct boot_options *options, int (*command)(int argc, char **argv))
{
	int status;

	claim_all_cpus();
	if (options->ignored)
		fprintf(stderr, "sightline: sightline.command= overrides \"-- %s\"\n",
			printable(options->ignored).text);
	await_hardware(options);
	add_image_profile(&options->arguments);
	status = command((int)options->arguments.list.len - 1, options->arguments.list.items);
	/* The profile on the disk may have asked for more than the image's own. */
	return boot_disk_error() && (!status || status == EXIT_SKIPPED) ? EXIT_FAILED : status;
}

/* The watchdog's probe may be deferred like any other. */
static int open_watchdog(const struct boot_options *options)
{
	u64 until = clock_ms() + options->probe_wait_ms;

	while (!file_exists("%s", options->watchdog) && clock_ms() < until)
		sleep_ms(FEED_MS);
	return open(options->watchdog, O_WRONLY | O_CLOEXEC);
}

/* All work is done in children, because the kernel panics if process 1 crashes. */
static int run_command(struct boot_options *options, int (*command)(int argc, char **argv),
		       int *watchdog)
{
	int child = fork();

	if (!child) {
		/* A module that does not load leaves its hardware absent, and the cases say so. */
		modules_load_listed();
		mount_optional();
		_exit(0);
	}
	supervise(child, -1);
	if (options->watchdog)
		*watchdog = open_watchdog(options);
	if (options->watchdog && *watchdog < 0) {
		fprintf(stderr, "sightline: sightline.watchdog: %s: %m\n",
			printable(options->watchdog).text);
		return EXIT_USAGE;
	}
	child = fork();
	if (child)
		return supervise(child, *watchdog);
	close_fd(watchdog);
	exit(child_main(options, command));
}

_Noreturn void init_main(int (*command)(int argc, char **argv))
{
	int watchdog = -1, status = EXIT_USAGE;
	struct boot_options options;
	struct error err;
	char *line;

	mount_all();
	open_console();
	line = file_text("/proc/cmdline");
	if (boot_options_parse(&options, line ? line : "", &err))
		error_print(&err);
	else
		status = run_command(&options, command, &watchdog);
	free(line);
	dprintf(STDOUT_FILENO, "# exit status %d\n", status);
	tcdrain(STDOUT_FILENO);
	sync();
	if (options.end != END_WAIT) {
		/* Disarm the watchdog, or it would restart a board that can only halt. */
		if (watchdog >= 0 && options.end == END_POWER_OFF && !write_all(watchdog, "V", 1))
			close_fd(&watchdog);
		reboot(options.end == END_REBOOT ? (int)RB_AUTOBOOT : RB_POWER_OFF);
	}
	for (;;)
		supervise(0, watchdog);
}
