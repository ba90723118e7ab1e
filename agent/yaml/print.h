/* SPDX-License-Identifier: MIT */
/* Writes strings and nodes as YAML. libyaml's emitter is left out of the agent, for its size. */
#pragma once

#include "yaml/document.h"

/* In double quotes. Text from a profile is UTF-8; text from the board may be any bytes. */
void print_string(struct buf *out, const char *text, bool utf8);
/* What follows a key's colon, to the end of the value's last line. */
void print_node(struct buf *out, struct document *document, yaml_node_t *node, int indent);
