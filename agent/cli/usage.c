// SPDX-License-Identifier: MIT
/* Prints a command's help, and errors in its command line. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/status.h"
#include "cli/options.h"

#define LINE_WIDTH 80
#define HELP_COLUMN 27

/* Breaks lines between words. The output is at column indent already. */
static void print_wrapped(const char *text, int indent)
{
	for (int column = indent; *text; text += *text != '\0') {
		int len = (int)strcspn(text, " \n");

		if (column > indent && column + 1 + len > LINE_WIDTH) {
			printf("\n%*s", indent, "");
			column = indent;
		}
		column += printf("%s%.*s", column > indent ? " " : "", len, text);
		text += len;
		if (*text == '\n') {
			printf("\n\n%*s", indent, "");
			column = indent;
		}
	}
	putchar('\n');
}

static void print_option(const struct option_def *option)
{
	int column = printf("  --%s%s%s  ", option->name, option->value ? " " : "",
			    option->value ? option->value : "");

	printf("%*s", MAX(HELP_COLUMN - column, 0), "");
	print_wrapped(option->help, HELP_COLUMN);
}

void print_help(const struct command *command)
{
	bool has_options = command->groups[0].options;
	const char *options = has_options ? " [OPTION]..." : "";
	const char *operand = command->operand ? command->operand : "";
	bool options_first = strstr(operand, "--");

	printf("usage: sightline %s%s%s%s%s\n\n", command->name, options_first ? options : "",
	       *operand ? " " : "", operand, options_first ? "" : options);
	print_wrapped(command->description, 0);
	if (has_options)
		putchar('\n');
	array_for_each(group, command->groups)
		for (const struct option_def *option = group->options; option && option->name;
		     option++)
			print_option(option);
}

int usage_error(const char *command, const char *fmt, ...)
{
	va_list args;

	fputs("sightline: ", stderr);
	va_start(args, fmt);
	vfprintf(stderr, fmt, args);
	va_end(args);
	fprintf(stderr, "\nTry \"sightline %s%s--help\".\n", command ? command : "",
		command ? " " : "");
	return EXIT_USAGE;
}
