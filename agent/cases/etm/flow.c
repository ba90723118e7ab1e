// SPDX-License-Identifier: MIT
/* Cases in which one thread's control flow must decode exactly. */
#include "cases/etm/exact.h"
#include "cases/etm/site.h"

#define LOOP_TURNS 4096
/* Two atoms, which at worst take a byte each, and as much again in reserve. */
#define BYTES_PER_TURN 4

static bool attempt_pure_loop(struct trial *trial, const struct site *site)
{
	struct deed loop = { .routine = ROUTINE_PURE_LOOP, .cpu = cpuset_first(&site->cpus) };
	SESSION(session, trial);
	struct setup setup;

	if (!session_launch(&session, 1, false) || !session_hire(&session, 1, WORKER_THREAD))
		return false;
	setup = etm_setup(&session, site);
	loop.count = trial_work(trial, MIN(etm_capacity(&setup) / BYTES_PER_TURN, LOOP_TURNS));
	return session_open(&session, &setup) && session_take(&session, &loop, 1, CREW_IN_TURN);
}

static void run_pure_loop(struct trial *trial)
{
	etm_visit_core_types(trial, attempt_pure_loop);
}

const struct case_def etm_pure_loop = {
	.name = "etm_pure_loop",
	.summary = "an assembly loop decodes to exactly its instructions, in order",
	.needs = NEED_ETM,
	.event = { .source = SOURCE_ETM, .scope = SCOPE_THREAD },
	.run = run_pure_loop,
	.judge = etm_judge_exact,
};
