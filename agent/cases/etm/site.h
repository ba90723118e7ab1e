/* SPDX-License-Identifier: MIT */
/* Where an ETM case records: a sink, and CPUs that trace into it together. */
#pragma once

#include "cases/session.h"

struct site {
	const struct sink *sink; /* for TRBE, that of the first CPU */
	struct cpuset cpus;
};

struct sites {
	VEC(struct site) list;
};

/* Splits CPUs by the best sink that each reaches. */
struct sites etm_default_sites(const struct trial *trial, const struct cpuset *cpus);
void sites_free(struct sites *sites);

/* The setup for a site, filtered to the workload's routines where the tracers can. */
struct setup etm_setup(const struct session *session, const struct site *site);

/* The bytes of trace that one take can hold. */
u64 etm_capacity(const struct setup *setup);

typedef bool site_fn(struct trial *trial, const struct site *site);

/* Makes an attempt at each site, with retries. Returns whether all passed. */
bool etm_visit(struct trial *trial, const struct sites *sites, site_fn *attempt);

/* Likewise on one CPU of each core type, with its best sink. */
bool etm_visit_core_types(struct trial *trial, site_fn *attempt);
