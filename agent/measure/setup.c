// SPDX-License-Identifier: MIT
/* Makes the choices that "perf record" would make, within the profile's memory and sinks. */
#include "measure/setup.h"

#include <ctype.h>
#include <string.h>

#include "base/status.h"
#include "base/text.h"
#include "base/units.h"
#include "harness/cost.h"
#include "harness/etm/features.h"
#include "harness/presence.h"
#include "harness/session.h"
#include "measure/spec.h"
#include "record/event.h"

/* An AUX watermark has 32 bits. */
#define MAX_RING GIB
#define MIN_RING_PAGES 4
/*
 * For a user with a limit. Given "-m ,SIZE", perf would spend all of perf_event_mlock_kb on data.
 */
#define PERFS_DATA_RING (256 * KIB)

static int refuse(struct error *err, const char *option)
{
	error_write_context(err, "%s", option);
	return EXIT_USAGE;
}

/* Hardware that firmware describes, or that the profile expects, fails instead of being absent. */
static int check_board(const struct setup *setup, const struct expect *expect, struct error *err)
{
	const struct case_def def = { .needs.pmu = event_pmu(setup->event),
				      .event = setup->event,
				      .scope = SCOPE_TASK };
	struct verdict presence = { 0 };

	if (!board_lacks_needs(&def, setup->board, err))
		return user_lacks_needs(&def, setup->board, err) ? EXIT_FAILED : 0;
	inspect_presence(&def, setup->board, expect, &presence);
	if (presence.outcome != OUTCOME_FAIL)
		return EXIT_SKIPPED;
	*err = presence.why;
	return EXIT_FAILED;
}

bool setup_wants(const struct setup *setup, const struct sink *sink)
{
	struct cpuset cpus = cpuset_and(&sink->cpus, &setup->board->usable);

	return cpuset_count(&cpus) && (!setup->sink[0] || sink_matches(sink, setup->sink));
}

static int check_sink(const struct setup *setup, struct error *err)
{
	CLEANUP(buf_free) struct buf names = { 0 };

	vec_for_each(sink, &setup->board->etm.sinks) {
		if (setup_wants(setup, sink))
			return 0;
		if (cpuset_count(&sink->cpus))
			buf_printf(&names, "%s%s", names.len ? ", " : "", sink->name);
	}
	vec_for_each(sink, &setup->board->etm.avoided)
		if (sink_matches(sink, setup->sink))
			return error_set(err, "the profile avoids %s", sink->name);
	error_write(err, "no CPU that this process may use reaches \"%s\"", setup->sink);
	return error_fix(err, "choose from %s", buf_text(&names));
}

int setup_parse(struct setup *setup, const struct board *board, const struct setup_request *request,
		struct error *err)
{
	bool only_spe = board->spe.len && !cpuset_count(&board->etm.cpus) && !request->sink;
	const char *usual = only_spe ? "arm_spe" : "cs_etm";
	int status;

	*setup = (struct setup){ .board = board, .memory = request->memory };
	if (spec_parse(setup, request->event ? request->event : usual, err))
		return refuse(err, "--event");
	if (request->sink && setup->sink[0]) {
		error_write(err, "--event names a sink already");
		return refuse(err, "--sink");
	}
	if (request->sink)
		copy_text(setup->sink, request->sink + (request->sink[0] == '@'));
	if (setup->sink[0] && event_pmu(setup->event) == PMU_SPE) {
		error_write(err, "SPE has no sink");
		return EXIT_USAGE;
	}
	status = check_board(setup, request->expect, err);
	if (!status && setup->sink[0] && check_sink(setup, err))
		return EXIT_USAGE;
	return status;
}

static struct record_config *add_group(struct setup *setup, const struct sink *sink)
{
	const struct board *board = setup->board;
	struct record_config *group = vec_push(&setup->groups);

	group->scope = SCOPE_TASK;
	group->data_size = data_ring_size(board, 1);
	if (sink) {
		group->sink = *sink;
		group->sink_size = sink_buffer_size(board, sink);
	}
	return group;
}

static void add_cpu(struct setup *setup, const struct sink *sink, int cpu)
{
	struct record_config *home = NULL;

	vec_for_each(group, &setup->groups)
		if (sink->kind == SINK_TRBE ? group->sink.kind == SINK_TRBE :
					      !strcmp(group->sink.name, sink->name))
			home = group;
	cpuset_add(&(home ? home : add_group(setup, sink))->cpus, cpu);
	cpuset_add(&setup->cpus, cpu);
}

static const struct sink *sink_of(const struct setup *setup, int cpu)
{
	if (!setup->sink[0])
		return board_default_sink(setup->board, cpu);
	vec_for_each(sink, &setup->board->etm.sinks)
		if (setup_wants(setup, sink) && cpuset_has(&sink->cpus, cpu))
			return sink;
	return NULL;
}

/* Left to itself, the kernel might take a sink that is to be avoided. */
static bool must_name_sink(const struct setup *setup)
{
	return setup->sink[0] || cpuset_count(&setup->board->etm.near_avoided);
}

/* An event can name only a single sink. */
static void group_by_sink(struct setup *setup)
{
	const struct board *board = setup->board;
	struct cpuset cpus = board_traceable(board);
	bool single = must_name_sink(setup);
	const struct sink *first = NULL;

	cpuset_for_each(cpu, &cpus) {
		const struct sink *sink = sink_of(setup, cpu);

		first = first ? first : sink;
		if (sink && (!single || sink == first ||
			     (sink->kind == SINK_TRBE && first->kind == SINK_TRBE)))
			add_cpu(setup, sink, cpu);
	}
}

static void group_by_pmu(struct setup *setup)
{
	vec_for_each(spe, &setup->board->spe) {
		struct cpuset cpus = cpuset_and(&spe->cpus, &setup->board->usable);

		if (!cpuset_count(&cpus) ||
		    (strcmp(setup->pmu, "arm_spe") != 0 && strcmp(setup->pmu, spe->pmu.name) != 0))
			continue;
		add_group(setup, NULL)->cpus = cpus;
		cpuset_for_each(cpu, &cpus)
			cpuset_add(&setup->cpus, cpu);
	}
}

/* A term that the user has set, even to 0, stands. */
static void add_default(struct setup *setup, const char *name, bool on)
{
	const char *end = strrchr(setup->event, '/');
	AUTO_FREE char *event = xasprintf("%.*s%s%s%s%s", (int)(end - setup->event), setup->event,
					  end[-1] == '/' ? "" : ",", name, on ? "" : "=0", end);
	struct event_term term;

	for (size_t offset = 0; event_next_term(setup->event, &offset, &term);)
		if (!strcmp(term.name, name))
			return;
	copy_text(setup->event, event);
}

static bool reaches_all(const struct board *board, const struct cpuset *cpus)
{
	struct cpuset others = cpuset_minus(&board->online, cpus);

	return !cpuset_count(&others);
}

/*
 * To tell threads and CPUs apart, perf 6.12 adds these to an event with a ring for each CPU. If a
 * tracer lacks one, perf refuses to record unless the event turns the term off.
 */
static void add_perfs_terms(struct setup *setup)
{
	const struct sink *sink = &setup->groups.items[0].sink;
	AUTO_FREE char *sink_term = xasprintf("@%s", sink->name);
	bool contexts = true, timestamps = true;

	if (event_pmu(setup->event) == PMU_SPE) {
		add_default(setup, "ts_enable", true);
		return;
	}
	cpuset_for_each(cpu, &setup->cpus) {
		contexts &= etm_has_context(setup->board, cpu);
		timestamps &= !!(board_tracer(setup->board, cpu)->idr0 & TRCIDR0_TIMESTAMP_SIZE);
	}
	add_default(setup, "contextid", contexts);
	add_default(setup, "timestamp", timestamps);
	if (setup->groups.len == 1 && sink->kind != SINK_TRBE &&
	    (must_name_sink(setup) || reaches_all(setup->board, &sink->cpus)))
		add_default(setup, sink_term, true);
}

static int check_terms(const struct setup *setup, struct error *err)
{
	vec_for_each(group, &setup->groups) {
		CLEANUP(event_free) struct event event;
		struct record_config config = *group;

		copy_text(config.event, setup->event);
		if (event_build(&event, setup->board, &config, err))
			return -1;
	}
	if (event_term(setup->event, "period") &&
	    event_term(setup->event, "period") < setup_min_period(setup))
		return error_set(err, "this board's shortest period is %" PRIu64,
				 setup_min_period(setup));
	return 0;
}

static u64 cost_with(const struct setup *setup, u64 ring)
{
	u64 total = program_cost(setup->board);

	vec_for_each(group, &setup->groups) {
		struct record_config config = *group;

		copy_text(config.event, setup->event);
		config.aux_size = ring;
		total += streaming_cost(setup->board, &config);
	}
	return total;
}

/*
 * As perf_mmap() counts: kernel.perf_event_mlock_kb for each online CPU, then RLIMIT_MEMLOCK. perf
 * maps rings for every online CPU, even under taskset.
 */
static bool may_lock(const struct board *board, u64 ring)
{
	u64 each = board->page_size + PERFS_DATA_RING + ring;
	u64 beyond = (each - MIN(each, board->limits.mlock)) * cpuset_count(&board->online);

	return board->limits.may_lock || beyond <= board->limits.memlock;
}

/* The program is left half of the memory that the board can spare. */
static int size_rings(struct setup *setup, struct error *err)
{
	u64 limit = MIN(setup->memory, spare_memory(setup->board) / 2);
	u64 ring = MAX(MIN_AUX_SIZE, MIN_RING_PAGES * setup->board->page_size);
	u64 needed = ROUND_UP(cost_with(setup, ring), KIB);

	if (needed > setup->memory) {
		error_write(err, "budget too small: memory is %s", size_text(setup->memory).text);
		return error_fix(err, "raise --memory to at least %s", size_text(needed).text);
	}
	setup->min_ring = ring;
	while (ring < MAX_RING && cost_with(setup, 2 * ring) <= limit &&
	       may_lock(setup->board, 2 * ring))
		ring *= 2;
	setup->max_ring = ring;
	return 0;
}

static int finish(struct setup *setup, struct error *err)
{
	add_perfs_terms(setup);
	if (check_terms(setup, err))
		return refuse(err, "--event");
	return size_rings(setup, err) ? EXIT_USAGE : 0;
}

int setup_for_program(struct setup *setup, struct error *err)
{
	if (event_pmu(setup->event) == PMU_SPE)
		group_by_pmu(setup);
	else
		group_by_sink(setup);
	if (setup->groups.len)
		return finish(setup, err);
	error_write(err, "no CPU that this process may use has %s", setup->pmu);
	return refuse(err, "--event");
}

int setup_for_sink(struct setup *setup, const struct sink *sink, int cpu, struct error *err)
{
	AUTO_FREE char *sink_term = xasprintf("@%s", sink->name);

	add_cpu(setup, sink, cpu);
	add_default(setup, sink_term, true);
	return finish(setup, err);
}

void setup_free(struct setup *setup)
{
	vec_free(&setup->groups);
}

enum perf_scope setup_perf_scope(const struct setup *setup)
{
	const struct board *board = setup->board;
	const struct sink *sink = &setup->groups.items[0].sink;
	bool named = strchr(setup->event, '@');

	/* perf itself keeps an SPE event to its PMU's CPUs. */
	if (event_pmu(setup->event) == PMU_SPE)
		return PERF_ALL_THREADS;
	if (!reaches_all(board, &board->etm.cpus))
		return PERF_WHOLE_CPUS;
	cpuset_for_each(cpu, &board->online)
		if (named ? !cpuset_has(&sink->cpus, cpu) : !board_default_sink(board, cpu))
			return PERF_FIRST_THREAD;
	return PERF_ALL_THREADS;
}

u64 setup_min_period(const struct setup *setup)
{
	u64 period = 1;

	cpuset_for_each(cpu, &setup->cpus)
		period = MAX(period, spe_of_cpu(setup->board, cpu)->min_interval);
	return period;
}

static void add_shell_word(struct buf *line, const char *word)
{
	bool plain = *word, ascii = true;

	for (const u8 *at = (const u8 *)word; *at; at++) {
		plain &= isalnum(*at) || strchr("%+,-./:=@_", *at);
		ascii &= *at >= ' ' && *at <= '~';
	}
	buf_printf(line, " %s", plain ? "" : ascii ? "'" : "$'");
	for (const u8 *at = (const u8 *)word; *at; at++) {
		if (!ascii && (*at < ' ' || *at > '~' || strchr("'\\", *at)))
			buf_printf(line, "\\%03o", *at);
		else
			buf_printf(line, *at == '\'' ? "'\\%c'" : "%c", *at);
	}
	buf_printf(line, "%s", plain ? "" : "'");
}

char *setup_perf_command(const struct setup *setup, u64 ring, char *const *argv)
{
	AUTO_FREE char *event = xasprintf("%s%s", setup->pmu, strchr(setup->event, '/'));
	enum perf_scope scope = setup_perf_scope(setup);
	CLEANUP(buf_free) struct buf cpus = { 0 };
	struct buf line = { 0 };

	cpuset_format(&setup->cpus, &cpus);
	if (!reaches_all(setup->board, &setup->cpus))
		buf_printf(&line, "taskset -c %s ", cpus.data);
	buf_printf(&line, "perf record%s", scope == PERF_FIRST_THREAD ? " --per-thread" : "");
	if (scope == PERF_WHOLE_CPUS)
		buf_printf(&line, " -C %s", cpus.data);
	buf_printf(&line, " -e");
	add_shell_word(&line, event);
	buf_printf(&line, " -m ");
	if (!setup->board->limits.may_lock)
		buf_printf(&line, "%" PRIu64 "K", (u64)(PERFS_DATA_RING / KIB));
	buf_printf(&line, ",%" PRIu64 "K --", ring / KIB);
	for (; *argv; argv++)
		add_shell_word(&line, *argv);
	return line.data;
}
