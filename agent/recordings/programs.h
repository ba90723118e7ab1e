/* SPDX-License-Identifier: MIT */
/* A built-in recording's programs, unpacked: each is the file programs/SHA256 in the folder. */
#pragma once

#include "recordings/recordings.h"
#include "script/dso.h"

bool programs_unpacked(const struct recording *recording, const char *dir);
/* Checks each program's sha256, and adds the program to the images. */
int programs_load(const struct recording *recording, const char *dir, struct dso_sources *sources,
		  struct error *err);
/* Writes the programs from the recording's archive, unless they are there and whole. */
int programs_unpack(const struct recording *recording, const char *dir, struct error *err);
