/* SPDX-License-Identifier: MIT */
/* perf.data files. */
#pragma once

#include "perfdata/perfdata.h"

enum {
	/* The file is cut or unfinished, as err says, but its records can be read up to there. */
	PERFDATA_PARTIAL = 1,
};

/* Returns 0, PERFDATA_PARTIAL or -1; free data in any case. The error does not name the file. */
int perfdata_open(struct perfdata *data, const char *path, struct error *err);
