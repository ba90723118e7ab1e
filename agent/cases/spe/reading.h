/* SPDX-License-Identifier: MIT */
/* Walks the records of an SPE recording, with the checks that every SPE case makes. */
#pragma once

#include "cases/flags.h"
#include "decode/spe.h"

/*
 * Sampling is statistical, so cases ask for a floor, and plan for ten times as
 * many. At that mean, falling short by chance is out of the question.
 */
#define SPE_ENOUGH 20

struct spe_reading {
	const struct evidence *evidence;
	struct verdict *verdict;
	struct aux_flags flags;
	size_t block, offset;
	u64 records, ours;
};

#define SPE_READING(name) CLEANUP(spe_reading_free) struct spe_reading name = { 0 }

/* Returns false after failing the verdict. */
bool spe_read(const struct evidence *evidence, struct spe_reading *reading,
	      struct verdict *verdict);
void spe_reading_free(struct spe_reading *reading);

/*
 * The next record at one of the workload's PCs. Returns false at the end, or
 * once the verdict has failed: a record was damaged or not the workload's thread's.
 */
bool spe_read_next(struct spe_reading *reading, struct spe_record *record);

/* Fails the verdict, with the likeliest cause, unless count reaches SPE_ENOUGH. */
bool spe_check_enough(const struct spe_reading *reading, u64 count, const char *what);

/* Passes the verdict unless it has failed, and adds the measures. */
void spe_conclude(const struct spe_reading *reading);
