// SPDX-License-Identifier: MIT
/* From the command line to a profile and a list of cases. */
#include "cli/selection.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/spelling.h"
#include "cli/cli.h"

static int add_globs(const struct option_def *option, const char *text, void *field,
		     struct error *err)
{
	AUTO_FREE char *copy = xstrdup(text);

	for (char *rest = copy, *glob; (glob = strsep(&rest, ","));)
		option_append(option, glob + strspn(glob, " "), field, err);
	return 0;
}

int option_override(const struct option_def *option, const char *text, void *field,
		    struct error *err)
{
	AUTO_FREE char *setting = xasprintf("%s=%s", option->name, text);

	return option_append(option, setting, field, err);
}

const struct option_def profile_options[] = {
	{ .name = "profile",
	  .value = "NAME|FILE",
	  .help = "a built-in profile or a YAML file; by default the device tree picks a "
		  "built-in profile",
	  .parse = option_string,
	  .offset = offsetof(struct selection, profile_name) },
	{ 0 },
};

const struct option_def case_options[] = {
	{ .name = "only",
	  .value = "GLOB[,GLOB]",
	  .help = "only the cases that match; may be repeated",
	  .parse = add_globs,
	  .offset = offsetof(struct selection, only) },
	{ .name = "skip",
	  .value = "GLOB[,GLOB]",
	  .help = "leave out the cases that match; may be repeated",
	  .parse = add_globs,
	  .offset = offsetof(struct selection, skip) },
	{ .name = "disturb",
	  .help = "add the opt-in cases, but for those that can crash a kernel; --only runs any "
		  "case that it names in full",
	  .parse = option_flag,
	  .offset = offsetof(struct selection, disturb) },
	{ 0 },
};

const struct option_def budget_options[] = {
	{ .name = "memory",
	  .value = "SIZE",
	  .help = "override budget.memory, as in 16MiB",
	  .parse = option_override,
	  .offset = offsetof(struct selection, overrides) },
	{ .name = "aux-per-cpu",
	  .value = "SIZE",
	  .help = "override budget.aux_per_cpu, as in 128KiB",
	  .parse = option_override,
	  .offset = offsetof(struct selection, overrides) },
	{ .name = "threads",
	  .value = "N[,N]",
	  .help = "override budget.threads, as in 2,10,250",
	  .parse = option_override,
	  .offset = offsetof(struct selection, overrides) },
	{ .name = "case-timeout",
	  .value = "TIME",
	  .help = "override budget.case_timeout, as in 30s",
	  .parse = option_override,
	  .offset = offsetof(struct selection, overrides) },
	{ .name = "run-timeout",
	  .value = "TIME",
	  .help = "override budget.run_timeout, as in 5min",
	  .parse = option_override,
	  .offset = offsetof(struct selection, overrides) },
	{ 0 },
};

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

static bool names_in_full(const struct names *globs, const char *name)
{
	vec_for_each(glob, &globs->list)
		if (!strcasecmp(*glob, name))
			return true;
	return false;
}

/* A glob is not enough to start a case that disturbs the board. */
static bool may_disturb(const struct selection *selection, const struct test_case *test)
{
	return selection->disturb || names_in_full(&selection->only, test->name) ||
	       case_rule(&selection->profile, test).enable == CHOICE_YES;
}

bool selection_asks_for(const struct selection *selection, const struct test_case *test)
{
	if (test->def->opt_in == OPT_IN_DISTURB)
		return may_disturb(selection, test);
	return !test->def->opt_in || names_in_full(&selection->only, test->name);
}

static bool chosen(const struct selection *selection, const struct test_case *test)
{
	if (case_rule(&selection->profile, test).enable == CHOICE_NO &&
	    !names_in_full(&selection->only, test->name))
		return false;
	return (selection->lists_opt_in || selection_asks_for(selection, test)) &&
	       (!selection->only.list.len || matches(&selection->only, test->name)) &&
	       !matches(&selection->skip, test->name);
}

/* Whether some budget.threads would make a case of that name. */
static bool names_thread_count(const char *name)
{
	struct thread_counts counts = { 0 };
	const char *number = strrchr(name, '_');
	const struct case_def *def;
	AUTO_FREE char *stem = NULL;
	struct error err;

	if (!number || thread_counts_add(&counts, number + 1, &err))
		return false;
	stem = xasprintf("%.*s", (int)(number - name), name);
	def = catalog_find(stem);
	return def && def->variants == VARIANTS_THREADS &&
	       !strcmp(name, case_with_threads(def, counts.list[0]).name);
}

/* A mistyped --only would leave a case out, and a mistyped --skip would run a harmful one. */
static int check_glob(const struct case_list *list, const char *option, const char *glob,
		      struct error *err)
{
	struct suggestion suggestion = { .typed = glob };

	vec_for_each(test, &list->cases)
		if (!fnmatch(glob, test->name, FNM_CASEFOLD))
			return 0;
	vec_for_each(test, &list->cases)
		suggestion_offer(&suggestion, test->name);
	error_write(err, "%s \"%s\" matches no case%s", option, glob, suggestion.text);
	return error_fix(err, "\"sightline list\" names them");
}

static int refuse_to_leave_out(const struct test_case *test, struct error *err)
{
	error_write(err, "%s cannot be left out while a case of its family runs", test->name);
	return error_fix(err, "if the board is known to be broken, give the case a known_failure");
}

/* A profile must stay valid under any --threads. */
static bool matches_thread_count(const struct case_list *list, const char *glob)
{
	vec_for_each(test, &list->cases) {
		if (!test->threads)
			continue;
		for (u32 count = 1; count <= MAX_THREADS; count++)
			if (!fnmatch(glob, case_with_threads(test->def, count).name, 0))
				return true;
		break;
	}
	return false;
}

static int check_glob_entry(const struct case_list *list, const struct case_entry *entry,
			    struct error *err)
{
	const struct test_case *presence = NULL;

	if (check_glob(list, "cases:", entry->name, err))
		return matches_thread_count(list, entry->name) ? 0 : -1;
	if (!entry->skip && !entry->known_failure && entry->enable != CHOICE_NO)
		return 0;
	vec_for_each(test, &list->cases) {
		if (fnmatch(entry->name, test->name, 0) != 0)
			continue;
		if (!test->def->inspect)
			return 0;
		presence = test;
	}
	error_write(err, "cases.%s: a glob cannot skip, leave out or excuse %s", entry->name,
		    presence ? presence->name : "a presence case");
	return error_fix(err, "give the case a known_failure under its full name");
}

static int check_entry(const struct case_list *list, const struct case_entry *entry,
		       struct error *err)
{
	struct suggestion suggestion = { .typed = entry->name };

	if (entry->is_glob)
		return check_glob_entry(list, entry, err);
	if (names_thread_count(entry->name))
		return 0;
	vec_for_each(test, &list->cases) {
		if (strcmp(test->name, entry->name) != 0)
			suggestion_offer(&suggestion, test->name);
		else if (test->def->inspect && (entry->skip || entry->enable == CHOICE_NO))
			return refuse_to_leave_out(test, err);
		else
			return 0;
	}
	error_write(err, "cases.%s: no such case%s", entry->name, suggestion.text);
	return error_fix(err, "\"sightline list\" names them");
}

static int check_names(const struct selection *selection, const struct case_list *all,
		       struct error *err)
{
	vec_for_each(entry, &selection->profile.cases)
		if (check_entry(all, entry, err))
			return error_context(err, "%s:%zu", selection->profile.source, entry->line);
	vec_for_each(glob, &selection->only.list)
		if (check_glob(all, "--only", *glob, err))
			return -1;
	/* One command line may serve profiles with different thread counts. */
	vec_for_each(glob, &selection->skip.list)
		if (!names_thread_count(*glob) && check_glob(all, "--skip", *glob, err))
			return -1;
	return 0;
}

/* Sets *first to the case from which the choosing begins. */
static int find_start(const struct selection *selection, const struct case_list *all, size_t *first,
		      struct error *err)
{
	vec_for_each(test, &all->cases) {
		if (strcasecmp(test->name, selection->start_after) != 0 ||
		    !(chosen(selection, test) || test->def->inspect))
			continue;
		*first = (size_t)(test - all->cases.items) + 1;
		return 0;
	}
	return error_set(err, "--start-after: \"%s\" is none of the cases chosen",
			 selection->start_after);
}

static int choose_cases(struct selection *selection, struct error *err)
{
	CLEANUP(case_list_free) struct case_list all = catalog(&selection->profile);
	u64 pmus = 0;
	size_t first = 0;

	if (check_names(selection, &all, err) ||
	    (selection->start_after && find_start(selection, &all, &first, err)))
		return -1;
	for (size_t i = first; i < all.cases.len; i++)
		if (chosen(selection, &all.cases.items[i]))
			pmus |= BIT(all.cases.items[i].def->needs.pmu);
	vec_for_each(test, &all.cases) {
		/* The case that --start-after names may have killed the board. */
		bool with_family = test->def->inspect && pmus & BIT(test->def->needs.pmu) &&
				   test + 1 != all.cases.items + first;

		test->may_disturb = may_disturb(selection, test);
		if (with_family && names_in_full(&selection->skip, test->name))
			return refuse_to_leave_out(test, err);
		if (with_family || (test >= all.cases.items + first && chosen(selection, test)))
			*vec_push(&selection->list.cases) = *test;
	}
	if (selection->list.cases.len)
		return 0;
	if (first)
		return error_set(err, "--start-after: %s is the last case", selection->start_after);
	return error_set(
		err,
		"no case is left, after --skip and \"enable: false\", and without those that need --disturb or their full name");
}

static int resolve(struct selection *selection, struct error *err)
{
	struct profile *profile = &selection->profile;
	struct stat root;

	profile_defaults(profile);
	if (!stat(selection->root, &root) && S_ISREG(root.st_mode)) {
		error_write(err, "--root: %s is a file, not a saved tree", selection->root);
		return error_fix(err,
				 "unpack the archive with \"tar -xf\", and name the directory");
	}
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

int selection_resolve(struct selection *selection)
{
	struct error err;

	if (!resolve(selection, &err))
		return 0;
	error_print(&err);
	return EXIT_USAGE;
}

int selection_parse(struct selection *selection, const struct command *command, int argc,
		    char **argv, void *values)
{
	struct operands operands;

	if (options_parse(command, argc, argv, values, &operands))
		return EXIT_USAGE;
	if (operands.first)
		return usage_error(command->name, "unexpected \"%s\"%s", operands.first,
				   command == &doctor_command ? "" : "; --only chooses cases");
	return selection_resolve(selection);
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

int selection_probe(struct selection *selection, struct board *board)
{
	struct error err;

	if (board_probe(board, selection->root, &selection->profile.avoid_sinks, &err)) {
		error_print(&err);
		return EXIT_USAGE;
	}
	profile_scale_defaults(&selection->profile, board);
	vec_for_each(name, &selection->profile.avoid_sinks.list)
		check_avoided(board, *name);
	return 0;
}
