// SPDX-License-Identifier: MIT
/* Reads the kernel's log for complaints. */
#include "runner/klog.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define LONGEST_RECORD 8192
/* A flood must not keep us here. */
#define MOST_RECORDS 100000
#define TEXT_LIMIT (32 * KIB)
#define MICROSECONDS 1000000
#define TAINT_FILE SYSCTL_DIR "/tainted"
#define TAINT_OOPS_OR_WARNING (BIT(7) | BIT(9))

/* How a warning, an oops or a stall begins. */
static const char *const splats[] = {
	"WARNING:*",	       "BUG:*",		  "kernel BUG at*",
	"Internal error:*",    "Oops*",		  "Unable to handle kernel*",
	"SError Interrupt*",   "watchdog: BUG:*", "rcu: INFO:*stall*",
	"INFO: task*blocked*", "UBSAN:*",	  "irq *: nobody cared*",
};

/* These count at the level of an error. The drivers say so when hardware does not answer. */
static const char *const drivers[] = { "coresight*", "arm_spe_pmu*", "arm_trbe*" };

/* What an excerpt has room for, after its first line: where it happened, and the call trace. */
static const char *const telling[] = { "pc : *", "RIP: *", " *+0x*/0x*" };

static bool matches(const char *const *globs, size_t count, const char *text)
{
	while (count--)
		if (!fnmatch(globs[count], text, 0))
			return true;
	return false;
}

static void quote(struct verdict *verdict, const char *text)
{
	array_for_each(line, verdict->kernel_log) {
		if (!**line) {
			copy_text(*line, text);
			return;
		}
	}
}

void klog_judge(const char *record, struct verdict *verdict)
{
	/* With the facility in it, the priority of anything that user space wrote is above these.
	 */
	unsigned long priority = strtoul(record, NULL, 10);
	const char *start = strchr(record, ';');
	AUTO_FREE char *text = xstrdup(start ? start + 1 : "");

	text[strcspn(text, "\n")] = '\0';
	if (priority > LOG_DEBUG)
		return;
	if (matches(splats, ARRAY_SIZE(splats), text) ||
	    (priority <= LOG_ERR && matches(drivers, ARRAY_SIZE(drivers), text))) {
		verdict_fail(verdict, STAGE_RUN,
			     "the kernel logged a warning or an oops during the case");
		quote(verdict, text);
	} else if (verdict->kernel_log[0][0] && matches(telling, ARRAY_SIZE(telling), text)) {
		quote(verdict, text);
	}
}

/* As dmesg shows it. The kernel has escaped what is not printable. */
static void add_message(const char *record, struct buf *text)
{
	const char *start = strchr(record, ';');
	char *field;
	u64 time;

	if (strtoul(record, &field, 10) > LOG_DEBUG || !start || text->len >= TEXT_LIMIT)
		return;
	strtoull(field + 1, &field, 10); /* its number */
	time = strtoull(field + 1, NULL, 10);
	buf_printf(text, "[%5" PRIu64 ".%06" PRIu64 "] %.*s\n", time / MICROSECONDS,
		   time % MICROSECONDS, (int)strcspn(start + 1, "\n"), start + 1);
}

static u64 read_taint(void)
{
	u64 taint = 0;

	file_number(&taint, TAINT_FILE);
	return taint & TAINT_OOPS_OR_WARNING;
}

void klog_open(struct klog *log)
{
	log->fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (log->fd >= 0)
		lseek(log->fd, 0, SEEK_END);
	log->taint = read_taint();
}

void klog_close(struct klog *log)
{
	close_fd(&log->fd);
}

void klog_check(struct klog *log, struct verdict *verdict, struct buf *text)
{
	char record[LONGEST_RECORD];
	u64 taint = log->taint;

	for (int left = MOST_RECORDS; log->fd >= 0 && left; left--) {
		ssize_t size = read(log->fd, record, sizeof(record) - 1);

		if (size < 0 && errno == EPIPE) {
			verdict_note(
				verdict,
				"some kernel messages were overwritten before they could be checked");
			continue;
		}
		if (size <= 0)
			break;
		record[size] = '\0';
		klog_judge(record, verdict);
		add_message(record, text);
	}
	/* This shows the first one to a user who may not read the log. */
	log->taint = read_taint();
	if (log->taint != taint)
		verdict_fail(verdict, STAGE_RUN,
			     "the kernel was tainted by a warning or an oops during the case");
}
