// SPDX-License-Identifier: MIT
/* Directory listings. */
#include "base/dir.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

struct names dir_list(const char *glob, const char *fmt, ...)
{
	AUTO_FREE struct dirent **entries = NULL;
	struct names names = { 0 };
	char path[PATH_MAX];
	va_list args;
	int count;

	va_start(args, fmt);
	vsnprintf(path, sizeof(path), fmt, args);
	va_end(args);
	count = scandir(path, &entries, NULL, versionsort);
	for (int i = 0; i < count; i++) {
		if (!fnmatch(glob, entries[i]->d_name, FNM_PERIOD))
			*vec_push(&names.list) = xstrdup(entries[i]->d_name);
		free(entries[i]);
	}
	return names;
}
