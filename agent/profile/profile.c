// SPDX-License-Identifier: MIT
/* Reads a profile's YAML. */
#include "profile/profile.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <yaml.h>

#include "base/file.h"
#include "profile/builtin.h"

#define LARGEST_PROFILE MIB

struct reader {
	const char *source;
	yaml_document_t document;
	struct profile *profile;
	struct error *err;
};

typedef int entry_fn(struct reader *reader, const char *key, yaml_node_t *value);

static const char *scalar(const yaml_node_t *node)
{
	return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

static int locate(struct reader *reader, const yaml_node_t *node)
{
	return error_context(reader->err, "%s:%zu", reader->source, node->start_mark.line + 1);
}

static int read_mapping(struct reader *reader, yaml_node_t *node, entry_fn *read_entry)
{
	if (node->type != YAML_MAPPING_NODE) {
		error_write(reader->err, "expected lines of \"key: value\"");
		return locate(reader, node);
	}
	for (yaml_node_pair_t *pair = node->data.mapping.pairs.start;
	     pair < node->data.mapping.pairs.top; pair++) {
		yaml_node_t *key = yaml_document_get_node(&reader->document, pair->key);
		const char *name = scalar(key) ? scalar(key) : "";

		for (yaml_node_pair_t *before = node->data.mapping.pairs.start; before < pair;
		     before++) {
			if (!strcasecmp(name, scalar(yaml_document_get_node(&reader->document,
									    before->key)))) {
				error_write(reader->err, "%s: given twice", name);
				return locate(reader, key);
			}
		}
		if (read_entry(reader, name,
			       yaml_document_get_node(&reader->document, pair->value)))
			return -1;
	}
	return 0;
}

/* A list of scalars is joined by commas, as a command line would give it. */
static int flatten(struct reader *reader, const yaml_node_t *node, struct buf *text)
{
	if (scalar(node))
		buf_printf(text, "%s", scalar(node));
	else if (node->type != YAML_SEQUENCE_NODE)
		return error_set(reader->err, "expected a value, or a list of them");
	else
		for (yaml_node_item_t *id = node->data.sequence.items.start;
		     id < node->data.sequence.items.top; id++) {
			const char *item = scalar(yaml_document_get_node(&reader->document, *id));

			if (!item || text->len > LARGEST_PROFILE)
				return error_set(reader->err,
						 "expected a short list of plain values");
			buf_printf(text, "%s%s", text->len ? "," : "", item);
		}
	return 0;
}

static int read_budget_entry(struct reader *reader, const char *key, yaml_node_t *value)
{
	CLEANUP(buf_free) struct buf text = { 0 };

	if (!flatten(reader, value, &text) &&
	    !budget_set(&reader->profile->budget, key, buf_text(&text), reader->err))
		return 0;
	error_write_context(reader->err, "budget.%s", key);
	return locate(reader, value);
}

static int read_top_entry(struct reader *reader, const char *key, yaml_node_t *value)
{
	struct profile *profile = reader->profile;

	if (!strcasecmp(key, "budget"))
		return read_mapping(reader, value, read_budget_entry);
	if (!strcasecmp(key, "board") && scalar(value)) {
		snprintf(profile->board, sizeof(profile->board), "%s", scalar(value));
		return 0;
	}
	error_write(reader->err, "%s: expected \"board: NAME\" or \"budget:\"", key);
	return locate(reader, value);
}

int profile_parse(struct profile *profile, const char *source, const char *text, size_t size,
		  struct error *err)
{
	struct reader reader = { .source = source, .profile = profile, .err = err };
	CLEANUP(yaml_parser_delete) yaml_parser_t parser;
	yaml_node_t *root;
	int result = 0;

	yaml_parser_initialize(&parser);
	yaml_parser_set_input_string(&parser, (const u8 *)text, size);
	if (!yaml_parser_load(&parser, &reader.document))
		return error_set(err, "%s:%zu: %s", source, parser.problem_mark.line + 1,
				 parser.problem);
	root = yaml_document_get_root_node(&reader.document);
	if (root)
		result = read_mapping(&reader, root, read_top_entry);
	yaml_document_delete(&reader.document);
	return result;
}

int profile_load(struct profile *profile, const char *name, struct error *err)
{
	CLEANUP(buf_free) struct buf text = { 0 };

	for (const struct builtin_profile *builtin = builtin_profiles; builtin->name; builtin++)
		if (!strcmp(builtin->name, name))
			return profile_parse(profile, name, builtin->text, strlen(builtin->text),
					     err);
	if (file_read(name, LARGEST_PROFILE, &text, err))
		return error_context(err, "cannot read the profile");
	snprintf(profile->board, sizeof(profile->board), "%s", name);
	return profile_parse(profile, name, buf_text(&text), text.len, err);
}
