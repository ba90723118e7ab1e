/* SPDX-License-Identifier: MIT */
/* The profiles in configs/, which the build copies into the binary. */
#pragma once

struct builtin_profile {
	const char *name; /* the file's name, without ".yaml" */
	const char *text;
};

/* Sorted by name, and ended by an entry whose name is NULL. */
extern const struct builtin_profile builtin_profiles[];
