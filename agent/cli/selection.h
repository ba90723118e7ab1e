/* SPDX-License-Identifier: MIT */
/* The options by which several commands choose a profile and its cases. */
#pragma once

#include <getopt.h>

#include "base/dir.h"
#include "cases/case.h"

enum {
	OPTION_PROFILE = 0x100,
	OPTION_ONLY,
	OPTION_SKIP,
	OPTION_DISTURB,
	OPTION_BUDGET,
	OPTION_OWN
};

/* clang-format off */
#define SELECTION_OPTIONS \
	{ "profile", required_argument, NULL, OPTION_PROFILE }, \
	{ "only", required_argument, NULL, OPTION_ONLY }, \
	{ "skip", required_argument, NULL, OPTION_SKIP }, \
	{ "disturb", no_argument, NULL, OPTION_DISTURB }, \
	{ "memory", required_argument, NULL, OPTION_BUDGET }, \
	{ "aux-per-cpu", required_argument, NULL, OPTION_BUDGET }, \
	{ "threads", required_argument, NULL, OPTION_BUDGET }, \
	{ "case-timeout", required_argument, NULL, OPTION_BUDGET }, \
	{ "run-timeout", required_argument, NULL, OPTION_BUDGET }

#define SELECTION_HELP \
	"  --profile NAME|FILE   a built-in profile, or a YAML file\n" \
	"  --only GLOB[,GLOB]    just the cases that match; may be repeated\n" \
	"  --skip GLOB[,GLOB]    leave out the cases that match; may be repeated\n" \
	"  --disturb             also the opt-in cases, which else run only if --only names them\n" \
	"  --memory SIZE, --aux-per-cpu SIZE, --threads N[,N], --case-timeout TIME,\n" \
	"  --run-timeout TIME    override the profile's budget\n"
/* clang-format on */

struct selection {
	const char *profile_name;
	struct names only, skip;
	bool disturb;
	struct names overrides; /* "key=value" */
	struct profile profile;
	struct case_list list;
};

#define SELECTION(name) CLEANUP(selection_free) struct selection name = { 0 }

/* Takes one of SELECTION_OPTIONS, with optarg as its value. */
void selection_option(struct selection *selection, const struct option *option);
/* Fills in the profile and the list. */
int selection_resolve(struct selection *selection, struct error *err);
void selection_free(struct selection *selection);

/* Both of the above, for a command with no other options. Returns 0 or the exit status. */
int selection_parse(struct selection *selection, int argc, char **argv);
