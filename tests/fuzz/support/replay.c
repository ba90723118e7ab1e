// SPDX-License-Identifier: MIT
/* Stands in for libFuzzer: gives a harness each file, whole and then cut short in many places. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/fuzz/support/fuzz.h"

#define CUTS 32

/* In a block of its exact size, so that ASan sees a read past the end. */
static void replay(const char *bytes, size_t size, unsigned int seconds)
{
	AUTO_FREE u8 *copy = xcalloc(size, 1);

	memcpy(copy, bytes, size);
	alarm(seconds);
	LLVMFuzzerTestOneInput(copy, size);
}

int main(int argc, char **argv)
{
	if (argc < 3) {
		fprintf(stderr, "usage: %s SECONDS-PER-INPUT FILE...\n", argv[0]);
		return EXIT_FAILURE;
	}
	for (int i = 2; i < argc; i++) {
		CLEANUP(buf_free) struct buf input = { 0 };
		struct error err;

		fprintf(stderr, "%s\n", argv[i]);
		if (file_read(argv[i], MIB, &input, &err)) {
			error_print(&err);
			return EXIT_FAILURE;
		}
		for (size_t cut = 0; cut <= CUTS; cut++)
			replay(buf_text(&input), input.len * (CUTS - cut) / CUTS,
			       (unsigned int)strtoul(argv[1], NULL, 10));
	}
	fprintf(stderr, "%d seeds replayed\n", argc - 2);
	return 0;
}
