// SPDX-License-Identifier: MIT
/* Runs the cases under one budget after another. */
#include "runner/tune.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "runner/plan.h"
#include "runner/runner.h"

#define GENEROUS_RING (256 * KIB)
#define MAX_AUX_SIZE (4 * MIB)
#define GENEROUS_TIMEOUT (120 * SECOND_MS)
/* Margins. Time varies far more than bytes do, with clock speed and with load. */
#define RING_MARGIN 2
#define TIME_MARGIN 5
#define MIN_CASE_TIMEOUT (10 * SECOND_MS)
#define TIMEOUT_STEP (5 * SECOND_MS)

static const u32 thread_counts[] = { 2, 10, 32, 100, 250 };

struct tuner {
	struct tuning *found;
	struct profile trying; /* a shallow copy */
	struct case_list list; /* with one thread case at most */
	size_t thread_case;    /* the index of that case */
	struct runner runner;
	struct error refusal; /* why this user may not run some case */
	FILE *progress;
};

static struct verdict try_case(struct tuner *tuner, const struct test_case *test)
{
	struct verdict verdict = runner_run(&tuner->runner, test, false);

	if (verdict.outcome == OUTCOME_PASS)
		tuner->found->slowest_ms =
			MAX(tuner->found->slowest_ms, verdict_measure(&verdict, MEASURE_TIME));
	return verdict;
}

static void note_failure(struct tuner *tuner, const struct test_case *test,
			 const struct verdict *verdict)
{
	if (verdict->outcome != OUTCOME_FAIL || verdict->known_failure)
		return;
	fprintf(tuner->progress, "tune: %s fails: %s\n", test->name,
		printable(verdict->why.cause).text);
	*vec_push(&tuner->found->failing.list) = xstrdup(test->name);
}

/* With room to spare: learns which cases can pass at all, and how long they take. */
static void survey(struct tuner *tuner)
{
	const struct case_list list = tuner->list;
	struct tuning *found = tuner->found;

	vec_for_each(test, &list.cases) {
		struct verdict verdict;

		if (tuner->runner.interrupted)
			continue;
		fprintf(tuner->progress, "tune: [%zu/%zu] %s\n",
			(size_t)(test - list.cases.items) + 1, list.cases.len, test->name);
		verdict = try_case(tuner, test);
		found->total_ms += verdict_measure(&verdict, MEASURE_TIME);
		found->passed += verdict.outcome == OUTCOME_PASS && !test->def->inspect;
		if (verdict.outcome == OUTCOME_PASS && case_traces(test->def))
			found->smallest_ring = MIN_AUX_SIZE;
		if (verdict.outcome == OUTCOME_PASS && test->threads)
			found->max_threads = test->threads;
		if (verdict.refused)
			tuner->refusal = verdict.why;
		note_failure(tuner, test, &verdict);
	}
}

/* A try that had to shrink its work to fit does not count as reliable. */
static bool ring_is_reliable(struct tuner *tuner, u64 size)
{
	const struct case_list list = tuner->list;

	tuner->trying.budget.aux_per_cpu = size;
	for (int round = 1; round <= TUNE_ROUNDS; round++) {
		fprintf(tuner->progress, "tune: rings of %s, round %d of %d\n",
			size_text(size).text, round, TUNE_ROUNDS);
		vec_for_each(test, &list.cases) {
			struct verdict verdict;

			if (!case_traces(test->def) ||
			    names_has(&tuner->found->failing, test->name))
				continue;
			verdict = try_case(tuner, test);
			if ((verdict.outcome == OUTCOME_FAIL && !verdict.known_failure) ||
			    verdict_measure(&verdict, MEASURE_SHRUNK)) {
				fprintf(tuner->progress, "tune: not reliable: %s\n", test->name);
				return false;
			}
		}
	}
	return true;
}

/* Too little memory, or a limit on threads, ends the search. Wrong trace is a failure as well. */
static bool threads_fit(struct tuner *tuner, u32 count)
{
	const struct board *board = tuner->runner.board;
	struct test_case test = tuner->list.cases.items[tuner->thread_case];
	struct case_plan plan;
	struct verdict verdict;

	test = case_with_threads(test.def, count);
	plan_case(&plan, &test, board, &tuner->trying);
	fprintf(tuner->progress, "tune: %u threads\n", count);
	if (board->mem_available && plan.cost.total > board->mem_available * 3 / 4)
		return false;
	verdict = try_case(tuner, &test);
	tuner->found->total_ms += verdict_measure(&verdict, MEASURE_TIME);
	if (verdict.stage > STAGE_WORKLOAD)
		note_failure(tuner, &test, &verdict);
	if (verdict.outcome == OUTCOME_PASS)
		tuner->list.cases.items[tuner->thread_case] = test;
	return verdict.outcome == OUTCOME_PASS;
}

/* Keeps the usual small counts, whose cases have a history in labs, and adds the largest. */
static struct thread_counts choose_threads(struct tuner *tuner)
{
	struct thread_counts chosen = { { thread_counts[0] }, 1 };
	u32 *most = &tuner->found->max_threads;

	for (size_t i = 1;
	     *most && i < ARRAY_SIZE(thread_counts) && threads_fit(tuner, thread_counts[i]); i++) {
		*most = thread_counts[i];
		chosen.len = MIN(i + 1, 3);
		chosen.list[chosen.len - 1] = *most;
	}
	return chosen;
}

/* Of every case, since a later run may choose any, but for those that would skip. */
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

static int search(struct tuner *tuner, struct error *err)
{
	struct budget *trying = &tuner->trying.budget, *chosen = &tuner->found->budget;
	struct tuning *found = tuner->found;

	survey(tuner);
	if (tuner->refusal.cause[0]) {
		*err = tuner->refusal;
		return -1;
	}
	while (found->smallest_ring && !tuner->runner.interrupted &&
	       !ring_is_reliable(tuner, found->smallest_ring)) {
		found->smallest_ring *= 2;
		if (found->smallest_ring > MAX_AUX_SIZE)
			return error_set(err, "the cases are not reliable with any ring up to %s",
					 size_text(MAX_AUX_SIZE).text);
	}
	trying->aux_per_cpu =
		found->smallest_ring ? RING_MARGIN * found->smallest_ring : chosen->aux_per_cpu;
	trying->threads = choose_threads(tuner);
	found->largest_plan = largest_plan(tuner);
	chosen->aux_per_cpu = trying->aux_per_cpu;
	chosen->threads = trying->threads;
	chosen->memory = ROUND_UP(found->largest_plan * 5 / 4, MIB);
	chosen->case_timeout =
		MAX(ROUND_UP(TIME_MARGIN * found->slowest_ms, TIMEOUT_STEP), MIN_CASE_TIMEOUT);
	chosen->run_timeout =
		ROUND_UP(TIME_MARGIN * found->total_ms + chosen->case_timeout, MINUTE_MS);
	return 0;
}

static void copy_cases(struct tuner *tuner, const struct case_list *cases)
{
	bool taken = false;

	vec_for_each(test, &cases->cases) {
		if (test->threads && taken)
			continue;
		*vec_push(&tuner->list.cases) = *test;
		if (!test->threads)
			continue;
		taken = true;
		tuner->thread_case = tuner->list.cases.len - 1;
		*vec_last(&tuner->list.cases) = case_with_threads(test->def, thread_counts[0]);
	}
}

int tune(struct tuning *tuning, struct board *board, const struct profile *profile,
	 const struct case_list *cases, FILE *progress, struct error *err)
{
	struct tuner tuner = { .found = tuning, .trying = *profile, .progress = progress };
	KLOG(log);
	int result;

	*tuning = (struct tuning){ .budget = profile->budget };
	tuner.trying.overrides = (struct budget){ 0 };
	tuner.trying.budget = (struct budget){
		.memory = GIB,
		.aux_per_cpu = GENEROUS_RING,
		.threads = { { thread_counts[0] }, 1 },
		.case_timeout = GENEROUS_TIMEOUT,
		.run_timeout = DAY_MS,
	};
	runner_begin(&tuner.runner, board, &tuner.trying, log, 1, (struct listener){ 0 });
	copy_cases(&tuner, cases);
	result = search(&tuner, err);
	case_list_free(&tuner.list);
	runner_end(&tuner.runner);
	return tuner.runner.interrupted ? error_set(err, "interrupted") : result;
}
