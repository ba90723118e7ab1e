// SPDX-License-Identifier: MIT
/* Sleeps and wakes as "perf record" does, since preempting a thread empties its TMC. */
#include "measure/meter.h"

#include <poll.h>

#include "base/clock.h"
#include "base/text.h"
#include "measure/counter.h"
#include "measure/reader.h"

#define NEVER UINT64_MAX
/* A program's user time may include its exec and its exit, which no event sees. */
#define UNSEEN_US (100 * MS_US)

struct meter {
	const struct run_options *options;
	struct program *program;
	struct reading *reading;
	VEC(struct reader) readers;
	VEC(struct pollfd) watched;
	struct counter instructions, time_inside, time_outside; /* of the setup's CPUs */
	bool detached;	/* the kernel has taken the events from the running program */
	u64 release_at; /* in microseconds, as are the slice's times */
	u64 slice_start, slice_end, before_slice; /* before_slice is in bytes */
};

static void meter_free(struct meter *meter)
{
	program_reap(meter->program);
	vec_for_each(reader, &meter->readers)
		reader_close(reader);
	vec_free(&meter->readers);
	vec_free(&meter->watched);
	counter_close(&meter->instructions);
	counter_close(&meter->time_inside);
	counter_close(&meter->time_outside);
}

static void watch(struct meter *meter, int fd)
{
	*vec_push(&meter->watched) = (struct pollfd){ .fd = fd, .events = POLLIN };
}

static int switch_all(struct meter *meter, bool on, struct error *err)
{
	vec_for_each(reader, &meter->readers)
		if (recorder_switch(&reader->recorder, on, err))
			return -1;
	return 0;
}

static int open_events(struct meter *meter, const struct setup *setup, struct error *err)
{
	const struct run_options *options = meter->options;
	const struct program *program = meter->program;

	vec_for_each(group, &setup->groups) {
		struct reader *reader = vec_push(&meter->readers);
		struct record_config config = *group;

		copy_text(config.event, setup->event);
		config.tid = program->pid;
		config.from_exec = program->argv;
		config.aux_size = options->ring;
		config.watermark = options->watermark ? options->watermark : options->ring / 2;
		reader->scan_limit = event_pmu(setup->event) == PMU_ETM ? options->scan_limit : 0;
		if (reader_open(reader, setup->board, &config, err))
			return -1;
		vec_for_each(ring, &reader->recorder.rings)
			watch(meter, ring->fd);
	}
	if (options->counts_instructions)
		counter_open(&meter->instructions, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS,
			     program->pid, &setup->cpus, event_levels(setup->event));
	return program->argv ? 0 : switch_all(meter, true, err);
}

static void open_clocks(struct meter *meter, const struct setup *setup)
{
	struct cpuset others = cpuset_minus(&setup->board->online, &setup->cpus);

	counter_open(&meter->time_inside, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK,
		     meter->program->pid, &setup->cpus, LEVELS_USER);
	counter_open(&meter->time_outside, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK,
		     meter->program->pid, &others, LEVELS_USER);
}

/* The kernel flags neither of these losses. */
static int check_escapes(const struct meter *meter, const struct setup *setup, struct error *err)
{
	u64 seen_us = counter_read(&meter->time_inside) / US_NS;

	if (counter_read(&meter->time_outside))
		return error_set(err, "the program moved itself off cpu%s, and so out of the trace",
				 cpuset_text(&setup->cpus).text);
	if (!meter->detached &&
	    (!meter->time_inside.fds.len || meter->program->user_us <= 2 * seen_us + UNSEEN_US))
		return 0;
	error_write(err, "the kernel stopped tracing the program, or a child, at an exec");
	return error_fix(
		err,
		"a program that is set-user-ID, has capabilities or is unreadable cannot be traced; measure a plain copy");
}

static int count_all(struct meter *meter, struct error *err)
{
	vec_for_each(reader, &meter->readers) {
		if (reader_count(reader, &meter->reading->tally, err))
			return -1;
		if (reader->wakes && meter->release_at == NEVER)
			meter->release_at = clock_us() + meter->options->delay_ms * MS_US;
	}
	return 0;
}

static void release_all(struct meter *meter)
{
	vec_for_each(reader, &meter->readers)
		reader_release(reader);
	meter->release_at = NEVER;
}

static void begin_slice(struct meter *meter)
{
	u64 length = meter->options->slice_ms * MS_US;

	meter->before_slice = meter->reading->tally.bytes;
	meter->slice_start = clock_us();
	meter->slice_end = length ? meter->slice_start + length : NEVER;
}

/* The last slice is short, and its rate is taken over a whole slice. */
static int end_slice(struct meter *meter, struct error *err)
{
	struct reading *reading = meter->reading;
	u64 length = clock_us() - meter->slice_start, rate;

	if (switch_all(meter, false, err) || count_all(meter, err))
		return -1;
	rate = bytes_per_second(reading->tally.bytes - meter->before_slice,
				MAX(length, meter->options->slice_ms * MS_US));
	reading->peak_rate = MAX(reading->peak_rate, rate);
	reading->sliced_us += length;
	return 0;
}

static int next_slice(struct meter *meter, struct error *err)
{
	if (end_slice(meter, err))
		return -1;
	begin_slice(meter);
	release_all(meter);
	return switch_all(meter, true, err);
}

static void sleep_until_needed(struct meter *meter)
{
	u64 until = MIN(meter->release_at, meter->slice_end), now = clock_us();
	bool hung_up = false;

	poll(meter->watched.items, meter->watched.len,
	     until == NEVER ? -1 : (int)DIV_ROUND_UP(until - MIN(until, now), MS_US));
	/* An event whose task has gone says so for ever. */
	vec_for_each(each, &meter->watched) {
		if (!(each->revents & POLLHUP))
			continue;
		each->fd = -1;
		hung_up = true;
	}
	meter->detached |= hung_up && program_lives_on(meter->program);
}

static int follow(struct meter *meter, struct error *err)
{
	int ended;

	for (sleep_until_needed(meter); !(ended = program_poll(meter->program, err));
	     sleep_until_needed(meter)) {
		if (count_all(meter, err))
			return -1;
		if (clock_us() >= meter->release_at)
			release_all(meter);
		if (clock_us() >= meter->slice_end && next_slice(meter, err))
			return -1;
	}
	return ended < 0 ? -1 : 0;
}

static int sum_up(struct meter *meter, struct error *err)
{
	struct reading *reading = meter->reading;
	struct tally *tally = &reading->tally;

	reading->instructions = counter_read(&meter->instructions);
	vec_for_each(reader, &meter->readers) {
		reading->scanned += reader->scanned;
		tally->lost.ring += !tally->lost.ring && recorder_lost(&reader->recorder);
	}
	if (!tally->refusals)
		return 0;
	error_write(
		err,
		"the trace could not start: the sink is busy, or the hardware lacks an option of the event");
	return error_fix(
		err,
		"stop other users of the sink and its route: perf, enable_source in sysfs, or a debugger");
}

int meter_run(const struct setup *setup, struct program *program, const struct run_options *options,
	      struct reading *reading, struct error *err)
{
	CLEANUP(meter_free)
	struct meter meter = { options, program, reading, .release_at = NEVER };
	u64 start;

	*reading = (struct reading){ 0 };
	watch(&meter, program->signals);
	if (program_fork(program, &setup->cpus, err) ||
	    (options->ring && open_events(&meter, setup, err)))
		return -1;
	if (options->checks_escapes)
		open_clocks(&meter, setup);
	begin_slice(&meter);
	start = meter.slice_start;
	program_release(program);
	if (follow(&meter, err))
		return -1;
	reading->elapsed_us = clock_us() - start;
	if (end_slice(&meter, err) || check_escapes(&meter, setup, err))
		return -1;
	return sum_up(&meter, err);
}
