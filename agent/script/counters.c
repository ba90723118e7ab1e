// SPDX-License-Identifier: MIT
/* Follows each counter from one sample to the next. */
#include "script/counters.h"

#include <search.h>
#include <string.h>

struct counter {
	u64 id;
	int tid;
	u64 value;
};

static int counter_compare(const void *left, const void *right)
{
	const struct counter *a = left, *b = right;

	if (a->id != b->id)
		return a->id < b->id ? -1 : 1;
	return (a->tid > b->tid) - (a->tid < b->tid);
}

static struct counter *find_counter(struct counters *counters, const struct counter *key)
{
	struct counter **node = xtsearch(key, &counters->latest, counter_compare);

	if (*node == key)
		*node = memcpy(xcalloc(1, sizeof(*key)), key, sizeof(*key));
	return *node;
}

const struct perf_event_desc *counters_advance(struct counters *counters,
					       const struct perfdata *data,
					       const struct perf_sample *sample, size_t index)
{
	struct perf_count count = perf_sample_count(sample, index);
	const struct perf_event_desc *event = perfdata_event(data, count.id);
	/* From Linux 6.12 on, threads that inherit an event share the ID but count apart. */
	struct counter key = { count.id, sample->event->attr.inherit ? sample->tid : -1, 0 };
	struct counter *counter;

	if (!event) {
		counters->unknown++;
		return NULL;
	}
	counter = find_counter(counters, &key);
	if (counter->value == count.value)
		return NULL;
	counter->value = count.value;
	return event;
}

void counters_free(struct counters *counters)
{
	tdestroy(counters->latest, free);
}
