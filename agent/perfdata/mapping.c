// SPDX-License-Identifier: MIT
/* Maps files. */
#include "perfdata/mapping.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int mapping_open(struct mapping *mapping, const char *path, struct error *err)
{
	AUTO_CLOSE int fd = -1;
	struct stat status;
	void *bytes;

	*mapping = (struct mapping){ 0 };
	/* Recordings name devices too, and merely opening one can set it going. */
	if (stat(path, &status))
		return error_set(err, "%m");
	if (!S_ISREG(status.st_mode))
		return error_set(err, "not a regular file");
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0 || fstat(fd, &status))
		return error_set(err, "%m");
	if (!status.st_size)
		return 0;
	bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED)
		return error_set(err, "cannot be mapped: %m");
	*mapping = (struct mapping){ bytes, (size_t)status.st_size };
	return 0;
}

u8 *mapping_reserve(struct mapping *mapping, size_t size, struct error *err)
{
	u8 *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (bytes == MAP_FAILED) {
		error_write(err, "cannot reserve %zu bytes: %m", size);
		return NULL;
	}
	*mapping = (struct mapping){ bytes, size };
	return bytes;
}

void mapping_shrink(struct mapping *mapping, size_t size)
{
	size_t kept = ROUND_UP(size, (size_t)getpagesize());

	if (kept < mapping->size)
		munmap((void *)(mapping->bytes + kept), mapping->size - kept);
	*mapping = (struct mapping){ size ? mapping->bytes : NULL, size };
}

void mapping_close(struct mapping *mapping)
{
	if (mapping->bytes)
		munmap((void *)mapping->bytes, mapping->size);
	*mapping = (struct mapping){ 0 };
}
