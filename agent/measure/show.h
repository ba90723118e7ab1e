/* SPDX-License-Identifier: MIT */
/* Prints what "measure" has found to stdout, for a person or as JSON. */
#pragma once

#include "measure/ceiling.h"
#include "measure/measure.h"

void show_measurement(const struct setup *setup, const struct measurement *found,
		      const char *perf_command);
void show_ceilings(const struct ceilings *ceilings);

void json_measurement(const struct setup *setup, const struct measurement *found,
		      const char *perf_command);
void json_ceilings(const struct ceilings *ceilings);

/* The first place along the route at which trace was lost: "fifo", "sink" or "ring"; or NULL. */
static inline const char *loss_place(const struct losses *lost)
{
	if (lost->fifo)
		return "fifo";
	if (lost->sink || lost->collisions)
		return "sink";
	return lost->ring ? "ring" : NULL;
}
