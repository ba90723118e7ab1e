// SPDX-License-Identifier: MIT
/* Finds the profile to use, and the settings that apply to one case. */
#include "profile/profile.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/spelling.h"
#include "base/text.h"
#include "probe/board.h"
#include "probe/sysroot.h"
#include "profile/builtin.h"
#include "yaml/document.h"

#define FALLBACK "generic"

#define for_each_builtin(it) \
	for (const struct builtin_profile *it = builtin_profiles; (it)->name; (it)++)

void profile_free(struct profile *profile)
{
	buf_free(&profile->text);
	buf_free(&profile->image);
	names_free(&profile->compatible);
	names_free(&profile->expect.sinks);
	names_free(&profile->avoid_sinks);
	vec_for_each(entry, &profile->cases) {
		free(entry->skip);
		free(entry->known_failure);
	}
	vec_free(&profile->cases);
	vec_for_each(own, &profile->recordings) {
		const char *texts[] = { own->name, own->itrace, own->dir, own->buildid_dir,
					own->symfs };

		array_for_each(text, texts)
			free((char *)*text);
	}
	vec_free(&profile->recordings);
}

static int load_builtin(struct profile *profile, const struct builtin_profile *builtin,
			struct error *err)
{
	snprintf(profile->origin, sizeof(profile->origin), "%s (built in, chosen by name)",
		 builtin->name);
	if (profile_parse(profile, builtin->name, builtin->text, strlen(builtin->text), err))
		return -1;
	profile->names_board = profile->compatible.list.len;
	return 0;
}

static int refuse_name(const char *name, struct error *err)
{
	CLEANUP(buf_free) struct buf known = { 0 };
	struct suggestion suggestion = { .typed = name };

	for_each_builtin(builtin) {
		suggestion_offer(&suggestion, builtin->name);
		buf_printf(&known, "%s%s", known.len ? ", " : "", builtin->name);
	}
	error_write(err, "the profile \"%s\" is neither a file nor built in%s", name,
		    suggestion.text);
	return error_fix(err, "the built-in profiles are %s", buf_text(&known));
}

int profile_load(struct profile *profile, const char *name, struct error *err)
{
	CLEANUP(buf_free) struct buf text = { 0 };

	for_each_builtin(builtin)
		if (same_name(builtin->name, name))
			return load_builtin(profile, builtin, err);
	if (!strchr(name, '/') && !file_exists("%s", name))
		return refuse_name(name, err);
	if (file_read(name, MAX_YAML_SIZE, &text, err))
		return error_context(err, "cannot read the profile");
	/* A failed "sightline tune >FILE" leaves an empty file, which would expect no hardware. */
	if (strspn(buf_text(&text), " \t\r\n") == text.len) {
		error_write(err, "%s:1: the profile is empty", name);
		return error_fix(err, "for the defaults, use --profile " FALLBACK);
	}
	copy_text(profile->board, name);
	snprintf(profile->origin, sizeof(profile->origin), "%.255s (file)", name);
	return profile_parse(profile, name, buf_text(&text), text.len, err);
}

/* Like the kernel, compares compatible strings without regard to letter case. */
static bool claims(const struct builtin_profile *builtin, const char *compatible)
{
	CLEANUP(profile_free) struct profile profile;
	struct error err;

	profile_defaults(&profile);
	if (!strcasestr(builtin->text, compatible) || load_builtin(&profile, builtin, &err))
		return false;
	vec_for_each(claim, &profile.compatible.list)
		if (!strcasecmp(*claim, compatible))
			return true;
	return false;
}

int profile_choose(struct profile *profile, const char *root, struct error *err)
{
	/* A board that boots by ACPI has no compatible strings. */
	CLEANUP(names_free)
	struct names compatibles =
		sysroot_strings(&(struct sysroot){ .root = root }, DEVICE_TREE_DIR "/compatible");

	vec_for_each(compatible, &compatibles.list) {
		for_each_builtin(builtin) {
			if (!claims(builtin, *compatible))
				continue;
			if (load_builtin(profile, builtin, err))
				return -1;
			snprintf(profile->origin, sizeof(profile->origin),
				 "%s (built in, chosen by compatible \"%s\")", builtin->name,
				 *compatible);
			return 0;
		}
	}
	if (profile_load(profile, FALLBACK, err))
		return -1;
	snprintf(profile->origin, sizeof(profile->origin),
		 FALLBACK " (built in; no profile matches this board)");
	return 0;
}

int profile_override(struct profile *profile, const char *name, const char *value,
		     struct error *err)
{
	if (budget_set(&profile->overrides, name, value, err))
		return -1;
	return budget_set(&profile->budget, name, value, err);
}

static void apply_limits(struct case_rule *rule, const struct case_entry *entry)
{
	const struct {
		u64 *value, given;
		char *set_by;
		const char *key;
	} limits[] = {
		{ &rule->budget.case_timeout, entry->budget.case_timeout, rule->timeout_key,
		  "timeout" },
		{ &rule->budget.memory, entry->budget.memory, rule->memory_key, "memory" },
		{ &rule->budget.aux_per_cpu, entry->budget.aux_per_cpu, rule->aux_key,
		  "aux_per_cpu" },
	};

	array_for_each(limit, limits) {
		if (!limit->given)
			continue;
		*limit->value = limit->given;
		snprintf(limit->set_by, sizeof(rule->memory_key), "cases.%s.%s", entry->name,
			 limit->key);
	}
}

static void apply_overrides(struct case_rule *rule, const struct budget *overrides)
{
	if (overrides->case_timeout) {
		rule->budget.case_timeout = overrides->case_timeout;
		copy_text(rule->timeout_key, "--case-timeout");
	}
	if (overrides->memory) {
		rule->budget.memory = overrides->memory;
		copy_text(rule->memory_key, "--memory");
	}
	if (overrides->aux_per_cpu) {
		rule->budget.aux_per_cpu = overrides->aux_per_cpu;
		copy_text(rule->aux_key, "--aux-per-cpu");
	}
}

/* A glob is not enough to start a case that disturbs the board, or that the profile skips. */
static void apply_entry(struct case_rule *rule, const struct case_entry *entry, bool presence)
{
	apply_limits(rule, entry);
	if (entry->require)
		rule->required_by = entry->require == CHOICE_YES ? entry->name : NULL;
	if (entry->is_glob && presence)
		return;
	if (entry->skip || (entry->require == CHOICE_YES && !entry->is_glob))
		rule->skip = entry->skip;
	if (entry->known_failure)
		rule->known_failure = entry->known_failure;
	if (entry->enable)
		rule->enable = entry->is_glob && entry->enable == CHOICE_YES ? CHOICE_UNSET :
									       entry->enable;
}

static struct case_rule combine_entries(const struct profile *profile, const char *case_name,
					bool presence)
{
	struct case_rule rule = { .budget = profile->budget,
				  .timeout_key = "budget.case_timeout",
				  .memory_key = "budget.memory",
				  .aux_key = "budget.aux_per_cpu" };

	vec_for_each(entry, &profile->cases)
		if (entry->is_glob && !fnmatch(entry->name, case_name, 0))
			apply_entry(&rule, entry, presence);
	vec_for_each(entry, &profile->cases)
		if (!strcmp(entry->name, case_name))
			apply_entry(&rule, entry, presence);
	apply_overrides(&rule, &profile->overrides);
	if (rule.skip)
		rule.required_by = NULL;
	return rule;
}

struct case_rule profile_rule(const struct profile *profile, const char *case_name)
{
	return combine_entries(profile, case_name, false);
}

struct case_rule profile_presence_rule(const struct profile *profile, const char *case_name)
{
	return combine_entries(profile, case_name, true);
}
