// SPDX-License-Identifier: MIT
/* Picks the command. */
#include <stdio.h>
#include <string.h>

#include "base/spelling.h"
#include "base/version.h"
#include "cli/cli.h"
#include "init/init.h"

static const struct command *const commands[] = {
	&run_command,	  &list_command,    &plan_command,   &tune_command,
	&measure_command, &doctor_command,  &replay_command, &decode_command,
	&collect_command, &compare_command, &fetch_command,  &workload_command,
};

static void overview(FILE *out)
{
	fputs("usage: sightline COMMAND [OPTION]...\n"
	      "Tests Arm CoreSight trace, SPE and frame-pointer unwinding on this board.\n\n",
	      out);
	array_for_each(command, commands)
		fprintf(out, "  %-10s%s\n", (*command)->name, (*command)->summary);
	fputs("\n\"sightline COMMAND --help\" lists a command's options; --version prints the version.\n\n"
	      "Exit status: 0 no case failed and at least one passed; 1 a case failed or no peer\n"
	      "confirmed the results; 2 bad usage or input; 4 nothing failed, but nothing was tested.\n",
	      out);
}

static bool asks_for_help(const char *word)
{
	return !strcmp(word, "--help") || !strcmp(word, "-h");
}

static int call(const struct command *command, int argc, char **argv)
{
	for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
		if (asks_for_help(argv[i])) {
			print_help(command);
			return 0;
		}
	}
	return command->main(argc, argv);
}

static int call_by_name(int argc, char **argv)
{
	struct suggestion suggestion = { .typed = argv[0] };

	array_for_each(command, commands) {
		if (!strcmp(argv[0], (*command)->name))
			return call(*command, argc, argv);
		suggestion_offer(&suggestion, (*command)->name);
	}
	return usage_error(NULL, "unknown command \"%s\"%s", argv[0], suggestion.text);
}

static int dispatch(int argc, char **argv)
{
	if (argc < 2) {
		overview(stderr);
		return EXIT_USAGE;
	}
	if (argc > 2 && !strcmp(argv[1], "help") && !asks_for_help(argv[2]))
		return call_by_name(2, (char *[]){ argv[2], "--help", NULL });
	if (asks_for_help(argv[1]) || !strcmp(argv[1], "help")) {
		overview(stdout);
		return 0;
	}
	if (!strcmp(argv[1], "--version")) {
		printf("sightline %s\n", sightline_version);
		return 0;
	}
	return call_by_name(argc - 1, argv + 1);
}

static int run(int argc, char **argv)
{
	int status = dispatch(argc, argv);

	if (fflush(stdout) || ferror(stdout)) {
		fprintf(stderr, "sightline: cannot write the output: %m\n");
		return status ? status : EXIT_FAILED;
	}
	return status;
}

int main(int argc, char **argv)
{
	if (is_system_init())
		init_main(run);
	return run(argc, argv);
}
