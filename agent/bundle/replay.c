// SPDX-License-Identifier: MIT
/* Loads a bundle, checks what the judges take for granted, and calls the case's judge. */
#include "bundle/replay.h"

#include <string.h>

#include "base/file.h"
#include "cases/trial.h"
#include "perfdata/file.h"
#include "profile/document.h"
#include "workloads/path.h"

/* Far above any case. A judge works through every turn, so a damaged count could take years. */
#define TURNS_LIMIT BIT(30)
#define DEPTH_LIMIT 65535

static int read_part(const char *folder, const char *name, struct buf *text, struct error *err)
{
	AUTO_FREE char *path = xasprintf("%s/%s", folder, name);
	CLEANUP(mapping_close) struct mapping file = { 0 };

	if (mapping_open(&file, path, err))
		return -1;
	if (file.size > LARGEST_PROFILE)
		return error_set(err, "longer than the limit of 1 MiB");
	buf_append(text, file.bytes, file.size);
	return 0;
}

static bool has_sound_deeds(const struct evidence *evidence)
{
	u64 turns = 0;

	vec_for_each(deed, &evidence->said.deeds) {
		if (deed->cpu >= MAX_CPUS || !evidence->said.marks[routines[deed->routine].entry])
			return false;
		/* Only SPE's snapshot runs a traced routine until it is told to stop. */
		if (deed->count != UNTIL_STOPPED || evidence->setup.asked.source != SOURCE_SPE ||
		    !evidence->setup.asked.snapshot)
			turns += MIN(deed->count, TURNS_LIMIT + 1) * path_turns(deed->routine);
	}
	return turns <= TURNS_LIMIT && (evidence->said.deeds.len || evidence->setup.rival);
}

static int check_evidence(const struct evidence *evidence, const struct case_def *def,
			  const struct buf *code, struct error *err)
{
	const struct setup *setup = &evidence->setup;
	const u64 *marks = evidence->said.marks;

	if (setup->asked.source != def->event.source)
		return error_set(err, "it is not of the kind that %s records", def->name);
	if (!cpuset_count(&setup->cpus) || setup->max_stack > DEPTH_LIMIT ||
	    (setup->asked.source != SOURCE_SAMPLES && !setup->aux_size) ||
	    (setup->asked.source != SOURCE_ETM && !setup->period))
		return error_set(err, "its setup is not one that a case can have");
	if (!has_sound_deeds(evidence))
		return error_set(err, "its deeds are not those of any workload");
	if (evidence->said.deeds.len &&
	    marks[MARK_traced_end] - marks[MARK_traced_start] != code->len)
		return error_set(err, "its marks do not fit the %zu bytes of " BUNDLE_ROUTINES,
				 code->len);
	return 0;
}

static int load(const char *folder, struct recording_names names, const struct case_def *def,
		const struct buf *code, struct evidence *evidence, struct error *err)
{
	AUTO_FREE char *path = xasprintf("%s/%s", folder, names.data);
	CLEANUP(buf_free) struct buf text = { 0 };

	if (read_part(folder, names.evidence, &text, err) || evidence_read(evidence, &text, err) ||
	    check_evidence(evidence, def, code, err))
		return error_context(err, "%s", names.evidence);
	evidence->said.code = (const u8 *)code->data;
	if (!evidence->said.deeds.len)
		memset(evidence->said.marks, 0, sizeof(evidence->said.marks));
	return perfdata_open(&evidence->data, path, err) ? error_context(err, "%s", names.data) : 0;
}

static const struct case_def *find_case(const char *name)
{
	CLEANUP(profile_free) struct profile profile;
	CLEANUP(case_list_free) struct case_list list = { 0 };

	profile_defaults(&profile);
	list = catalog(&profile);
	vec_for_each(test, &list.cases)
		if (test->def->judge && !strcmp(test->def->name, name))
			return test->def;
	return NULL;
}

static int judge_all(const char *folder, const struct manifest *manifest, struct verdict *verdict,
		     struct error *err)
{
	struct test_case test = { .def = find_case(manifest->judge) };
	struct trial trial = { .test = &test };
	CLEANUP(buf_free) struct buf code = { 0 };

	if (!test.def)
		return error_set(err,
				 "this sightline has no judge for the case; try a later release");
	if (read_part(folder, BUNDLE_ROUTINES, &code, err))
		return error_context(err, BUNDLE_ROUTINES);
	for (u32 number = 1; number <= manifest->recordings; number++) {
		struct recording_names names =
			recording_names(number, number == manifest->recordings);
		CLEANUP(evidence_free) struct evidence evidence = { 0 };

		if (load(folder, names, test.def, &code, &evidence, err))
			return -1;
		if (trial_judge(&trial, &evidence))
			continue;
		verdict_note(&trial.verdict, "the verdict is on %s", names.data);
		break;
	}
	*verdict = trial.verdict;
	return 0;
}

/* The board may have put "after 3 retries" before the judge's words. */
static bool agrees(const struct verdict *ours, const struct verdict *boards)
{
	return ours->outcome == boards->outcome && strstr(boards->why.cause, ours->why.cause);
}

/* What the board saw beside the recordings, such as a timeout or an oops, cannot be seen again. */
static void retell(const struct manifest *manifest, struct verdict *verdict)
{
	struct verdict ours = *verdict;

	*verdict = manifest->verdict;
	verdict_note(verdict, "the board's verdict is retold: no recording here decided it");
	if (ours.outcome == OUTCOME_FAIL)
		verdict_note(verdict, "the last recording fails too: %.150s", ours.why.cause);
}

static void reconcile(const struct manifest *manifest, struct verdict *verdict)
{
	const struct verdict *boards = &manifest->verdict;

	if (!agrees(verdict, boards)) {
		verdict_note(verdict, "the board said otherwise: %.150s",
			     boards->outcome == OUTCOME_PASS ? "it passed" : boards->why.cause);
		return;
	}
	memcpy(verdict->why.cause, boards->why.cause, sizeof(verdict->why.cause));
	memcpy(verdict->kernel_log, boards->kernel_log, sizeof(verdict->kernel_log));
	memcpy(verdict->reason, boards->reason, sizeof(verdict->reason));
	verdict->known_failure = boards->known_failure;
}

int bundle_replay(const char *folder, struct manifest *manifest, struct verdict *verdict,
		  struct error *err)
{
	CLEANUP(buf_free) struct buf text = { 0 };

	*verdict = (struct verdict){ 0 };
	if (read_part(folder, BUNDLE_MANIFEST, &text, err)) {
		error_write_fix(err, "name one bundle's folder, such as DIR/etm_calls-1a2b3c4d");
		return error_context(err, BUNDLE_MANIFEST);
	}
	if (manifest_read(manifest, &text, err))
		return error_context(err, BUNDLE_MANIFEST);
	if (!manifest->recordings && manifest->verdict.outcome == OUTCOME_PASS &&
	    find_case(manifest->judge))
		return error_set(err, "it holds no recording, and a pass needs one");
	if (manifest->recordings && judge_all(folder, manifest, verdict, err))
		return error_fix(err, "the board's own verdict is in " BUNDLE_MANIFEST);
	if (!manifest->recordings ||
	    (manifest->verdict.outcome != OUTCOME_PASS && !manifest->verdict.judged))
		retell(manifest, verdict);
	else
		reconcile(manifest, verdict);
	if (manifest->left_out)
		verdict_note(verdict,
			     "%u earlier recordings passed on the board, and were not kept",
			     manifest->left_out);
	return 0;
}
