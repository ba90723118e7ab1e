/* SPDX-License-Identifier: MIT */
/*
 * Flat TAP 13, plan first, each line in one write. Whatever text goes in, a
 * comment stays one line and never reads as a result.
 */
#pragma once

#include "cases/verdict.h"

struct tap {
	int fd;
	bool broken; /* something did not get out */
	size_t passed, failed, skipped, known;
};

void tap_plan(struct tap *tap, size_t cases);
/* "# key: text" */
void tap_comment(struct tap *tap, const char *key, const char *fmt, ...) PRINTF(3, 4);
void tap_result(struct tap *tap, const char *name, const struct verdict *verdict);
void tap_totals(struct tap *tap);
