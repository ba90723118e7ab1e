// SPDX-License-Identifier: MIT
/* Runs the cases under one budget after another. */
#include "runner/tune.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "runner/plan.h"
#include "runner/runner.h"

#define SMALLEST_RING (16 * KIB)
#define GENEROUS_RING (256 * KIB)
#define LARGEST_RING (4 * MIB)
#define GENEROUS_TIMEOUT (120 * SECOND_MS)
#define DAY (SECOND_MS * 24 * 60 * 60)
/* Margins. Time varies far more than bytes do, with clock speed and with load. */
#define RING_MARGIN 2
#define TIME_MARGIN 5
#define LEAST_CASE_TIMEOUT (10 * SECOND_MS)
#define TIMEOUT_STEP (5 * SECOND_MS)
#define MINUTE (60 * SECOND_MS)

static const u32 thread_counts[] = { 2, 10, 32, 100, 250 };

struct tuner {
	struct tuning *found;
	struct profile trying; /* a shallow copy */
	struct runner runner;
	FILE *progress;
};

static bool is_failing(const struct tuning *tuning, const char *name)
{
	vec_for_each(failing, &tuning->failing.list)
		if (!strcmp(*failing, name))
			return true;
	return false;
}

static struct verdict try_case(struct tuner *tuner, const struct test_case *test)
{
	struct verdict verdict = runner_run(&tuner->runner, test);

	if (verdict.outcome == OUTCOME_PASS)
		tuner->found->slowest_ms =
			MAX(tuner->found->slowest_ms, verdict_measure(&verdict, "time_ms"));
	return verdict;
}

/* With room to spare: learns which cases can pass at all, and how long they take. */
static void survey(struct tuner *tuner)
{
	CLEANUP(case_list_free) struct case_list list = catalog(&tuner->trying);
	struct tuning *found = tuner->found;

	vec_for_each(test, &list.cases) {
		struct verdict verdict;

		if (test->def->opt_in || tuner->runner.interrupted)
			continue;
		fprintf(tuner->progress, "tune: [%zu/%zu] %s\n",
			(size_t)(test - list.cases.items) + 1, list.cases.len, test->name);
		verdict = try_case(tuner, test);
		found->total_ms += verdict_measure(&verdict, "time_ms");
		found->passed += verdict.outcome == OUTCOME_PASS;
		if (verdict.outcome == OUTCOME_PASS && test->def->needs)
			found->smallest_ring = SMALLEST_RING;
		if (verdict.outcome == OUTCOME_PASS && test->def == &etm_threads)
			found->most_threads = (u32)test->argument;
		if (verdict.outcome == OUTCOME_FAIL && !verdict.known_failure) {
			fprintf(tuner->progress, "tune: %s fails: %s\n", test->name,
				printable(verdict.why.cause).text);
			*vec_push(&found->failing.list) = xstrdup(test->name);
		}
	}
}

/* A try that had to shrink its work to fit does not count as reliable. */
static bool ring_is_reliable(struct tuner *tuner, u64 size)
{
	CLEANUP(case_list_free) struct case_list list = catalog(&tuner->trying);

	tuner->trying.budget.aux_per_cpu = size;
	for (int round = 1; round <= TUNE_ROUNDS; round++) {
		fprintf(tuner->progress, "tune: rings of %s, round %d of %d\n",
			size_text(size).text, round, TUNE_ROUNDS);
		vec_for_each(test, &list.cases) {
			struct verdict verdict;

			if (!test->def->needs || test->def->opt_in ||
			    is_failing(tuner->found, test->name))
				continue;
			verdict = try_case(tuner, test);
			if ((verdict.outcome == OUTCOME_FAIL && !verdict.known_failure) ||
			    verdict_measure(&verdict, "shrunk")) {
				fprintf(tuner->progress, "tune: too small for %s\n", test->name);
				return false;
			}
		}
	}
	return true;
}

static bool threads_fit(struct tuner *tuner, u32 count)
{
	const struct board *board = tuner->runner.board;
	CLEANUP(case_list_free) struct case_list list = { 0 };
	struct case_plan plan;
	struct verdict verdict;

	tuner->trying.budget.threads = (struct thread_counts){ { count }, 1 };
	list = catalog(&tuner->trying);
	plan_case(&plan, list.cases.items, board, &tuner->trying);
	fprintf(tuner->progress, "tune: %u threads\n", count);
	if (board->mem_available && plan.cost.total > board->mem_available * 3 / 4)
		return false;
	verdict = try_case(tuner, list.cases.items);
	tuner->found->total_ms += verdict_measure(&verdict, "time_ms");
	return verdict.outcome == OUTCOME_PASS;
}

/* Keeps the usual small counts, whose cases have a history in labs, and adds the largest. */
static struct thread_counts choose_threads(struct tuner *tuner)
{
	struct thread_counts chosen = { { thread_counts[0] }, 1 };
	u32 *most = &tuner->found->most_threads;

	for (size_t i = 1;
	     *most && i < ARRAY_SIZE(thread_counts) && threads_fit(tuner, thread_counts[i]); i++) {
		*most = thread_counts[i];
		chosen.len = MIN(i + 1, 3);
		chosen.list[chosen.len - 1] = *most;
	}
	return chosen;
}

static u64 largest_plan(const struct tuner *tuner)
{
	CLEANUP(case_list_free) struct case_list list = catalog(&tuner->trying);
	u64 largest = MIB;

	vec_for_each(test, &list.cases) {
		struct case_plan plan;

		plan_case(&plan, test, tuner->runner.board, &tuner->trying);
		if (plan.settled.outcome != OUTCOME_SKIP)
			largest = MAX(largest, plan.cost.total);
	}
	return largest;
}

static void search(struct tuner *tuner)
{
	struct budget *trying = &tuner->trying.budget, *chosen = &tuner->found->budget;
	struct tuning *found = tuner->found;

	survey(tuner);
	while (found->smallest_ring && found->smallest_ring < LARGEST_RING &&
	       !tuner->runner.interrupted && !ring_is_reliable(tuner, found->smallest_ring))
		found->smallest_ring *= 2;
	trying->aux_per_cpu =
		found->smallest_ring ? RING_MARGIN * found->smallest_ring : chosen->aux_per_cpu;
	trying->threads = choose_threads(tuner);
	found->largest_plan = largest_plan(tuner);
	chosen->aux_per_cpu = trying->aux_per_cpu;
	chosen->threads = trying->threads;
	chosen->memory = ROUND_UP(found->largest_plan * 5 / 4, MIB);
	chosen->case_timeout =
		MAX(ROUND_UP(TIME_MARGIN * found->slowest_ms, TIMEOUT_STEP), LEAST_CASE_TIMEOUT);
	chosen->run_timeout =
		ROUND_UP(TIME_MARGIN * found->total_ms + chosen->case_timeout, MINUTE);
}

int tune(struct tuning *tuning, const struct board *board, const struct profile *profile,
	 FILE *progress, struct error *err)
{
	struct tuner tuner = { .found = tuning, .trying = *profile, .progress = progress };

	*tuning = (struct tuning){ .budget = profile->budget };
	tuner.trying.overrides = (struct budget){ 0 };
	tuner.trying.expect = (struct expect){ 0 };
	tuner.trying.budget = (struct budget){
		.memory = GIB,
		.aux_per_cpu = GENEROUS_RING,
		.threads = { { thread_counts[0] }, 1 },
		.case_timeout = GENEROUS_TIMEOUT,
		.run_timeout = DAY,
	};
	runner_begin(&tuner.runner, board, &tuner.trying, 1, (struct listener){ 0 });
	search(&tuner);
	runner_end(&tuner.runner);
	return tuner.runner.interrupted ? error_set(err, "interrupted") : 0;
}
