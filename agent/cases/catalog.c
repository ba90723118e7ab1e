// SPDX-License-Identifier: MIT
/* The list of cases. */
#include <stdio.h>

#include "cases/decode.h"
#include "cases/trial.h"

static const struct case_def *const plain_cases[] = {
	&etm_pure_loop, &spe_snapshot, &spe_memory, &unwind_fp_leaf, &unwind_attr,
};

static void run_decode(struct trial *trial)
{
	decode_case_run(&recordings[trial->test->argument], &trial->verdict);
}

static const struct case_def decode = { .name = "decode", .run = run_decode };

static void add(struct case_list *list, const struct case_def *def, const char *suffix,
		size_t argument)
{
	struct test_case *test = vec_push(&list->cases);

	*test = (struct test_case){ .summary = def->summary, .def = def, .argument = argument };
	snprintf(test->name, sizeof(test->name), "%s%s%s", def->name, *suffix ? "_" : "", suffix);
}

struct case_list catalog(const struct profile *profile)
{
	const struct thread_counts *threads = &profile->budget.threads;
	struct case_list list = { 0 };

	for (size_t i = 0; i < threads->len; i++) {
		AUTO_FREE char *count = xasprintf("%u", threads->list[i]);

		add(&list, &etm_threads, count, threads->list[i]);
	}
	array_for_each(def, plain_cases)
		add(&list, *def, "", 0);
	for (size_t i = 0; i < recording_count; i++) {
		add(&list, &decode, recordings[i].name, i);
		vec_last(&list.cases)->summary = recordings[i].summary;
	}
	return list;
}

void case_list_free(struct case_list *list)
{
	vec_free(&list->cases);
}
