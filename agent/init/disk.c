// SPDX-License-Identifier: MIT
/* Finds the FAT partition that the board was booted from, by its label. */
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/vec.h"
#include "init/init.h"

#define SECTOR_SIZE 512
#define LABEL_SIZE 11

/* In a boot sector the label is padded with spaces, and the name of the format follows it. */
static bool has_label(const char *device, const char *label)
{
	static const size_t offsets[] = { 43 /* FAT12 and FAT16 */, 71 /* FAT32 */ };
	AUTO_CLOSE int fd = open(device, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	AUTO_FREE char *wanted = xasprintf("%-*sFAT", LABEL_SIZE, label);
	char sector[SECTOR_SIZE];

	if (read(fd, sector, sizeof(sector)) == sizeof(sector))
		array_for_each(offset, offsets)
			if (!strncasecmp(sector + *offset, wanted, strlen(wanted)))
				return true;
	return false;
}

static struct names find_disks(const char *label)
{
	CLEANUP(names_free) struct names all = dir_list("*", "/sys/class/block");
	struct names found = { 0 };

	vec_for_each(name, &all.list) {
		AUTO_FREE char *device = xasprintf("/dev/%s", *name);

		if (has_label(device, label))
			*vec_push(&found.list) = xstrdup(device);
	}
	return found;
}

int disk_mount(const char *label, u64 wait_ms, struct error *err)
{
	CLEANUP(names_free) struct names disks = find_disks(label);

	for (u64 until = clock_ms() + wait_ms; !disks.list.len && clock_ms() < until;) {
		sleep_ms(200);
		disks = find_disks(label);
	}
	if (!disks.list.len) {
		error_write(err, "no FAT partition is labelled %s", label);
		return error_fix(
			err,
			"give the kernel the drivers for the disk, its bus and its supplies; \"make image\" takes EXTRA_MODULES=");
	}
	if (disks.list.len > 1) {
		error_write(err, "both %s and %s are labelled %s", disks.list.items[0],
			    disks.list.items[1], label);
		return error_fix(err, "remove or relabel one of the two disks");
	}
	mkdir(DISK_DIR, 0755);
	if (!mount(disks.list.items[0], DISK_DIR, "vfat",
		   MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL))
		return 0;
	error_write(err, "cannot mount %s: %m", disks.list.items[0]);
	return error_fix(
		err,
		"the kernel needs CONFIG_VFAT_FS, and its default code page and character set");
}
