// SPDX-License-Identifier: MIT
/* Reads the kernel's command line. */
#include <ctype.h>
#include <string.h>

#include "init/init.h"

#define PREFIX "sightline."

/* As the kernel does it: double quotes protect spaces, and nothing escapes. */
static char *next_word(const char **line)
{
	struct buf word = { 0 };
	bool quoted = false;

	while (isspace((unsigned char)**line))
		++*line;
	if (!**line)
		return NULL;
	for (; **line && (quoted || !isspace((unsigned char)**line)); ++*line) {
		if (**line == '"')
			quoted = !quoted;
		else
			buf_append(&word, *line, 1);
	}
	return word.data ? word.data : xstrdup("");
}

/* The kernel takes - and _ for the same in a key. */
static char *to_option(const char *setting)
{
	char *option = xasprintf("--%s", setting);

	for (char *c = option; *c && *c != '='; c++)
		if (*c == '_')
			*c = '-';
	return option;
}

struct names init_arguments(const char *kernel_line)
{
	CLEANUP(names_free) struct names options = { 0 };
	struct names arguments = { 0 };
	char *word;

	while ((word = next_word(&kernel_line)) && strcmp(word, "--") != 0) {
		if (!strncmp(word, PREFIX, strlen(PREFIX)))
			*vec_push(&options.list) = to_option(word + strlen(PREFIX));
		free(word);
	}
	free(word);
	*vec_push(&arguments.list) = xstrdup("sightline");
	word = next_word(&kernel_line);
	*vec_push(&arguments.list) = word && *word != '-' ? xstrdup(word) : xstrdup("run");
	vec_for_each(option, &options.list)
		*vec_push(&arguments.list) = xstrdup(*option);
	if (word && *word == '-')
		*vec_push(&arguments.list) = xstrdup(word);
	free(word);
	while ((word = next_word(&kernel_line)))
		*vec_push(&arguments.list) = word;
	*vec_push(&arguments.list) = NULL;
	return arguments;
}
