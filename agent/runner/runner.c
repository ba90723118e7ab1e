// SPDX-License-Identifier: MIT
/* The loop over the cases, and the run's deadlines. */
#include "runner/runner.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/units.h"
#include "base/version.h"
#include "runner/isolate.h"
#include "runner/klog.h"

struct run {
	const struct board *board;
	const struct profile *profile;
	struct watcher watcher;
	struct klog log;
	u64 deadline;
	bool interrupted;
};

static void announce(void *tap, const char *line)
{
	tap_comment(tap, "recording", "%s", line);
}

/* These end the run in good order, with every case accounted for. */
static int catch_signals(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGHUP);
	sigprocmask(SIG_BLOCK, &set, NULL);
	signal(SIGPIPE, SIG_IGN);
	/* Our parent may have left this ignored, and then no child could be waited for. */
	signal(SIGCHLD, SIG_DFL);
	return signalfd(-1, &set, SFD_CLOEXEC);
}

static void fail_late(struct verdict *verdict, const char *what, const char *key, u64 limit)
{
	verdict_fail(verdict, STAGE_RUN, "%s: %s is %s", what, key, duration_text(limit).text);
	verdict_fix(verdict, "if the board is only slow, raise %s", key);
}

static void run_case(struct run *run, struct trial *trial)
{
	const struct budget *budget = &trial->budget;
	struct verdict *verdict = &trial->verdict;
	u64 start = clock_ms();
	enum ending ending;

	if (run->interrupted) {
		verdict_fail(verdict, STAGE_RUN, "not run: the run was interrupted");
		return;
	}
	if (start >= run->deadline) {
		fail_late(verdict, "not run, for lack of time", "budget.run_timeout",
			  budget->run_timeout);
		return;
	}
	trial->deadline = MIN(start + budget->case_timeout, run->deadline);
	ending = isolate(trial, &run->watcher);
	run->interrupted = ending == ENDED_BY_SIGNAL;
	if (run->interrupted)
		verdict_fail(verdict, STAGE_RUN, "interrupted by a signal");
	else if (ending == ENDED_BY_DEADLINE && trial->deadline == run->deadline)
		fail_late(verdict, "timeout", "budget.run_timeout", budget->run_timeout);
	else if (ending == ENDED_BY_DEADLINE)
		fail_late(verdict, "timeout", "budget.case_timeout", budget->case_timeout);
	klog_check(&run->log, verdict);
	verdict_count(verdict, "time_ms", clock_ms() - start);
}

static void report_header(const struct run *run, struct tap *tap)
{
	struct utsname system;

	uname(&system);
	tap_comment(tap, "sightline", "%s", sightline_version);
	tap_comment(tap, "kernel", "%s %s", system.release, system.machine);
	tap_comment(tap, "profile", "%s", run->profile->board);
	tap_comment(tap, "cpus", "%s", cpuset_text(&run->board->usable).text);
}

void run_cases(const struct case_list *list, const struct board *board,
	       const struct profile *profile, struct tap *tap)
{
	AUTO_CLOSE int signals = catch_signals();
	struct run run = {
		.board = board,
		.profile = profile,
		.watcher = { signals, announce, tap },
		.deadline = clock_ms() + profile->budget.run_timeout,
	};

	klog_open(&run.log);
	tap_plan(tap, list->cases.len);
	report_header(&run, tap);
	vec_for_each(test, &list->cases) {
		struct trial trial = { .test = test, .board = board, .budget = profile->budget };

		tap_comment(tap, "running", "%s", test->name);
		run_case(&run, &trial);
		tap_result(tap, test->name, &trial.verdict);
	}
	tap_totals(tap);
	klog_close(&run.log);
}
