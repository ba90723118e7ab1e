// SPDX-License-Identifier: MIT
/* Spares each run the archive, most of which is the kernel's symbols. */
#include "recordings/programs.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "decode/elf.h"
#include "perfdata/file.h"
#include "recordings/archive.h"
#include "recordings/sha256.h"

#define FOLDER "%s/programs"
#define MAX_PROGRAM_SIZE (4 * MIB)

bool programs_unpacked(const struct recording *recording, const char *dir)
{
	array_for_each(sha256, recording->programs)
		if (!*sha256 || !file_exists(FOLDER "/%s", dir, *sha256))
			return false;
	return true;
}

static int load(const char *dir, const char *sha256, struct dso_sources *sources, struct error *err)
{
	AUTO_FREE char *path = xasprintf(FOLDER "/%s", dir, sha256);
	struct elf_identity identity;
	struct buf bytes = { 0 };

	if (file_read(path, MAX_PROGRAM_SIZE, &bytes, err) ||
	    recording_verify_bytes((u8 *)bytes.data, bytes.len, sha256, path, err)) {
		buf_free(&bytes);
		return -1;
	}
	elf_identify((u8 *)bytes.data, bytes.len, &identity);
	*vec_push(&sources->images) =
		(struct dso_image){ identity.build_id, (u8 *)bytes.data, bytes.len };
	return 0;
}

int programs_load(const struct recording *recording, const char *dir, struct dso_sources *sources,
		  struct error *err)
{
	array_for_each(sha256, recording->programs)
		if (load(dir, *sha256, sources, err))
			return -1;
	return 0;
}

static int store(const char *folder, const struct dso_image *image, struct error *err)
{
	AUTO_FREE char *partial = xasprintf("%s/%d.part", folder, getpid()), *path = NULL;
	AUTO_CLOSE int fd = open(partial, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	char sha256[SHA256_DIGITS + 1];

	sha256_hex(image->bytes, image->size, sha256);
	path = xasprintf("%s/%s", folder, sha256);
	if (fd >= 0 && !write_all(fd, image->bytes, image->size) && !rename(partial, path))
		return 0;
	error_write(err, "cannot write in %s: %m", folder);
	unlink(partial);
	return -1;
}

int programs_unpack(const struct recording *recording, const char *dir, struct error *err)
{
	AUTO_FREE char *trace = xasprintf("%s/%s", dir, recording_file_name(RECORDING_TRACE));
	AUTO_FREE char *archive = xasprintf("%s/%s", dir, recording_file_name(RECORDING_PROGRAMS));
	AUTO_FREE char *folder = xasprintf(FOLDER, dir);
	CLEANUP(dso_sources_free) struct dso_sources present = { 0 }, packed = { 0 };
	CLEANUP(perfdata_free) struct perfdata data = { 0 };

	if (!programs_load(recording, dir, &present, err))
		return 0;
	if (access(folder, F_OK) && mkdir(folder, 0777))
		return error_set(err, "cannot create %s: %m", folder);
	if (perfdata_open(&data, trace, err) || archive_read(archive, &data, &packed, err))
		return -1;
	vec_for_each(image, &packed.images)
		if (store(folder, image, err))
			return -1;
	return 0;
}
