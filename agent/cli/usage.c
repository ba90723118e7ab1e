// SPDX-License-Identifier: MIT
/* Complaints about the command line. */
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"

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

int option_error(char **argv, int option)
{
	const char *word = argv[optind - 1];

	if (option == ':')
		return usage_error(argv[0], "%s needs a value", word);
	if (optopt && strncmp(word, "--", 2) != 0)
		return usage_error(argv[0], "unknown option -%c", optopt);
	return usage_error(argv[0], "unknown option %s", word);
}
