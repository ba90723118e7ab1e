// SPDX-License-Identifier: MIT
/* Saves a tree. It holds what the probe reads and no more, so it gives the same diagnosis. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "doctor/doctor.h"

static int claim(const char *folder, struct error *err)
{
	CLEANUP(names_free) struct names shown = dir_list("*", "%s", folder);
	CLEANUP(names_free) struct names hidden = dir_list(".*", "%s", folder);

	if (!mkdir(folder, 0777))
		return 0;
	if (errno != EEXIST)
		return error_set(err, "cannot make %s: %m", folder);
	/* An empty folder has . and .. and no more. */
	if (!shown.list.len && hidden.list.len == 2)
		return 0;
	error_write(err, "%s is already there, and is not an empty folder", folder);
	return error_fix(err, "give --save a new name");
}

/* Without this, a reader would take the sinks that we left alone for broken ones. */
static int note_avoided(const struct board *board, const char *folder, struct error *err)
{
	AUTO_FREE char *path = xasprintf("%s" TREE_AVOIDED, folder);
	CLEANUP(buf_free) struct buf names = { 0 };
	AUTO_CLOSE int fd = -1;

	vec_for_each(sink, &board->etm.avoided)
		buf_printf(&names, "%s\n", sink->name);
	if (!names.len)
		return 0;
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (fd < 0 || write_all(fd, names.data, names.len))
		return error_set(err, "cannot write %s: %m", path);
	return 0;
}

int save_board(struct board *board, const char *root, const struct names *avoid_sinks,
	       const char *folder, struct error *err)
{
	struct error fault = { 0 };
	struct tree tree = { .root = root };

	/* Once with no copy, so that a bad root leaves nothing behind. */
	if (board_survey(board, &tree, avoid_sinks, err) || claim(folder, err))
		return -1;
	board_free(board);
	tree.copy = folder;
	tree.fault = &fault;
	if (board_survey(board, &tree, avoid_sinks, err))
		return -1;
	if (!fault.cause[0])
		return note_avoided(board, folder, err);
	*err = fault;
	return -1;
}
