// SPDX-License-Identifier: MIT
/* One event for each CPU, since big and little cores have different PMUs. */
#include "measure/counter.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

void counter_open(struct counter *counter, u32 type, u64 config, int pid, const struct cpuset *cpus,
		  enum levels levels)
{
	struct perf_event_attr attr = {
		.type = type,
		.size = PERF_ATTR_SIZE_VER5,
		.config = config,
		.disabled = true,
		.inherit = true,
		.pinned = true,
		.exclude_user = levels == LEVELS_KERNEL,
		.exclude_kernel = levels == LEVELS_USER,
		.exclude_hv = true,
		.enable_on_exec = true,
		.exclude_guest = true,
	};

	cpuset_for_each(cpu, cpus) {
		int fd = (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1,
				      PERF_FLAG_FD_CLOEXEC);

		if (fd < 0) {
			counter_close(counter);
			return;
		}
		*vec_push(&counter->fds) = fd;
	}
}

u64 counter_read(const struct counter *counter)
{
	u64 total = 0, count;

	/* A pinned event that was ever left without a counter reads as empty. */
	vec_for_each(fd, &counter->fds) {
		if (read(*fd, &count, sizeof(count)) != sizeof(count))
			return 0;
		total += count;
	}
	return total;
}

void counter_close(struct counter *counter)
{
	vec_for_each(fd, &counter->fds)
		close_fd(fd);
	vec_free(&counter->fds);
}
