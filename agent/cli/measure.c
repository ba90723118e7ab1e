// SPDX-License-Identifier: MIT
/* sightline measure */
#include <strings.h>

#include "cli/cli.h"
#include "cli/selection.h"
#include "measure/show.h"

#define DEFAULT_ROUNDS 5

struct request {
	struct selection selection;
	struct setup_request setup;
	u64 rounds;
	bool json;
};

static int parse_format(const struct option_def *option, const char *text, void *field,
			struct error *err)
{
	bool *json = field;

	(void)option;
	*json = !strcasecmp(text, "json");
	return *json || !strcasecmp(text, "text") ? 0 : error_set(err, "choose text or json");
}

static const struct option_def measure_options[] = {
	{ .name = "event",
	  .value = "SPEC",
	  .help = "as for perf record -e, such as cs_etm/cycacc/u or arm_spe/period=4096/u "
		  "(default: cs_etm//u; arm_spe//u on a board with SPE alone)",
	  .parse = option_string,
	  .offset = offsetof(struct request, setup.event) },
	{ .name = "sink",
	  .value = "SINK",
	  .help = "by name, kind or address: tmc_etr0, etf, 0x20070000 (default: each CPU's best)",
	  .parse = option_string,
	  .offset = offsetof(struct request, setup.sink),
	  .max = 40 },
	{ .name = "rounds",
	  .value = "N",
	  .help = "how many pairs of a traced and an untraced run are timed (default: 5)",
	  .parse = option_count,
	  .offset = offsetof(struct request, rounds),
	  .min = 1,
	  .max = MAX_MEASURE_ROUNDS },
	{ .name = "memory",
	  .value = "SIZE",
	  .help = "override budget.memory, which bounds the rings that are tried",
	  .parse = option_override,
	  .offset = offsetof(struct request, selection.overrides) },
	{ .name = "format",
	  .value = "text|json",
	  .help = "how the figures are printed (default: text)",
	  .parse = parse_format,
	  .offset = offsetof(struct request, json) },
	{ 0 },
};

static int fail(int status, const struct error *err)
{
	error_print(err);
	return status;
}

static int of_program(const struct request *request, struct setup *setup, char *const *argv)
{
	struct program program = { .argv = argv };
	AUTO_FREE char *command = NULL;
	struct measurement found;
	struct error err;
	int status = setup_for_program(setup, &err);

	if (status)
		return fail(status, &err);
	if (program_open(&program, &err) ||
	    measure_program(setup, &program, request->rounds, stderr, &found, &err))
		return fail(program.status, &err);
	command = setup_perf_command(setup, found.ring ? found.ring : setup->max_ring, argv);
	(request->json ? json_measurement : show_measurement)(setup, &found, command);
	return found.lossless ? 0 : EXIT_FAILED;
}

static int of_sinks(const struct request *request, const struct setup *setup)
{
	CLEANUP(ceilings_free) struct ceilings ceilings = { 0 };
	struct error err;
	int status;

	if (event_pmu(setup->event) == PMU_SPE)
		return usage_error("measure",
				   "SPE has no sink to measure; name a program after --");
	status = measure_ceilings(setup, stderr, &ceilings, &err);
	if (status)
		return fail(status, &err);
	(request->json ? json_ceilings : show_ceilings)(&ceilings);
	return 0;
}

static int parse_and_measure(struct request *request, int argc, char **argv)
{
	const struct profile *profile = &request->selection.profile;
	CLEANUP(board_free) struct board board = { 0 };
	struct operands program;
	struct error err;
	SETUP(setup);
	int status = options_parse(&measure_command, argc, argv, request, &program);

	if (!status)
		status = selection_resolve(&request->selection);
	if (!status)
		status = selection_probe(&request->selection, &board);
	if (status)
		return status;
	request->setup.memory = profile->budget.memory;
	request->setup.expect = &profile->expect;
	status = setup_parse(&setup, &board, &request->setup, &err);
	if (status)
		return fail(status, &err);
	program.all[program.count] = NULL;
	return program.count ? of_program(request, &setup, program.all) : of_sinks(request, &setup);
}

static int measure_main(int argc, char **argv)
{
	struct request request = { .selection.root = "", .rounds = DEFAULT_ROUNDS };
	int status = parse_and_measure(&request, argc, argv);

	selection_free(&request.selection);
	return status;
}

const struct command measure_command = {
	.name = "measure",
	.operand = "[-- PROGRAM...]",
	.summary = "find what tracing costs a program, and the ring that it needs",
	.description =
		"Runs PROGRAM many times, traced and untraced in turns, and keeps no trace. Prints "
		"the slowdown, the trace rate, what was lost and where, the smallest ring that loses "
		"nothing, and the perf record line to use. Options go before the --. The program's "
		"output is discarded.\n"
		"With no PROGRAM, raises the trace rate of a workload until each sink loses trace, "
		"and prints each sink's ceiling.",
	.groups = { { measure_options, 0 },
		    { profile_options, offsetof(struct request, selection) } },
	.main = measure_main,
};
