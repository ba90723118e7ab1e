/* SPDX-License-Identifier: MIT */
/* Where the collected reports go, each of them once: a folder, or stdout. */
#pragma once

#include "collect/collector.h"

struct store;

/* With a NULL folder, to stdout. Only one process at a time can have a folder. */
struct store *store_open(const char *folder, enum format format, struct error *err);

/*
 * Finishes the collector, which was fed that many bytes, and keeps its report. Returns -1 if it
 * saw no run or the report cannot be kept.
 */
int store_put(struct store *store, struct collector *collector, u64 received, struct error *err);

/* A run that was sent twice counts once. */
size_t store_complete_runs(const struct store *store);

/* Returns the exit status for the runs that were put. */
int store_close(struct store *store);
