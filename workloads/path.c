// SPDX-License-Identifier: MIT
/* The path of each routine in aarch64/traced.S, a turn at a time. */
#include "workloads/path.h"

#include <assert.h>

#define COPY_WORDS (COPY_BYTES / 8)

/* Adds the instructions first to last, counted from a mark. */
static void run(struct path *path, enum mark mark, u32 first, u32 last)
{
	const u64 *marks = path->said->marks;
	u32 base = (u32)(marks[mark] - marks[MARK_traced_start]);
	struct span span = { base + first * INSTRUCTION_SIZE,
			     base + (last + 1) * INSTRUCTION_SIZE };

	if (path->len && path->spans[path->len - 1].end == span.start) {
		path->spans[path->len - 1].end = span.end;
		return;
	}
	assert(path->len < TURN_SPANS);
	path->spans[path->len++] = span;
}

/* Each of these adds one turn of a deed, and says whether another follows. */

static bool marker_turn(struct path *path, const struct deed *deed, u64 turn)
{
	(void)turn;
	for (u32 bit = 0; bit < MARKER_BITS; bit++)
		run(path, MARK_marker, 2 * bit, 2 * bit + (u32)(deed->value >> bit & 1));
	run(path, MARK_marker, 2 * MARKER_BITS, 2 * MARKER_BITS);
	return false;
}

static bool pure_loop_turn(struct path *path, const struct deed *deed, u64 turn)
{
	u64 left = deed->count - turn;

	run(path, MARK_pure_loop, 0, left % 4 ? 1 : 2);
	run(path, MARK_pure_loop, 3, left > 1 ? 4 : 5);
	return left > 1;
}

/* A turn here is one word. */
static bool copy_turn(struct path *path, const struct deed *deed, u64 turn)
{
	bool last_round = turn / COPY_WORDS + 1 >= deed->count;
	u64 word = turn % COPY_WORDS;

	run(path, MARK_copy, word ? 6 : 0, 10);
	if (word < COPY_WORDS - 1)
		return true;
	run(path, MARK_copy, 11, last_round ? 17 : 16);
	return !last_round;
}

static bool touch_turn(struct path *path, const struct deed *deed, u64 turn)
{
	u64 left = deed->count - turn;
	u32 hash = (u32)left * SCATTER;

	run(path, MARK_touch, turn ? 3 : 0, hash >> 17 & 1 ? 10 : 9);
	run(path, MARK_touch, 11, left > 1 ? 14 : 15);
	return left > 1;
}

static bool calls_turn(struct path *path, const struct deed *deed, u64 turn)
{
	bool more = turn + 1 < deed->count;

	run(path, MARK_calls, turn ? 4 : 0, 4);
	run(path, MARK_calls_middle, 0, 3);
	run(path, MARK_calls_inner, 0, 7);
	run(path, MARK_calls_middle, 4, 5);
	marker_turn(path, deed, 0);
	run(path, MARK_calls_middle, 6, 7);
	run(path, MARK_calls, 5, more ? 6 : 8);
	return more;
}

static bool walk_turn(struct path *path, const struct deed *deed, u64 turn)
{
	const u32 call = 12 + WALK_DIVISIONS;
	u64 left = deed->count - turn;
	u32 hash = (u32)(left + deed->value) * SCATTER;
	u32 pad = ((hash ^ hash >> 15) * SCATTER >> (32 - PAD_COUNT_BITS) << PAD_SHIFT) /
		  INSTRUCTION_SIZE;

	run(path, MARK_walk, turn ? 6 : 0, call);
	run(path, MARK_walk_pads, pad, pad);
	run(path, MARK_walk, call + 1, call + (left > 1 ? 2 : 4));
	return left > 1;
}

static bool unrolled_turn(struct path *path, const struct deed *deed, u64 turn)
{
	bool more = turn + 1 < deed->count;

	run(path, MARK_unrolled, 0, UNROLLED_ADDS + (more ? 1 : 2));
	return more;
}

static bool (*const turns[ROUTINE_COUNT])(struct path *, const struct deed *, u64) = {
	[ROUTINE_MARKER] = marker_turn,	    [ROUTINE_PURE_LOOP] = pure_loop_turn,
	[ROUTINE_COPY] = copy_turn,	    [ROUTINE_TOUCH] = touch_turn,
	[ROUTINE_CALLS] = calls_turn,	    [ROUTINE_WALK] = walk_turn,
	[ROUTINE_UNROLLED] = unrolled_turn,
};

struct path path_begin(const struct statement *said, int tid, int cpu)
{
	return (struct path){ .said = said, .tid = tid, .cpu = cpu };
}

static bool on_path(const struct path *path, const struct deed *deed)
{
	return turns[deed->routine] && !deed->unseen &&
	       (path->tid == ANY_TID || path->tid == deed->tid) &&
	       (path->cpu == ANY_CPU || path->cpu == deed->cpu);
}

struct span *path_peek(struct path *path)
{
	if (path->next < path->len && path->spans[path->next].start == path->spans[path->next].end)
		path->next++;
	while (path->next == path->len) {
		const struct deed *deed;

		if (path->deed == path->said->deeds.len)
			return NULL;
		deed = &path->said->deeds.items[path->deed];
		path->next = path->len = 0;
		if (!on_path(path, deed) || !turns[deed->routine](path, deed, path->turn++)) {
			path->deed++;
			path->turn = 0;
		}
	}
	return &path->spans[path->next];
}

u64 path_skip(struct path *path, u64 instructions)
{
	struct span *span;
	u64 skipped = 0;

	while (skipped < instructions && (span = path_peek(path))) {
		u64 step =
			MIN(instructions - skipped, (span->end - span->start) / INSTRUCTION_SIZE);

		span->start += (u32)step * INSTRUCTION_SIZE;
		skipped += step;
	}
	return skipped;
}

u32 path_turns(enum routine routine)
{
	return routine == ROUTINE_COPY ? COPY_WORDS : 1;
}

u64 path_length(const struct statement *said, int tid, int cpu)
{
	struct path path = path_begin(said, tid, cpu);

	return path_skip(&path, UINT64_MAX);
}

u64 deed_length(const struct deed *deed)
{
	struct deed copy = *deed;
	struct statement said = { .deeds = { &copy, 1, 1 } };

	return path_length(&said, ANY_TID, ANY_CPU);
}
