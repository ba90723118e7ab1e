/* SPDX-License-Identifier: MIT */
/* Charges a kernel warning or oops to the case during which it came. */
#pragma once

#include "base/vec.h"
#include "cases/verdict.h"

struct klog {
	int fd; /* -1 if this user may not read the log */
	u64 taint;
};

void klog_open(struct klog *log);
void klog_close(struct klog *log);

/* Fails the verdict, with an excerpt, if the kernel has complained since the last check.
 * Adds the first of its messages since then to text. */
void klog_check(struct klog *log, struct verdict *verdict, struct buf *text);

/* Takes one record as /dev/kmsg gives it. */
void klog_judge(const char *record, struct verdict *verdict);
