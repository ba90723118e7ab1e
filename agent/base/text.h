/* SPDX-License-Identifier: MIT */
/* Text from a board, a file or a user, made fit to print. */
#pragma once

struct line {
	char text[1024];
};

/* Every byte but printable ASCII becomes \xNN. What does not fit is cut off. */
struct line printable(const char *text);
