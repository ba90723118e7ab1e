// SPDX-License-Identifier: MIT
/* Allocation that cannot fail, and cleanup helpers. */
#include "base/base.h"

#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/status.h"

/* Not exit(): a child of the runner must not flush the runner's buffers. */
_Noreturn void out_of_memory(void)
{
	fputs("sightline: out of memory\n", stderr);
	_exit(EXIT_USAGE);
}

static void *must(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

void *xcalloc(size_t count, size_t size)
{
	return must(calloc(count ? count : 1, size));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return must(reallocarray(old, count ? count : 1, size));
}

void *xtsearch(const void *key, void **tree, int (*compare)(const void *, const void *))
{
	return must(tsearch(key, tree, compare));
}

char *xstrdup(const char *text)
{
	return must(strdup(text));
}

char *xasprintf(const char *fmt, ...)
{
	va_list args;
	char *text;
	int len;

	va_start(args, fmt);
	len = vasprintf(&text, fmt, args);
	va_end(args);
	return must(len < 0 ? NULL : text);
}
