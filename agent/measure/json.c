// SPDX-License-Identifier: MIT
/* The figures as JSON. docs/measure.md describes the keys. */
#include "base/text.h"
#include "measure/show.h"

#define HEAD "{\"sightline_measure\": 1"

/* The text is printable ASCII. */
static void put_string(const char *key, const char *text)
{
	printf(",\n \"%s\": %s", key, text ? "\"" : "null");
	for (; text && *text; text++)
		printf(*text == '"' || *text == '\\' ? "\\%c" : "%c", *text);
	printf("%s", text ? "\"" : "");
}

static void put_count(const char *key, u64 count)
{
	printf(",\n \"%s\": %" PRIu64, key, count);
}

static void put_unless_zero(const char *key, double value)
{
	if (value > 0)
		printf(",\n \"%s\": %.10g", key, value);
	else
		put_string(key, NULL);
}

static void put_flag(const char *key, bool flag)
{
	printf(",\n \"%s\": %s", key, flag ? "true" : "false");
}

static void put_spread(const char *key, const struct spread *spread)
{
	printf(",\n \"%s\": {\"min\": %.12g, \"median\": %.12g, \"max\": %.12g}", key,
	       spread->least, spread->median, spread->most);
}

void json_measurement(const struct setup *setup, const struct measurement *found,
		      const char *perf_command)
{
	CLEANUP(buf_free) struct buf cpus = { 0 };
	const struct losses *lost = &found->lost;

	cpuset_format(&setup->cpus, &cpus);
	fputs(HEAD, stdout);
	put_string("event", printable(found->event).text);
	put_string("cpus", cpus.data);
	put_count("rounds", found->rounds);
	put_spread("untraced_us", &found->untraced_us);
	put_spread("traced_us", &found->traced_us);
	put_spread("slowdown", &found->slowdown);
	put_spread("trace_bytes", &found->bytes);
	put_count("mean_bytes_per_s", found->mean_rate);
	put_count("peak_bytes_per_s", found->peak_rate);
	put_count("peak_ms", found->peak_ms);
	put_flag("rates_are_lower_bounds", found->rates_lost);
	put_unless_zero("bytes_per_instruction", found->bytes_per_instruction);
	printf(",\n \"lost\": {\"fifo\": %" PRIu64 ", \"sink\": %" PRIu64 ", \"ring\": %" PRIu64
	       "}",
	       lost->fifo, lost->sink + lost->collisions, lost->ring);
	put_count("fifo_searched_bytes", found->scanned);
	put_count("largest_ring", setup->max_ring);
	put_unless_zero("aux_per_cpu", (double)found->ring);
	put_unless_zero("period", (double)found->period);
	put_flag("lossless", found->lossless);
	put_string("perf_command", perf_command);
	puts("}");
}

void json_ceilings(const struct ceilings *ceilings)
{
	fputs(HEAD ", \"ceilings\": [", stdout);
	vec_for_each(ceiling, &ceilings->list) {
		printf("%s\n{\"cpu\": %d", ceiling == ceilings->list.items ? "" : ",",
		       ceiling->cpu);
		put_string("sink", printable(ceiling->sink->name).text);
		put_count("ring", ceiling->ring);
		put_count("bytes_per_s", ceiling->rate);
		put_count("burst_bytes", ceiling->burst);
		put_string("lost_in", loss_place(&ceiling->lost));
		putchar('}');
	}
	puts("]}");
}
