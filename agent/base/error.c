// SPDX-License-Identifier: MIT
/* Errors with a cause and a fix. */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_write(struct error *err, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(err->cause, sizeof(err->cause), fmt, args);
	va_end(args);
	err->fix[0] = '\0';
}

void error_write_context(struct error *err, const char *fmt, ...)
{
	AUTO_FREE char *inner = xstrdup(err->cause);
	va_list args;
	size_t len;

	va_start(args, fmt);
	vsnprintf(err->cause, sizeof(err->cause), fmt, args);
	va_end(args);
	len = strlen(err->cause);
	snprintf(err->cause + len, sizeof(err->cause) - len, ": %s", inner);
}

void error_write_fix(struct error *err, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(err->fix, sizeof(err->fix), fmt, args);
	va_end(args);
}

void error_print(const struct error *err)
{
	fprintf(stderr, "sightline: %s\n", err->cause);
	if (err->fix[0])
		fprintf(stderr, "sightline: fix: %s\n", err->fix);
}
