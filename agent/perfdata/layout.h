/* SPDX-License-Identifier: MIT */
/* How a perf.data file begins. */
#pragma once

#include "base/base.h"

#define PERFDATA_MAGIC "PERFILE2"
#define FEATURE_WORDS 4

struct section {
	u64 offset, size;
};

struct file_header {
	char magic[8];
	u64 size, attr_size;
	struct section attrs, data, unused;
	u64 features[FEATURE_WORDS];
};
