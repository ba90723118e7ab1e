// SPDX-License-Identifier: MIT
/* Loads a bundle, checks what the judges take for granted, and calls the case's judge. */
#include "bundle/replay.h"

#include <string.h>

#include "base/file.h"
#include "harness/context.h"
#include "perfdata/file.h"
#include "workloads/path.h"
#include "yaml/document.h"

/*
 * Far above any case. A judge works through every iteration, so a damaged count could take years.
 */
#define MAX_ITERATIONS BIT(30)
#define MAX_DEPTH 65535
#define MAX_SINK_BYTES (64 * MIB)

static int read_part(const char *dir, const char *name, u64 limit, struct buf *text,
		     struct error *err)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);
	CLEANUP(mapping_close) struct mapping file = { 0 };

	if (mapping_open(&file, path, err))
		return -1;
	if (file.size > limit)
		return error_set(err, "longer than the limit of %" PRIu64 " MiB", limit / MIB);
	buf_append(text, file.bytes, file.size);
	return 0;
}

static bool has_sound_jobs(const struct evidence *evidence)
{
	const struct workload_log *workload = &evidence->workload;
	/* Only an SPE snapshot runs a traced routine until the routine is told to stop. */
	bool endless = event_pmu(evidence->config.event) == PMU_SPE && evidence->config.snapshot;
	u64 iterations = 0;

	vec_for_each(job, &workload->jobs) {
		if (job->cpu >= MAX_CPUS || !workload->labels[routines[job->routine].entry])
			return false;
		if (job->count != UNTIL_STOPPED || !endless)
			iterations +=
				MIN(job->count, MAX_ITERATIONS + 1) * path_iterations(job->routine);
	}
	return iterations <= MAX_ITERATIONS;
}

static int check_evidence(const struct evidence *evidence, struct evidence_parts parts,
			  const struct bundle *bundle, struct error *err)
{
	const struct record_config *config = &evidence->config;
	const u64 *labels = evidence->workload.labels;
	enum pmu_kind pmu = event_pmu(config->event);
	/* An ETM case may trace through sysfs, with no event. */
	bool sysfs = pmu == PMU_NONE && !parts.perf_data && bundle->def->needs.pmu == PMU_ETM;

	if (!sysfs && pmu != event_pmu(bundle->def->event ? bundle->def->event : ""))
		return error_set(err, "the event is not of the kind that %s records",
				 bundle->def->name);
	if (!cpuset_count(&config->cpus) || event_term(config->event, "max-stack") > MAX_DEPTH ||
	    (parts.perf_data && pmu != PMU_CPU && !config->aux_size) ||
	    (parts.perf_data && pmu != PMU_ETM && !event_term(config->event, "period")))
		return error_set(err, "no case records with such a config");
	if (!has_sound_jobs(evidence))
		return error_set(err, "no workload runs such jobs");
	if (evidence->workload.jobs.len &&
	    labels[LABEL_traced_end] - labels[LABEL_traced_start] != bundle->code.len)
		return error_set(err, "the labels do not fit the %zu bytes of " BUNDLE_ROUTINES,
				 bundle->code.len);
	return 0;
}

int bundle_load(const struct bundle *bundle, u32 number, struct evidence *evidence,
		struct error *err)
{
	struct recording_names names =
		recording_names(number, number == bundle->manifest.recordings);
	AUTO_FREE char *path = xasprintf("%s/%s", bundle->dir, names.data);
	CLEANUP(buf_free) struct buf text = { 0 };
	struct evidence_parts parts;

	if (read_part(bundle->dir, names.evidence, MAX_YAML_SIZE, &text, err) ||
	    evidence_read(evidence, &parts, bundle->manifest.format, &text, err) ||
	    check_evidence(evidence, parts, bundle, err))
		return error_context(err, "%s", names.evidence);
	evidence->workload.code = (const u8 *)bundle->code.data;
	if (!evidence->workload.jobs.len)
		memset(evidence->workload.labels, 0, sizeof(evidence->workload.labels));
	if (parts.sink_bytes &&
	    read_part(bundle->dir, names.sink, MAX_SINK_BYTES, &evidence->sink_bytes, err))
		return error_context(err, "%s", names.sink);
	if (parts.perf_data && perfdata_open(&evidence->data, path, err))
		return error_context(err, "%s", names.data);
	return 0;
}

int bundle_open(struct bundle *bundle, const char *dir, struct error *err)
{
	struct manifest *manifest = &bundle->manifest;
	CLEANUP(buf_free) struct buf text = { 0 };

	*bundle = (struct bundle){ .dir = dir };
	if (read_part(dir, BUNDLE_MANIFEST, MAX_YAML_SIZE, &text, err)) {
		error_write_fix(err, "name a bundle's directory, or the DIR of --keep DIR");
		return error_context(err, BUNDLE_MANIFEST);
	}
	if (manifest_read(manifest, &text, err))
		return error_context(err, BUNDLE_MANIFEST);
	bundle->def = catalog_find(manifest->judge);
	if (bundle->def && !bundle->def->judge)
		bundle->def = NULL;
	if (!manifest->recordings && manifest->verdict.outcome == OUTCOME_PASS && bundle->def)
		return error_set(err, "the bundle holds no recording, and a pass needs one");
	if (!manifest->recordings)
		return 0;
	if (!bundle->def)
		error_write(err, "this sightline has no judge for the case; try a later release");
	else if (read_part(dir, BUNDLE_ROUTINES, MAX_YAML_SIZE, &bundle->code, err))
		error_write_context(err, BUNDLE_ROUTINES);
	else
		return 0;
	return error_fix(err, "the board's own verdict is in " BUNDLE_MANIFEST);
}

void bundle_close(struct bundle *bundle)
{
	buf_free(&bundle->code);
}

static int judge_all(const struct bundle *bundle, struct case_ctx *ctx, struct error *err)
{
	const struct manifest *manifest = &bundle->manifest;

	for (u32 number = 1; number <= manifest->recordings; number++) {
		struct recording_names names =
			recording_names(number, number == manifest->recordings);
		CLEANUP(evidence_free) struct evidence evidence = { 0 };

		if (bundle_load(bundle, number, &evidence, err))
			return -1;
		if (case_judge(ctx, &evidence))
			continue;
		verdict_note(&ctx->verdict, "the verdict is on %s",
			     evidence.data.events.len ? names.data : names.evidence);
		return 0;
	}
	if (manifest->recordings && manifest->verdict.summarized && !manifest->left_out)
		case_summarize(ctx);
	return 0;
}

/* A timeout or an oops cannot be seen again, nor can a fault in recordings that were not kept. */
static bool can_judge_again(const struct manifest *manifest)
{
	const struct verdict *boards = &manifest->verdict;

	return manifest->recordings &&
	       (boards->outcome == OUTCOME_PASS ||
		(boards->judged && !(boards->summarized && manifest->left_out)));
}

static void repeat_boards_verdict(const struct manifest *manifest, struct verdict *verdict)
{
	struct verdict ours = *verdict;

	*verdict = manifest->verdict;
	verdict_note(verdict, "this is the board's own verdict: no recording here decided it");
	if (ours.outcome == OUTCOME_FAIL)
		verdict_note(verdict, "the last recording fails too: %.150s", ours.why.cause);
}

/*
 * The board may have added to the judge's words: "after 3 retries" before the cause, or the seed
 * and the steps that show a failure again.
 */
static void compare_with_board(const struct verdict *boards, struct verdict *verdict)
{
	if (verdict->outcome != boards->outcome || !strstr(boards->why.cause, verdict->why.cause)) {
		verdict_note(verdict, "the board said otherwise: %.150s",
			     boards->outcome == OUTCOME_PASS ? "it passed" : boards->why.cause);
		return;
	}
	memcpy(verdict->why.cause, boards->why.cause, sizeof(verdict->why.cause));
	memcpy(verdict->kernel_log, boards->kernel_log, sizeof(verdict->kernel_log));
	memcpy(verdict->reason, boards->reason, sizeof(verdict->reason));
	verdict->known_failure = boards->known_failure;
	if (!verdict->why.fix[0])
		memcpy(verdict->why.fix, boards->why.fix, sizeof(verdict->why.fix));
	array_for_each(note, boards->notes) {
		if (**note)
			verdict_note(verdict, "%s", *note);
	}
}

int bundle_replay(const char *dir, struct manifest *manifest, struct verdict *verdict,
		  struct error *err)
{
	CLEANUP(bundle_close) struct bundle bundle = { 0 };
	struct test_case test = { 0 };
	struct case_ctx ctx = { .test = &test };
	int failed;

	if (bundle_open(&bundle, dir, err))
		return -1;
	test.def = bundle.def;
	failed = judge_all(&bundle, &ctx, err);
	summaries_free(&ctx.summaries);
	if (failed)
		return error_fix(err, "the board's own verdict is in " BUNDLE_MANIFEST);
	*manifest = bundle.manifest;
	*verdict = ctx.verdict;
	if (can_judge_again(manifest))
		compare_with_board(&manifest->verdict, verdict);
	else
		repeat_boards_verdict(manifest, verdict);
	if (bundle.def)
		case_cite_kernel(bundle.def, verdict);
	if (manifest->left_out)
		verdict_note(verdict,
			     "%u earlier recordings passed on the board, and were not kept",
			     manifest->left_out);
	return 0;
}
