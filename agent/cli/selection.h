/* SPDX-License-Identifier: MIT */
/* The options by which several commands choose a profile and its cases. */
#pragma once

#include "base/names.h"
#include "cli/options.h"
#include "harness/case.h"

struct selection {
	const char *root; /* of the tree whose compatible picks the profile; "" for this system */
	const char *profile_name;
	struct names only, skip;
	bool disturb;
	bool lists_opt_in; /* the list has the opt-in cases, even if they were not asked for */
	const char *start_after;
	struct names overrides; /* "key=value" */
	struct profile profile;
	struct case_list list;
};

#define SELECTION(name) CLEANUP(selection_free) struct selection name = { .root = "" }

/* These describe a struct selection. */
extern const struct option_def profile_options[], case_options[], budget_options[];

/*
 * For selection.overrides: the option sets the budget key of its name, once the profile is loaded.
 */
option_fn option_override;

/*
 * Parses the command line into values, which holds the selection. Then loads the profile and
 * fills in the list of cases. Returns 0 or the exit status.
 */
int selection_parse(struct selection *selection, const struct command *command, int argc,
		    char **argv, void *values);
/* The second step of selection_parse(), for a command that takes operands. */
int selection_resolve(struct selection *selection);
/* False for an opt-in case that is in the list only because of lists_opt_in. */
bool selection_asks_for(const struct selection *selection, const struct test_case *test);
/* Probes the board that the selection is for. Returns 0 or the exit status. */
int selection_probe(struct selection *selection, struct board *board);
void selection_free(struct selection *selection);
