// SPDX-License-Identifier: MIT
/* A Cortex-A53's ETMv4.0 trace unit. */
#ifndef PLUGIN_ETM_H
#define PLUGIN_ETM_H

#include "run.h"

struct etm;

struct etm *etm_create(u64 address);

/* Called on the thread of the unit's own CPU. */
void etm_run(struct etm *etm, const struct run *run);
void etm_exception(struct etm *etm, const struct exception *exception);

#endif
