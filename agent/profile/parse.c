// SPDX-License-Identifier: MIT
/* A profile's keys: from a YAML document to a struct profile. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/spelling.h"
#include "base/text.h"
#include "profile/values.h"
#include "yaml/print.h"

struct reader {
	struct document document;
	struct profile *profile;
	const char *source;
	const char *typed; /* the value being read, before tidy_text() */
	const char *key;   /* the key being read, in its canonical spelling */
	char path[160];	   /* to that key, as typed: "cases.etm_snapshot.timeout" */
	struct error *err;
};

enum shape {
	ONE_VALUE,
	LIST,		 /* or one value */
	LIST_WITH_COMMAS /* where "a, b" is a list too */
};

struct key {
	const char *name;
	const char *example; /* NULL for a section */
	enum shape shape;
	int (*parse)(struct reader *reader, const char *text); /* called for each value */
	const char *alias;
};

static struct case_entry *this_case(struct reader *reader)
{
	return vec_last(&reader->profile->cases);
}

static int parse_board(struct reader *reader, const char *text)
{
	struct profile *profile = reader->profile;

	if (strlen(text) >= sizeof(profile->board))
		return error_set(reader->err, "longer than %zu bytes", sizeof(profile->board) - 1);
	copy_text(profile->board, text);
	profile->names_board = true;
	return 0;
}

static int parse_compatible(struct reader *reader, const char *text)
{
	*vec_push(&reader->profile->compatible.list) = xstrdup(text);
	return 0;
}

static int parse_avoided_sink(struct reader *reader, const char *text)
{
	return add_sink(&reader->profile->avoid_sinks, text, reader->err);
}

static int parse_etm_cpus(struct reader *reader, const char *text)
{
	return add_etm_cpus(&reader->profile->expect, text, reader->err);
}

static int parse_expected_sink(struct reader *reader, const char *text)
{
	return add_sink(&reader->profile->expect.sinks, text, reader->err);
}

static int parse_spe(struct reader *reader, const char *text)
{
	return parse_boolean(text, &reader->profile->expect.spe, reader->err);
}

static int parse_quantity(struct reader *reader, const char *text)
{
	return budget_set(&reader->profile->budget, reader->key, text, reader->err);
}

static int parse_thread_count(struct reader *reader, const char *text)
{
	return thread_counts_add(&reader->profile->budget.threads, text, reader->err);
}

static int parse_case_size(struct reader *reader, const char *text)
{
	return budget_set(&this_case(reader)->budget, reader->key, text, reader->err);
}

static int parse_case_timeout(struct reader *reader, const char *text)
{
	return budget_set(&this_case(reader)->budget, "case_timeout", text, reader->err);
}

static int parse_skip(struct reader *reader, const char *text)
{
	return parse_reason(text, &this_case(reader)->skip, reader->err);
}

static int parse_known_failure(struct reader *reader, const char *text)
{
	return parse_reason(text, &this_case(reader)->known_failure, reader->err);
}

static int parse_choice(const char *text, enum choice *choice, struct error *err)
{
	bool yes;

	if (parse_boolean(text, &yes, err))
		return -1;
	*choice = yes ? CHOICE_YES : CHOICE_NO;
	return 0;
}

static int parse_enable(struct reader *reader, const char *text)
{
	return parse_choice(text, &this_case(reader)->enable, reader->err);
}

static int parse_require(struct reader *reader, const char *text)
{
	return parse_choice(text, &this_case(reader)->require, reader->err);
}

static struct recording *this_recording(struct reader *reader)
{
	return vec_last(&reader->profile->recordings);
}

static int parse_recording_path(struct reader *reader, const char *text)
{
	struct recording *own = this_recording(reader);
	const char **path = &own->dir;

	(void)text;
	if (strcmp(reader->key, "folder") != 0)
		path = strcmp(reader->key, "symfs") ? &own->buildid_dir : &own->symfs;
	return parse_path(reader->typed, reader->source, path, reader->err);
}

static int parse_recording_itrace(struct reader *reader, const char *text)
{
	return parse_itrace(text, &this_recording(reader)->itrace, reader->err);
}

static const struct key top_keys[] = {
	{ "board", "my-board", ONE_VALUE, parse_board, NULL },
	{ "compatible", "\"arm,juno-r2\"", LIST, parse_compatible, NULL },
	{ .name = "expect" },
	{ "avoid_sinks", "[0x20140000]", LIST_WITH_COMMAS, parse_avoided_sink, NULL },
	{ .name = "budget" },
	{ .name = "cases" },
	{ .name = "recordings" },
	{ .name = "image" },
	{ 0 },
};

static const struct key expect_keys[] = {
	{ "etm_cpus", "all or 0-5", LIST_WITH_COMMAS, parse_etm_cpus, NULL },
	{ "sinks", "[etr, etf]", LIST_WITH_COMMAS, parse_expected_sink, NULL },
	{ "spe", "true", ONE_VALUE, parse_spe, NULL },
	{ 0 },
};

static const struct key budget_keys[] = {
	{ "memory", "16MiB", ONE_VALUE, parse_quantity, NULL },
	{ "aux_per_cpu", "128KiB", ONE_VALUE, parse_quantity, NULL },
	{ "threads", "[2, 10, 250]", LIST_WITH_COMMAS, parse_thread_count, NULL },
	{ "case_timeout", "30s", ONE_VALUE, parse_quantity, NULL },
	{ "run_timeout", "5min", ONE_VALUE, parse_quantity, NULL },
	{ 0 },
};

static const struct key case_keys[] = {
	{ "timeout", "60s", ONE_VALUE, parse_case_timeout, "case_timeout" },
	{ "memory", "16MiB", ONE_VALUE, parse_case_size, NULL },
	{ "aux_per_cpu", "128KiB", ONE_VALUE, parse_case_size, NULL },
	{ "skip", "\"hangs the board\"", ONE_VALUE, parse_skip, NULL },
	{ "known_failure", "\"needs newer firmware\"", ONE_VALUE, parse_known_failure, NULL },
	{ "enable", "true", ONE_VALUE, parse_enable, NULL },
	{ "require", "true", ONE_VALUE, parse_require, NULL },
	{ 0 },
};

static const struct key recording_keys[] = {
	{ "folder", "traces/boot", ONE_VALUE, parse_recording_path, NULL },
	{ "itrace", "i100ib", ONE_VALUE, parse_recording_itrace, NULL },
	{ "buildid_dir", "traces/.debug", ONE_VALUE, parse_recording_path, NULL },
	{ "symfs", "sysroot", ONE_VALUE, parse_recording_path, NULL },
	{ 0 },
};

static const struct key *find_key(const struct key *keys, const char *name)
{
	for (const struct key *key = keys; key->name; key++)
		if (same_name(key->name, name) || (key->alias && same_name(key->alias, name)))
			return key;
	return NULL;
}

/* Says in which section a key belongs: a valid key is usually unknown by wrong indentation. */
static const char *section_hint(const char *name)
{
	if (find_key(top_keys, name))
		return "; it belongs at the start of a line";
	if (find_key(expect_keys, name))
		return "; it belongs under \"expect:\"";
	if (find_key(budget_keys, name))
		return "; it belongs under \"budget:\"";
	if (find_key(recording_keys, name))
		return "; it belongs under a name in \"recordings:\"";
	return find_key(case_keys, name) ? "; it belongs under a name in \"cases:\"" : "";
}

static int refuse_key(struct reader *reader, const struct key *keys, const char *name)
{
	CLEANUP(buf_free) struct buf valid = { 0 };
	struct suggestion suggestion = { .typed = name };

	for (const struct key *key = keys; key->name; key++) {
		suggestion_offer(&suggestion, key->name);
		buf_printf(&valid, "%s%s", valid.len ? ", " : "", key->name);
	}
	error_write(reader->err, "unknown key%s",
		    suggestion.text[0] ? suggestion.text : section_hint(name));
	return error_fix(reader->err, "the keys here are %s", buf_text(&valid));
}

static int refuse_value(struct reader *reader, const struct key *key, const char *found)
{
	return error_set(reader->err, "found %s; expected %s, such as %s", found,
			 key->shape == ONE_VALUE ? "one value" : "a value or a list", key->example);
}

static int read_item(struct reader *reader, const struct key *key, const yaml_node_t *node)
{
	const char *separators = key->shape == LIST_WITH_COMMAS ? "," : "";
	const char *whole = node_text(node);
	AUTO_FREE char *copy = NULL;

	if (!whole)
		return refuse_value(reader, key,
				    node->type == YAML_MAPPING_NODE ? "a mapping" : "a list");
	reader->typed = whole;
	copy = xstrdup(node_is_null(node) ? "" : whole);
	for (char *rest = copy, *part; (part = strsep(&rest, separators));) {
		AUTO_FREE char *text = tidy_text(part);

		if (*text ? key->parse(reader, text) : refuse_value(reader, key, "no value"))
			return -1;
	}
	return 0;
}

static int read_value(struct reader *reader, const struct key *key, yaml_node_t *value)
{
	struct thread_counts *threads = &reader->profile->budget.threads;
	const yaml_node_t *item;

	reader->key = key->name;
	if (key->shape == ONE_VALUE)
		return read_item(reader, key, value);
	if (key->parse == parse_thread_count)
		threads->len = 0;
	for (size_t i = 0; (item = node_item(&reader->document, value, i)); i++) {
		if (item != value)
			reader->document.line = node_line(item);
		if (read_item(reader, key, item))
			return -1;
	}
	return threads->len ? 0 : refuse_value(reader, key, "an empty list");
}

/* Makes errors name this entry. The first parent bytes of reader->path name its parent. */
static void set_error_path(struct reader *reader, size_t parent, const struct mapping_entry *entry)
{
	snprintf(reader->path + parent, sizeof(reader->path) - parent, "%s%.64s", parent ? "." : "",
		 entry->key);
	reader->document.line = entry->line;
}

static int read_section(struct reader *reader, const struct key *keys, yaml_node_t *mapping)
{
	CLEANUP(entries_free) struct entries entries = { 0 };
	size_t parent = strlen(reader->path);
	u64 seen = 0;

	if (document_entries(&reader->document, mapping, &entries, reader->err))
		return -1;
	vec_for_each(entry, &entries.list) {
		const struct key *key = find_key(keys, entry->key);

		set_error_path(reader, parent, entry);
		if (!key)
			return refuse_key(reader, keys, entry->key);
		if (seen & BIT(key - keys)) {
			if (entry->merged)
				continue;
			return error_set(reader->err, "%s is given twice, once as %s; keep one",
					 key->name, key->alias);
		}
		seen |= BIT(key - keys);
		if (read_value(reader, key, entry->value))
			return -1;
	}
	return 0;
}

/* Between a glob's brackets, "-" makes a range. */
static void spell_as_case(char *name)
{
	bool in_brackets = false;

	for (char *c = name; *c; c++) {
		in_brackets = *c == '[' || (in_brackets && *c != ']');
		*c = (char)(*c == '-' && !in_brackets ? '_' : tolower((unsigned char)*c));
	}
}

static int read_case(struct reader *reader, const struct mapping_entry *entry)
{
	struct case_entry *own = vec_push(&reader->profile->cases);

	own->line = entry->line;
	own->is_glob = strpbrk(entry->key, "*?[");
	if (own->is_glob && strlen(entry->key) >= sizeof(own->name))
		return error_set(reader->err, "longer than %zu bytes", sizeof(own->name) - 1);
	copy_text(own->name, entry->key);
	spell_as_case(own->name);
	if (read_section(reader, case_keys, entry->value))
		return -1;
	if (own->require == CHOICE_YES && (own->skip || own->enable == CHOICE_NO))
		return error_set(reader->err, "\"require: true\" contradicts \"%s\"; keep one",
				 own->skip ? "skip" : "enable: false");
	return 0;
}

static int read_cases(struct reader *reader, yaml_node_t *mapping)
{
	CLEANUP(entries_free) struct entries entries = { 0 };
	size_t parent = strlen(reader->path);

	if (document_entries(&reader->document, mapping, &entries, reader->err))
		return -1;
	vec_for_each(entry, &entries.list) {
		set_error_path(reader, parent, entry);
		if (read_case(reader, entry))
			return -1;
	}
	return 0;
}

/* The value is the directory alone, or a section. */
static int read_recording(struct reader *reader, const struct mapping_entry *entry)
{
	struct recording *own = vec_push(&reader->profile->recordings);
	char *name = xstrdup(entry->key);

	spell_as_case(name);
	own->name = name;
	own->summary = "the profile's recording decodes to the samples that perf made of it";
	/* Otherwise wrong indentation would make a recording called "itrace". */
	if (find_key(recording_keys, name))
		return error_set(reader->err, "this key belongs under a recording's name");
	if (check_recording_name(name, reader->err))
		return -1;
	if (entry->value->type != YAML_MAPPING_NODE)
		return read_value(reader, find_key(recording_keys, "folder"), entry->value);
	return read_section(reader, recording_keys, entry->value);
}

static int read_recordings(struct reader *reader, yaml_node_t *mapping)
{
	CLEANUP(entries_free) struct entries entries = { 0 };
	size_t parent = strlen(reader->path);

	if (document_entries(&reader->document, mapping, &entries, reader->err))
		return error_fix(reader->err, "give each recording as \"name: directory\"");
	if (entries.list.len > MAX_RECORDINGS)
		return error_set(reader->err, "there are more than %d", MAX_RECORDINGS);
	vec_for_each(entry, &entries.list) {
		set_error_path(reader, parent, entry);
		if (read_recording(reader, entry))
			return -1;
		set_error_path(reader, parent, entry);
		if (!this_recording(reader)->dir)
			return error_set(reader->err,
					 "no directory is given; add \"folder: PATH\"");
	}
	return 0;
}

static int read_top_entry(struct reader *reader, const struct mapping_entry *entry)
{
	const struct key *key = find_key(top_keys, entry->key);

	set_error_path(reader, 0, entry);
	if (!key)
		return refuse_key(reader, top_keys, entry->key);
	if (key->parse)
		return read_value(reader, key, entry->value);
	/* "make image" reads and checks this section. */
	if (!strcmp(key->name, "image")) {
		print_node(&reader->profile->image, &reader->document, entry->value, 2);
		return 0;
	}
	if (!strcmp(key->name, "cases"))
		return read_cases(reader, entry->value);
	if (!strcmp(key->name, "recordings"))
		return read_recordings(reader, entry->value);
	return read_section(reader, strcmp(key->name, "expect") ? budget_keys : expect_keys,
			    entry->value);
}

static int read_profile(struct reader *reader, const char *text, size_t size)
{
	CLEANUP(entries_free) struct entries entries = { 0 };
	struct document *document = &reader->document;

	if (document_load(document, text, size, reader->err))
		return -1;
	if (document->root && document_entries(document, document->root, &entries, reader->err))
		return -1;
	vec_for_each(entry, &entries.list)
		if (read_top_entry(reader, entry))
			return error_context(reader->err, "%s", reader->path);
	return 0;
}

int profile_parse(struct profile *profile, const char *source, const char *text, size_t size,
		  struct error *err)
{
	struct reader reader = { .profile = profile, .source = source, .err = err };
	int result = read_profile(&reader, text, size);

	copy_text(profile->source, source);
	buf_append(&profile->text, text, size);
	if (result)
		error_write_context(err, "%s:%zu", profile->source, reader.document.line);
	document_free(&reader.document);
	return result;
}
