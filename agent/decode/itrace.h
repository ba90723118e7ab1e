/* SPDX-License-Identifier: MIT */
/* perf's --itrace option: which samples to make from instruction trace. */
#pragma once

#include "base/error.h"

struct itrace {
	u64 period; /* instructions between instruction samples; 0 for none */
	bool branches;
	bool data;     /* SPE's samples of caches, TLB and memory */
	bool timeless; /* do not merge the rings by their timestamps */
};

/* NULL gives perf script's default, which is branches and data. */
int itrace_parse(const char *spec, struct itrace *itrace, struct error *err);
