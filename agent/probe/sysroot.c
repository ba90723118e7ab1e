// SPDX-License-Identifier: MIT
/* Reads sysfs and procfs, live or saved, and can keep a copy of what it reads. */
#include "probe/sysroot.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/kmsg.h"
#include "base/text.h"

#define MAX_LINKS 40
#define MAX_LINE 8192
#define MAX_LINES 200000
#define MAX_MATCHES 1024
#define MAX_TABLE_SIZE (256 * KIB)
#define BATCH_SIZE (8 * KIB)

const char *path_last(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static char *scrub(char *text)
{
	for (char *c = text; *c; c++)
		if (!isprint((unsigned char)*c) && *c != '\t')
			*c = '?';
	return text;
}

static void check_copy(const struct sysroot *sysroot, bool failed, const char *path)
{
	if (failed && errno != EEXIST && !sysroot->copy_error->cause[0])
		error_write(sysroot->copy_error, "cannot write %s: %m", path);
}

static void copy_dir(const struct sysroot *sysroot, const char *subpath)
{
	AUTO_FREE char *path = sysroot->copy ? xasprintf("%s%s", sysroot->copy, subpath) : NULL;

	if (path)
		check_copy(sysroot, mkdir(path, 0777), path);
}

static void copy_file(const struct sysroot *sysroot, const char *subpath, const struct buf *content)
{
	AUTO_FREE char *path = sysroot->copy ? xasprintf("%s%s", sysroot->copy, subpath) : NULL;
	AUTO_CLOSE int fd = -1;

	if (!path)
		return;
	fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
	check_copy(sysroot, fd < 0 || write_all(fd, content->data, content->len), path);
}

static char *read_link(const struct sysroot *sysroot, const char *subpath)
{
	AUTO_FREE char *path = xasprintf("%s%s", sysroot->root, subpath);
	AUTO_FREE char *copy = sysroot->copy ? xasprintf("%s%s", sysroot->copy, subpath) : NULL;
	char target[PATH_MAX];
	ssize_t len = readlink(path, target, sizeof(target) - 1);

	if (len < 0)
		return NULL;
	target[len] = '\0';
	if (copy)
		check_copy(sysroot, symlink(target, copy), copy);
	return xstrdup(target);
}

static mode_t kind_of(const struct sysroot *sysroot, const char *subpath)
{
	AUTO_FREE char *path = xasprintf("%s%s", sysroot->root, subpath);
	struct stat status;

	return lstat(path, &status) ? 0 : status.st_mode & S_IFMT;
}

/* Appends one component to subpath, and returns its S_IFMT or 0. Does not follow a link. */
static mode_t step(const struct sysroot *sysroot, char *subpath, const char *name)
{
	size_t len = strlen(subpath);
	mode_t kind;

	if (!strcmp(name, "..") && len)
		*strrchr(subpath, '/') = '\0';
	if (!*name || !strcmp(name, ".") || !strcmp(name, ".."))
		return S_IFDIR;
	if ((size_t)snprintf(subpath + len, PATH_MAX - len, "/%s", name) >= PATH_MAX - len)
		return 0;
	kind = kind_of(sysroot, subpath);
	if (kind == S_IFDIR)
		copy_dir(sysroot, subpath);
	return kind;
}

/* Rewrites a path so that it has no links, as if under chroot. Returns its S_IFMT, or 0. */
static mode_t resolve(const struct sysroot *sysroot, char *subpath)
{
	AUTO_FREE char *pending = xstrdup(subpath);
	mode_t kind = S_IFDIR;
	char *rest = pending;
	struct stat status;

	if (sysroot_is_plain(sysroot))
		return stat(subpath, &status) ? 0 : status.st_mode & S_IFMT;
	*subpath = '\0';
	for (int links = 0; rest && kind == S_IFDIR;) {
		AUTO_FREE char *target = NULL;

		kind = step(sysroot, subpath, strsep(&rest, "/"));
		if (kind != S_IFLNK)
			continue;
		target = read_link(sysroot, subpath);
		if (!target || ++links > MAX_LINKS)
			return 0;
		*(*target == '/' ? subpath : strrchr(subpath, '/')) = '\0';
		rest = xasprintf("%s/%s", target, rest ? rest : "");
		rest[strlen(rest) - (rest[strlen(rest) - 1] == '/')] = '\0';
		free(pending);
		pending = rest;
		kind = S_IFDIR;
	}
	return rest ? 0 : kind;
}

/* Only a saved tree can hold a FIFO or a device in a file's place. Elsewhere, open() will tell. */
static bool may_open(const struct sysroot *sysroot, char *subpath, mode_t kind)
{
	return sysroot_is_plain(sysroot) || resolve(sysroot, subpath) == kind;
}

static bool read_whole(const struct sysroot *sysroot, char *subpath, size_t limit,
		       struct buf *content)
{
	AUTO_FREE char *path = NULL;
	struct error err;

	if (!may_open(sysroot, subpath, S_IFREG))
		return false;
	path = xasprintf("%s%s", sysroot->root, subpath);
	if (file_read(path, limit, content, &err))
		return false;
	copy_file(sysroot, subpath, content);
	return true;
}

char *sysroot_text(const struct sysroot *sysroot, const char *fmt, ...)
{
	CLEANUP(buf_free) struct buf text = { 0 };
	char subpath[PATH_MAX];

	format_into(subpath, fmt);
	if (!read_whole(sysroot, subpath, MAX_ATTRIBUTE_SIZE, &text))
		return NULL;
	while (text.len && isspace((unsigned char)text.data[text.len - 1]))
		text.data[--text.len] = '\0';
	return scrub(xstrdup(buf_text(&text)));
}

bool sysroot_number(const struct sysroot *sysroot, u64 *value, const char *fmt, ...)
{
	AUTO_FREE char *text = NULL;
	char subpath[PATH_MAX];

	format_into(subpath, fmt);
	text = sysroot_text(sysroot, "%s", subpath);
	return attribute_number(text, value);
}

bool sysroot_exists(const struct sysroot *sysroot, const char *fmt, ...)
{
	char subpath[PATH_MAX];
	mode_t kind;

	format_into(subpath, fmt);
	kind = resolve(sysroot, subpath);
	if (kind == S_IFREG)
		copy_file(sysroot, subpath, &(struct buf){ 0 });
	return kind;
}

char *sysroot_link(const struct sysroot *sysroot, const char *fmt, ...)
{
	AUTO_FREE char *name = NULL, *link = NULL;
	char subpath[PATH_MAX], *target;

	format_into(subpath, fmt);
	name = xstrdup(path_last(subpath));
	subpath[strlen(subpath) - strlen(name)] = '\0';
	if (!may_open(sysroot, subpath, S_IFDIR))
		return NULL;
	link = xasprintf("%s/%s", subpath, name);
	target = read_link(sysroot, link);
	return target ? scrub(target) : NULL;
}

struct names sysroot_list(const struct sysroot *sysroot, const char *glob, const char *fmt, ...)
{
	struct names names = { 0 };
	char subpath[PATH_MAX];

	format_into(subpath, fmt);
	if (may_open(sysroot, subpath, S_IFDIR))
		names = dir_list(glob, "%s%s", sysroot->root, subpath);
	vec_for_each(name, &names.list)
		scrub(*name);
	return names;
}

struct buf sysroot_bytes(const struct sysroot *sysroot, const char *fmt, ...)
{
	struct buf bytes = { 0 };
	char subpath[PATH_MAX];

	format_into(subpath, fmt);
	if (!read_whole(sysroot, subpath, MAX_TABLE_SIZE, &bytes))
		bytes.len = 0;
	return bytes;
}

struct names sysroot_strings(const struct sysroot *sysroot, const char *fmt, ...)
{
	CLEANUP(buf_free) struct buf all = { 0 };
	struct names strings = { 0 };
	char subpath[PATH_MAX];

	format_into(subpath, fmt);
	if (!read_whole(sysroot, subpath, MAX_ATTRIBUTE_SIZE, &all))
		return strings;
	for (size_t at = 0; at < all.len; at += strlen(all.data + at) + 1)
		*vec_push(&strings.list) = scrub(
			xasprintf("%.*s", (int)strcspn(all.data + at, "\r\n"), all.data + at));
	return strings;
}

/* Lines are matched in batches, because musl's regexec() maps and unmaps memory at every call. */
struct grep {
	regex_t regex;
	line_filter *filter; /* used in place of regex, unless NULL */
	struct buf lines;
	struct names *found;
};

static void grep_begin(struct grep *grep, line_filter *filter, const char *pattern,
		       struct names *found)
{
	*grep = (struct grep){ .filter = filter, .found = found };
	if (!filter && regcomp(&grep->regex, pattern, REG_EXTENDED | REG_NEWLINE))
		abort();
}

static void grep_keep(struct grep *grep, const char *text)
{
	if (text && grep->found->list.len < MAX_MATCHES && !names_has(grep->found, text))
		*vec_push(&grep->found->list) = xstrdup(text);
}

static void grep_batch(struct grep *grep)
{
	regmatch_t match;

	for (char *rest = grep->lines.len ? grep->lines.data : NULL;
	     rest && *rest && !regexec(&grep->regex, rest, 1, &match, 0);) {
		char *start = rest + match.rm_so, *end = rest + match.rm_eo;

		rest = end;
		strsep(&rest, "\n");
		*end = '\0';
		grep_keep(grep, start);
	}
	grep->lines.len = 0;
}

/* dmesg and journalctl colour the parts of a line with "ESC [ numbers m". */
static void strip_colours(char *line)
{
	char *to = line;

	while (*line) {
		size_t len = line[0] == '\033' && line[1] == '[' ?
				     2 + strspn(line + 2, "0123456789;:") :
				     0;

		if (len && isalpha((unsigned char)line[len]))
			line += len + 1;
		else
			*to++ = *line++;
	}
	*to = '\0';
}

static void grep_line(struct grep *grep, char *line)
{
	strip_colours(line);
	scrub(line);
	if (grep->filter) {
		grep_keep(grep, grep->filter(line));
		return;
	}
	buf_append(&grep->lines, line, strlen(line));
	buf_append(&grep->lines, "\n", 1);
	if (grep->lines.len >= BATCH_SIZE)
		grep_batch(grep);
}

static void grep_end(struct grep *grep)
{
	grep_batch(grep);
	if (!grep->filter)
		regfree(&grep->regex);
	buf_free(&grep->lines);
}

static void copy_lines(const struct sysroot *sysroot, const char *subpath,
		       const struct names *lines)
{
	CLEANUP(buf_free) struct buf text = { 0 };

	vec_for_each(line, &lines->list)
		buf_printf(&text, "%s\n", *line);
	copy_file(sysroot, subpath, &text);
}

/* A line ends in LF or, from a serial console, in CR. A longer line comes in pieces. */
static bool read_line(FILE *file, char line[MAX_LINE])
{
	size_t len = 0;
	int c = 0;

	while (len < MAX_LINE - 1 && (c = getc_unlocked(file)) != EOF && c != '\n' && c != '\r')
		line[len++] = (char)(c ? c : ' ');
	line[len] = '\0';
	return len || c != EOF;
}

static bool grep_file(const struct sysroot *sysroot, const char *path, line_filter *filter,
		      const char *pattern, struct names *found)
{
	char subpath[PATH_MAX], line[MAX_LINE];
	AUTO_FREE char *whole = NULL;
	struct grep grep;
	FILE *file;

	copy_text(subpath, path);
	if (!may_open(sysroot, subpath, S_IFREG))
		return false;
	whole = xasprintf("%s%s", sysroot->root, subpath);
	file = fopen(whole, "re");
	if (!file)
		return false;
	grep_begin(&grep, filter, pattern, found);
	for (int left = MAX_LINES; left && read_line(file, line); left--)
		grep_line(&grep, line);
	grep_end(&grep);
	fclose(file);
	copy_lines(sysroot, subpath, found);
	return true;
}

bool sysroot_grep(const struct sysroot *sysroot, const char *path, const char *pattern,
		  struct names *found)
{
	return grep_file(sysroot, path, NULL, pattern, found);
}

static bool grep_kmsg(const struct sysroot *sysroot, line_filter *filter, struct names *found)
{
	struct error ignored;
	AUTO_CLOSE int fd = kmsg_open(&ignored);
	struct kmsg_record record;
	enum kmsg_result result;
	struct grep grep;

	if (fd < 0)
		return false;
	grep_begin(&grep, filter, NULL, found);
	for (int left = MAX_LINES; left && (result = kmsg_read(fd, &record)) != KMSG_END; left--)
		if (result == KMSG_RECORD)
			grep_line(&grep, record.text);
	grep_end(&grep);
	copy_lines(sysroot, SYSROOT_LOG, found);
	return true;
}

bool sysroot_grep_log(const struct sysroot *sysroot, line_filter *filter, struct names *found)
{
	return sysroot->root[0] ? grep_file(sysroot, SYSROOT_LOG, filter, NULL, found) :
				  grep_kmsg(sysroot, filter, found);
}
