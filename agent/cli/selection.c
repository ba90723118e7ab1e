// SPDX-License-Identifier: MIT
/* From the command line to a profile and a list of cases. */
#include "cli/selection.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "cli/cli.h"

static void add_globs(struct names *globs, const char *list)
{
	AUTO_FREE char *copy = xstrdup(list);

	for (char *rest = copy, *glob; (glob = strsep(&rest, ","));)
		*vec_push(&globs->list) = xstrdup(glob + strspn(glob, " "));
}

void selection_option(struct selection *selection, const struct option *option)
{
	if (option->val == OPTION_PROFILE)
		selection->profile_name = optarg;
	else if (option->val == OPTION_ONLY)
		add_globs(&selection->only, optarg);
	else if (option->val == OPTION_DISTURB)
		selection->disturb = true;
	else if (option->val == OPTION_SKIP)
		add_globs(&selection->skip, optarg);
	else
		*vec_push(&selection->overrides.list) = xasprintf("%s=%s", option->name, optarg);
}

static int apply_override(struct budget *budget, const char *setting, struct error *err)
{
	AUTO_FREE char *key = xstrdup(setting);
	char *value = key;

	strsep(&value, "=");
	for (char *dash; (dash = strchr(key, '-'));)
		*dash = '_';
	return budget_set(budget, key, value, err) ? error_context(err, "--%s", setting) : 0;
}

static bool matches(const struct names *globs, const char *name)
{
	vec_for_each(glob, &globs->list)
		if (!fnmatch(*glob, name, FNM_CASEFOLD))
			return true;
	return false;
}

/* A mistyped --only would else leave a case out, and the run could still pass. */
static int check_glob(const struct case_list *list, const char *glob, struct error *err)
{
	vec_for_each(test, &list->cases)
		if (!fnmatch(glob, test->name, FNM_CASEFOLD))
			return 0;
	error_write(err, "--only \"%s\" matches no case", glob);
	return error_fix(err, "\"sightline list\" names them");
}

/* A glob is not enough to start a case that disturbs the board. */
static bool chosen(const struct selection *selection, const struct test_case *test)
{
	bool named = false;

	vec_for_each(glob, &selection->only.list)
		named |= !strcasecmp(*glob, test->name);
	if (test->def->opt_in && !named && !selection->disturb)
		return false;
	return (!selection->only.list.len || matches(&selection->only, test->name)) &&
	       !matches(&selection->skip, test->name);
}

static int choose_cases(struct selection *selection, struct error *err)
{
	CLEANUP(case_list_free) struct case_list all = catalog(&selection->profile);

	vec_for_each(glob, &selection->only.list)
		if (check_glob(&all, *glob, err))
			return -1;
	vec_for_each(test, &all.cases)
		if (chosen(selection, test))
			*vec_push(&selection->list.cases) = *test;
	if (selection->list.cases.len)
		return 0;
	return error_set(err,
			 "no case is left, after --skip and without those that need --disturb");
}

int selection_resolve(struct selection *selection, struct error *err)
{
	struct profile *profile = &selection->profile;

	profile_defaults(profile);
	if (selection->profile_name && profile_load(profile, selection->profile_name, err))
		return -1;
	vec_for_each(setting, &selection->overrides.list)
		if (apply_override(&profile->budget, *setting, err))
			return -1;
	return choose_cases(selection, err);
}

void selection_free(struct selection *selection)
{
	names_free(&selection->only);
	names_free(&selection->skip);
	names_free(&selection->overrides);
	case_list_free(&selection->list);
}

int selection_parse(struct selection *selection, int argc, char **argv)
{
	static const struct option options[] = { SELECTION_OPTIONS, { 0 } };
	struct error err;
	int option, index;

	while ((option = getopt_long(argc, argv, ":", options, &index)) != -1) {
		if (option < OPTION_PROFILE)
			return option_error(argv, option);
		selection_option(selection, &options[index]);
	}
	if (optind < argc)
		return usage_error(argv[0], "unexpected \"%s\"; --only chooses cases",
				   argv[optind]);
	if (!selection_resolve(selection, &err))
		return 0;
	error_print(&err);
	return EXIT_USAGE;
}
