/* SPDX-License-Identifier: MIT */
/* The decode regression: a real recording must give the samples that perf once made of it. */
#pragma once

#include "recordings/recordings.h"
#include "result/verdict.h"
#include "script/dso.h"

struct decode_evidence {
	struct perfdata trace, stored;
	struct dso_sources programs; /* in memory, but for the directories that a profile names */
};

/*
 * Checks and reads the recording's files in that directory. Free the evidence after an error too.
 */
int decode_evidence_load(struct decode_evidence *evidence, const struct recording *recording,
			 const char *dir, struct error *err);
void decode_evidence_free(struct decode_evidence *evidence);

void decode_judge(const struct recording *recording, const struct decode_evidence *evidence,
		  struct verdict *verdict);

/* Finds the recording, loads it and judges it. */
void decode_case_run(const struct recording *recording, struct verdict *verdict);

/* The reason for which decode_case_run() would skip, or NULL. */
const char *decode_case_lacks(const struct recording *recording, struct error *why);
