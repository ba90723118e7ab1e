/* SPDX-License-Identifier: MIT */
/* The decode regression: a real recording must give the samples that perf once made of it. */
#pragma once

#include "cases/verdict.h"
#include "recordings/recordings.h"

void decode_case_run(const struct recording *recording, struct verdict *verdict);
