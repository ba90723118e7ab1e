// SPDX-License-Identifier: MIT
/* Cases about a sink that several CPUs, or two recordings, want at once. */
#include "harness/etm/exact.h"
#include "harness/etm/target.h"

/*
 * The events stop one by one, from the first in that direction. A marker runs on every CPU between.
 */
static bool record_stop_order(struct session *session, size_t first, bool backwards)
{
	struct job jobs[MAX_JOBS];
	size_t count = markers_on(&session->recorder.config.cpus, jobs);
	struct error err;

	if (!session_start(session, jobs, count, JOBS_IN_TURN) || !session_finish(session))
		return false;
	for (size_t i = 0; i + 1 < count; i++) {
		struct job *stopped = &jobs[(first + (backwards ? count - i : i)) % count];

		if (recorder_stop_cpu(&session->recorder, stopped->cpu, &err))
			return case_error(session->ctx, STAGE_RECORD, &err);
		stopped->excluded = true;
		if (!session_run(session, jobs, count))
			return false;
	}
	return session_stop(session) && session_judge(session);
}

static bool record_shared_sink(struct case_ctx *ctx, const struct target *target)
{
	u32 count = cpuset_count(&target->cpus);
	struct record_config config;
	SESSION(session, ctx);

	if (!etm_prepare(&session, target, count, &config) || !session_open(&session, &config))
		return false;
	for (u32 first = 0; first < count; first++)
		if (!record_stop_order(&session, first, false) ||
		    (count > 2 && !record_stop_order(&session, first, true)))
			return false;
	return true;
}

DEFINE_CASE(etm_shared_sink,
	.summary = "on each kind of shared sink, up to three CPUs stop in every order: each stops tracing, and the others go on",
	.needs = { .pmu = PMU_ETM, .shared_sink = true },
	.event = "cs_etm//u",
	.scope = SCOPE_CPU,
	.targets = etm_shared_sinks,
	.record = record_shared_sink,
	.judge = etm_judge_alone,
	.commits = COMMITS("coresight: tmc-etr: Fix perf_data check"));

static bool record_sink_busy(struct case_ctx *ctx, const struct target *target)
{
	int ours = cpuset_first(&target->cpus), theirs = cpuset_nth(&target->cpus, 1);
	struct job jobs[] = { marker_job(0, ours, 1), excluded(marker_job(1, theirs, 2)),
			      marker_job(0, ours, 3) };
	struct record_config config;
	SESSION(owner, ctx);
	SESSION(second, ctx);
	struct error err;

	if (!etm_prepare(&owner, &(struct target){ target->sink, cpuset_of(ours) }, 2, &config) ||
	    !session_open(&owner, &config))
		return false;
	config.cpus = cpuset_of(theirs);
	fact_set(&second.facts, FACT_MUST_REFUSE, true);
	if (!session_open_as_new_owner(&second, &config) ||
	    !session_start(&owner, &jobs[0], 1, JOBS_IN_TURN) || !session_finish(&owner))
		return false;
	if (recorder_start(&second.recorder, &second.evidence, &err))
		return case_error(ctx, STAGE_RECORD, &err);
	return session_run(&owner, &jobs[1], 2) && session_stop(&second) && session_stop(&owner) &&
	       session_judge(&owner) && session_judge(&second);
}

DEFINE_CASE(etm_sink_busy,
	.summary = "a second owner of a shared sink is turned away, and the first owner loses no trace",
	.needs = { .pmu = PMU_ETM, .shared_sink = true },
	.event = "cs_etm//u",
	.scope = SCOPE_CPU,
	.targets = etm_shared_sinks,
	.record = record_sink_busy,
	.judge = etm_judge_alone,
	.commits = COMMITS("coresight: tmc-etf: Fix NULL ptr dereference in tmc_enable_etf_sink_perf()"));
