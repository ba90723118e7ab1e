// SPDX-License-Identifier: MIT
/* From the command line to a profile and a list of cases. */
#include "cli/selection.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "cli/cli.h"
#include "profile/spelling.h"

static const struct option shared_options[] = {
	{ "profile", required_argument, NULL, OPTION_PROFILE },
	{ "only", required_argument, NULL, OPTION_ONLY },
	{ "skip", required_argument, NULL, OPTION_SKIP },
	{ "disturb", no_argument, NULL, OPTION_DISTURB },
	{ "memory", required_argument, NULL, OPTION_BUDGET },
	{ "aux-per-cpu", required_argument, NULL, OPTION_BUDGET },
	{ "threads", required_argument, NULL, OPTION_BUDGET },
	{ "case-timeout", required_argument, NULL, OPTION_BUDGET },
	{ "run-timeout", required_argument, NULL, OPTION_BUDGET },
	{ 0 },
};

static void add_globs(struct names *globs, const char *list)
{
	AUTO_FREE char *copy = xstrdup(list);

	for (char *rest = copy, *glob; (glob = strsep(&rest, ","));)
		*vec_push(&globs->list) = xstrdup(glob + strspn(glob, " "));
}

static int apply_override(struct profile *profile, const char *setting, struct error *err)
{
	AUTO_FREE char *key = xstrdup(setting);
	char *value = key;

	strsep(&value, "=");
	return profile_override(profile, key, value, err) ? error_context(err, "--%.80s", setting) :
							    0;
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
	enum choice enable = profile_rule(&selection->profile, test->name).enable;
	bool named = false;

	vec_for_each(glob, &selection->only.list)
		named |= !strcasecmp(*glob, test->name);
	if (enable == CHOICE_UNSAID && test->def->opt_in && !selection->disturb)
		enable = CHOICE_NO;
	if (enable == CHOICE_NO && !named)
		return false;
	return (!selection->only.list.len || matches(&selection->only, test->name)) &&
	       !matches(&selection->skip, test->name);
}

/* Whether some budget.threads would make a case of that name. */
static bool names_thread_count(const char *name)
{
	struct thread_counts counts = { 0 };
	const char *number = strrchr(name, '_');
	AUTO_FREE char *proper = NULL;
	struct error err;

	if (!number || thread_counts_add(&counts, number + 1, &err))
		return false;
	proper = xasprintf("%s_%u", etm_threads.name, counts.list[0]);
	return !strcmp(name, proper);
}

static int check_entry(const struct case_list *list, const struct case_entry *entry,
		       struct error *err)
{
	struct suggestion suggestion = { .typed = entry->name };

	if (names_thread_count(entry->name))
		return 0;
	vec_for_each(test, &list->cases) {
		if (!strcmp(test->name, entry->name))
			return 0;
		suggestion_offer(&suggestion, test->name);
	}
	error_write(err, "cases.%s: no such case%s", entry->name, suggestion.text);
	return error_fix(err, "\"sightline list\" names them");
}

static int choose_cases(struct selection *selection, struct error *err)
{
	CLEANUP(case_list_free) struct case_list all = catalog(&selection->profile);

	vec_for_each(entry, &selection->profile.cases)
		if (check_entry(&all, entry, err))
			return error_context(err, "%s:%zu", selection->profile.source, entry->line);
	vec_for_each(glob, &selection->only.list)
		if (check_glob(&all, *glob, err))
			return -1;
	vec_for_each(test, &all.cases)
		if (chosen(selection, test))
			*vec_push(&selection->list.cases) = *test;
	if (selection->list.cases.len)
		return 0;
	return error_set(
		err,
		"no case is left, after --skip and \"enable: false\", and without those that need --disturb");
}

static int resolve(struct selection *selection, struct error *err)
{
	struct profile *profile = &selection->profile;

	profile_defaults(profile);
	if (selection->profile_name ? profile_load(profile, selection->profile_name, err) :
				      profile_choose(profile, selection->root, err))
		return -1;
	vec_for_each(setting, &selection->overrides.list)
		if (apply_override(profile, *setting, err))
			return -1;
	return choose_cases(selection, err);
}

void selection_free(struct selection *selection)
{
	names_free(&selection->only);
	names_free(&selection->skip);
	names_free(&selection->overrides);
	profile_free(&selection->profile);
	case_list_free(&selection->list);
}

static void take_option(struct selection *selection, const struct option *option, const char *value)
{
	if (option->val == OPTION_PROFILE)
		selection->profile_name = value;
	else if (option->val == OPTION_ONLY)
		add_globs(&selection->only, value);
	else if (option->val == OPTION_DISTURB)
		selection->disturb = true;
	else if (option->val == OPTION_SKIP)
		add_globs(&selection->skip, value);
	else
		*vec_push(&selection->overrides.list) = xasprintf("%s=%s", option->name, value);
}

static const struct option *find_option(const struct option *options, struct suggestion *word)
{
	for (const struct option *option = options; option && option->name; option++) {
		AUTO_FREE char *name = xasprintf("--%s", option->name);

		if (same_name(name, word->typed))
			return option;
		suggestion_offer(word, name);
	}
	return NULL;
}

/* Not getopt_long(), which would take a mistyped "sightline.mem=" for short for --memory. */
static int parse_options(struct selection *selection, int argc, char **argv,
			 const struct option *own_options, option_fn *take_own, void *arg)
{
	int status = 0;

	for (int i = 1; i < argc && !status; i++) {
		AUTO_FREE char *name = xstrdup(argv[i]);
		struct suggestion word = { .typed = name };
		const struct option *own, *option;
		const char *value = strchr(argv[i], '=');

		if (*name != '-')
			return usage_error(argv[0], "unexpected \"%s\"; --only chooses cases",
					   name);
		name[strcspn(name, "=")] = '\0';
		own = find_option(own_options, &word);
		option = own ? own : find_option(shared_options, &word);
		if (!option)
			return usage_error(argv[0], "unknown option %s%s", name, word.text);
		if (value && option->has_arg == no_argument)
			return usage_error(argv[0], "%s takes no value", name);
		if (value)
			value++;
		else if (option->has_arg != required_argument)
			value = "";
		else if (++i < argc)
			value = argv[i];
		else
			return usage_error(argv[0], "%s needs a value", name);
		if (own)
			status = take_own(option->val, value, arg);
		else
			take_option(selection, option, value);
	}
	return status;
}

int selection_parse(struct selection *selection, int argc, char **argv,
		    const struct option *own_options, option_fn *take_own, void *arg)
{
	int status = parse_options(selection, argc, argv, own_options, take_own, arg);
	struct error err;

	if (status || !resolve(selection, &err))
		return status;
	error_print(&err);
	return EXIT_USAGE;
}

/* Not an error, since the sink's driver may just not be loaded. But it may be a slip. */
static void check_avoided(const struct board *board, const char *name)
{
	vec_for_each(sink, &board->etm.avoided)
		if (sink_matches(sink, name))
			return;
	if (board->etm.sinks.len)
		fprintf(stderr, "sightline: avoid_sinks: \"%s\" is no sink of this board\n", name);
}

int selection_probe(const struct selection *selection, struct board *board)
{
	struct error err;

	if (board_probe(board, selection->root, &selection->profile.avoid_sinks, &err)) {
		error_print(&err);
		return EXIT_USAGE;
	}
	vec_for_each(name, &selection->profile.avoid_sinks.list)
		check_avoided(board, *name);
	return 0;
}
