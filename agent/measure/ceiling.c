// SPDX-License-Identifier: MIT
/*
 * Spreads more and more short walks evenly over one stretch of time, in which the thread never
 * sleeps. Once the CPU can walk no faster, the stretch grows instead.
 */
#include "measure/ceiling.h"

#include <sys/mman.h>

#include "base/clock.h"
#include "base/status.h"
#include "base/text.h"

#define STRETCH_NS (PERF_DELAY_MS * MS_US * US_NS)
/* About a hundred bytes of trace, which a tracer's FIFO can hold. */
#define WALK_ITERATIONS 16
#define FIRST_WALKS 8
#define MAX_WALKS BIT(20)
/* Each halves the step between the last run that lost nothing and the first that lost trace. */
#define REFINEMENTS 3
#define PERFS_RING (4 * MIB)
/* The trace is the same throughout, so its start shows whether the FIFO overflows. */
#define SCAN_LIMIT (64 * KIB)

/* Shared with the child. */
struct burst {
	u64 walks, elapsed_ns;
};

struct ramp {
	struct setup setup;
	struct program *program;
	struct ceiling *ceiling;
	u64 good, bad; /* counts of walks */
};

static void walk_evenly(void *arg)
{
	routine_fn *walk = routine_entry(ROUTINE_WALK);
	struct burst *burst = arg;
	u64 gap = STRETCH_NS / burst->walks, start = clock_ns(), now = start;

	for (u64 i = 0; i < burst->walks; i++) {
		u64 next = now + gap;

		walk(WALK_ITERATIONS, (unsigned long)(i * WALK_ITERATIONS), NULL, NULL);
		do
			now = clock_ns();
		while (now < next);
	}
	burst->elapsed_ns = now - start;
}

static int try_walks(struct ramp *ramp, u64 walks, struct error *err)
{
	struct ceiling *ceiling = ramp->ceiling;
	struct run_options options = { .ring = ceiling->ring, .scan_limit = SCAN_LIMIT };
	struct burst *burst = ramp->program->arg;
	struct reading reading;
	struct tally *tally = &reading.tally;

	burst->walks = walks;
	if (meter_run(&ramp->setup, ramp->program, &options, &reading, err))
		return -1;
	if (losses_any(&tally->lost)) {
		ramp->bad = walks;
		ceiling->lost = tally->lost;
		return 0;
	}
	if (!reading.scanned) {
		error_write(err, "no trace came, or none with a sync packet");
		return error_fix(err, "\"sightline run\" tells what is wrong");
	}
	ramp->good = walks;
	ceiling->rate =
		MAX(ceiling->rate, bytes_per_second(tally->bytes, burst->elapsed_ns / US_NS));
	ceiling->burst = MAX(ceiling->burst, tally->largest_block);
	return 0;
}

static int climb(struct ramp *ramp, struct error *err)
{
	for (u64 walks = FIRST_WALKS; !ramp->bad && walks <= MAX_WALKS; walks *= 2)
		if (try_walks(ramp, walks, err))
			return -1;
	for (int i = 0; ramp->bad && i < REFINEMENTS; i++)
		if (try_walks(ramp, (ramp->good + ramp->bad) / 2, err))
			return -1;
	return 0;
}

/* The filter keeps the waiting between the walks out of the trace. */
static void filter_to_routines(struct setup *setup, int cpu)
{
	u64 labels[LABEL_COUNT];

	labels_read(labels);
	if (setup->board->etm.comparators[cpu])
		setup->groups.items[0].filters[0] =
			(struct filter){ FILTER_RANGE, labels[LABEL_traced_start],
					 labels[LABEL_traced_end] - labels[LABEL_traced_start],
					 false };
}

static int measure_sink(const struct setup *parsed, struct program *program,
			struct ceiling *ceiling, struct error *err)
{
	struct ramp ramp = { *parsed, program, ceiling, 0, 0 };
	int status = setup_for_sink(&ramp.setup, ceiling->sink, ceiling->cpu, err);

	filter_to_routines(&ramp.setup, ceiling->cpu);
	ceiling->ring = MIN(ramp.setup.max_ring, PERFS_RING);
	if (!status && climb(&ramp, err)) {
		error_write_context(err, "%s", ceiling->sink->name);
		status = program->status;
	}
	setup_free(&ramp.setup);
	return status;
}

/* Cores of one type have the same TRBE. */
static void list_sinks(const struct setup *parsed, struct ceilings *ceilings)
{
	const struct board *board = parsed->board;
	struct cpuset with_trbe = { 0 }, chosen;

	vec_for_each(sink, &board->etm.sinks)
		if (sink->kind == SINK_TRBE && setup_wants(parsed, sink))
			cpuset_add(&with_trbe, cpuset_first(&sink->cpus));
	chosen = board_core_types(board, &with_trbe);
	vec_for_each(sink, &board->etm.sinks) {
		struct cpuset cpus =
			cpuset_and(&sink->cpus, sink->kind == SINK_TRBE ? &chosen : &board->usable);

		if (setup_wants(parsed, sink) && cpuset_count(&cpus))
			*vec_push(&ceilings->list) =
				(struct ceiling){ .sink = sink, .cpu = cpuset_first(&cpus) };
	}
}

int measure_ceilings(const struct setup *parsed, FILE *progress, struct ceilings *ceilings,
		     struct error *err)
{
	struct program program = { .function = walk_evenly };
	int status = 0;

	program.arg = mmap(NULL, sizeof(struct burst), PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (program.arg == MAP_FAILED) {
		error_write(err, "no memory for the workload: %m");
		return EXIT_FAILED;
	}
	if (program_open(&program, err))
		status = EXIT_FAILED;
	list_sinks(parsed, ceilings);
	for (size_t i = 0; !status && i < ceilings->list.len; i++) {
		struct ceiling *ceiling = &ceilings->list.items[i];

		fprintf(progress, "measure: [%zu/%zu] %s\n", i + 1, ceilings->list.len,
			printable(ceiling->sink->name).text);
		status = measure_sink(parsed, &program, ceiling, err);
	}
	munmap(program.arg, sizeof(struct burst));
	return status;
}
