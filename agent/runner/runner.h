/* SPDX-License-Identifier: MIT */
/* Runs cases one after another, each under its deadline, and reports as it goes. */
#pragma once

#include "cases/case.h"
#include "report/tap.h"

void run_cases(const struct case_list *list, const struct board *board,
	       const struct profile *profile, struct tap *tap);
