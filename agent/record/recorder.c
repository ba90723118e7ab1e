// SPDX-License-Identifier: MIT
/* Opens, starts and stops events. */
#include "record/recorder.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/errors.h"

#define OWN_PROGRAM "/proc/self/exe"

static int set_filter(struct recorder *recorder, const struct ring *ring, struct error *err)
{
	CLEANUP(buf_free) struct buf text = { 0 };
	AUTO_FREE char *path = realpath(OWN_PROGRAM, NULL);

	/*
	 * Linux 7.3 follows a link in /proc under exec_update_lock, which lockdep reports within
	 * this ioctl. So the link serves only for a program whose own path the filter's syntax
	 * cannot hold.
	 */
	config_filter_text(&recorder->config, path && !strpbrk(path, " ,\n") ? path : OWN_PROGRAM,
			   &text);
	if (!text.len || !ioctl(ring->fd, PERF_EVENT_IOC_SET_FILTER, text.data))
		return 0;
	recorder->error = errno;
	return error_set(err, "the kernel refused the filter \"%s\": %m", text.data);
}

static int open_breakpoint(struct recorder *recorder, const struct ring *leader, u64 address,
			   enum aux_action action, struct error *err)
{
	struct event breakpoint;
	int fd;

	if (!address)
		return 0;
	event_build_breakpoint(&breakpoint, address, action);
	fd = (int)syscall(SYS_perf_event_open, &breakpoint.attr, leader->tid, leader->cpu,
			  leader->fd, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return error_set(err, "the kernel refused a breakpoint that is to %s the trace: %m",
				 action == AUX_PAUSE ? "pause" : "resume");
	*vec_push(&recorder->breakpoints) = fd;
	return 0;
}

static int open_ring(struct recorder *recorder, int cpu, struct error *err)
{
	const struct record_config *config = &recorder->config;
	int tid = config->scope == SCOPE_CPU ? -1 : config->tid;
	int fd = (int)syscall(SYS_perf_event_open, &recorder->event.attr, tid, cpu, -1,
			      PERF_FLAG_FD_CLOEXEC);
	struct ring *ring;

	if (fd < 0)
		return explain_open(recorder, cpu, err);
	ring = vec_push(&recorder->rings);
	*ring = (struct ring){
		.fd = fd,
		.cpu = cpu,
		.tid = tid,
		.index = (u32)recorder->rings.len - 1,
		.overwrite = config->snapshot,
		.spe = event_pmu(config->event) == PMU_SPE,
	};
	if (open_breakpoint(recorder, ring, config->resume_at, AUX_RESUME, err) ||
	    open_breakpoint(recorder, ring, config->pause_at, AUX_PAUSE, err))
		return -1;
	return set_filter(recorder, ring, err);
}

int recorder_open_events(struct recorder *recorder, const struct board *board,
			 const struct record_config *config, struct error *err)
{
	const struct filter *filter = &config->filters[0];

	*recorder = (struct recorder){ .config = *config };
	/*
	 * Before Linux 5.18, an event that excludes the kernel takes no filter by address, and a
	 * CPU-wide event takes none by file. A range keeps the kernel out just as well.
	 */
	if (!takes_bare_filters(board) && filter->kind != FILTER_NONE && !filter->in_file)
		event_add_modifier(recorder->config.event, 'k');
	if (event_build(&recorder->event, board, &recorder->config, err))
		return -1;
	if (config->scope == SCOPE_THREAD)
		return open_ring(recorder, -1, err);
	cpuset_for_each(cpu, &config->cpus)
		if (open_ring(recorder, cpu, err))
			return -1;
	return 0;
}

int recorder_map(struct recorder *recorder, struct error *err)
{
	const struct record_config *config = &recorder->config;

	vec_for_each(ring, &recorder->rings) {
		if (ring_map_data(ring, (size_t)config->data_size))
			return explain_map(recorder, ring->cpu, false, err);
		if (config->aux_size && ring_map_aux(ring, (size_t)config->aux_size))
			return explain_map(recorder, ring->cpu, true, err);
	}
	return 0;
}

int recorder_open(struct recorder *recorder, const struct board *board,
		  const struct record_config *config, struct error *err)
{
	return recorder_open_events(recorder, board, config, err) ? -1 :
								    recorder_map(recorder, err);
}

void recorder_close(struct recorder *recorder)
{
	vec_for_each(fd, &recorder->breakpoints)
		close_fd(fd);
	vec_free(&recorder->breakpoints);
	vec_for_each(ring, &recorder->rings)
		ring_close(ring);
	vec_free(&recorder->rings);
	event_free(&recorder->event);
}

/*
 * One CPU at a time. A shared sink is copied out by its last user, and in Linux 6.12 two
 * CPUs that stop together can each leave the copying to the other.
 */
int recorder_switch(struct recorder *recorder, bool on, struct error *err)
{
	const struct record_config *config = &recorder->config;
	/*
	 * The driver leaves out thread IDs if the task that it interrupts to start a CPU-wide
	 * event is in a container, or is exiting. So this task moves to each CPU in turn.
	 */
	bool visit = on && event_pmu(config->event) == PMU_ETM && config->scope == SCOPE_CPU;
	cpu_set_t home;
	int result = 0;

	visit = visit && !sched_getaffinity(0, sizeof(home), &home);
	vec_for_each(ring, &recorder->rings) {
		if (visit)
			pin_thread(0, ring->cpu);
		if (ioctl(ring->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0))
			result = error_set(err, "cannot %s the %s event: %m",
					   on ? "enable" : "disable", recorder->event.name);
	}
	if (visit)
		sched_setaffinity(0, sizeof(home), &home);
	return result;
}

void recorder_describe(const struct recorder *recorder, struct perfdata *data)
{
	event_describe(&recorder->event, &recorder->config, data);
	vec_for_each(ring, &recorder->rings)
		buf_append(&data->records, ring->hw_ids.data, ring->hw_ids.len);
}

int recorder_start(struct recorder *recorder, struct evidence *evidence, struct error *err)
{
	evidence_free(evidence);
	evidence->config = recorder->config;
	/* perf ignores a clock that comes after the trace's description. */
	if (recorder->config.aux_size)
		ring_describe_clock(recorder->rings.items, &evidence->data);
	recorder_describe(recorder, &evidence->data);
	return recorder_switch(recorder, true, err);
}

int recorder_stop_cpu(struct recorder *recorder, int cpu, struct error *err)
{
	vec_for_each(ring, &recorder->rings)
		if (ring->cpu == cpu && ioctl(ring->fd, PERF_EVENT_IOC_DISABLE, 0))
			return error_set(err, "cannot disable the event of cpu%d: %m", cpu);
	return 0;
}

int recorder_poll(struct recorder *recorder, struct evidence *evidence, struct error *err)
{
	vec_for_each(ring, &recorder->rings)
		if (ring_drain_data(ring, &evidence->data, err))
			return -1;
	return 0;
}

u64 recorder_lost(const struct recorder *recorder)
{
	u64 total = 0;

	vec_for_each(ring, &recorder->rings) {
		struct {
			u64 count, lost;
		} values;

		if (read(ring->fd, &values, sizeof(values)) == sizeof(values))
			total += values.lost;
	}
	return total;
}

int recorder_stop(struct recorder *recorder, struct evidence *evidence, struct error *err)
{
	if (recorder_switch(recorder, false, err) || recorder_poll(recorder, evidence, err))
		return -1;
	vec_for_each(ring, &recorder->rings)
		if (ring_drain_aux(ring, &evidence->data, err))
			return -1;
	evidence->lost = recorder_lost(recorder) - recorder->lost;
	recorder->lost += evidence->lost;
	return 0;
}

u64 recorder_aux_total(const struct recorder *recorder)
{
	u64 total = 0;

	vec_for_each(ring, &recorder->rings)
		total += ring->aux_total;
	return total;
}
