/* SPDX-License-Identifier: MIT */
/* Reads sysfs and procfs, live or saved, and can keep a copy of what it reads. */
#pragma once

#include "base/error.h"
#include "base/names.h"

/* Where a saved tree has the kernel's log. */
#define SYSROOT_LOG "/dmesg"
/* Where a saved tree lists the sinks that were avoided when the tree was saved. */
#define SYSROOT_AVOIDED "/avoided_sinks"

struct sysroot {
	const char *root; /* "" for the running system */
	/* NULL, or a directory that gets a copy of each file that is read */
	const char *copy;
	struct error *copy_error; /* the first failure to write the copy */
};

/*
 * Paths start with a slash. In a saved tree a link never leads above the root, and only
 * regular files are read. Text comes back printable, to be freed; NULL if it cannot be read.
 */
char *sysroot_text(const struct sysroot *sysroot, const char *fmt, ...) PRINTF(2, 3);
/* Decimal or 0x. Leaves *value alone if there is none. */
bool sysroot_number(const struct sysroot *sysroot, u64 *value, const char *fmt, ...) PRINTF(3, 4);
bool sysroot_exists(const struct sysroot *sysroot, const char *fmt, ...) PRINTF(2, 3);
/* A symbolic link's text. The link's target is not opened. */
char *sysroot_link(const struct sysroot *sysroot, const char *fmt, ...) PRINTF(2, 3);
/* The names in a directory that match a glob. No entry is opened or copied. */
struct names sysroot_list(const struct sysroot *sysroot, const char *glob, const char *fmt, ...)
	PRINTF(3, 4);
/* A file's bytes, as they are; empty if the file cannot be read. */
struct buf sysroot_bytes(const struct sysroot *sysroot, const char *fmt, ...) PRINTF(2, 3);
/* A device tree's list of strings. */
struct names sysroot_strings(const struct sysroot *sysroot, const char *fmt, ...) PRINTF(2, 3);

/*
 * Adds the part of each line that an extended regular expression matches, without repeats.
 * Only those parts are copied. False if the file cannot be read.
 */
bool sysroot_grep(const struct sysroot *sysroot, const char *path, const char *pattern,
		  struct names *found);
/* Cuts a line down to the part to keep, and returns that part; NULL to keep nothing. */
typedef char *line_filter(char *line);
/* As sysroot_grep(), on the kernel's own messages. */
bool sysroot_grep_log(const struct sysroot *sysroot, line_filter *filter, struct names *found);

/* Whether this is the running system, of which no copy is kept. */
static inline bool sysroot_is_plain(const struct sysroot *sysroot)
{
	return !sysroot->root[0] && !sysroot->copy;
}

/* The same tree, for a search that is not to be copied. */
static inline struct sysroot sysroot_uncopied(const struct sysroot *sysroot)
{
	return (struct sysroot){ .root = sysroot->root };
}

/* What follows the last slash. */
const char *path_last(const char *path);
