// SPDX-License-Identifier: MIT
/* Maps files. */
#include "base/mapping.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A multiple of every page size. */
#define WINDOW (256 * KIB)
/* One page fault can map a whole huge page of the file, including pages already dropped. */
#define FAULT_REACH (2 * MIB)

int mapping_open(struct mapping *mapping, const char *path, struct error *err)
{
	AUTO_CLOSE int fd = -1;
	struct stat status;
	void *bytes;

	*mapping = (struct mapping){ 0 };
	/* A recording can name a device node, and opening a device can have side effects. */
	if (stat(path, &status))
		return error_set(err, "%m");
	if (!S_ISREG(status.st_mode))
		return error_set(err, "not a regular file");
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0 || fstat(fd, &status))
		return error_set(err, "%m");
	if (!status.st_size)
		return 0;
	if ((u64)status.st_size > PTRDIFF_MAX)
		return error_set(err, "too large for a 32-bit build, which reads less than 2 GiB");
	bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED)
		return error_set(err, "cannot be mapped: %m");
	*mapping = (struct mapping){ bytes, (size_t)status.st_size, true };
	return 0;
}

u8 *mapping_resize(struct mapping *mapping, size_t size, struct error *err)
{
	u8 *bytes = mapping->bytes ?
			    mremap((void *)mapping->bytes, mapping->size, size, MREMAP_MAYMOVE) :
			    mmap(NULL, size, PROT_READ | PROT_WRITE,
				 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (bytes == MAP_FAILED) {
		error_write(err, "out of memory: cannot hold %zu bytes", size);
		return NULL;
	}
	*mapping = (struct mapping){ .bytes = bytes, .size = size };
	return bytes;
}

void mapping_advance(const struct mapping *mapping, const void *from, const void *to)
{
	size_t start, end;

	if (!mapping->from_file)
		return;
	start = (size_t)((const u8 *)from - mapping->bytes) / WINDOW * WINDOW;
	end = (size_t)((const u8 *)to - mapping->bytes) / WINDOW * WINDOW;
	if (start >= end || end > mapping->size)
		return;
	start -= MIN(start, FAULT_REACH);
	madvise((void *)(mapping->bytes + start), end - start, MADV_DONTNEED);
}

void mapping_close(struct mapping *mapping)
{
	if (mapping->bytes)
		munmap((void *)mapping->bytes, mapping->size);
	*mapping = (struct mapping){ 0 };
}
