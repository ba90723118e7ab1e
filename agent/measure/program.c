// SPDX-License-Identifier: MIT
/* Starts the program in a process group of its own, and leaves nothing of the group behind. */
#include "measure/program.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/status.h"
#include "base/text.h"

/* As a shell has them. */
#define EXIT_NOT_EXECUTABLE 126
#define EXIT_NOT_FOUND 127
/* For a program to clean up after an interrupt. */
#define GRACE_MS 2000
/* In /proc/PID/stat, so many spaces lie between the name and the flags. */
#define SPACES_TO_FLAGS 7
#define PF_EXITING 4

int program_open(struct program *program, struct error *err)
{
	static const int interrupts[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	struct stat input;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	signal(SIGCHLD, SIG_DFL);
	array_for_each(number, interrupts) {
		struct sigaction old;

		/* As under nohup. */
		if (!sigaction(*number, NULL, &old) && old.sa_handler != SIG_IGN)
			sigaddset(&set, *number);
	}
	sigprocmask(SIG_BLOCK, &set, &program->old_mask);
	program->input_start = !fstat(STDIN_FILENO, &input) && S_ISREG(input.st_mode) ?
				       lseek(STDIN_FILENO, 0, SEEK_CUR) :
				       -1;
	program->status = EXIT_FAILED;
	program->gate = -1;
	program->signals = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
	return program->signals < 0 ? error_set(err, "signalfd: %m") : 0;
}

bool program_loses_input(const struct program *program)
{
	struct stat input;

	return program->argv && !fstat(STDIN_FILENO, &input) && S_ISFIFO(input.st_mode);
}

static _Noreturn void be_program(const struct program *program, int gate)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC), status;
	char nothing;

	dup2(null, STDOUT_FILENO);
	if (program->input_start < 0)
		dup2(null, STDIN_FILENO);
	else
		lseek(STDIN_FILENO, program->input_start, SEEK_SET);
	sigprocmask(SIG_SETMASK, &program->old_mask, NULL);
	if (read(gate, &nothing, 1))
		_exit(EXIT_FAILED);
	if (!program->argv) {
		program->function(program->arg);
		_exit(0);
	}
	execvp(program->argv[0], program->argv);
	status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
	fprintf(stderr, "sightline: cannot run %s: %m\n", printable(program->argv[0]).text);
	_exit(status);
}

int program_fork(struct program *program, const struct cpuset *cpus, struct error *err)
{
	pid_t parent = getpid();
	cpu_set_t allowed;
	int gate[2];

	if (pipe2(gate, O_CLOEXEC))
		return error_set(err, "cannot make a pipe: %m");
	program->pid = fork();
	if (!program->pid) {
		die_with_parent(parent);
		close(gate[1]);
		be_program(program, gate[0]);
	}
	close(gate[0]);
	program->gate = gate[1];
	CPU_ZERO(&allowed);
	cpuset_for_each(cpu, cpus)
		CPU_SET((size_t)cpu, &allowed);
	if (program->pid < 0 || setpgid(program->pid, program->pid) ||
	    sched_setaffinity(program->pid, sizeof(allowed), &allowed))
		return error_set(err, "cannot start the program: %m");
	return 0;
}

void program_release(struct program *program)
{
	close_fd(&program->gate);
}

/* The program stays a zombie, so that no other process can take the number of its group. */
static siginfo_t peek(struct program *program, int states)
{
	/* The kernel's struct rusage, which starts with the user time, is made of longs. */
	long usage[sizeof(struct rusage) / sizeof(long)] = { 0 };
	siginfo_t info = { 0 };

	syscall(SYS_waitid, P_PID, program->pid, &info, states | WNOHANG | WNOWAIT, usage);
	program->user_us = (u64)usage[0] * SECOND_MS * MS_US + (u64)usage[1];
	return info;
}

bool program_lives_on(const struct program *program)
{
	AUTO_FREE char *text = file_text("/proc/%d/stat", program->pid);
	const char *at = text ? strrchr(text, ')') : NULL;

	for (int i = 0; at && i < SPACES_TO_FLAGS; i++)
		at = strchr(at + 1, ' ');
	return at && !(strtoul(at, NULL, 10) & PF_EXITING);
}

static int interrupt(struct program *program, int number, struct error *err)
{
	kill(-program->pid, number);
	for (u64 until = clock_ms() + GRACE_MS;
	     clock_ms() < until && !peek(program, WEXITED).si_pid;)
		sleep_ms(10);
	program->status = EXIT_SIGNAL + number;
	return error_set(err, "interrupted");
}

int program_poll(struct program *program, struct error *err)
{
	struct signalfd_siginfo caught;
	siginfo_t info;

	while (read(program->signals, &caught, sizeof(caught)) > 0)
		if (caught.ssi_signo != SIGCHLD)
			return interrupt(program, (int)caught.ssi_signo, err);
	info = peek(program, WEXITED | WSTOPPED);
	if (!info.si_pid)
		return 0;
	if (info.si_code == CLD_STOPPED)
		return info.si_status == SIGTTIN || info.si_status == SIGTTOU ?
			       error_set(
				       err,
				       "the program wants the terminal, and must run unattended") :
			       0;
	if (info.si_code != CLD_EXITED) {
		program->status = EXIT_SIGNAL + info.si_status;
		return error_set(err, "the program was killed by signal %d (%s)", info.si_status,
				 strsignal(info.si_status));
	}
	if (!info.si_status)
		return 1;
	program->status = info.si_status;
	return error_set(err, "the program ended with status %d", info.si_status);
}

void program_reap(struct program *program)
{
	if (program->pid > 0) {
		kill(-program->pid, SIGKILL);
		kill(program->pid, SIGKILL);
		waitpid(program->pid, NULL, 0);
	}
	program->pid = 0;
	close_fd(&program->gate);
}
