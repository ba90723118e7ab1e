// SPDX-License-Identifier: MIT
/* Errors with a cause and a fix. */
#include "base/error.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"

void error_write(struct error *err, const char *fmt, ...)
{
	format_into(err->cause, fmt);
	err->fix[0] = '\0';
}

void error_write_context(struct error *err, const char *fmt, ...)
{
	AUTO_FREE char *inner = xstrdup(err->cause);
	size_t len;

	format_into(err->cause, fmt);
	len = strlen(err->cause);
	snprintf(err->cause + len, sizeof(err->cause) - len, ": %s", inner);
}

void error_write_fix(struct error *err, const char *fmt, ...)
{
	format_into(err->fix, fmt);
}

void error_print(const struct error *err)
{
	fprintf(stderr, "sightline: %s\n", err->cause);
	if (err->fix[0])
		fprintf(stderr, "sightline: fix: %s\n", err->fix);
}
