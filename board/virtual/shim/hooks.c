// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * Keeps the scheduler's perf hooks switched on.
 *
 * The kernel patches them in when the first per-task event opens, and out after the last has
 * closed. If another CPU is running the scheduler just then, QEMU 7.2 can keep the old code for
 * good, and disabling an event then spins for ever. So we open one event now, while the other
 * CPUs sleep, and never close it.
 */
#include <linux/perf_event.h>

#include "shim.h"

void hooks_init(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = true,
	};

	self_check(!IS_ERR(perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL)),
		   "cannot open the event that keeps the scheduler's perf hooks on");
}
