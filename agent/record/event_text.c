// SPDX-License-Identifier: MIT
/* Reads and edits the text of an event. */
#include "record/event_text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/vec.h"

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

enum pmu_kind event_pmu(const char *event)
{
	if (starts_with(event, "cs_etm/"))
		return PMU_ETM;
	if (starts_with(event, "arm_spe/"))
		return PMU_SPE;
	return starts_with(event, "cycles/") || starts_with(event, "cpu-clock/") ? PMU_CPU :
										   PMU_NONE;
}

bool event_has_modifier(const char *event, char letter)
{
	const char *modifiers = strrchr(event, '/');

	return modifiers && strchr(modifiers, letter);
}

void event_add_modifier(char event[EVENT_SIZE], char letter)
{
	size_t size = strlen(event);

	if (!event_has_modifier(event, letter))
		snprintf(event + size, EVENT_SIZE - size, "%c", letter);
}

enum levels event_levels(const char *event)
{
	bool user = event_has_modifier(event, 'u');

	return user == event_has_modifier(event, 'k') ? LEVELS_BOTH :
	       user				      ? LEVELS_USER :
							LEVELS_KERNEL;
}

bool event_next_term(const char *event, size_t *offset, struct event_term *term)
{
	const char *start = event + (*offset ? *offset : strcspn(event, "/"));
	size_t size, name_size;

	/* At the slash or the comma before the term. */
	if (!*start || (*offset && *start != ','))
		return false;
	size = strcspn(++start, ",/");
	name_size = strcspn(start, "=,/");
	*(char *)mempcpy(term->name, start, MIN(name_size, sizeof(term->name) - 1)) = '\0';
	term->value = name_size < size && isdigit((u8)start[name_size + 1]) ?
			      strtoull(start + name_size + 1, NULL, 0) :
			      1;
	*offset = (size_t)(start - event) + size;
	return size;
}

u64 event_term(const char *event, const char *name)
{
	struct event_term term;

	/* Judges ask for each of thousands of samples, and mostly for a term that is not there. */
	if (!strstr(event, name))
		return 0;
	for (size_t offset = 0; event_next_term(event, &offset, &term);)
		if (!strcmp(term.name, name))
			return term.value;
	return 0;
}

void event_set_term(char event[EVENT_SIZE], const char *name, u64 value)
{
	CLEANUP(buf_free) struct buf terms = { 0 };
	size_t pmu_size = strcspn(event, "/"), offset = 0;
	AUTO_FREE char *edited = NULL;
	struct event_term term;

	if (!event[pmu_size])
		return;
	for (size_t start = pmu_size; event_next_term(event, &offset, &term); start = offset)
		if (strcmp(term.name, name) != 0)
			buf_printf(&terms, ",%.*s", (int)(offset - start - 1), event + start + 1);
	if (value)
		buf_printf(&terms, ",%s", name);
	if (value > 1)
		buf_printf(&terms, "=%" PRIu64, value);
	edited = xasprintf("%.*s/%s%s", (int)pmu_size, event, terms.len ? terms.data + 1 : "",
			   strrchr(event, '/'));
	snprintf(event, EVENT_SIZE, "%s", edited);
}
