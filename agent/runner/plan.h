/* SPDX-License-Identifier: MIT */
/* Fits a case into its budget, before it starts. */
#pragma once

#include "cases/cost.h"

struct case_plan {
	struct case_rule rule;
	struct scale scale;
	struct cost cost;
	/* A skip or a failure, if the case is not to start. */
	struct verdict settled;
	bool too_large; /* for its budget */
};

void plan_case(struct case_plan *plan, const struct test_case *test, const struct board *board,
	       const struct profile *profile);

/* Fails the verdict, and returns false, if the board is not what the profile expects. */
bool hold_to_expectations(struct verdict *verdict, const struct test_case *test,
			  const struct board *board, const struct profile *profile);
