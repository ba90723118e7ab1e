// SPDX-License-Identifier: MIT
/* Booleans, reasons, CPUs and the names of sinks. */
#include "profile/values.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/units.h"

#define LONGEST_REASON 400
#define SPACES " \t\n\v\f\r"

char *tidy_text(const char *text)
{
	AUTO_FREE char *copy = xstrdup(text);
	struct buf tidy = { 0 };

	for (char *rest = copy, *word; (word = strsep(&rest, SPACES));)
		if (*word)
			buf_printf(&tidy, "%s%s", tidy.len ? " " : "", word);
	return tidy.data ? tidy.data : xstrdup("");
}

int parse_boolean(const char *text, bool *value, struct error *err)
{
	static const char *const pairs[][2] = {
		{ "false", "true" }, { "no", "yes" }, { "off", "on" }, { "n", "y" }
	};

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		*value = !strcasecmp(text, pairs[i][1]);
		if (*value || !strcasecmp(text, pairs[i][0]))
			return 0;
	}
	return error_set(err, "\"%.40s\" is not true or false", text);
}

/* Taken for a reason, "skip: no" would skip the case. */
int parse_reason(const char *text, char **reason, struct error *err)
{
	bool value;

	if (!parse_boolean(text, &value, err) || !text[strspn(text, "01")])
		return error_set(err, "\"%.40s\" is not a reason; say why, or leave the key out",
				 text);
	if (strlen(text) > LONGEST_REASON)
		return error_set(err, "longer than %d bytes", LONGEST_REASON);
	*reason = xstrdup(text);
	return 0;
}

int add_etm_cpus(struct expect *expect, const char *text, struct error *err)
{
	struct cpuset cpus;

	if (!strcasecmp(text, "all")) {
		expect->etm_all = true;
		return 0;
	}
	if (!strcasecmp(text, "none"))
		return 0;
	if (!cpuset_parse(text, &cpus))
		return error_set(err, "\"%.40s\" is not all, none, or CPUs below %d such as 0-3,6",
				 text, MAX_CPUS);
	cpuset_for_each(cpu, &cpus)
		cpuset_add(&expect->etm_cpus, cpu);
	return 0;
}

static bool is_sink_word(const char *name)
{
	static const char *const kinds[] = { "etr", "etf", "etb", "trbe" };
	static const char *const stems[] = { "tmc_etr", "tmc_etf", "tmc_etb", "etb", "trbe" };
	size_t stem_len = strcspn(name, "0123456789");
	const char *number = name + stem_len;

	array_for_each(kind, kinds)
		if (!strcmp(name, *kind))
			return true;
	if (!*number || number[strspn(number, "0123456789")] || (*number == '0' && number[1]))
		return false;
	array_for_each(stem, stems)
		if (strlen(*stem) == stem_len && !strncmp(name, *stem, stem_len))
			return true;
	return false;
}

/* Strict, because a mistyped name in avoid_sinks would protect nothing. */
static char *sink_name(const char *text, struct error *err)
{
	AUTO_FREE char *name = xstrdup(text);
	u64 address;

	for (char *c = name; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	if (!strncmp(name, "0x", 2) && !parse_count(name, &address, err))
		return xasprintf("0x%" PRIx64, address);
	if (is_sink_word(name))
		return xstrdup(name);
	error_write(err,
		    "\"%.40s\" is not a kind of sink (etr, etf, etb, trbe), an address such as "
		    "0x20070000, or a name in sysfs such as tmc_etr0",
		    text);
	return NULL;
}

int add_sink(struct names *sinks, const char *text, struct error *err)
{
	AUTO_FREE char *name = sink_name(text, err);

	if (!name)
		return -1;
	vec_for_each(other, &sinks->list)
		if (!strcmp(*other, name))
			return error_set(err, "%.40s is listed twice", name);
	*vec_push(&sinks->list) = xstrdup(name);
	return 0;
}
