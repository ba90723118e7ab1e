// SPDX-License-Identifier: MIT
/* Cases in which sampled loads and stores are checked against what each instruction can touch. */
#include <fcntl.h>
#include <unistd.h>

#include "harness/spe/account.h"
#include "harness/spe/target.h"
#include "workloads/access.h"

/* One instruction in four of shifted_touch is a load or a store. */
#define ACCESS_RARITY 4
#define PAGEMAP_FRAME (BIT(55) - 1)
#define PAGEMAP_PRESENT BIT(63)
/* Most loads from the table miss, unless a prefetcher learns the hash's stride. */
#define MIN_MISS_SHARE 16
#define MIN_PAGE_SIZE (4 * KIB)

struct accesses {
	u64 at[MEMORY_ACCESSES], loads, stores, levels[SPE_LEVELS];
	u64 l1_hits[MEMORY_ACCESSES];
	/* Of the loads with a data source: the first source, and whether any other came. */
	u64 sourced, refills, source;
	bool sources_differ;
};

static void check_kind(const struct spe_iter *iter, const struct spe_record *record,
		       const struct memory_access *access)
{
	enum spe_op op = !access ? SPE_OP_OTHER : access->store ? SPE_OP_STORE : SPE_OP_LOAD;

	if (!access || record->op != op) {
		spe_reject(iter, record, "is of the wrong kind");
		verdict_wanted(iter->verdict, "%s",
			       access ? spe_op_name(op) :
					"no sample of anything but loads and stores");
		verdict_found(iter->verdict, "%s", spe_op_name(record->op));
	} else {
		spe_check_address(iter, record, access);
	}
}

/*
 * The next retired access, checked and counted. An access that did not retire may have any address.
 */
static const struct memory_access *next_access(struct spe_iter *iter, struct spe_record *record,
					       struct accesses *seen)
{
	while (spe_iter_next(iter, record)) {
		const struct memory_access *access =
			memory_access_at(&iter->evidence->workload, record->pc);

		if (!spe_retired(record))
			continue;
		check_kind(iter, record, access);
		if (!access || iter->verdict->outcome == OUTCOME_FAIL)
			break;
		seen->at[access - memory_accesses]++;
		seen->loads += !access->store;
		seen->stores += access->store;
		return access;
	}
	return NULL;
}

static bool check_both_kinds(const struct spe_iter *iter, const struct accesses *seen)
{
	verdict_count(iter->verdict, "loads", seen->loads);
	verdict_count(iter->verdict, "stores", seen->stores);
	return spe_check_enough(iter, seen->loads, "retired loads") &&
	       spe_check_enough(iter, seen->stores, "retired stores");
}

static void count_level(const struct spe_iter *iter, const struct spe_record *record,
			const struct memory_access *access, struct accesses *seen)
{
	enum spe_level level = spe_memory_level(record, iter->evidence->config.midr);

	seen->levels[level]++;
	seen->l1_hits[access - memory_accesses] += level == SPE_LEVEL_L1;
	if (level != SPE_LEVEL_UNKNOWN)
		return;
	spe_reject(iter, record, "is a load that resolves to no memory level");
	verdict_wanted(iter->verdict, "a known data source, or cache events");
	verdict_found(iter->verdict, "%s data source, and events 0x%" PRIx64,
		      record->has & SPE_HAS_SOURCE ? "an unknown" : "no", record->events);
}

static void count_source(const struct spe_record *record, struct accesses *seen)
{
	if (!(record->has & SPE_HAS_SOURCE))
		return;
	if (!seen->sourced++)
		seen->source = record->source;
	seen->sources_differ |= record->source != seen->source;
	seen->refills += !!(record->events & SPE_EVENT_L1D_REFILL);
}

/* However a core numbers its data sources, hits and misses cannot all have the same source. */
static void check_sources(const struct accesses *seen, struct verdict *verdict)
{
	u64 hits = seen->sourced - seen->refills;

	if (seen->sources_differ || MIN(hits, seen->refills) < SPE_ENOUGH)
		return;
	verdict_fail(verdict, STAGE_COMPARE, "the data source is stuck at %" PRIu64, seen->source);
	verdict_found(verdict,
		      "that source in all of %" PRIu64 " L1 hits and %" PRIu64 " L1 misses", hits,
		      seen->refills);
}

/* One field is loaded on every iteration, and the table is four times the size of any L1 cache. */
static void check_levels(const struct accesses *seen, struct verdict *verdict)
{
	for (size_t i = 0; i < MEMORY_ACCESSES; i++) {
		const struct memory_access *access = &memory_accesses[i];
		u64 loads = seen->at[i], hits = seen->l1_hits[i];
		bool field = access->cells == 1;

		if (access->store || loads < SPE_ENOUGH ||
		    (field ? hits >= loads / 2 : hits < loads - loads / MIN_MISS_SHARE))
			continue;
		verdict_fail(verdict, STAGE_COMPARE,
			     "the memory levels do not fit the loads from %s",
			     field ? "a field that stays in the L1 cache" :
				     "a table that outgrows the L1 cache");
		verdict_wanted(verdict, "%s", field ? "mostly L1 hits" : "many L1 misses");
		verdict_found(verdict, "%" PRIu64 " L1 hits in %" PRIu64 " loads", hits, loads);
		if (hits == loads)
			verdict_fix(verdict, SPE_MODEL_FIX);
	}
}

static void judge_memory(const struct evidence *evidence, struct verdict *verdict)
{
	const struct memory_access *access;
	struct accesses seen = { 0 };
	struct spe_record record;
	SPE_ITER(iter);

	if (!spe_iter_begin(evidence, &iter, verdict))
		return;
	while ((access = next_access(&iter, &record, &seen))) {
		if (access->store)
			continue;
		count_level(&iter, &record, access, &seen);
		count_source(&record, &seen);
	}
	if (!check_both_kinds(&iter, &seen))
		return;
	check_sources(&seen, verdict);
	check_levels(&seen, verdict);
	for (enum spe_level level = SPE_LEVEL_L1; level < SPE_LEVELS; level++) {
		AUTO_FREE char *name = xasprintf("loads_%s", spe_level_name(level));

		if (seen.levels[level])
			verdict_count(verdict, name, seen.levels[level]);
	}
	spe_conclude(&iter);
}

static void judge_fields(const struct evidence *evidence, struct verdict *verdict)
{
	struct accesses seen = { 0 };
	struct spe_record record;
	SPE_ITER(iter);

	if (!spe_iter_begin(evidence, &iter, verdict))
		return;
	while (next_access(&iter, &record, &seen))
		;
	for (size_t i = 0; i < MEMORY_ACCESSES; i++)
		if (memory_accesses[i].cells == 1)
			spe_check_enough(&iter, seen.at[i],
					 memory_accesses[i].store ?
						 "samples of the field stored to" :
						 "samples of the field loaded");
	spe_conclude(&iter);
}

static bool record_accesses(struct case_ctx *ctx, const struct target *target)
{
	struct record_config config = spe_config(ctx, target);

	return spe_record_routine(ctx, &config, ROUTINE_SHIFTED_TOUCH, ACCESS_RARITY);
}

/* 0 if this user may not read the page map. */
static u64 physical_address(const struct session *session, u64 address)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/pagemap", session->workload.pid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	u64 page = session->ctx->board->page_size, entry = 0;

	if (pread(fd, &entry, sizeof(entry), (off_t)(address / page * sizeof(entry))) < 0 ||
	    !(entry & PAGEMAP_PRESENT) || !(entry & PAGEMAP_FRAME) ||
	    session->ctx->board->pid_namespace)
		return 0;
	return (entry & PAGEMAP_FRAME) * page + address % page;
}

static bool record_physical(struct case_ctx *ctx, const struct target *target)
{
	struct record_config config = spe_config(ctx, target);
	struct job touch =
		spe_job(&config, ROUTINE_SHIFTED_TOUCH, spe_planned(ctx, &config) * ACCESS_RARITY);
	SESSION(session, ctx);
	u64 address, before;

	if (!spe_open(&session, &config))
		return false;
	address = workload_arena(&session.workload) + (u64)ARENA_STRUCT;
	before = physical_address(&session, address);
	if (!session_start(&session, &touch, 1, JOBS_IN_TURN) || !session_finish(&session) ||
	    !session_stop(&session))
		return false;
	/* The kernel may move a page at any time. */
	if (physical_address(&session, address) == before)
		fact_set(&session.facts, "struct_physical", before);
	event_set_term(config.event, "pa_enable", 0);
	return session_judge(&session) && session_open(&session, &config) &&
	       session_record(&session, &touch, 1, JOBS_IN_TURN);
}

static void check_physical(const struct spe_iter *iter, const struct spe_record *record,
			   const struct memory_access *access)
{
	const struct workload_log *workload = &iter->evidence->workload;
	u64 base = fact_value(&iter->evidence->facts, "struct_physical");
	bool asked = event_term(iter->evidence->config.event, "pa_enable");
	bool known = base && access->cells == 1;
	u64 wanted = known ? base + (record->virtual - workload->arena - access->base) :
			     record->virtual % MIN_PAGE_SIZE;

	if (!(record->has & SPE_HAS_PHYSICAL) == asked) {
		spe_reject(iter, record,
			   asked ? "has no physical address" :
				   "gives away a physical address that was not asked for");
	} else if (asked &&
		   (known ? record->physical : record->physical % MIN_PAGE_SIZE) != wanted) {
		spe_reject(iter, record, "has a wrong physical address");
		verdict_wanted(iter->verdict, "%s0x%" PRIx64,
			       known ? "" : "an address that ends in ", wanted);
		verdict_found(iter->verdict, "0x%" PRIx64, record->physical);
	}
}

static void judge_physical(const struct evidence *evidence, struct verdict *verdict)
{
	const struct memory_access *access;
	struct accesses seen = { 0 };
	struct spe_record record;
	SPE_ITER(iter);

	if (!spe_iter_begin(evidence, &iter, verdict))
		return;
	while ((access = next_access(&iter, &record, &seen)))
		check_physical(&iter, &record, access);
	if (event_term(evidence->config.event, "pa_enable") &&
	    !fact_value(&evidence->facts, "struct_physical"))
		verdict_note(
			verdict,
			"the page map was not to be had, so only offsets in the page were checked");
	if (check_both_kinds(&iter, &seen))
		spe_conclude(&iter);
}

DEFINE_CASE(spe_memory,
	.summary = "sampled loads and stores have the right kind and address, and loads the memory level that their pattern calls for",
	.order = ORDER_EARLY,
	.needs = { .pmu = PMU_SPE },
	.event = "arm_spe/jitter,load_filter,store_filter/u",
	.scope = SCOPE_THREAD,
	.targets = spe_core_types,
	.record = record_accesses,
	.judge = judge_memory,
	.arena = true);

DEFINE_CASE(spe_fields,
	.summary = "samples land on the right fields of a struct, and on each of those fields",
	.order = ORDER_EARLY,
	.needs = { .pmu = PMU_SPE },
	.event = "arm_spe/jitter,load_filter,store_filter/u",
	.scope = SCOPE_THREAD,
	.targets = spe_core_types,
	.record = record_accesses,
	.judge = judge_fields,
	.unchecked = DAMAGE_MEMORY_LEVEL,
	.arena = true);

DEFINE_CASE(spe_physical_address,
	.summary = "physical addresses come when asked for, and only then, and agree with the page map",
	.needs = { .pmu = PMU_SPE, .privilege = PRIVILEGE_SPE_PACKETS },
	.event = "arm_spe/jitter,load_filter,store_filter,pa_enable/u",
	.scope = SCOPE_THREAD,
	.targets = spe_core_types,
	.record = record_physical,
	.judge = judge_physical,
	.unchecked = DAMAGE_MEMORY_LEVEL,
	.arena = true);
