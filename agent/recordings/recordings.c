// SPDX-License-Identifier: MIT
/* The table of recordings, their directory and their checksums. */
#include "recordings/recordings.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/mapping.h"
#include "recordings/sha256.h"

#define DIR_VARIABLE "PERF_TEST_AUXTRACE_DECODER"
/* Programs shrink to about this fraction under bzip2. */
#define ARCHIVE_RATIO 4

/* Made by Arm on an N1SDP, and published under Apache-2.0. */
#define ARM_DATA \
	"https://raw.githubusercontent.com/germangb/data-1/984cde8fb0bb22591e284826a80b338bb79c3655/perf/"
#define N1SDP_VDSO "1d869c1c34f3da81cc68ccb1f087af418fe3f1628f5aaa7d8d72c90b4341f410"

const struct recording recordings[] = {
	{
		.kind = "coresight",
		.name = "sort_single_thread",
		.summary = "a real one-thread ETM recording decodes to perf's samples",
		.itrace = "i10ib",
		.address = ARM_DATA "coresight/sort_single_thread",
		.artefacts_dropped = 1,
		.sha256 = {
			[RECORDING_TRACE] = "cb823144672227a5b67229b01abc41e69ea0eb0c887cee00ad909b9ee77b44af",
			[RECORDING_SAMPLES] = "b9b4f2b1b715d1e11a83293d23898cd4210ec619e0a1a842f8a319d5b8924af7",
			[RECORDING_PROGRAMS] = "47fb0b379b3737f482d47681e0d2706f6ac1247af36611306149a4cd10253883",
		},
		.programs = { "d45b7ef46bb041fed3eadf79ce363d5fab29ae958b67e75340367d19aa1014fa", N1SDP_VDSO },
	},
	{
		.kind = "coresight",
		.name = "sort_multi_thread",
		.summary = "a real three-thread ETM recording decodes to perf's samples",
		.itrace = "i100ib",
		.address = ARM_DATA "coresight/sort_multi_thread",
		.artefacts_dropped = 4,
		.artefacts_zeroed = 1,
		.sha256 = {
			[RECORDING_TRACE] = "d0d3f44b14fd97e2e1ce567329540bd6225f4ad7d8f248140dcc31795560c898",
			[RECORDING_SAMPLES] = "dd75925b11cf601e5a14424cca31d918d8b4198f2c91045a17188230b3487216",
			[RECORDING_PROGRAMS] = "0005fe5d72a5cd7b2bec1c3f29c91bf3ec10761eee71a5968cf542dc2628f9a4",
		},
		.programs = { "a83ded288e0e0ff8909467755a95b594649aef3eb3351f0de95b1e9b75acaa6f", N1SDP_VDSO },
	},
};

const size_t recording_count = ARRAY_SIZE(recordings);

const char *recording_file_name(enum recording_part part)
{
	static const char *const names[RECORDING_PARTS] = {
		[RECORDING_TRACE] = "perf.data",
		[RECORDING_SAMPLES] = "perf.data.inject",
		[RECORDING_PROGRAMS] = "perf.data.tar.bz2",
	};

	return names[part];
}

bool recordings_named_dir(void)
{
	const char *dir = getenv(DIR_VARIABLE);

	return dir && dir[0];
}

char *recording_dir(const struct recording *recording, struct error *err)
{
	static const struct {
		const char *variable, *below;
	} places[] = {
		{ DIR_VARIABLE, "" },
		{ "XDG_CACHE_HOME", "/sightline" },
		{ "HOME", "/.cache/sightline" },
	};

	if (recording->dir)
		return xstrdup(recording->dir);
	array_for_each(place, places) {
		const char *root = getenv(place->variable);

		if (root && root[0])
			return xasprintf("%s%s/%s/%s", root, place->below, recording->kind,
					 recording->name);
	}
	error_write(err, "none of PERF_TEST_AUXTRACE_DECODER, XDG_CACHE_HOME and HOME is set");
	error_write_fix(
		err,
		"set PERF_TEST_AUXTRACE_DECODER to the directory that `sightline fetch` fills");
	return NULL;
}

static int check_dir(const struct recording *recording, const char *key, const char *path,
		     struct error *err)
{
	struct stat status;

	if (!path)
		return 0;
	if (stat(path, &status))
		error_write(err, "%s: %m", path);
	else if (!S_ISDIR(status.st_mode))
		error_write(err, "%s: not a directory", path);
	else
		return 0;
	return error_fix(err, "put the directory there, or correct recordings.%s.%s in the profile",
			 recording->name, key);
}

int recording_check_files(const struct recording *recording, u64 *size, struct error *err)
{
	static const char *const makers[] = {
		[RECORDING_TRACE] = "perf record",
		[RECORDING_SAMPLES] = "perf inject --itrace -i perf.data -o perf.data.inject",
	};

	if (check_dir(recording, "folder", recording->dir, err) ||
	    check_dir(recording, "buildid_dir", recording->buildid_dir, err) ||
	    check_dir(recording, "symfs", recording->symfs, err))
		return -1;
	for (enum recording_part part = 0; part < RECORDING_PARTS; part++) {
		AUTO_FREE char *path =
			xasprintf("%s/%s", recording->dir, recording_file_name(part));
		struct stat status;

		if (!stat(path, &status)) {
			*size += (u64)status.st_size *
				 (part == RECORDING_PROGRAMS ? ARCHIVE_RATIO : 1);
		} else if (part != RECORDING_PROGRAMS) {
			error_write(err, "%s: %m", path);
			return error_fix(err, "make it with `%s`", makers[part]);
		}
	}
	return 0;
}

int recording_verify_bytes(const u8 *bytes, size_t size, const char *wanted, const char *path,
			   struct error *err)
{
	char found[SHA256_DIGITS + 1];

	sha256_hex(bytes, size, found);
	if (strcmp(found, wanted) != 0)
		return error_set(err, "%s is damaged: its sha256 is %s, not %s", path, found,
				 wanted);
	return 0;
}

int recording_verify(const struct recording *recording, enum recording_part part, const char *path,
		     struct error *err)
{
	CLEANUP(mapping_close) struct mapping file = { 0 };

	if (mapping_open(&file, path, err))
		return error_context(err, "%s", path);
	return recording_verify_bytes(file.bytes, file.size, recording->sha256[part], path, err);
}
