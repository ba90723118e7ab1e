// SPDX-License-Identifier: MIT
/* Directory listings. */
#include "base/dir.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>

#include "base/text.h"

struct names dir_list(const char *glob, const char *fmt, ...)
{
	AUTO_FREE struct dirent **entries = NULL;
	struct names names = { 0 };
	char path[PATH_MAX];
	int count;

	format_into(path, fmt);
	count = scandir(path, &entries, NULL, versionsort);
	for (int i = 0; i < count; i++) {
		if (!fnmatch(glob, entries[i]->d_name, FNM_PERIOD))
			*vec_push(&names.list) = xstrdup(entries[i]->d_name);
		free(entries[i]);
	}
	return names;
}
