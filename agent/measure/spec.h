/* SPDX-License-Identifier: MIT */
/* Reads an event as a user types it for perf. */
#pragma once

#include "measure/setup.h"

/* Fills in the setup's event and PMU, and its sink if the event names a sink. */
int spec_parse(struct setup *setup, const char *spec, struct error *err);
