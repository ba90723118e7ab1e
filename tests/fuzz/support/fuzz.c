// SPDX-License-Identifier: MIT
/* Puts an input in a file, and lets ASan see a read past the end of a mapped one. */
#include "tests/fuzz/support/fuzz.h"

#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/mapping.h"

const char *fuzz_file(const void *bytes, size_t size)
{
	static char path[32];
	static int fd = -1;

	if (fd < 0) {
		fd = memfd_create("input", MFD_CLOEXEC);
		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	}
	if (pwrite(fd, bytes, size, 0) != (ssize_t)size || ftruncate(fd, (off_t)size))
		abort();
	return path;
}

/* The rest of the last page can be read, though it is no part of the file. */
static size_t slack(const struct mapping *mapping)
{
	return ROUND_UP(mapping->size, (size_t)getpagesize()) - mapping->size;
}

/* The linker's --wrap puts these between the agent and its own functions. */
__typeof__(mapping_open) __real_mapping_open, __wrap_mapping_open;
__typeof__(mapping_close) __real_mapping_close, __wrap_mapping_close;

int __wrap_mapping_open(struct mapping *mapping, const char *path, struct error *err)
{
	int failed = __real_mapping_open(mapping, path, err);

	if (mapping->bytes)
		__asan_poison_memory_region(mapping->bytes + mapping->size, slack(mapping));
	return failed;
}

void __wrap_mapping_close(struct mapping *mapping)
{
	if (mapping->bytes)
		__asan_unpoison_memory_region(mapping->bytes + mapping->size, slack(mapping));
	__real_mapping_close(mapping);
}
