/* SPDX-License-Identifier: MIT */
/* How much trace each sink takes before any is lost. */
#pragma once

#include <stdio.h>

#include "measure/meter.h"

struct ceiling {
	const struct sink *sink;
	int cpu;
	u64 ring;
	u64 rate, burst; /* the most that lost nothing: bytes a second, and bytes with no pause */
	struct losses lost; /* just above the ceiling */
};

struct ceilings {
	VEC(struct ceiling) list;
};

/* Takes a setup from setup_parse(). Returns 0, or the exit status after filling in err. */
int measure_ceilings(const struct setup *parsed, FILE *progress, struct ceilings *ceilings,
		     struct error *err);

static inline void ceilings_free(struct ceilings *ceilings)
{
	vec_free(&ceilings->list);
}
