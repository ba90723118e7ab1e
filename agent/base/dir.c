// SPDX-License-Identifier: MIT
/* Directory listings. */
#include "base/dir.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

static int version_compare(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* Not scandir(), which would copy and sort the many entries that are not wanted. */
struct names dir_list(const char *glob, const char *fmt, ...)
{
	bool subdirs = !strcmp(glob, DIR_SUBDIRS);
	struct names names = { 0 };
	char path[PATH_MAX];
	DIR *dir;

	format_into(path, fmt);
	dir = opendir(path);
	if (!dir)
		return names;
	for (struct dirent *entry; (entry = readdir(dir));)
		if ((!subdirs || entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) &&
		    !fnmatch(subdirs ? "*" : glob, entry->d_name, FNM_PERIOD))
			*vec_push(&names.list) = xstrdup(entry->d_name);
	closedir(dir);
	if (names.list.len)
		qsort(names.list.items, names.list.len, sizeof(char *), version_compare);
	return names;
}
