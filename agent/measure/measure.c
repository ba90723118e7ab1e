// SPDX-License-Identifier: MIT
/* The order of the runs: a look at the trace, the timed rounds, the rates, and then the ring. */
#include "measure/measure.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "measure/cpus.h"

/* PMSIRR_EL1 holds more, but a program is then hardly sampled at all. */
#define MAX_PERIOD BIT(24)
#define SHORT_SLICE_MS 1
#define COLLISION_LOOKS 64
/* With less, twice the period would raise too few interrupts to show a collision. */
#define MIN_SEARCH_PAGES 8
/* For a run that makes a little more trace than any that was seen. */
#define WITH_MARGIN(bytes) ((bytes) + (bytes) / 8)

struct study {
	struct setup *setup;
	struct program *program;
	FILE *progress;
	struct measurement *found;
	u64 least_ring;	  /* of any run but the sliced ones */
	u64 last_bytes;	  /* of the latest timed run */
	u64 lossy_period; /* the longest that has lost samples */
};

static bool is_spe(const struct study *study)
{
	return event_pmu(study->setup->event) == PMU_SPE;
}

/*
 * A TRBE stops at the watermark, which perf puts half way along the ring. A TMC is emptied in one
 * block when the thread leaves its CPU, and perf lets half of the ring go unread. A thread that
 * moved between TRBEs may stay with one the next time.
 */
static u64 ring_for(const struct tally *tally)
{
	if (tally->trbe_end)
		return WITH_MARGIN(2 * MAX(tally->trbe_end, tally->threaded ? 0 : tally->bytes));
	return MIN(WITH_MARGIN(tally->bytes), 2 * tally->largest_block);
}

static PRINTF(5, 6) int run(struct study *study, struct run_options options,
			    struct reading *reading, struct error *err, const char *fmt, ...)
{
	char step[ERROR_TEXT];

	format_into(step, fmt);
	fprintf(study->progress, "measure: %s\n", step);
	if (meter_run(study->setup, study->program, &options, reading, err))
		return -1;
	study->found->threaded |= reading->tally.threaded;
	if (!options.slice_ms)
		study->least_ring = MAX(study->least_ring, ring_for(&reading->tally));
	if (!options.ring || reading->tally.bytes)
		return 0;
	error_write(err, "the program gave no trace with %s", study->setup->event);
	if (!is_spe(study))
		return -1;
	return error_fix(err,
			 "take a shorter period or fewer filters, or run the program for longer");
}

/* Reading the trace is slow, so this run is not timed. It warms the caches for the others. */
static int warm_up(struct study *study, struct error *err)
{
	struct run_options options = { .scan_limit = UINT64_MAX, .checks_escapes = true };
	struct reading reading;

	if (is_spe(study))
		return run(study, options, &reading, err, "warming up");
	options.ring = study->setup->max_ring;
	if (run(study, options, &reading, err, "warming up, and looking for FIFO overflows"))
		return -1;
	/* Only the ring's losses can be the decoder's fault. */
	study->found->lost.fifo = reading.tally.lost.fifo;
	study->found->lost.sink = reading.tally.lost.sink;
	study->found->scanned = reading.scanned;
	if (reading.scanned || losses_any(&reading.tally.lost))
		return 0;
	error_write(err, "the %" PRIu64 " bytes that came hold no tracer's sync packet",
		    reading.tally.bytes);
	return error_fix(err, "\"sightline run\" tells whether the board works");
}

/* The SPE driver looks for collisions only in its interrupt, which a large ring may never raise. */
static int look_for_collisions(struct study *study, struct error *err)
{
	struct run_options options = { .ring = study->setup->max_ring,
				       .watermark = study->setup->board->page_size };
	struct reading reading;

	while (options.watermark < MIN(study->last_bytes / COLLISION_LOOKS, options.ring / 2))
		options.watermark *= 2;
	if (run(study, options, &reading, err, "looking for collisions"))
		return -1;
	study->found->lost.collisions += reading.tally.lost.collisions;
	return 0;
}

static int compare_values(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static struct spread spread_of(double *values, u64 count)
{
	qsort(values, (size_t)count, sizeof(*values), compare_values);
	return (struct spread){ values[0], (values[(count - 1) / 2] + values[count / 2]) / 2,
				values[count - 1] };
}

/* With until_loss, gives up after the first run that loses anything. */
static int time_rounds(struct study *study, bool until_loss, struct error *err)
{
	struct run_options traced = { .ring = study->setup->max_ring, .counts_instructions = true };
	double with[MAX_MEASURE_ROUNDS], without[MAX_MEASURE_ROUNDS], ratios[MAX_MEASURE_ROUNDS];
	double bytes[MAX_MEASURE_ROUNDS], densities[MAX_MEASURE_ROUNDS];
	struct measurement *found = study->found;
	const char *event = study->setup->event;
	u64 rounds = found->rounds;

	if (is_spe(study))
		found->lost = (struct losses){ 0 };
	copy_text(found->event, event);
	for (u64 i = 0; i < rounds; i++) {
		struct reading on, off;

		if (run(study, traced, &on, err, "round %" PRIu64 " of %" PRIu64 ", with %s", i + 1,
			rounds, event))
			return -1;
		losses_add(&found->lost, &on.tally.lost);
		study->last_bytes = on.tally.bytes;
		if (!i && is_spe(study) && look_for_collisions(study, err))
			return -1;
		if (until_loss && losses_any(&found->lost))
			return 0;
		if (run(study, (struct run_options){ 0 }, &off, err,
			"round %" PRIu64 " of %" PRIu64 ", untraced", i + 1, rounds))
			return -1;
		with[i] = (double)on.elapsed_us;
		without[i] = (double)MAX(off.elapsed_us, 1);
		ratios[i] = with[i] / without[i];
		bytes[i] = (double)on.tally.bytes;
		densities[i] = on.instructions ? bytes[i] / (double)on.instructions : 0;
	}
	found->traced_us = spread_of(with, rounds);
	found->untraced_us = spread_of(without, rounds);
	found->slowdown = spread_of(ratios, rounds);
	found->bytes = spread_of(bytes, rounds);
	found->bytes_per_instruction =
		spread_of(densities, rounds).least > 0 ? spread_of(densities, rounds).median : 0;
	return 0;
}

/* Times the user's period if there is one, and otherwise the shortest that loses nothing. */
static int time_periods(struct study *study, struct error *err)
{
	char *event = study->setup->event;
	u64 given = event_term(event, "period"), shortest = setup_min_period(study->setup);
	struct measurement *found = study->found;

	for (u64 period = shortest; !found->period && period <= MAX_PERIOD; period *= 2) {
		event_set_term(event, "period", period);
		if (time_rounds(study, true, err))
			return -1;
		if (losses_any(&found->lost))
			study->lossy_period = period;
		else
			found->period = period;
		if (study->last_bytes < MIN_SEARCH_PAGES * study->setup->board->page_size)
			break;
	}
	if (found->period && (!given || given == found->period))
		return 0;
	event_set_term(event, "period", given ? given : shortest);
	return time_rounds(study, false, err);
}

/* A TMC shows its trace only when it is emptied, so the trace is stopped again and again. */
static int find_rates(struct study *study, struct error *err)
{
	struct run_options options = { .ring = study->setup->max_ring, .slice_ms = PERF_DELAY_MS };
	struct measurement *found = study->found;
	struct reading reading;

	for (;; options.slice_ms = SHORT_SLICE_MS) {
		if (run(study, options, &reading, err, "the trace rate in each %s",
			duration_text(options.slice_ms).text))
			return -1;
		found->rates_lost = reading.tally.lost.sink || reading.tally.lost.ring;
		if (!found->rates_lost || options.slice_ms == SHORT_SLICE_MS)
			break;
	}
	found->mean_rate = bytes_per_second((u64)found->bytes.median, (u64)found->traced_us.median);
	if (found->lost.sink || found->lost.ring) {
		u64 sliced = bytes_per_second(reading.tally.bytes, reading.sliced_us);

		/* Much of a short program may have run between two slices. */
		found->rates_lost |= sliced < found->mean_rate;
		found->mean_rate = MAX(found->mean_rate, sliced);
	}
	found->peak_rate = MAX(reading.peak_rate, found->mean_rate);
	found->peak_ms = options.slice_ms;
	return 0;
}

/* SPE, and a TRBE that stops at its limit in any ring, need room only until perf has woken. */
static u64 first_ring(const struct study *study, bool collides)
{
	const struct measurement *found = study->found;
	u64 ring = study->setup->min_ring, needed = study->least_ring;

	if (collides)
		needed = MIN(found->peak_rate / SECOND_MS * PERF_DELAY_MS, (u64)found->bytes.most);
	while (ring < needed && ring < study->setup->max_ring)
		ring *= 2;
	return ring;
}

static int find_ring(struct study *study, struct error *err)
{
	struct measurement *found = study->found;
	bool collides = is_spe(study) || found->lost.collisions;
	struct run_options options = { first_ring(study, collides), .delay_ms = PERF_DELAY_MS };

	for (; !found->ring && options.ring <= study->setup->max_ring; options.ring *= 2) {
		struct reading reading;
		struct losses *lost = &reading.tally.lost;

		if (run(study, options, &reading, err, "trying a ring of %s",
			size_text(options.ring).text))
			return -1;
		if (lost->ring || (lost->collisions && !collides))
			continue;
		found->ring = options.ring;
		found->lossless &= !losses_any(lost);
		losses_add(&found->lost, lost);
	}
	found->lossless &= !!found->ring;
	return 0;
}

int measure_program(struct setup *setup, struct program *program, u64 rounds, FILE *progress,
		    struct measurement *found, struct error *err)
{
	struct study study = { setup, program, progress, found, 0, 0, 0 };
	enum perf_scope scope = setup_perf_scope(setup);

	*found = (struct measurement){ .rounds = rounds };
	if (program_loses_input(program))
		fputs("measure: a pipe cannot be read once for each run, so the program gets no input\n",
		      progress);
	if (check_cpus(setup, program, err) || warm_up(&study, err) ||
	    (is_spe(&study) ? time_periods(&study, err) : time_rounds(&study, false, err)) ||
	    find_rates(&study, err))
		return -1;
	found->lossless =
		!losses_any(&found->lost) &&
		(!is_spe(&study) || event_term(setup->event, "period") > study.lossy_period);
	if (!found->lossless && found->period > event_term(setup->event, "period")) {
		event_set_term(setup->event, "period", found->period);
		found->lossless = true;
	}
	if ((found->lossless || !found->lost.ring) && find_ring(&study, err))
		return -1;
	found->lossless &=
		scope == PERF_ALL_THREADS || (scope == PERF_FIRST_THREAD && !found->threaded);
	return 0;
}
