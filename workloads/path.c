// SPDX-License-Identifier: MIT
/* The path of each routine in aarch64/traced.S, an iteration at a time. */
#include "workloads/path.h"

#include <assert.h>

#define COPY_WORDS (COPY_BYTES / 8)

/* Adds the instructions with indexes from @first to @last, where the label is index 0. */
static void add_span(struct path *path, enum label label, u32 first, u32 last)
{
	const u64 *labels = path->workload->labels;
	u32 base = (u32)(labels[label] - labels[LABEL_traced_start]);
	struct span span = { base + first * INSTRUCTION_SIZE,
			     base + (last + 1) * INSTRUCTION_SIZE };

	if (path->len && path->spans[path->len - 1].end == span.start) {
		path->spans[path->len - 1].end = span.end;
		return;
	}
	assert(path->len < ITERATION_SPANS);
	path->spans[path->len++] = span;
}

/*
 * Each function below adds one iteration of a job, and returns whether the job has more iterations.
 * traced.S describes the routines.
 */

/* A marker spells the job's value, with one conditional branch for each bit. */
static bool marker_iteration(struct path *path, const struct job *job, u64 iteration)
{
	(void)iteration;
	for (u32 bit = 0; bit < MARKER_BITS; bit++)
		add_span(path, LABEL_marker, 2 * bit, 2 * bit + (u32)(job->value >> bit & 1));
	add_span(path, LABEL_marker, 2 * MARKER_BITS, 2 * MARKER_BITS);
	return false;
}

static bool pure_loop_iteration(struct path *path, const struct job *job, u64 iteration)
{
	u64 left = job->count - iteration;

	add_span(path, LABEL_pure_loop, 0, left % 4 ? 1 : 2);
	add_span(path, LABEL_pure_loop, 3, left > 1 ? 4 : 5);
	return left > 1;
}

/* An iteration here is one word. */
static bool copy_iteration(struct path *path, const struct job *job, u64 iteration)
{
	bool last_round = iteration / COPY_WORDS + 1 >= job->count;
	u64 word = iteration % COPY_WORDS;

	add_span(path, LABEL_copy, word ? 6 : 0, 10);
	if (word < COPY_WORDS - 1)
		return true;
	add_span(path, LABEL_copy, 11, last_round ? 17 : 16);
	return !last_round;
}

static bool touch_iteration(struct path *path, const struct job *job, u64 iteration)
{
	u64 left = job->count - iteration;
	u32 hash = (u32)left * SCATTER;

	add_span(path, LABEL_touch, iteration ? 3 : 0, hash >> 17 & 1 ? 10 : 9);
	add_span(path, LABEL_touch, 11, left > 1 ? 14 : 15);
	return left > 1;
}

static bool calls_iteration(struct path *path, const struct job *job, u64 iteration)
{
	bool more = iteration + 1 < job->count;

	add_span(path, LABEL_calls, iteration ? 4 : 0, 4);
	add_span(path, LABEL_calls_middle, 0, 3);
	add_span(path, LABEL_calls_inner, 0, 7);
	add_span(path, LABEL_calls_middle, 4, 5);
	marker_iteration(path, job, 0);
	add_span(path, LABEL_calls_middle, 6, 7);
	add_span(path, LABEL_calls, 5, more ? 6 : 8);
	return more;
}

/* Each iteration makes an indirect call, to a one-instruction function that a hash selects. */
static bool walk_iteration(struct path *path, const struct job *job, u64 iteration)
{
	const u32 call = 12 + WALK_DIVISIONS;
	u64 left = job->count - iteration;
	u32 hash = (u32)(left + job->value) * SCATTER;
	u32 pad = ((hash ^ hash >> 15) * SCATTER >> (32 - PAD_COUNT_BITS) << PAD_SHIFT) /
		  INSTRUCTION_SIZE;

	add_span(path, LABEL_walk, iteration ? 6 : 0, call);
	add_span(path, LABEL_walk_pads, pad, pad);
	add_span(path, LABEL_walk, call + 1, call + (left > 1 ? 2 : 4));
	return left > 1;
}

static bool unrolled_iteration(struct path *path, const struct job *job, u64 iteration)
{
	bool more = iteration + 1 < job->count;

	add_span(path, LABEL_unrolled, 0, UNROLLED_ADDS + (more ? 1 : 2));
	return more;
}

/* One word that is never executed follows each run but the last, which the return follows. */
static bool additions_iteration(struct path *path, const struct job *job, u64 iteration)
{
	bool more = iteration + 1 < job->count;

	for (u32 run = 0; run < ADDITION_RUNS; run++) {
		u32 first = run * (RUN_LENGTH + 1);
		bool returns = !more && run == ADDITION_RUNS - 1;

		add_span(path, LABEL_additions, first, first + RUN_LENGTH - 1 + returns);
	}
	return more;
}

static bool shifted_touch_iteration(struct path *path, const struct job *job, u64 iteration)
{
	u64 left = job->count - iteration;
	u32 hash = (u32)left * SCATTER;

	add_span(path, LABEL_shifted_touch, iteration ? 4 : 0, 6);
	add_span(path, LABEL_shifted_touch, 7 + (u32)(left % SHIFTS), hash >> 17 & 1 ? 20 : 19);
	add_span(path, LABEL_shifted_touch, 21, left > 1 ? 21 : 22);
	return left > 1;
}

static bool (*const iterations[ROUTINE_COUNT])(struct path *, const struct job *, u64) = {
	[ROUTINE_MARKER] = marker_iteration,
	[ROUTINE_PURE_LOOP] = pure_loop_iteration,
	[ROUTINE_COPY] = copy_iteration,
	[ROUTINE_TOUCH] = touch_iteration,
	[ROUTINE_CALLS] = calls_iteration,
	[ROUTINE_WALK] = walk_iteration,
	[ROUTINE_UNROLLED] = unrolled_iteration,
	[ROUTINE_ADDITIONS] = additions_iteration,
	[ROUTINE_SHIFTED_TOUCH] = shifted_touch_iteration,
};

struct path path_begin(const struct workload_log *workload, int tid, int cpu)
{
	return (struct path){ .workload = workload, .tid = tid, .cpu = cpu };
}

static bool on_path(const struct path *path, const struct job *job)
{
	return iterations[job->routine] && !job->excluded &&
	       (path->tid == ANY_TID || path->tid == job->tid) &&
	       (path->cpu == ANY_CPU || path->cpu == job->cpu);
}

struct span *path_peek(struct path *path)
{
	if (path->next < path->len && path->spans[path->next].start == path->spans[path->next].end)
		path->next++;
	while (path->next == path->len) {
		const struct job *job;

		if (path->job == path->workload->jobs.len)
			return NULL;
		job = &path->workload->jobs.items[path->job];
		path->next = path->len = 0;
		if (!on_path(path, job) ||
		    !iterations[job->routine](path, job, path->iteration++)) {
			path->job++;
			path->iteration = 0;
		}
	}
	return &path->spans[path->next];
}

/*
 * Steps over the iteration that has just been worked out, if it is short enough. In the even
 * routines all iterations but the first and the last have one length, and so go by arithmetic.
 */
static u64 skip_iterations(struct path *path, u64 instructions)
{
	static const bool even[ROUTINE_COUNT] = { [ROUTINE_CALLS] = true,
						  [ROUTINE_WALK] = true,
						  [ROUTINE_UNROLLED] = true,
						  [ROUTINE_ADDITIONS] = true };
	const struct job *job = &path->workload->jobs.items[path->job];
	u64 length = 0, count;

	for (unsigned int i = 0; i < path->len; i++)
		length += (path->spans[i].end - path->spans[i].start) / INSTRUCTION_SIZE;
	count = MIN(instructions / MAX(length, 1),
		    even[job->routine] ? job->count - path->iteration : 1);
	path->iteration += count - !!count;
	path->next = count ? path->len : 0;
	return count * length;
}

u64 path_skip(struct path *path, u64 instructions)
{
	u64 skipped = 0, iteration = path->iteration;
	struct span *span;

	while (skipped < instructions && (span = path_peek(path))) {
		u64 step = path->iteration > MAX(iteration, 1) ?
				   skip_iterations(path, instructions - skipped) :
				   0;

		iteration = path->iteration;
		if (!step) {
			step = MIN(instructions - skipped,
				   (span->end - span->start) / INSTRUCTION_SIZE);
			span->start += (u32)step * INSTRUCTION_SIZE;
		}
		skipped += step;
	}
	return skipped;
}

u32 path_iterations(enum routine routine)
{
	return routine == ROUTINE_COPY ? COPY_WORDS : 1;
}

u64 path_length(const struct workload_log *workload, int tid, int cpu)
{
	struct path path = path_begin(workload, tid, cpu);

	return path_skip(&path, UINT64_MAX);
}

u64 job_length(const struct job *job)
{
	struct job copy = *job;
	struct workload_log workload = { .jobs = { &copy, 1, 1 } };

	return path_length(&workload, ANY_TID, ANY_CPU);
}
