// SPDX-License-Identifier: MIT
/* Block style, with each alias written out. */
#include "yaml/print.h"

#include <string.h>

void print_string(struct buf *out, const char *text, bool utf8)
{
	buf_printf(out, "\"");
	for (const u8 *c = (const u8 *)text; *c; c++) {
		bool plain = *c > 0x7f ? utf8 : *c >= ' ' && *c <= '~' && *c != '"' && *c != '\\';

		buf_printf(out, plain ? "%c" : "\\x%02x", *c);
	}
	buf_printf(out, "\"");
}

/* Quotes would turn a number into a string. */
static void print_scalar(struct buf *out, const yaml_node_t *node)
{
	const char *text = node_text(node);

	if (text && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && !strchr(text, '\n'))
		buf_printf(out, "%s", text);
	else
		print_string(out, text ? text : "", true);
}

void print_node(struct buf *out, struct document *document, yaml_node_t *node, int indent)
{
	yaml_node_t *item;

	if (node->type == YAML_SCALAR_NODE) {
		buf_printf(out, " ");
		print_scalar(out, node);
		buf_printf(out, "\n");
		return;
	}
	if (node->type == YAML_SEQUENCE_NODE) {
		buf_printf(out, "%s\n", node_item(document, node, 0) ? "" : " []");
		for (size_t i = 0; (item = node_item(document, node, i)); i++) {
			buf_printf(out, "%*s-", indent, "");
			print_node(out, document, item, indent + 2);
		}
		return;
	}
	buf_printf(out, "%s\n",
		   node->data.mapping.pairs.start < node->data.mapping.pairs.top ? "" : " {}");
	for (yaml_node_pair_t *pair = node->data.mapping.pairs.start;
	     pair < node->data.mapping.pairs.top; pair++) {
		buf_printf(out, "%*s", indent, "");
		print_scalar(out, yaml_document_get_node(&document->yaml, pair->key));
		buf_printf(out, ":");
		print_node(out, document, yaml_document_get_node(&document->yaml, pair->value),
			   indent + 2);
	}
}
