// SPDX-License-Identifier: MIT
/* Checks each part of an event, so that no slip is measured as some other event. */
#include "measure/spec.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "base/names.h"
#include "base/text.h"
#include "base/units.h"

/* The rest of EVENT_SIZE is for the sink and for the terms that perf adds. */
#define MAX_SPEC 110

static int add_term(struct setup *setup, char *term, struct buf *terms, struct error *err)
{
	static const char *const for_samples[] = { "freq", "max-stack", "call-graph", "time",
						   "aux-action" };
	const char *name = strsep(&term, "=");
	u64 value = 1;

	if (*name == '@' && name[1]) {
		copy_text(setup->sink, name + 1);
		return 0;
	}
	if (!isalpha((u8)*name) || glob_matches_any(for_samples, ARRAY_SIZE(for_samples), name) ||
	    (!strcmp(name, "period") && !strcmp(setup->pmu, "cs_etm")))
		return error_set(err, "%s has no term \"%s\"", setup->pmu, name);
	if (!strcmp(name, "sinkid"))
		return error_set(err, "name the sink, as in @tmc_etr0, in place of sinkid");
	if (term && parse_count(term, &value, err))
		return error_context(err, "%s", name);
	if (!value && !strcmp(name, "period"))
		return error_set(err, "the period cannot be 0");
	buf_printf(terms, "%s%s", terms->len ? "," : "", name);
	if (term)
		buf_printf(terms, "=%" PRIu64, value);
	return 0;
}

int spec_parse(struct setup *setup, const char *spec, struct error *err)
{
	CLEANUP(buf_free) struct buf plain = { 0 }, terms = { 0 };
	const char *pmu, *modifiers;
	char *rest, *list;

	buf_append(&plain, "", 0);
	for (const u8 *at = (const u8 *)spec; *at; at++)
		if (!isspace(*at))
			buf_printf(&plain, "%c", tolower(*at));
	if (plain.len > MAX_SPEC)
		return error_set(err, "longer than %d bytes", MAX_SPEC);
	rest = plain.data;
	pmu = strsep(&rest, "/");
	list = strsep(&rest, "/");
	modifiers = list ? rest : "u";
	if (strcmp(pmu, "cs_etm") != 0 && fnmatch("arm_spe*", pmu, 0) != 0)
		return error_set(err, "\"%s\" is neither cs_etm nor arm_spe", pmu);
	if (!modifiers)
		return error_set(err, "a slash must follow the terms, as in %s/%s/u", pmu, list);
	if (modifiers[strspn(modifiers, "uk")])
		return error_set(err, "\"%s\": the modifiers are u and k", modifiers);
	copy_text(setup->pmu, pmu);
	for (char *term; list && *list && (term = strsep(&list, ","));)
		if (add_term(setup, term, &terms, err))
			return -1;
	snprintf(setup->event, sizeof(setup->event), "%s/%s/%s",
		 strcmp(pmu, "cs_etm") ? "arm_spe" : pmu, buf_text(&terms), modifiers);
	return 0;
}
