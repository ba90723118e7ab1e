// SPDX-License-Identifier: MIT
/* A model of each case's memory. Tests hold the model against what the cases really take. */
#include "harness/cost.h"

#include "harness/etm/decoded.h"
#include "harness/etm/ring_size.h"
#include "harness/session.h"

/* A process's heap, stack and page tables. */
#define PROCESS_PAGES 32
#define PROCESSES 3
/* A thread's kernel stack, and its task_struct with the smaller things that go with it. */
#define KERNEL_STACK (16 * KIB)
#define KERNEL_TASK (12 * KIB)
/* What a worker touches of its stack, and its share of the page tables. */
#define USER_STACK (6 * KIB)
/* Cases with no thread for each CPU have at most this many, of which a few are processes. */
#define FEW_WORKERS 6
#define OPENCSD_PER_TRACER (64 * KIB)
/* The ring's contents are copied twice, into buffers that grow by halves. */
#define TRACE_COPIES 3
#define CALLCHAIN_RECORDS MIB
/* A tenth of the memory that is available is left to the kernel and to all else, up to this. */
#define MAX_RESERVE (2 * MIB)

/* A cost includes the agent's file, which was in memory before MemAvailable was read. */
u64 spare_memory(const struct board *board)
{
	if (!board->mem_available)
		return UINT64_MAX;
	return board->mem_available + PROGRAM_FILE - MIN(board->mem_available / 10, MAX_RESERVE);
}

u64 program_cost(const struct board *board)
{
	return PROGRAM_FILE + board->page_size * PROCESSES * PROCESS_PAGES;
}

static u64 kernel_thread(const struct board *board)
{
	return MAX(KERNEL_STACK, board->page_size) + KERNEL_TASK;
}

static u64 rings_cost(const struct board *board, u64 rings, u64 data_size, u64 aux_size)
{
	return rings * (board->page_size + data_size + aux_size);
}

static u64 etr_cost(const struct sink *sink, u64 sink_size, u64 aux_size)
{
	return sink->kind == SINK_ETR ? MAX(sink_size, aux_size) : 0;
}

u64 kernel_cost(const struct board *board, const struct record_config *config, u32 workers)
{
	u64 rings = config->scope == SCOPE_THREAD ? 1 : cpuset_count(&config->cpus);
	bool etm = event_pmu(config->event) == PMU_ETM;

	return rings_cost(board, rings, config->data_size, config->aux_size) +
	       (etm ? etr_cost(&config->sink, config->sink_size, config->aux_size) : 0) +
	       workers * kernel_thread(board);
}

u64 streaming_cost(const struct board *board, const struct record_config *config)
{
	u64 for_etm = etr_cost(&config->sink, config->sink_size, config->aux_size) +
		      cpuset_count(&config->cpus) * OPENCSD_PER_TRACER;

	return kernel_cost(board, config, 0) + (event_pmu(config->event) == PMU_ETM ? for_etm : 0);
}

/* The worst of a case's targets. */
struct shape {
	u64 cpus, sink, aux_size;
	bool trbe;
};

static struct shape shape_of(const struct case_def *def, const struct board *board,
			     struct scale scale)
{
	CLEANUP(targets_free) struct targets targets = case_targets(def, board, scale.group);
	struct shape shape = { .cpus = 1, .aux_size = scale.aux_size };

	vec_for_each(target, &targets.list) {
		const struct sink *sink = target->sink;

		shape.cpus = MAX(shape.cpus, cpuset_count(&target->cpus));
		if (def->needs.pmu != PMU_ETM || !sink)
			continue;
		shape.aux_size =
			MAX(shape.aux_size, etm_ring_size(def, board, target, scale.aux_size));
		shape.trbe |= sink->kind == SINK_TRBE;
		if (sink->kind == SINK_ETR)
			shape.sink = MAX(shape.sink, etr_cost(sink, sink_buffer_size(board, sink),
							      scale.aux_size));
	}
	return shape;
}

static u64 decoder_cost(enum pmu_kind pmu, const struct shape *shape, u64 aux_size)
{
	/* A shared sink fills one ring, however many CPUs there are. */
	u64 filled = pmu == PMU_ETM && !shape->trbe ? 1 : shape->cpus;

	if (pmu == PMU_CPU)
		return CALLCHAIN_RECORDS;
	if (pmu == PMU_SPE)
		return TRACE_COPIES * filled * aux_size;
	return TRACE_COPIES * filled * aux_size + shape->cpus * OPENCSD_PER_TRACER +
	       max_spans(aux_size) * sizeof(struct span) * 3 / 2;
}

static void add_recordings(struct cost *cost, const struct test_case *test,
			   const struct board *board, struct scale scale)
{
	const struct case_def *def = test->def;
	struct shape shape = shape_of(def, board, scale);
	u64 aux_size = case_traces(def) ? shape.aux_size : 0;
	u64 page = board->page_size, thread = kernel_thread(board) + ROUND_UP(USER_STACK, page);

	cost->program += def->arena ? ROUND_UP((u64)ARENA_SIZE, page) : 0;
	cost->rings = rings_cost(board, def->scope == SCOPE_THREAD ? 1 : shape.cpus,
				 data_ring_size(board, MAX_RING_DOUBLINGS), aux_size);
	/* The kernel frees one event's buffer in the background, while the next has its own. */
	cost->sink = 2 * shape.sink;
	if (def->two_sinks) {
		cost->rings *= 2;
		cost->sink += shape.sink;
	}
	if (test->threads)
		cost->threads = test->threads * thread;
	else
		cost->threads = MAX(shape.cpus, FEW_WORKERS) * thread +
				(def->forks ? MAX(shape.cpus, 2) * PROCESS_PAGES * page : 0);
	cost->decoder += decoder_cost(def->needs.pmu, &shape, aux_size);
}

struct cost case_cost(const struct test_case *test, const struct board *board, struct scale scale)
{
	struct cost cost = {
		.program = program_cost(board),
		.decoder = test->def->memory,
	};

	if (test->def->targets)
		add_recordings(&cost, test, board, scale);
	cost.total = cost.program + cost.rings + cost.sink + cost.threads + cost.decoder;
	return cost;
}

/* SPE and TRBE keep their limit a page behind the tail, and a TRBE erratum costs another page. */
struct scale min_scale(const struct test_case *test, const struct board *board)
{
	struct scale scale = { .aux_size = MIN_AUX_SIZE, .group = 2 };
	const struct case_def *def = test->def;
	u64 pages = MAX(shape_of(def, board, scale).trbe ? 4 : 2, def->needs.aux_pages);

	if (case_traces(def))
		scale.aux_size = MAX(MIN_AUX_SIZE, pages * board->page_size);
	return scale;
}
