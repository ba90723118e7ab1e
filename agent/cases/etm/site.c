// SPDX-License-Identifier: MIT
/* Chooses the sinks and CPUs that an ETM case records on. */
#include "cases/etm/site.h"

static bool same_site(const struct sink *a, const struct sink *b)
{
	return a == b || (a->kind == SINK_TRBE && b->kind == SINK_TRBE);
}

struct sites etm_default_sites(const struct trial *trial, const struct cpuset *cpus)
{
	struct sites sites = { 0 };

	cpuset_for_each(cpu, cpus) {
		const struct sink *sink = board_default_sink(trial->board, cpu);
		struct site *home = NULL;

		vec_for_each(site, &sites.list)
			if (same_site(site->sink, sink))
				home = site;
		if (!home) {
			home = vec_push(&sites.list);
			home->sink = sink;
		}
		cpuset_add(&home->cpus, cpu);
	}
	return sites;
}

void sites_free(struct sites *sites)
{
	vec_free(&sites->list);
}

struct setup etm_setup(const struct session *session, const struct site *site)
{
	const struct board *board = session->trial->board;
	struct cpuset unfiltered = cpuset_minus(&site->cpus, &board->etm.filtering);
	struct setup setup = session_setup(session->trial, &site->cpus);

	setup.sink = *site->sink;
	setup.sink_size = sink_buffer_size(board, site->sink);
	setup.context = true;
	cpuset_for_each(cpu, &site->cpus)
		setup.context &= etm_has_context(board, cpu);
	if (!cpuset_count(&unfiltered)) {
		setup.filter_start = crew_mark(&session->crew, MARK_traced_start);
		setup.filter_end = crew_mark(&session->crew, MARK_traced_end);
	}
	return setup;
}

u64 etm_capacity(const struct setup *setup)
{
	/* An ETR's buffer grows with the ring. */
	if (setup->sink_size && setup->sink.kind != SINK_ETR)
		return MIN(setup->sink_size, setup->aux_size);
	return setup->aux_size;
}

bool etm_visit(struct trial *trial, const struct sites *sites, site_fn *attempt)
{
	vec_for_each(site, &sites->list) {
		trial->effort = (struct effort){ 0 };
		while (!attempt(trial, site))
			if (!trial_retry(trial))
				return false;
	}
	return true;
}

bool etm_visit_core_types(struct trial *trial, site_fn *attempt)
{
	struct cpuset traceable = board_traceable(trial->board);
	struct cpuset types = board_core_types(trial->board, &traceable);
	CLEANUP(sites_free) struct sites sites = { 0 };

	cpuset_for_each(cpu, &types)
		*vec_push(&sites.list) =
			(struct site){ board_default_sink(trial->board, cpu), cpuset_of(cpu) };
	return etm_visit(trial, &sites, attempt);
}
