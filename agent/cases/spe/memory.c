// SPDX-License-Identifier: MIT
/* Sampled loads and stores are checked against what each instruction can touch. */
#include "cases/spe/reading.h"
#include "cases/spe/site.h"
#include "workloads/access.h"

#define PLANNED_SAMPLES 800 /* half loads, half stores */

static bool attempt(struct trial *trial, int cpu)
{
	struct deed touch = { .routine = ROUTINE_TOUCH, .cpu = cpu };
	struct setup setup = spe_setup(trial, cpu);
	u64 samples = MIN(PLANNED_SAMPLES, setup.aux_size * 3 / 4 / SPE_RECORD_SIZE);
	SESSION(session, trial);

	touch.count = trial_work(trial, samples * setup.period / ACCESS_SITES);
	return spe_open(&session, &setup) && session_take(&session, &touch, 1, CREW_IN_TURN);
}

static void run(struct trial *trial)
{
	spe_visit_core_types(trial, attempt);
}

static const char *op_name(enum spe_op op)
{
	return op == SPE_OP_LOAD  ? "a load" :
	       op == SPE_OP_STORE ? "a store" :
				    "neither a load nor a store";
}

/* Returns false after failing the verdict. */
static bool check_access(const struct evidence *evidence, const struct spe_record *record,
			 struct verdict *verdict)
{
	const struct statement *said = &evidence->said;
	const struct access_site *site = access_site_at(said, record->pc);
	enum spe_op op = !site ? SPE_OP_OTHER : site->store ? SPE_OP_STORE : SPE_OP_LOAD;

	if (record->op != op) {
		verdict_fail(verdict, STAGE_COMPARE, "the sample at %s is of the wrong kind",
			     statement_place(said, record->pc).text);
		verdict_wanted(verdict, "%s", op_name(op));
		verdict_found(verdict, "%s", op_name(record->op));
	} else if (!site || !(record->has & SPE_HAS_VIRTUAL) ||
		   !access_touches(said, site, record->virtual)) {
		verdict_fail(verdict, STAGE_COMPARE,
			     "the sample at %s has an address that it never touches",
			     statement_place(said, record->pc).text);
		if (site)
			verdict_wanted(verdict,
				       "offset %u of one of %u 64-byte cells from 0x%" PRIx64,
				       site->offset, site->cells, said->arena + site->base);
		verdict_found(verdict, "0x%" PRIx64, record->virtual);
	} else if (op == SPE_OP_LOAD &&
		   spe_memory_level(record, evidence->setup.midr) == SPE_LEVEL_UNKNOWN) {
		verdict_fail(verdict, STAGE_COMPARE, "the load at %s resolves to no memory level",
			     statement_place(said, record->pc).text);
		verdict_wanted(verdict, "a known data source, or cache events");
		verdict_found(verdict, "%s data source, and events 0x%" PRIx64,
			      record->has & SPE_HAS_SOURCE ? "an unknown" : "no", record->events);
	}
	return verdict->outcome != OUTCOME_FAIL;
}

static void judge(const struct evidence *evidence, struct verdict *verdict)
{
	u64 loads = 0, stores = 0, levels[SPE_LEVELS] = { 0 };
	struct spe_record record;
	SPE_READING(reading);

	if (!(evidence->data.events.items[0].attr.sample_type & PERF_SAMPLE_DATA_SRC))
		verdict_fail(verdict, STAGE_SETUP,
			     "the event does not ask for PERF_SAMPLE_DATA_SRC");
	if (!spe_read(evidence, &reading, verdict))
		return;
	while (spe_read_next(&reading, &record)) {
		/* An operation that did not retire was speculative, and may have any address. */
		if (!(record.events & SPE_EVENT_RETIRED) ||
		    !check_access(evidence, &record, verdict))
			continue;
		stores += record.op == SPE_OP_STORE;
		loads += record.op == SPE_OP_LOAD;
		if (record.op == SPE_OP_LOAD)
			levels[spe_memory_level(&record, evidence->setup.midr)]++;
	}
	if (!spe_check_enough(&reading, loads, "retired loads") ||
	    !spe_check_enough(&reading, stores, "retired stores"))
		return;
	verdict_count(verdict, "loads", loads);
	verdict_count(verdict, "stores", stores);
	for (enum spe_level level = SPE_LEVEL_L1; level < SPE_LEVELS; level++) {
		AUTO_FREE char *name = xasprintf("loads_%s", spe_level_name(level));

		if (levels[level])
			verdict_count(verdict, name, levels[level]);
	}
	spe_conclude(&reading);
}

const struct case_def spe_memory = {
	.name = "spe_memory",
	.summary = "sampled loads and stores have the right kind, address and memory level",
	.needs = NEED_SPE,
	.event = { .source = SOURCE_SPE, .scope = SCOPE_THREAD, .loads = true, .stores = true },
	.run = run,
	.judge = judge,
};
