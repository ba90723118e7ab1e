/* SPDX-License-Identifier: MIT */
/* perf's --itrace option: which samples to make from instruction trace. */
#pragma once

#include "base/error.h"

struct itrace {
	u64 period; /* instructions between instruction samples; 0 for none */
	bool branches;
	u64 spe_events; /* SPE_EVENT_* that each give a sample */
	bool memory;	/* so does each of SPE's loads and stores */
	bool timeless;	/* do not merge the rings by their timestamps */
};

/* NULL gives perf script's default, which is all but instructions. */
int itrace_parse(const char *spec, struct itrace *itrace, struct error *err);
