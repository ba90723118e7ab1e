/* SPDX-License-Identifier: MIT */
/* What a harness defines, and what it may use. */
#pragma once

#include <assert.h>

#include "base/base.h"

/* Parses one input, and returns 0. A fault is a crash, a leak, a hang or a failed assertion. */
int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size);

/* The path of a file that holds these bytes until the next call. */
const char *fuzz_file(const void *bytes, size_t size);
