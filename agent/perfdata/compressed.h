/* SPDX-License-Identifier: MIT */
/* Recordings made with perf record -z. */
#pragma once

#include "perfdata/perfdata.h"

/*
 * Replaces a file's mapping with a copy in which the compressed records are
 * expanded. Returns 0, PERFDATA_PARTIAL with the records before the damage, or -1.
 */
int perfdata_expand(struct perfdata *data, struct error *err);
