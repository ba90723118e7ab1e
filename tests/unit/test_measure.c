// SPDX-License-Identifier: MIT
/* The parts of "measure" that need no trace hardware. */
#include <setjmp.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "forge.h"
#include "measure/counter.h"
#include "measure/spec.h"
#include "measure/tally.h"

#include <cmocka.h>

static void assert_event(const char *typed, const char *event, const char *pmu, const char *sink)
{
	struct setup setup = { 0 };
	struct error err;

	assert_int_equal(spec_parse(&setup, typed, &err), 0);
	assert_string_equal(setup.event, event);
	assert_string_equal(setup.pmu, pmu);
	assert_string_equal(setup.sink, sink);
}

static void events_as_people_type_them(void **state)
{
	(void)state;
	assert_event("cs_etm", "cs_etm//u", "cs_etm", "");
	assert_event("cs_etm//", "cs_etm//", "cs_etm", "");
	assert_event("CS_ETM/cycacc, @TMC_ETR0/UK", "cs_etm/cycacc/uk", "cs_etm", "tmc_etr0");
	assert_event("arm_spe_1/period=0x400,jitter=0/u", "arm_spe/period=1024,jitter=0/u",
		     "arm_spe_1", "");
}

static void a_slip_in_an_event_is_refused(void **state)
{
	static const char *const slips[][2] = {
		{ "cycles", "neither" },
		{ "cs_etm/cycacc", "slash" },
		{ "cs_etm//pp", "modifiers" },
		{ "cs_etm//u/", "modifiers" },
		{ "arm_spe/period=4k/u", "period" },
		{ "arm_spe/period=0/u", "period" },
		{ "arm_spe/freq=99/u", "freq" },
		{ "cs_etm/period=5/u", "period" },
		{ "cs_etm/cycacc,,/u", "no term" },
		{ "cs_etm/@/u", "no term" },
		{ "cs_etm/sinkid=7/u", "name the sink" },
	};

	(void)state;
	array_for_each(slip, slips) {
		struct setup setup = { 0 };
		struct error err;

		assert_int_equal(spec_parse(&setup, (*slip)[0], &err), -1);
		assert_contains(err.cause, (*slip)[1]);
	}
}

static struct tally tally_of(enum sink_kind kind, u64 sink_size, struct aux_block block)
{
	struct record_config config = { .event = "cs_etm//u",
					.aux_size = 256 * KIB,
					.sink.kind = kind,
					.sink_size = sink_size };
	struct tally tally = { 0 };

	tally_block(&tally, &config, &block);
	return tally;
}

static struct aux_block cut(u64 offset, u64 size)
{
	return (struct aux_block){ .offset = offset,
				   .reported_size = size,
				   .flags = PERF_AUX_FLAG_TRUNCATED };
}

/* As tmc_update_etf_buffer(), tmc_update_etr_buffer() and the TRBE driver flag their blocks. */
static void each_loss_has_its_place(void **state)
{
	struct aux_block at_limit = { .reported_size = 128 * KIB,
				      .flags = PERF_AUX_FLAG_COLLISION };

	(void)state;
	assert_int_equal(tally_of(SINK_ETF, 64 * KIB, cut(0, 64 * KIB)).lost.sink, 1);
	assert_int_equal(tally_of(SINK_ETF, 64 * KIB, cut(250 * KIB, 6 * KIB - 16)).lost.ring, 1);
	assert_int_equal(tally_of(SINK_ETR, MIB, cut(0, 256 * KIB - 16)).lost.ring, 1);
	assert_int_equal(tally_of(SINK_ETR, MIB, cut(0, 0)).refusals, 1);
	assert_int_equal(tally_of(SINK_ETR, MIB, cut(5 * MIB, 0)).lost.ring, 1);
	assert_int_equal(tally_of(SINK_TRBE, 0, cut(252 * KIB, 0)).lost.ring, 1);
	assert_int_equal(tally_of(SINK_TRBE, 0, at_limit).lost.collisions, 1);
}

static void a_wrap_counts_even_if_the_driver_does_not_flag_it(void **state)
{
	struct aux_block etf = { .reported_size = 64 * KIB };
	struct aux_block ring = { .reported_size = 256 * KIB - 16 };
	struct tally tally = tally_of(SINK_ETR, 64 * KIB, etf);

	(void)state;
	assert_false(losses_any(&tally.lost));
	assert_int_equal(tally_of(SINK_ETF, 64 * KIB, etf).lost.sink, 1);
	assert_int_equal(tally_of(SINK_ETR, MIB, ring).lost.ring, 1);
}

static void the_perf_line_quotes_the_programs_words(void **state)
{
	struct board board = { .online = cpuset_of(0), .limits.may_lock = true };
	SETUP(setup);
	char *argv[] = { "./a", "b c", "it's", "", "$(x)", "two\nlines", NULL };
	AUTO_FREE char *line = NULL;

	(void)state;
	cpuset_add(&board.online, 1);
	setup = (struct setup){ &board, "arm_spe/period=512/u", "arm_spe_1", .cpus = cpuset_of(1) };
	vec_push(&setup.groups);
	line = setup_perf_command(&setup, MIB, argv);
	assert_string_equal(line, "taskset -c 1 perf record -e arm_spe_1/period=512/u -m ,1024K -- "
				  "./a 'b c' 'it'\\''s' '' '$(x)' $'two\\012lines'");
}

/* Page faults stand in for instructions, which few virtual machines count. */
static void a_counter_follows_the_program_from_its_exec(void **state)
{
	CLEANUP(counter_close) struct counter counter = { 0 };
	struct cpuset cpus = { 0 };
	struct rusage usage;
	int gate[2], child;
	char nothing;

	(void)state;
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		cpuset_add(&cpus, cpu);
	assert_int_equal(pipe(gate), 0);
	child = fork();
	if (!child) {
		close(gate[1]);
		if (!read(gate[0], &nothing, 1))
			execl("/bin/sh", "sh", "-c", "for i in 1 2 3 4 5 6 7 8; do sh -c :; done",
			      NULL);
		_exit(1);
	}
	counter_open(&counter, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, child, &cpus,
		     LEVELS_USER);
	assert_int_equal(counter_read(&counter), 0);
	close(gate[0]);
	close(gate[1]);
	assert_int_equal(wait4(child, NULL, 0, &usage), child);
	if (!counter.fds.len)
		skip();
	assert_in_range(counter_read(&counter), (u64)usage.ru_minflt / 2, (u64)usage.ru_minflt);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(events_as_people_type_them),
		cmocka_unit_test(a_slip_in_an_event_is_refused),
		cmocka_unit_test(each_loss_has_its_place),
		cmocka_unit_test(a_wrap_counts_even_if_the_driver_does_not_flag_it),
		cmocka_unit_test(the_perf_line_quotes_the_programs_words),
		cmocka_unit_test(a_counter_follows_the_program_from_its_exec),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
