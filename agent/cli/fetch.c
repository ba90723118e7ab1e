// SPDX-License-Identifier: MIT
/* sightline fetch: downloads the recordings that are missing or damaged. */
#include "recordings/fetch.h"

#include <stdio.h>

#include "cli/cli.h"
#include "recordings/programs.h"

static int fetch_one(const struct recording *recording, struct error *err)
{
	AUTO_FREE char *dir = recording_dir(recording, err);

	if (!dir)
		return -1;
	for (enum recording_part part = 0; part < RECORDING_PARTS; part++) {
		AUTO_FREE char *path = xasprintf("%s/%s", dir, recording_file_name(part));

		if (!recording_verify(recording, part, path, err))
			continue;
		fprintf(stderr, "sightline: fetching %s\n", path);
		if (recording_fetch(recording, part, path, err))
			return -1;
	}
	if (programs_unpack(recording, dir, err)) {
		/* Damaged programs would fail the case, which with none reads the archive. */
		if (programs_unpacked(recording, dir))
			return -1;
		fprintf(stderr, "sightline: %s; each run will unpack the programs\n", err->cause);
	}
	fprintf(stderr, "sightline: %s is complete\n", dir);
	return 0;
}

static int fetch_main(int argc, char **argv)
{
	struct operands operands;
	struct error err;

	if (options_parse(&fetch_command, argc, argv, NULL, &operands))
		return EXIT_USAGE;
	if (operands.first)
		return usage_error(argv[0], "fetch takes no arguments, but was given \"%s\"",
				   operands.first);
	/* Stop at the first failure: with no network, every download would wait for its timeout. */
	for (size_t i = 0; i < recording_count; i++) {
		if (fetch_one(&recordings[i], &err)) {
			error_print(&err);
			return EXIT_FAILED;
		}
	}
	return 0;
}

const struct command fetch_command = {
	.name = "fetch",
	.summary = "download the recordings for the decode cases",
	.description =
		"Downloads, with curl, each file of the recordings that is missing or "
		"damaged, and unpacks the traced programs. The files go to $PERF_TEST_AUXTRACE_DECODER, else to "
		"$XDG_CACHE_HOME/sightline, else to ~/.cache/sightline.",
	.main = fetch_main,
};
