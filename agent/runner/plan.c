// SPDX-License-Identifier: MIT
/* Shrinks a case until it fits, or says which key to raise, and to what. */
#include "runner/plan.h"

#include "base/units.h"
#include "harness/decode/compare.h"

/* Prefers full-sized rings on fewer CPUs at once. Ends at the least scale if nothing fits. */
static bool shrink(struct case_plan *plan, const struct test_case *test, const struct board *board,
		   struct scale least, u64 files, u64 limit)
{
	struct scale *scale = &plan->scale;

	for (scale->aux_size = MAX(plan->rule.budget.aux_per_cpu, least.aux_size);;
	     scale->aux_size /= 2) {
		for (scale->group = MAX_TARGET_CPUS;; scale->group /= 2) {
			plan->cost = case_cost(test, board, *scale);
			plan->cost.decoder += files;
			plan->cost.total += files;
			if (plan->cost.total <= limit)
				return true;
			if (scale->group <= least.group)
				break;
		}
		if (scale->aux_size <= least.aux_size)
			return false;
	}
}

static void refuse(struct case_plan *plan, const char *key, u64 given, u64 needed)
{
	verdict_fail(&plan->settled, STAGE_SETUP,
		     "budget too small: %s is %s, and the case was not started", key,
		     size_text(given).text);
	verdict_fix(&plan->settled, "raise %s to at least %s", key, size_text(needed).text);
	plan->too_large = true;
}

/* The memory that a profile's own recording takes. A missing recording fails the case. */
static u64 survey_files(struct case_plan *plan, const struct test_case *test)
{
	const struct recording *recording = test->recording;
	struct error err;
	u64 size = 0;

	if (!recording || !recording->dir || !recording_check_files(recording, &size, &err))
		return size;
	verdict_error(&plan->settled, STAGE_SETUP, &err);
	return 0;
}

static void fit(struct case_plan *plan, const struct test_case *test, const struct board *board)
{
	const struct budget *budget = &plan->rule.budget;
	u64 available = spare_memory(board);
	struct scale least = min_scale(test, board);
	u64 files = survey_files(plan, test);
	bool fits = shrink(plan, test, board, least, files, MIN(budget->memory, available));
	u64 needed = ROUND_UP(plan->cost.total, KIB);

	if (plan->settled.outcome)
		return;
	if (budget->aux_per_cpu < least.aux_size) {
		refuse(plan, plan->rule.aux_key, budget->aux_per_cpu, least.aux_size);
		if (needed > budget->memory)
			verdict_fix(&plan->settled,
				    "raise %s to at least %s, and %s to at least %s",
				    plan->rule.aux_key, size_text(least.aux_size).text,
				    plan->rule.memory_key, size_text(needed).text);
	} else if (!fits && needed > budget->memory) {
		refuse(plan, plan->rule.memory_key, budget->memory, needed);
	} else if (!fits) {
		verdict_fail(
			&plan->settled, STAGE_SETUP,
			"too little memory: the case needs %s, the board can spare %s, and it was not started",
			size_text(needed).text, size_text(available).text);
		verdict_fix(&plan->settled, test->threads ? "lower budget.threads" :
							    "free some memory, or skip the case");
	}
}

/* NULL if the case can run at some target. */
static const char *find_skip(struct case_plan *plan, const struct case_def *def,
			     const struct board *board, struct error *why)
{
	const char *reason = board_lacks_needs(def, board, why);
	TARGETS(targets);

	if (reason)
		return reason;
	targets = case_targets(def, board, plan->scale.group);
	if (!targets.list.len && targets.reason) {
		*why = targets.why;
		return targets.reason;
	}
	reason = user_lacks_needs(def, board, why);
	plan->refused = reason;
	return reason;
}

/* Turns a skip into a failure if the profile requires the case. */
static void apply_require(struct case_plan *plan)
{
	struct verdict *verdict = &plan->settled;
	struct error why = verdict->why;

	if (verdict->outcome != OUTCOME_SKIP || !plan->rule.required_by)
		return;
	error_write_context(&why, "cases.%s.require forbids the skip \"%s\"",
			    plan->rule.required_by, verdict->reason);
	verdict->reason[0] = '\0';
	verdict_error(verdict, STAGE_SETUP, &why);
}

void plan_case(struct case_plan *plan, const struct test_case *test, const struct board *board,
	       const struct profile *profile)
{
	struct error why = { 0 };
	const char *reason;

	*plan = (struct case_plan){ .rule = case_rule(profile, test) };
	if (test->def->inspect) {
		test->def->inspect(test->def, board, &profile->expect, &plan->settled);
		apply_require(plan);
		return;
	}
	fit(plan, test, board);
	reason = plan->rule.skip ? plan->rule.skip : find_skip(plan, test->def, board, &why);
	if (!reason)
		reason = case_may_hang(test, board, &why);
	/* Otherwise the case itself looks for its recording, and skips. */
	if (!reason && plan->rule.required_by && test->recording)
		reason = decode_case_lacks(test->recording, &why);
	if (!reason)
		return;
	if (plan->rule.skip)
		error_write(&why, "the profile skips it");
	verdict_withdraw(&plan->settled);
	verdict_skip(&plan->settled, reason, &why);
	plan->settled.refused = plan->refused;
	plan->too_large = false;
	apply_require(plan);
}
