// SPDX-License-Identifier: MIT
/* Drives fail-nth and kmemleak, as Linux's Documentation/ describes them. */
#include "harness/allocations.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "harness/system.h"

#define FAIL_NTH "/proc/thread-self/fail-nth"
#define FAIL_PAGES_DIR DEBUGFS_DIR "/fail_page_alloc"
#define MAX_ALLOCATIONS 4096
#define FAILED_ALLOCATIONS "failed_allocations"

/* kmemleak reports no younger allocation, and none that has changed since the scan before. */
#define MIN_LEAK_AGE_MS (5 * SECOND_MS)
#define LEAK_SCANS 2
#define MAX_LEAK_REPORT (256 * KIB)
#define LEAK_FRAMES 5

/* Makes the system calls that are to fail, and no others. Returns the first errno, or 0. */
typedef int attempt_fn(void *arg);

/* By default the kernel spares allocations that may sleep, and logs a stack for each failure. */
static bool allow_failures(struct case_ctx *ctx)
{
	return case_write(ctx, FAILSLAB_DIR "/ignore-gfp-wait", "N") &&
	       case_write(ctx, FAILSLAB_DIR "/verbose", "0") &&
	       (!file_exists(FAIL_PAGES_DIR) ||
		(case_write(ctx, FAIL_PAGES_DIR "/ignore-gfp-wait", "N") &&
		 case_write(ctx, FAIL_PAGES_DIR "/min-order", "0") &&
		 case_write(ctx, FAIL_PAGES_DIR "/verbose", "0")));
}

/* Returns whether the attempt came as far as its nth allocation. */
static bool attempt_with_failure(int fail_nth, u32 nth, attempt_fn *attempt, void *arg, int *error)
{
	char text[16] = "";

	dprintf(fail_nth, "%u", nth);
	*error = attempt(arg);
	return pread(fail_nth, text, sizeof(text) - 1, 0) > 0 && write(fail_nth, "0", 1) > 0 &&
	       text[0] == '0';
}

static bool fail_each(struct case_ctx *ctx, attempt_fn *attempt, void (*undo)(void *arg), void *arg,
		      bool any_errno)
{
	AUTO_CLOSE int fail_nth = open(FAIL_NTH, O_RDWR | O_CLOEXEC);
	bool reached = true;
	u32 nth = 0;
	int error = 0;

	if (!case_expect_errno(ctx, 0, fail_nth < 0 ? errno : 0, "opening " FAIL_NTH) ||
	    !allow_failures(ctx))
		return false;
	while (reached && nth < MAX_ALLOCATIONS) {
		reached = attempt_with_failure(fail_nth, ++nth, attempt, arg, &error);
		undo(arg);
		if (reached && error && !any_errno &&
		    !case_expect_errno(ctx, ENOMEM, error, "a request whose allocation %u failed",
				       nth))
			return false;
	}
	verdict_count(&ctx->verdict, FAILED_ALLOCATIONS, nth - 1);
	if (nth == 1 || reached)
		verdict_fail(&ctx->verdict, STAGE_RUN, "the kernel failed %s, so nothing is proved",
			     reached ? "allocations without end" : "no allocation");
	return case_expect_errno(ctx, 0, error, "a request with no failed allocation") &&
	       ctx->verdict.outcome != OUTCOME_FAIL;
}

struct event_attempt {
	const struct record_config *config;
	struct event event;
	struct buf filter;
	struct ring ring;
};

static int attempt_event(void *arg)
{
	struct event_attempt *attempt = arg;
	const struct record_config *config = attempt->config;
	struct ring *ring = &attempt->ring;

	*ring = (struct ring){ .overwrite = config->snapshot };
	ring->fd = (int)syscall(SYS_perf_event_open, &attempt->event.attr,
				config->scope == SCOPE_CPU ? -1 : 0,
				config->scope == SCOPE_THREAD ? -1 : cpuset_first(&config->cpus),
				-1, PERF_FLAG_FD_CLOEXEC);
	if (ring->fd < 0)
		return errno;
	/* perf's own parser of filters, up to Linux 7.3, answers one failed allocation with EINVAL.
	 */
	if (attempt->filter.len && ioctl(ring->fd, PERF_EVENT_IOC_SET_FILTER, attempt->filter.data))
		return errno == EINVAL ? ENOMEM : errno;
	if (ring_map_data(ring, (size_t)getpagesize()) ||
	    ring_map_aux(ring, (size_t)config->aux_size) ||
	    ioctl(ring->fd, PERF_EVENT_IOC_ENABLE, 0))
		return errno;
	return 0;
}

static void undo_event(void *arg)
{
	ring_close(&((struct event_attempt *)arg)->ring);
}

struct sweep {
	struct case_ctx *ctx;
	const struct record_config *config;
	bool passed;
};

static void sweep_event(void *arg)
{
	struct sweep *sweep = arg;
	struct event_attempt attempt = { .config = sweep->config };
	struct error err;

	pin_thread(0, cpuset_first(&sweep->config->cpus));
	config_filter_text(sweep->config, "", &attempt.filter);
	if (event_build(&attempt.event, sweep->ctx->board, sweep->config, &err))
		case_error(sweep->ctx, STAGE_RECORD, &err);
	else
		sweep->passed = fail_each(sweep->ctx, attempt_event, undo_event, &attempt, false);
	event_free(&attempt.event);
	buf_free(&attempt.filter);
}

/* Each sweep has an owner of its own, for the reason that session_open_as_new_owner() gives. */
bool case_fail_each_allocation(struct case_ctx *ctx, const struct record_config *config)
{
	struct sweep sweep = { ctx, config, false };

	case_announce(ctx, config);
	return case_run_on_thread(ctx, sweep_event, &sweep) && sweep.passed;
}

struct write_attempt {
	int fd;
	const char *text, *undo;
};

static int write_text(int fd, const char *text)
{
	return pwrite(fd, text, strlen(text), 0) < 0 ? errno : 0;
}

static int attempt_write(void *arg)
{
	const struct write_attempt *attempt = arg;

	return write_text(attempt->fd, attempt->text);
}

static void undo_write(void *arg)
{
	const struct write_attempt *attempt = arg;

	write_text(attempt->fd, attempt->undo);
}

bool case_fail_each_in_write(struct case_ctx *ctx, const char *path, const char *text,
			     const char *undo)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);

	return fail_each(ctx, attempt_write, undo_write, &(struct write_attempt){ fd, text, undo },
			 true);
}

/* kmemleak names the thread that made each allocation, in at most 15 characters. */
static char *owner_name(void)
{
	return xasprintf("leak-%d", getpid());
}

void case_mark_allocations(void)
{
	AUTO_FREE char *name = owner_name();

	prctl(PR_SET_NAME, name);
}

static void report_leak(char *report, struct verdict *verdict)
{
	static const char *const allocator[] = { "*kmemleak_*", "*slab_*", "*k[mz]alloc*",
						 "*_noprof*" };
	char *frames = strstr(report, "backtrace");

	verdict_fail(verdict, STAGE_RECORD,
		     "kernel fault: kmemleak has found memory that the case's sessions leaked");
	verdict_fix(verdict, "read " KMEMLEAK);
	strsep(&frames, "\n");
	for (int noted = 0; frames && *frames == ' ' && noted < LEAK_FRAMES;) {
		const char *frame = strsep(&frames, "\n");

		frame += strspn(frame, " ");
		if (glob_matches_any(allocator, ARRAY_SIZE(allocator), frame))
			continue;
		verdict_note(verdict, "allocated under %s", frame);
		noted++;
	}
}

/* Cuts off the next object's report. */
static char *next_leak(char **rest)
{
	char *leak = *rest, *end = leak ? strstr(leak, "\nunreferenced object") : NULL;

	if (end)
		*end = '\0';
	*rest = end ? end + 1 : NULL;
	return leak;
}

/*
 * Up to Linux 7.3, perf leaks this list if a ring's first page cannot be had. No driver is in it.
 */
static bool is_lost_page_list(const char *leak)
{
	return strstr(leak, " rb_alloc_aux+") && !strstr(leak, "_setup_aux+");
}

bool case_check_leaks(struct case_ctx *ctx)
{
	AUTO_FREE char *name = owner_name(), *owner = xasprintf("comm \"%s\"", name);
	CLEANUP(buf_free) struct buf report = { 0 };
	struct error err;

	prctl(PR_SET_NAME, "sightline");
	sleep_ms(MIN_LEAK_AGE_MS);
	for (int i = 0; i < LEAK_SCANS; i++)
		if (!case_expect_write(ctx, KMEMLEAK, "scan", 0))
			return false;
	if (file_read(KMEMLEAK, MAX_LEAK_REPORT, &report, &err))
		return case_error(ctx, STAGE_RECORD, &err);
	for (char *rest = report.data, *leak; (leak = next_leak(&rest));) {
		if (!strstr(leak, owner))
			continue;
		if (!verdict_measure(&ctx->verdict, FAILED_ALLOCATIONS) ||
		    !is_lost_page_list(leak)) {
			report_leak(leak, &ctx->verdict);
			return false;
		}
		verdict_note(
			&ctx->verdict,
			"perf's core leaked a ring's list of pages: see path-leak in docs/kernel-bugs.md");
	}
	return true;
}
