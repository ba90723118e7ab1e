/* SPDX-License-Identifier: MIT */
/* Where and how an SPE case records. */
#pragma once

#include "cases/session.h"

/* Cores write records of at most 64 bytes. */
#define SPE_RECORD_SIZE 64

struct setup spe_setup(const struct trial *trial, int cpu);

/* Starts a workload of one thread, and opens an event on it. */
bool spe_open(struct session *session, const struct setup *setup);

/* Makes an attempt, with retries, on one CPU of each core type that has SPE. */
bool spe_visit_core_types(struct trial *trial, bool (*attempt)(struct trial *trial, int cpu));
