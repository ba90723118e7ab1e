// SPDX-License-Identifier: MIT
/* Loads a recording, and compares the samples made from its trace with those stored beside it. */
#include "harness/decode/compare.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "harness/decode/stored.h"
#include "perfdata/file.h"
#include "recordings/archive.h"
#include "recordings/programs.h"
#include "script/printer.h"

#define ARTEFACT_ADDRESS 0xdeadbeefdeadbeef
#define FETCH_FIX "run `sightline fetch`, which replaces what is missing or damaged"

struct comparison {
	struct stored stored;
	struct script script;
	bool nameless; /* perf had nowhere to store the names of its SPE events */
	u64 made, matched;
	unsigned int dropped, zeroed; /* artefacts excused */
	/* At the first difference; found.event is NULL if the trace ran out. */
	bool differs;
	struct script_sample found;
};

static void comparison_free(struct comparison *comparison)
{
	stored_free(&comparison->stored);
	script_free(&comparison->script);
}

/* SPE's names come padded for printing. */
static const char *event_label(const struct script_sample *sample)
{
	return sample->event->name + strspn(sample->event->name, " ");
}

static bool same_dso(const struct dso *a, const struct dso *b)
{
	return !strcmp(printer_dso_name(a), printer_dso_name(b));
}

static bool same_but_for_addr(const struct comparison *comparison, const struct script_sample *a,
			      const struct script_sample *b)
{
	return a->ip == b->ip && a->cpu == b->cpu && a->pid == b->pid && a->tid == b->tid &&
	       !strcmp(a->comm, b->comm) &&
	       (comparison->nameless || !strcmp(a->event->name, event_label(b))) &&
	       same_dso(a->ip_dso, b->ip_dso) && same_dso(a->addr_dso, b->addr_dso);
}

/* The stored sample that this one should equal; without one, any that is left. */
static const struct stored_sample *counterpart(struct comparison *comparison,
					       const struct script_sample *sample)
{
	return sample ? stored_peek(&comparison->stored, sample->cpu) :
			stored_peek_any(&comparison->stored);
}

/* Steps over the artefacts that come next. Returns whether an artefact stands for the sample, which
 * may be NULL. */
static bool excuse_artefacts(struct comparison *comparison, const struct script_sample *sample)
{
	const struct stored_sample *next;

	while ((next = counterpart(comparison, sample)) && next->sample.event->branch &&
	       next->sample.addr == ARTEFACT_ADDRESS) {
		bool zeroed = sample && !sample->addr &&
			      same_but_for_addr(comparison, &next->sample, sample);

		stored_drop(&comparison->stored, next);
		if (zeroed) {
			comparison->zeroed++;
			return true;
		}
		comparison->dropped++;
	}
	return false;
}

static bool is_from_trace(const struct script *script, const struct script_sample *sample)
{
	for (size_t i = 0; i < script->data->events.len; i++)
		if (sample->event == &script->events[i])
			return false;
	return true;
}

static void compare_made(void *arg, const struct script_sample *sample)
{
	struct comparison *comparison = arg;
	const struct stored_sample *next;

	if (!is_from_trace(&comparison->script, sample))
		return;
	comparison->made++;
	if (comparison->differs || excuse_artefacts(comparison, sample))
		return;
	next = counterpart(comparison, sample);
	if (next && next->sample.addr == sample->addr &&
	    same_but_for_addr(comparison, &next->sample, sample)) {
		stored_drop(&comparison->stored, next);
		comparison->matched++;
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
			 sample->comm, sample->pid, sample->tid, sample->cpu, event_label(sample),
			 sample->ip, sample->addr, printer_dso_name(sample->ip_dso),
			 printer_dso_name(sample->addr_dso));
}

static void report_difference(struct comparison *comparison, struct verdict *verdict)
{
	struct stored *stored = &comparison->stored;
	const struct stored_sample *next =
		counterpart(comparison, comparison->differs ? &comparison->found : NULL);
	AUTO_FREE char *wanted = describe(next ? &next->sample : NULL);
	AUTO_FREE char *found = describe(&comparison->found);

	stored_finish(stored);
	if (comparison->made)
		verdict_fail(verdict, STAGE_COMPARE,
			     "the decoded trace differs from %s at sample %zu; it has %zu",
			     recording_file_name(RECORDING_SAMPLES),
			     next ? next->number : stored->count + 1, stored->count);
	else
		verdict_fail(verdict, STAGE_DECODE, "the trace gave no samples");
	verdict_wanted(verdict, "%s", wanted);
	verdict_found(verdict, "%s", found);
}

static bool agrees(struct comparison *comparison)
{
	return !comparison->differs && !counterpart(comparison, NULL) && comparison->made;
}

static void conclude(const struct recording *recording, struct comparison *comparison,
		     struct verdict *verdict)
{
	if (!comparison->differs)
		excuse_artefacts(comparison, NULL);
	verdict_count(verdict, "samples", comparison->made);
	verdict_count(verdict, "artefacts_excused", comparison->dropped + comparison->zeroed);
	if (comparison->stored.damaged) {
		verdict_fail(verdict, STAGE_SETUP, "%s: %s", recording_file_name(RECORDING_SAMPLES),
			     comparison->stored.err.cause);
	} else if (!agrees(comparison)) {
		report_difference(comparison, verdict);
		if (recording->dir && comparison->script.aux_kind == AUX_SPE)
			verdict_fix(
				verdict,
				"check that recordings.%s has the itrace that perf inject had, and inject with perf 6.12 or 7.3",
				recording->name);
		else if (recording->dir)
			verdict_fix(
				verdict,
				"check that recordings.%s has the itrace and the programs that perf inject had",
				recording->name);
	} else if (!recording->dir && (comparison->dropped != recording->artefacts_dropped ||
				       comparison->zeroed != recording->artefacts_zeroed)) {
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

/* A bare --itrace asks perf inject for everything, of which SPE gives no instructions. */
static const char *itrace_of(const struct recording *recording, enum aux_kind kind)
{
	return recording->itrace || kind != AUX_ETM ? recording->itrace : "ib";
}

static int compare(struct comparison *comparison, const struct recording *recording,
		   const struct decode_evidence *evidence, enum spe_style style, struct error *err)
{
	struct script *made = &comparison->script;
	struct itrace itrace;

	*comparison = (struct comparison){ .stored.original = &evidence->trace };
	script_init(&comparison->stored.script, &evidence->stored, &evidence->programs);
	script_init(made, &evidence->trace, &evidence->programs);
	comparison->nameless =
		made->aux_kind == AUX_SPE && !vec_last(&evidence->stored.events)->name;
	/* How CPUs interleave depends on perf's version, which is known only for our recordings. */
	comparison->stored.by_cpu = recording->dir;
	if (itrace_parse(itrace_of(recording, made->aux_kind), &itrace, err))
		return -1;
	itrace.spe_style = style;
	return script_run(made, &itrace, &(struct script_sink){ compare_made, comparison }, err);
}

/*
 * perf inject keeps the version of the perf that recorded, and does not add its own. So take the
 * first style that gives all the stored samples, or else the style that agrees for longest.
 */
static int compare_spe(struct comparison *comparison, const struct recording *recording,
		       const struct decode_evidence *evidence, struct error *err)
{
	enum spe_style best = SPE_STYLE_6_12;
	u64 max_matched = 0;

	for (enum spe_style style = 0; style < SPE_STYLES; style++) {
		if (!compare(comparison, recording, evidence, style, err) && agrees(comparison))
			return 0;
		if (comparison->matched > max_matched) {
			max_matched = comparison->matched;
			best = style;
		}
		comparison_free(comparison);
	}
	return compare(comparison, recording, evidence, best, err);
}

void decode_judge(const struct recording *recording, const struct decode_evidence *evidence,
		  struct verdict *verdict)
{
	struct cursor info;
	enum aux_kind kind = aux_info_find(&evidence->trace, &info);
	struct comparison comparison;
	struct error err;

	if (kind != AUX_ETM && kind != AUX_SPE) {
		verdict_fail(verdict, STAGE_SETUP, "%s holds no ETM or SPE trace: its kind is %s",
			     recording_file_name(RECORDING_TRACE), aux_kind_name(kind));
		return;
	}
	if (kind == AUX_SPE ? compare_spe(&comparison, recording, evidence, &err) :
			      compare(&comparison, recording, evidence, SPE_STYLE_6_12, &err))
		verdict_error(verdict, STAGE_DECODE, &err);
	else
		conclude(recording, &comparison, verdict);
	vec_for_each(block, &comparison.script.blocks.list)
		verdict_count(verdict, "trace_bytes", block->size);
	note_warnings(&comparison.script, verdict);
	comparison_free(&comparison);
}

static int load_part(struct decode_evidence *evidence, const struct recording *recording,
		     enum recording_part part, const char *dir, struct error *err)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, recording_file_name(part));

	if (part == RECORDING_PROGRAMS && programs_unpacked(recording, dir))
		return programs_load(recording, dir, &evidence->programs, err) ?
			       error_fix(err, FETCH_FIX) :
			       0;
	if (!recording->dir && recording_verify(recording, part, path, err))
		return error_fix(err, FETCH_FIX);
	if (part == RECORDING_PROGRAMS)
		return file_exists("%s", path) ?
			       archive_read(path, &evidence->trace, &evidence->programs, err) :
			       0;
	if (perfdata_open(part == RECORDING_TRACE ? &evidence->trace : &evidence->stored, path,
			  err))
		return error_context(err, "%s", path);
	return 0;
}

int decode_evidence_load(struct decode_evidence *evidence, const struct recording *recording,
			 const char *dir, struct error *err)
{
	/* Nothing is sought in ~/.debug or below /, or the verdict would depend on the machine. */
	*evidence = (struct decode_evidence){
		.programs = { .buildid_dir = recording->buildid_dir, .root = recording->symfs },
	};
	for (enum recording_part part = 0; part < RECORDING_PARTS; part++)
		if (load_part(evidence, recording, part, dir, err))
			return -1;
	return 0;
}

void decode_evidence_free(struct decode_evidence *evidence)
{
	perfdata_free(&evidence->trace);
	perfdata_free(&evidence->stored);
	dso_sources_free(&evidence->programs);
}

/* A directory that cannot be searched is not known to be empty. */
static bool is_absent(const char *dir, struct error *err)
{
	for (enum recording_part part = 0; part < RECORDING_PARTS; part++) {
		AUTO_FREE char *path = xasprintf("%s/%s", dir, recording_file_name(part));
		struct stat status;

		if (!lstat(path, &status) || errno != ENOENT)
			return false;
	}
	error_write(err, "there is no recording in %s", dir);
	error_write_fix(
		err,
		"run `sightline fetch`, or set PERF_TEST_AUXTRACE_DECODER to a copy of the folder that it fills");
	return true;
}

const char *decode_case_lacks(const struct recording *recording, struct error *why)
{
	AUTO_FREE char *dir = recording_dir(recording, why);

	return !dir || (!recording->dir && is_absent(dir, why)) ? "recording not downloaded" : NULL;
}

void decode_case_run(const struct recording *recording, struct verdict *verdict)
{
	CLEANUP(decode_evidence_free) struct decode_evidence evidence = { 0 };
	struct error err;
	AUTO_FREE char *dir = recording_dir(recording, &err);
	const char *reason = decode_case_lacks(recording, &err);

	if (reason)
		verdict_skip(verdict, reason, &err);
	else if (decode_evidence_load(&evidence, recording, dir, &err))
		verdict_error(verdict, STAGE_SETUP, &err);
	else
		decode_judge(recording, &evidence, verdict);
}
