// SPDX-License-Identifier: MIT
/* Joins samples to their deferred user callchains. */
#include "script/deferred.h"

#include <search.h>

#include "base/cursor.h"

/* CONTEXT_USER_DEFERRED and the cookie. */
#define TAIL_LEN 2

struct deferred_thread {
	int tid;
	VEC(struct perf_sample) waiting;
	/* From the thread's latest deferred callchain; frames.at is NULL before the first. */
	u64 cookie;
	struct cursor frames;
	struct deferred_thread *next;
};

static int tid_compare(const void *left, const void *right)
{
	const struct deferred_thread *a = left, *b = right;

	return (a->tid > b->tid) - (a->tid < b->tid);
}

static struct deferred_thread *find_thread(struct deferred *deferred, int tid)
{
	struct deferred_thread key = { .tid = tid, .next = deferred->threads };
	struct deferred_thread **node = xtsearch(&key, &deferred->threads_by_tid, tid_compare);

	if (*node == &key)
		deferred->threads = *node = memcpy(xcalloc(1, sizeof(key)), &key, sizeof(key));
	return *node;
}

static bool has_frames(const struct deferred_thread *thread, const struct perf_sample *sample)
{
	return thread->frames.at &&
	       thread->cookie == perf_sample_chain(sample, sample->chain_len - 1);
}

static void deliver_joined(struct deferred *deferred, const struct deferred_thread *thread,
			   const struct perf_sample *sample)
{
	CLEANUP(buf_free) struct buf chain = { 0 };
	struct perf_sample joined = *sample;

	if (has_frames(thread, sample)) {
		buf_append(&chain, sample->chain, (sample->chain_len - 1) * sizeof(u64));
		buf_append(&chain, thread->frames.at, thread->frames.left);
		joined.chain = (const u8 *)chain.data;
		joined.chain_len = chain.len / sizeof(u64);
	} else {
		joined.chain_len -= TAIL_LEN;
		deferred->lost++;
	}
	deferred->deliver(deferred->arg, &joined);
}

static void deliver_waiting(struct deferred *deferred, struct deferred_thread *thread)
{
	vec_for_each(sample, &thread->waiting)
		deliver_joined(deferred, thread, sample);
	thread->waiting.len = 0;
}

void deferred_add_sample(struct deferred *deferred, const struct perf_sample *sample)
{
	struct deferred_thread *thread;

	if (sample->chain_len < TAIL_LEN ||
	    perf_sample_chain(sample, sample->chain_len - TAIL_LEN) != CONTEXT_USER_DEFERRED) {
		deferred->deliver(deferred->arg, sample);
		return;
	}
	thread = find_thread(deferred, sample->tid);
	/* A sample can come between the callchain's record and the return to user space. */
	if (has_frames(thread, sample))
		deliver_joined(deferred, thread, sample);
	else
		*vec_push(&thread->waiting) = *sample;
}

int deferred_add_chain(struct deferred *deferred, const struct perf_record *record, int tid,
		       struct error *err)
{
	struct cursor in = cursor_of(record->body, record->size);
	u64 cookie = cursor_u64(&in);
	struct cursor frames = cursor_take(&in, cursor_u64(&in), sizeof(u64));
	struct deferred_thread *thread;

	if (in.overrun)
		return perf_record_short(record, err);
	thread = find_thread(deferred, tid);
	thread->cookie = cookie;
	thread->frames = frames;
	deliver_waiting(deferred, thread);
	return 0;
}

void deferred_finish(struct deferred *deferred)
{
	for (struct deferred_thread *thread = deferred->threads; thread; thread = thread->next) {
		deliver_waiting(deferred, thread);
		vec_free(&thread->waiting);
	}
	tdestroy(deferred->threads_by_tid, free);
	*deferred = (struct deferred){ .lost = deferred->lost };
}
