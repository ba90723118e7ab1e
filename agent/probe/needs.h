/* SPDX-License-Identifier: MIT */
/* What a case can need of a board, and why a board lacks it. */
#pragma once

#include "probe/board.h"

enum need {
	NEED_ETM = 1 << 0,
	NEED_SPE = 1 << 1,
	NEED_ETM_CONTEXT = 1 << 2, /* thread IDs in the trace */
};

/* NULL if the board has all that is needed. Else a short fixed reason, with the rest in why. */
const char *board_lacks(const struct board *board, unsigned int needs, struct error *why);
