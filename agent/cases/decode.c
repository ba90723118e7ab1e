// SPDX-License-Identifier: MIT
/* Loads a recording, and compares the samples made from its trace with those stored beside it. */
#include "cases/decode.h"

#include <errno.h>
#include <sys/stat.h>

#include "decode/printer.h"
#include "decode/script.h"
#include "perfdata/file.h"
#include "recordings/archive.h"

#define ARTEFACT_ADDRESS 0xdeadbeefdeadbeef

struct comparison {
	VEC(struct script_sample) stored;
	size_t next; /* the first stored sample not yet matched */
	u64 made;
	unsigned int dropped, zeroed; /* artefacts excused */
	/* At the first difference; found.event is NULL if the trace ran out. */
	bool differs;
	struct script_sample found;
};

static void comparison_free(struct comparison *comparison)
{
	vec_free(&comparison->stored);
}

static void keep_stored(void *arg, const struct script_sample *sample)
{
	struct comparison *comparison = arg;

	*vec_push(&comparison->stored) = *sample;
}

static bool same_program(const struct program *a, const struct program *b)
{
	return !strcmp(printer_program_name(a), printer_program_name(b));
}

static bool same_but_for_addr(const struct script_sample *a, const struct script_sample *b)
{
	return a->ip == b->ip && a->cpu == b->cpu && a->pid == b->pid && a->tid == b->tid &&
	       !strcmp(a->comm, b->comm) && !strcmp(a->event->name, b->event->name) &&
	       same_program(a->ip_program, b->ip_program) &&
	       same_program(a->addr_program, b->addr_program);
}

static const struct script_sample *next_stored(const struct comparison *comparison)
{
	return comparison->next < comparison->stored.len ?
		       &comparison->stored.items[comparison->next] :
		       NULL;
}

/* Steps over the artefacts that come next. True if one of them stands for the sample, if any. */
static bool excuse_artefacts(struct comparison *comparison, const struct script_sample *sample)
{
	const struct script_sample *stored;

	while ((stored = next_stored(comparison)) && stored->event->branch &&
	       stored->addr == ARTEFACT_ADDRESS) {
		comparison->next++;
		if (sample && !sample->addr && same_but_for_addr(stored, sample)) {
			comparison->zeroed++;
			return true;
		}
		comparison->dropped++;
	}
	return false;
}

static void compare_made(void *arg, const struct script_sample *sample)
{
	struct comparison *comparison = arg;
	const struct script_sample *stored;

	comparison->made++;
	if (comparison->differs || excuse_artefacts(comparison, sample))
		return;
	stored = next_stored(comparison);
	if (stored && stored->addr == sample->addr && same_but_for_addr(stored, sample)) {
		comparison->next++;
		return;
	}
	comparison->differs = true;
	comparison->found = *sample;
}

/* To be freed. The paths come last, since a long one may be cut off. */
static char *describe(const struct script_sample *sample)
{
	if (!sample || !sample->event)
		return xstrdup("no more samples");
	return xasprintf("%s %d/%d on CPU %d, %s, ip %#" PRIx64 ", addr %#" PRIx64
			 " (ip in %s, addr in %s)",
			 sample->comm, sample->pid, sample->tid, sample->cpu, sample->event->name,
			 sample->ip, sample->addr, printer_program_name(sample->ip_program),
			 printer_program_name(sample->addr_program));
}

static void report_difference(const struct comparison *comparison, struct verdict *verdict)
{
	AUTO_FREE char *wanted = describe(next_stored(comparison));
	AUTO_FREE char *found = describe(&comparison->found);

	if (comparison->made)
		verdict_fail(verdict, STAGE_COMPARE,
			     "the decoded trace differs from %s at sample %zu; it has %zu",
			     recording_file_name(RECORDING_SAMPLES), comparison->next + 1,
			     comparison->stored.len);
	else
		verdict_fail(verdict, STAGE_DECODE, "the trace gave no samples");
	verdict_wanted(verdict, "%s", wanted);
	verdict_found(verdict, "%s", found);
}

static void conclude(const struct recording *recording, struct comparison *comparison,
		     struct verdict *verdict)
{
	if (!comparison->differs)
		excuse_artefacts(comparison, NULL);
	verdict_count(verdict, "samples", comparison->made);
	verdict_count(verdict, "artefacts_excused", comparison->dropped + comparison->zeroed);
	if (comparison->differs || next_stored(comparison) || !comparison->made) {
		report_difference(comparison, verdict);
	} else if (comparison->dropped != recording->artefacts_dropped ||
		   comparison->zeroed != recording->artefacts_zeroed) {
		verdict_fail(verdict, STAGE_COMPARE,
			     "the branches to %#" PRIx64 " are not the known ones",
			     (u64)ARTEFACT_ADDRESS);
		verdict_wanted(verdict, "%u with no match, %u matched by a branch to 0",
			       recording->artefacts_dropped, recording->artefacts_zeroed);
		verdict_found(verdict, "%u with no match, %u matched by a branch to 0",
			      comparison->dropped, comparison->zeroed);
	} else {
		verdict_pass(verdict);
	}
}

static void note_warnings(const struct script *script, struct verdict *verdict)
{
	CLEANUP(buf_free) struct buf lines = { 0 };

	script_warnings(script, &lines);
	for (char *rest = lines.data, *line; (line = strsep(&rest, "\n")) && line[0];)
		verdict_note(verdict, "%s", line);
}

void decode_judge(const struct recording *recording, const struct decode_evidence *evidence,
		  struct verdict *verdict)
{
	CLEANUP(comparison_free) struct comparison comparison = { 0 };
	CLEANUP(script_free) struct script stored;
	CLEANUP(script_free) struct script made;
	struct itrace itrace;
	struct error err;

	script_init(&stored, &evidence->stored, &evidence->programs);
	script_init(&made, &evidence->trace, &evidence->programs);
	if (itrace_parse(recording->itrace, &itrace, &err) ||
	    script_run(&stored, NULL, &(struct script_sink){ keep_stored, &comparison }, &err))
		verdict_error(verdict, STAGE_SETUP, &err);
	else if (script_run(&made, &itrace, &(struct script_sink){ compare_made, &comparison },
			    &err))
		verdict_error(verdict, STAGE_DECODE, &err);
	else
		conclude(recording, &comparison, verdict);
	vec_for_each(block, &made.blocks.list)
		verdict_count(verdict, "trace_bytes", block->size);
	note_warnings(&made, verdict);
}

static int load_part(struct decode_evidence *evidence, const struct recording *recording,
		     enum recording_part part, const char *folder, struct error *err)
{
	AUTO_FREE char *path = xasprintf("%s/%s", folder, recording_file_name(part));

	if (recording_verify(recording, part, path, err))
		return error_fix(
			err, "run `sightline fetch`, which replaces what is missing or damaged");
	if (part == RECORDING_PROGRAMS)
		return archive_read(path, &evidence->trace, &evidence->programs, err);
	if (perfdata_open(part == RECORDING_TRACE ? &evidence->trace : &evidence->stored, path,
			  err))
		return error_context(err, "%s", path);
	return 0;
}

int decode_evidence_load(struct decode_evidence *evidence, const struct recording *recording,
			 const char *folder, struct error *err)
{
	*evidence = (struct decode_evidence){ 0 };
	for (enum recording_part part = 0; part < RECORDING_PARTS; part++)
		if (load_part(evidence, recording, part, folder, err))
			return -1;
	return 0;
}

void decode_evidence_free(struct decode_evidence *evidence)
{
	perfdata_free(&evidence->trace);
	perfdata_free(&evidence->stored);
	program_sources_free(&evidence->programs);
}

/* A folder that cannot be searched is not known to be empty. */
static bool is_absent(const char *folder, struct error *err)
{
	for (enum recording_part part = 0; part < RECORDING_PARTS; part++) {
		AUTO_FREE char *path = xasprintf("%s/%s", folder, recording_file_name(part));
		struct stat status;

		if (!lstat(path, &status) || errno != ENOENT)
			return false;
	}
	error_write(err, "there is no recording in %s", folder);
	error_write_fix(
		err,
		"run `sightline fetch`, or set PERF_TEST_AUXTRACE_DECODER to a copy of the folder that it fills");
	return true;
}

void decode_case_run(const struct recording *recording, struct verdict *verdict)
{
	CLEANUP(decode_evidence_free) struct decode_evidence evidence = { 0 };
	struct error err;
	AUTO_FREE char *folder = recording_folder(recording, &err);

	if (!folder || is_absent(folder, &err))
		verdict_skip(verdict, "recording not downloaded", &err);
	else if (decode_evidence_load(&evidence, recording, folder, &err))
		verdict_error(verdict, STAGE_SETUP, &err);
	else
		decode_judge(recording, &evidence, verdict);
}
