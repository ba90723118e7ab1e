// SPDX-License-Identifier: MIT
/* The figures and the advice, for a person. */
#include "measure/show.h"

#include "base/text.h"
#include "base/units.h"

#define LABEL "%-14s"
#define BAR "################"
#define BAR_WIDTH ((int)sizeof(BAR) - 1)

static struct quantity rounded(double value, const char *const units[3], double step)
{
	struct quantity out;
	size_t unit = 0;

	for (; value >= 1000 && unit < 2; unit++)
		value /= step;
	snprintf(out.text, sizeof(out.text), "%.*f %s", value < 10 ? 2 : value < 100, value,
		 units[unit]);
	return out;
}

static struct quantity bytes_text(double bytes)
{
	return rounded(bytes / KIB, (const char *const[]){ "KiB", "MiB", "GiB" }, KIB);
}

static struct quantity time_text(double us)
{
	return rounded(us, (const char *const[]){ "us", "ms", "s" }, 1000);
}

static const char *times(u64 count)
{
	return count == 1 ? "time" : "times";
}

static void show_times(const char *label, const struct spread *us)
{
	printf(LABEL "%s (%s to %s)\n", label, time_text(us->median).text,
	       time_text(us->least).text, time_text(us->most).text);
}

static void show_trace(const struct measurement *found)
{
	const char *cut = found->lost.sink || found->lost.ring ? "at least " : "";
	const char *slow = found->rates_lost ? "at least " : "";

	printf(LABEL "%s%s (%s to %s)\n", "trace", cut, bytes_text(found->bytes.median).text,
	       bytes_text(found->bytes.least).text, bytes_text(found->bytes.most).text);
	printf(LABEL "%s%s/s on average, %s%s/s in the busiest %" PRIu64 " ms\n", "rate",
	       *cut ? slow : "", bytes_text((double)found->mean_rate).text, slow,
	       bytes_text((double)found->peak_rate).text, found->peak_ms);
	if (found->bytes_per_instruction > 0)
		printf(LABEL "%s%.3g bytes an instruction\n", "density", cut,
		       found->bytes_per_instruction);
	else
		printf(LABEL "unknown: no counter of instructions\n", "density");
}

static void show_losses(const struct setup *setup, const struct measurement *found)
{
	const struct losses *lost = &found->lost;
	u64 in_sink = lost->sink + lost->collisions;

	if (event_pmu(setup->event) == PMU_SPE) {
		printf(LABEL "%" PRIu64 " %s\n", "collisions", in_sink, times(in_sink));
	} else {
		printf(LABEL "%" PRIu64 " %s, in the %s that were searched\n", "lost in FIFO",
		       lost->fifo, times(lost->fifo), bytes_text((double)found->scanned).text);
		printf(LABEL "%" PRIu64 " %s\n", "lost in sink", in_sink, times(in_sink));
	}
	printf(LABEL "%" PRIu64 " %s, with a ring of %s\n", "lost in ring", lost->ring,
	       times(lost->ring), size_text(setup->max_ring).text);
}

static void advise_on_etm(const struct setup *setup, const struct measurement *found)
{
	if (found->lost.fifo)
		puts("The tracer makes trace faster than the bus takes it, and no ring helps. Leave out\n"
		     "cycacc and branch_broadcast, or give perf a --filter.");
	if (found->lost.sink)
		puts("The sink fills before the program leaves its CPU, and no ring helps. Choose a\n"
		     "larger --sink, or give perf a --filter.");
	if (found->lost.collisions)
		puts("A TRBE leaves a short gap in the trace at each half of its ring. Only a ring of\n"
		     "twice the trace has no gap: raise --memory, or give perf a --filter.");
	if (!found->ring)
		printf("The program makes %s %s of trace. Raise --memory, or give perf a --filter.\n",
		       found->rates_lost ? "over" : "about",
		       bytes_text((double)found->mean_rate * found->traced_us.median / 1e6).text);
	if (setup_perf_scope(setup) == PERF_FIRST_THREAD && found->threaded)
		puts("Not every CPU reaches the sink, so perf can follow only the program's first thread,\n"
		     "and loses the trace of the others.");
	if (setup_perf_scope(setup) == PERF_WHOLE_CPUS)
		puts("Some CPU has no tracer, so perf can record only whole CPUs. Whatever else runs there\n"
		     "adds trace, for which this ring may be too small.");
}

static void advise(const struct setup *setup, const struct measurement *found)
{
	bool spe = event_pmu(setup->event) == PMU_SPE;

	if (spe && found->period)
		printf(LABEL "%" PRIu64 " is the shortest that loses nothing\n", "period",
		       found->period);
	else if (spe)
		printf(LABEL "every period that was tried loses samples\n", "period");
	if (found->ring)
		printf(LABEL "%s is the smallest that loses nothing%s, confirmed by a run\n",
		       "aux_per_cpu", size_text(found->ring).text,
		       found->lossless ? "" : " in the ring");
	else
		printf(LABEL "even %s loses trace, and no larger ring fits this user's memory\n",
		       "aux_per_cpu", size_text(setup->max_ring).text);
	if (!spe)
		advise_on_etm(setup, found);
}

void show_measurement(const struct setup *setup, const struct measurement *found,
		      const char *perf_command)
{
	const struct spread *slowdown = &found->slowdown;

	printf(LABEL "%s on cpu%s\n", "event", printable(found->event).text,
	       cpuset_text(&setup->cpus).text);
	show_times("untraced", &found->untraced_us);
	show_times("traced", &found->traced_us);
	printf(LABEL "%+.1f%% (%+.1f%% to %+.1f%%) over %" PRIu64 " round%s\n", "slowdown",
	       100 * (slowdown->median - 1), 100 * (slowdown->least - 1),
	       100 * (slowdown->most - 1), found->rounds, found->rounds == 1 ? "" : "s");
	show_trace(found);
	show_losses(setup, found);
	putchar('\n');
	advise(setup, found);
	printf("\n%s\n", perf_command);
}

static int bar_width(u64 value, u64 most)
{
	return (int)DIV_ROUND_UP(value * BAR_WIDTH, MAX(most, 1));
}

void show_ceilings(const struct ceilings *ceilings)
{
	u64 fastest = 0, longest = 0;

	vec_for_each(ceiling, &ceilings->list) {
		fastest = MAX(fastest, ceiling->rate);
		longest = MAX(longest, ceiling->burst);
	}
	printf("%-12s %3s %7s  %-7s  %-*s  %s\n", "sink", "cpu", "ring", "lost in", 12 + BAR_WIDTH,
	       "rate", "without a pause");
	vec_for_each(ceiling, &ceilings->list) {
		const char *place = loss_place(&ceiling->lost);

		printf("%-12s %3d %7s  %-7s  %9s/s %-*.*s  %9s %.*s\n",
		       printable(ceiling->sink->name).text, ceiling->cpu,
		       size_text(ceiling->ring).text, place ? place : "nothing",
		       bytes_text((double)ceiling->rate).text, BAR_WIDTH,
		       bar_width(ceiling->rate, fastest), BAR,
		       bytes_text((double)ceiling->burst).text, bar_width(ceiling->burst, longest),
		       BAR);
	}
}
