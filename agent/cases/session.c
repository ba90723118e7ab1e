// SPDX-License-Identifier: MIT
/* Puts a workload and a recorder together. */
#include "cases/session.h"

#include "base/clock.h"

#define DATA_RING (32 * KIB)
/* SPE and TRBE keep their limit a page behind the tail, and a TRBE erratum costs another. */
#define FEWEST_AUX_PAGES 4
#define POLL_MS 2

void session_end(struct session *session)
{
	recorder_close(&session->recorder);
	crew_stop(&session->crew);
	evidence_free(&session->evidence);
}

bool session_launch(struct session *session, u32 most_workers, bool arena)
{
	struct error err;

	return !crew_start(&session->crew, most_workers, arena, &err) ||
	       trial_error(session->trial, STAGE_WORKLOAD, &err);
}

bool session_hire(struct session *session, u32 count, enum worker_kind kind)
{
	struct error err;

	return !crew_hire(&session->crew, count, kind, &err) ||
	       trial_error(session->trial, STAGE_WORKLOAD, &err);
}

struct setup session_setup(const struct trial *trial, const struct cpuset *cpus)
{
	struct setup setup = { .asked = trial->test->def->event, .cpus = *cpus };
	u64 page = trial->board->page_size;

	setup.data_size = MAX(DATA_RING, page) << trial->effort.ring;
	if (setup.asked.source != SOURCE_SAMPLES)
		setup.aux_size = MAX(trial->budget.aux_per_cpu, FEWEST_AUX_PAGES * page);
	return setup;
}

static void announce(const struct trial *trial, const struct setup *setup)
{
	AUTO_FREE char *line =
		xasprintf("%s on cpu%s%s%s", trial->test->name, cpuset_text(&setup->cpus).text,
			  setup->sink.name[0] ? " to " : "", setup->sink.name);

	trial->announce(line);
}

bool session_open(struct session *session, const struct setup *setup)
{
	struct recorder *recorder = &session->recorder;
	struct trial *trial = session->trial;
	struct setup aimed = *setup;
	struct error err;

	aimed.tid = session->crew.hired ? crew_tid(&session->crew, 0) : session->crew.pid;
	recorder_close(recorder);
	if (setup->aux_size)
		announce(trial, setup);
	if (!recorder_open(recorder, trial->board, &aimed, &err))
		return true;
	if (recorder->refusal == REFUSAL_NONE)
		return trial_error(trial, STAGE_RECORD, &err);
	verdict_skip(&trial->verdict,
		     recorder->refusal == REFUSAL_PERMISSION ? "not permitted" : "no perf events",
		     &err);
	return false;
}

bool session_start(struct session *session, const struct deed *deeds, size_t count,
		   enum crew_order order)
{
	struct error err;

	if (crew_place(&session->crew, deeds, count, &err))
		return trial_error(session->trial, STAGE_WORKLOAD, &err);
	if (recorder_start(&session->recorder, &session->evidence, &err))
		return trial_error(session->trial, STAGE_RECORD, &err);
	crew_begin(&session->crew, deeds, count, order);
	return true;
}

bool session_poll(struct session *session)
{
	struct error err;

	sleep_ms(POLL_MS);
	return !recorder_poll(&session->recorder, &session->evidence, &err) ||
	       trial_error(session->trial, STAGE_RECORD, &err);
}

bool session_finish(struct session *session)
{
	struct error err;

	return !crew_finish(&session->crew, &session->evidence.said, &err) ||
	       trial_error(session->trial, STAGE_WORKLOAD, &err);
}

bool session_halt(struct session *session)
{
	crew_halt(&session->crew);
	return session_finish(session);
}

bool session_stop(struct session *session)
{
	struct error err;

	session->evidence.said.rounds_before = crew_rounds(&session->crew);
	if (recorder_stop(&session->recorder, &session->evidence, &err))
		return trial_error(session->trial, STAGE_RECORD, &err);
	session->evidence.said.rounds_after = crew_rounds(&session->crew);
	return true;
}

bool session_judge(struct session *session)
{
	return trial_judge(session->trial, &session->evidence);
}

bool session_take(struct session *session, const struct deed *deeds, size_t count,
		  enum crew_order order)
{
	return session_start(session, deeds, count, order) && session_finish(session) &&
	       session_stop(session) && session_judge(session);
}
