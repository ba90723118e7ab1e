// SPDX-License-Identifier: MIT
/* Escapes text. */
#include "base/text.h"

#include <stdio.h>

struct line printable(const char *text)
{
	struct line line = { "" };

	for (size_t len = 0; *text && len + sizeof("\\xNN") <= sizeof(line.text); text++)
		len += (size_t)sprintf(line.text + len,
				       *text >= ' ' && *text <= '~' ? "%c" : "\\x%02x",
				       (unsigned char)*text);
	return line;
}
