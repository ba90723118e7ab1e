// SPDX-License-Identifier: MIT
/* Forks a case, listens to it until its deadline, and clears up after it. */
#include "runner/isolate.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

/* A process stuck in a driver ignores SIGKILL. The run goes on without it. */
#define REAP_MS 1000

struct message {
	enum {
		MESSAGE_ANNOUNCE,
		MESSAGE_VERDICT
	} kind;
	union {
		char line[256];
		struct verdict verdict;
	};
};

static int to_runner = -1;

static void announce(const char *line)
{
	struct message message = { .kind = MESSAGE_ANNOUNCE };
	char written;

	snprintf(message.line, sizeof(message.line), "%s", line);
	send(to_runner, &message, sizeof(message), 0);
	recv(to_runner, &written, sizeof(written), 0);
}

static _Noreturn void run_child(struct trial *trial, int channel)
{
	struct message message = { .kind = MESSAGE_VERDICT };
	sigset_t none;

	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	to_runner = channel;
	trial->announce = announce;
	trial_run(trial);
	message.verdict = trial->verdict;
	send(channel, &message, sizeof(message), 0);
	_exit(0);
}

static enum ending listen_to(int channel, struct trial *trial, const struct watcher *watcher)
{
	for (u64 now; (now = clock_ms()) < trial->deadline;) {
		struct pollfd fds[] = { { .fd = channel, .events = POLLIN },
					{ .fd = watcher->signals, .events = POLLIN } };
		struct message message;

		if (poll(fds, ARRAY_SIZE(fds), (int)MIN(trial->deadline - now, INT_MAX)) <= 0)
			continue;
		if (fds[1].revents)
			return ENDED_BY_SIGNAL;
		/* The channel closes when the child has gone, and its events with it. */
		if (recv(channel, &message, sizeof(message), 0) != sizeof(message))
			return ENDED_IN_TIME;
		if (message.kind == MESSAGE_VERDICT) {
			trial->verdict = message.verdict;
		} else {
			watcher->announce(watcher->arg, message.line);
			send(channel, "", 1, MSG_NOSIGNAL);
		}
	}
	return ENDED_BY_DEADLINE;
}

/* Kills and reaps the case's process group. Returns false if something is left of it. */
static bool clear_up(int child, int *status)
{
	u64 until = clock_ms() + REAP_MS;
	int pid, one;

	kill(-child, SIGKILL);
	while ((pid = waitpid(-child, &one, WNOHANG)) >= 0) {
		if (pid == child)
			*status = one;
		if (!pid && clock_ms() >= until)
			return false;
		if (!pid)
			sleep_ms(1);
	}
	return true;
}

enum ending isolate(struct trial *trial, const struct watcher *watcher)
{
	int ends[2] = { -1, -1 }, child = -1, status = 0;
	enum ending ending = ENDED_IN_TIME;

	/* So that the workload's orphans come to us. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	if (!socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		child = fork();
	if (!child)
		run_child(trial, ends[1]);
	if (child < 0)
		verdict_fail(&trial->verdict, STAGE_RUN, "cannot fork the case: %m");
	close_fd(&ends[1]);
	if (child > 0) {
		setpgid(child, child);
		ending = listen_to(ends[0], trial, watcher);
		if (!clear_up(child, &status))
			verdict_note(&trial->verdict,
				     "process %d cannot be killed, and was left behind", child);
	}
	close_fd(&ends[0]);
	if (ending == ENDED_IN_TIME && trial->verdict.outcome == OUTCOME_NONE)
		verdict_fail(&trial->verdict, STAGE_RUN, "the case crashed: %s",
			     WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) :
						   "it exited with no verdict");
	return ending;
}
