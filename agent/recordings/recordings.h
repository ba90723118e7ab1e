/* SPDX-License-Identifier: MIT */
/* The real recordings that the decoder is checked against, and where they are kept. */
#pragma once

#include "base/error.h"

enum recording_part {
	RECORDING_TRACE,    /* what perf record wrote */
	RECORDING_SAMPLES,  /* what perf inject made of it */
	RECORDING_PROGRAMS, /* what perf archive packed */
	RECORDING_PARTS,
};

struct recording {
	const char *kind; /* the directory that holds all recordings of its kind */
	const char *name;
	const char *summary;
	const char
		/* What followed --itrace= when the samples were stored; NULL if nothing did. */
		*itrace;
	const char *address; /* the URL of the directory to download from */
	/*
	 * The perf that made the stored samples closed each tracer's last range with
	 * a branch to 0xdeadbeefdeadbeef. Later ones leave it out or make its target 0.
	 */
	unsigned int artefacts_dropped, artefacts_zeroed;
	const char *sha256[RECORDING_PARTS];
	const char *programs[2]; /* the sha256 of the traced program, and of the vDSO */

	/* A profile's recording has these instead of kind, address, artefacts and checksums. */
	const char *dir;
	const char *buildid_dir, *symfs; /* NULL if not given */
};

extern const struct recording recordings[];
extern const size_t recording_count;

const char *recording_file_name(enum recording_part part);

/* Whether the user has named the directory of the built-in recordings. */
bool recordings_named_dir(void);

/* The recording's directory, to be freed; NULL if the environment names no place for it. */
char *recording_dir(const struct recording *recording, struct error *err);

/* For a profile's recording: checks that its files are there, and adds their size in memory. */
int recording_check_files(const struct recording *recording, u64 *size, struct error *err);

/* Fails unless the bytes, which are those of the file at path, have the wanted digest. */
int recording_verify_bytes(const u8 *bytes, size_t size, const char *wanted, const char *path,
			   struct error *err);
/* Checks that the file at path has the sha256 of that part. */
int recording_verify(const struct recording *recording, enum recording_part part, const char *path,
		     struct error *err);
