// SPDX-License-Identifier: MIT
/* The SPE judges pass true samples, and name what is wrong with any other. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>

#include "base/text.h"
#include "forge.h"
#include "harness/spe/latency.h"

#include <cmocka.h>

#define RETIRED 0x2
#define L1_HIT 0x6
#define NEOVERSE_N1 0x410fd0c0

static struct forged_sample at(enum label label, u64 offset, bool store)
{
	EVIDENCE(evidence);

	forge_begin(&evidence, CASE(spe_memory));
	return (struct forged_sample){ .pc = evidence.workload.labels[label],
				       .address = FORGE_ARENA + offset,
				       .events = L1_HIT,
				       .tid = FORGE_TID(0),
				       .op = store ? SPE_OP_STORE : SPE_OP_LOAD };
}

/* From the table, and so a miss. */
static struct forged_sample a_load(void)
{
	struct forged_sample load = at(LABEL_touch_load_cell, 5 * 64 + CELL_LOADED, false);

	load.events |= SPE_EVENT_L1D_REFILL;
	return load;
}

static struct forged_sample a_field_load(void)
{
	return at(LABEL_touch_load_field, ARENA_STRUCT + FIELD_LOADED, false);
}

/* The nth instruction from a mark, as neither an access nor a branch. */
static struct forged_sample other(enum label label, u64 nth)
{
	return (struct forged_sample){ .pc = at(label, 0, false).pc + 4 * nth,
				       .events = RETIRED,
				       .tid = FORGE_TID(0),
				       .op = SPE_OP_OTHER };
}

/* In the touch routine. A branch that is not taken has a target of 0, and so no such packet. */
static struct forged_sample a_branch(u64 from, u64 to)
{
	struct forged_sample branch = other(LABEL_touch, from);

	branch.op = SPE_OP_BRANCH;
	branch.target = to ? other(LABEL_touch, to).pc : 0;
	branch.events |= to ? 0 : SPE_EVENT_NOT_TAKEN;
	return branch;
}

/* True samples, and one more if given. */
static void forge_touch(struct evidence *evidence, int loads, int stores,
			const struct forged_sample *extra)
{
	struct forged_sample load = a_load();
	struct forged_sample store = at(LABEL_touch_store_field, ARENA_STRUCT + FIELD_STORED, true);
	BYTES(records);

	forge_begin(evidence, CASE(spe_memory));
	forge_job(evidence, 0, ROUTINE_TOUCH, 0);
	evidence->config.midr = NEOVERSE_N1;
	spe_put_samples(&records, &load, loads);
	spe_put_samples(&records, &store, stores);
	if (extra)
		spe_put_samples(&records, extra, 1);
	if (records.len)
		forge_aux(evidence, 0, 0, &records, 0);
}

static void one_sample_fails(const struct forged_sample *sample, const char *words)
{
	EVIDENCE(evidence);

	forge_touch(&evidence, 20, 20, sample);
	assert_fails(CASE(spe_memory), &evidence, STAGE_COMPARE, words);
}

static void memory_needs_loads_and_stores(void **state)
{
	EVIDENCE(evidence);

	(void)state;
	forge_touch(&evidence, 20, 20, NULL);
	assert_passes(CASE(spe_memory), &evidence);
	forge_touch(&evidence, 19, 20, NULL);
	assert_fails(CASE(spe_memory), &evidence, STAGE_COMPARE, "too few retired loads");
	forge_touch(&evidence, 40, 0, NULL);
	assert_fails(CASE(spe_memory), &evidence, STAGE_COMPARE, "too few retired stores");
	forge_touch(&evidence, 0, 0, NULL);
	assert_fails(CASE(spe_memory), &evidence, STAGE_RECORD, "no SPE records");
}

static void one_wrong_access_fails(void **state)
{
	struct forged_sample load = a_load(), kind = load, tid = load, level = load, pc = load;
	const u64 offsets[] = { CELL_LOADED + 8, CELL_LOADED - 1, TABLE_SIZE + CELL_LOADED,
				(u64)CELL_LOADED - 64 };

	(void)state;
	kind.op = SPE_OP_STORE;
	one_sample_fails(&kind, "wrong kind");
	pc.pc += 4;
	one_sample_fails(&pc, "wrong kind");
	tid.tid++;
	one_sample_fails(&tid, "wrong thread ID");
	level.events = RETIRED;
	one_sample_fails(&level, "no memory level");
	array_for_each(offset, offsets) {
		load.address = FORGE_ARENA + *offset;
		one_sample_fails(&load, "never touches");
	}
}

static void speculation_and_data_sources_are_understood(void **state)
{
	struct forged_sample speculative = a_load(), from_dram = speculative, unknown = speculative;
	EVIDENCE(evidence);

	(void)state;
	speculative.events = 0;
	speculative.address = 1;
	forge_touch(&evidence, 20, 20, &speculative);
	assert_passes(CASE(spe_memory), &evidence);
	from_dram.events = RETIRED;
	from_dram.has_source = unknown.has_source = true;
	from_dram.source = 14;
	forge_touch(&evidence, 20, 20, &from_dram);
	assert_passes(CASE(spe_memory), &evidence);
	unknown.source = 5;
	forge_touch(&evidence, 20, 20, &unknown);
	assert_passes(CASE(spe_memory), &evidence);
}

static void stray_pcs_fail(void **state)
{
	struct forged_sample stray = a_load();
	EVIDENCE(evidence);
	BYTES(records);

	(void)state;
	stray.pc = FORGE_CALLER;
	forge_touch(&evidence, 20, 20, &stray);
	assert_passes(CASE(spe_memory), &evidence);
	spe_put_samples(&records, &stray, 20);
	forge_aux(&evidence, 0, 4096, &records, 0);
	assert_fails(CASE(spe_memory), &evidence, STAGE_COMPARE, "did not run");
	/* A thread's start may account for a few of the 21, and four starts for all. */
	fact_set(&evidence.facts, "spawns_and_exits", 1);
	assert_fails(CASE(spe_memory), &evidence, STAGE_COMPARE, "did not run");
	fact_set(&evidence.facts, "spawns_and_exits", 4);
	assert_passes(CASE(spe_memory), &evidence);
	forge_touch(&evidence, 20, 20, NULL);
	forge_aux_record(&evidence, 0, 4096, 0, PERF_AUX_FLAG_TRUNCATED);
	assert_fails(CASE(spe_memory), &evidence, STAGE_RECORD, "kernel fault");
}

/* The loop was in slice 1, having come round from 255, when the snapshot was taken. */
struct snapshot {
	u64 overwritten;
	int slices[3], each, tid;
	bool cut;
};

static void forge_snapshot(struct evidence *evidence, struct snapshot shape)
{
	BYTES(records);

	forge_begin(evidence, CASE(spe_snapshot));
	forge_job(evidence, 0, ROUTINE_COPY, 0)->value = 4;
	fact_set(&evidence->facts, "rounds_before", (u64)257 << 4);
	fact_set(&evidence->facts, "rounds_after", (u64)257 << 4);
	array_for_each(slice, shape.slices) {
		struct forged_sample load = at(LABEL_copy, (u64)*slice * 1024, false);

		load.tid += shape.tid;
		spe_put_samples(&records, &load, shape.each);
	}
	records.len -= shape.cut ? 3 : 0;
	forge_aux_record(evidence, 0, 0, shape.overwritten, 0);
	if (records.len)
		forge_aux(evidence, 0, shape.overwritten, &records, 0);
}

static void a_snapshot_holds_the_newest(void **state)
{
	static const struct {
		struct snapshot shape;
		enum stage stage;
		const char *words;
	} wrong[] = {
		{ { 64, { 255, 0, 1 }, 100, 0, false }, STAGE_RECORD, "never wrapped" },
		{ { 16384, { 253, 254, 255 }, 100, 0, false }, STAGE_COMPARE, "newest" },
		{ { 16384, { 0, 1, 2 }, 100, 0, false }, STAGE_COMPARE, "newest" },
		{ { 16384, { 1, 255, 0 }, 100, 0, false }, STAGE_COMPARE, "out of order" },
		{ { 16384, { 255, 0, 1 }, 10, 0, false }, STAGE_RECORD, "holds too little" },
		{ { 16384, { 255, 0, 1 }, 100, 1, false }, STAGE_COMPARE, "wrong thread ID" },
		{ { 16384, { 255, 0, 1 }, 101, 0, true }, STAGE_DECODE, "damaged" },
		{ { 16384, { 255, 0, 1 }, 0, 0, false }, STAGE_RECORD, "no SPE records" },
	};
	EVIDENCE(evidence);

	(void)state;
	forge_snapshot(&evidence, (struct snapshot){ 16384, { 255, 0, 1 }, 100, 0, false });
	assert_passes(CASE(spe_snapshot), &evidence);
	array_for_each(each, wrong) {
		forge_snapshot(&evidence, each->shape);
		assert_fails(CASE(spe_snapshot), &evidence, each->stage, each->words);
	}
}

/* Four blocks with padding after each, of which any three would make a good snapshot. */
static void forge_blocks(struct evidence *evidence, int unnamed)
{
	const u64 start = 32768;
	BYTES(ring);

	forge_snapshot(evidence, (struct snapshot){ .overwritten = start });
	for (int i = 0; i < 4; i++) {
		struct forged_sample load = at(LABEL_copy, i < 2 ? 0 : 1024, false);
		size_t before = ring.len;

		spe_put_samples(&ring, &load, 100);
		if (i != unnamed)
			forge_aux_record(evidence, 0, start + before, ring.len - before, 0);
		put_bytes(&ring, 0, 8);
	}
	perfdata_add_auxtrace(&evidence->data, 0, -1, FORGE_TID(0), start, ring.data, ring.len);
}

static void each_block_of_a_snapshot_needs_its_aux_record(void **state)
{
	EVIDENCE(evidence);

	(void)state;
	forge_blocks(&evidence, -1);
	assert_passes(CASE(spe_snapshot), &evidence);
	for (int unnamed = 0; unnamed < 4; unnamed++) {
		forge_blocks(&evidence, unnamed);
		assert_fails(CASE(spe_snapshot), &evidence, STAGE_RECORD, "no AUX record names");
	}
}

/* 40 of one sample and then 40 of another, for one job. */
static void forge_pair(struct evidence *evidence, const struct case_def *def,
		       struct forged_sample first, struct forged_sample second)
{
	BYTES(records);

	forge_begin(evidence, def);
	forge_job(evidence, 0, ROUTINE_TOUCH, 0);
	spe_put_samples(&records, &first, 40);
	spe_put_samples(&records, &second, 40);
	forge_aux(evidence, 0, 0, &records, 0);
}

static void pair_passes(const struct case_def *def, struct forged_sample first,
			struct forged_sample second)
{
	EVIDENCE(evidence);

	forge_pair(&evidence, def, first, second);
	assert_passes(def, &evidence);
}

static void pair_fails(const struct case_def *def, struct forged_sample first,
		       struct forged_sample second, const char *words)
{
	EVIDENCE(evidence);

	forge_pair(&evidence, def, first, second);
	assert_fails(def, &evidence, STAGE_COMPARE, words);
}

static struct forged_sample a_store(void)
{
	return at(LABEL_touch_store_field, ARENA_STRUCT + FIELD_STORED, true);
}

static void each_filter_keeps_only_its_own(void **state)
{
	struct forged_sample load = a_field_load(), store = a_store(), branch = a_branch(14, 3),
			     miss = a_load();
	EVIDENCE(evidence);

	(void)state;
	pair_passes(CASE(spe_load_filter), load, load);
	pair_fails(CASE(spe_load_filter), load, store, "filtered out");
	pair_passes(CASE(spe_store_filter), store, store);
	pair_fails(CASE(spe_store_filter), store, branch, "filtered out");
	pair_passes(CASE(spe_branch_filter), branch, branch);
	pair_fails(CASE(spe_branch_filter), branch, load, "filtered out");
	pair_passes(CASE(spe_event_filter), miss, miss);
	pair_fails(CASE(spe_event_filter), miss, load, "filtered out");
	load.latency = 20;
	miss.latency = 200;
	forge_pair(&evidence, CASE(spe_latency_filter), load, miss);
	event_set_term(evidence.config.event, "min_latency", 20);
	assert_passes(CASE(spe_latency_filter), &evidence);
	event_set_term(evidence.config.event, "min_latency", 21);
	assert_fails(CASE(spe_latency_filter), &evidence, STAGE_COMPARE, "filtered out");
	event_set_term(evidence.config.event, "min_latency", 10);
	assert_fails(CASE(spe_latency_filter), &evidence, STAGE_COMPARE, "drops more");
}

/* Of 530 samples, a twelfth is 44. */
static void the_latency_threshold_is_never_a_stray(void **state)
{
	static const u32 enough[SPE_LATENCIES] = { [3] = 410, [6] = 74, [15] = 2, [43] = 44 };
	static const u32 one_short[SPE_LATENCIES] = { [3] = 411, [6] = 74, [15] = 2, [43] = 43 };
	static const u32 all_alike[SPE_LATENCIES] = { [3] = 530 };

	(void)state;
	assert_int_equal(spe_latency_threshold(enough), 43);
	assert_int_equal(spe_latency_threshold(one_short), 6);
	assert_int_equal(spe_latency_threshold(all_alike), 4);
}

static void an_excluded_level_fails(void **state)
{
	struct forged_sample user = a_load(),
			     kernel = { .pc = FORGE_KERNEL, .level = 1, .events = RETIRED };

	(void)state;
	pair_passes(CASE(spe_user_only), user, user);
	pair_fails(CASE(spe_user_only), user, kernel, "EL1, which was excluded");
	pair_passes(CASE(spe_kernel_only), kernel, kernel);
	pair_fails(CASE(spe_kernel_only), kernel, user, "EL0, which was excluded");
}

static void packets_come_only_when_asked_for(void **state)
{
	struct forged_sample bare = a_load(), early = bare, late = bare, load = bare,
			     store = a_store();
	EVIDENCE(evidence);

	(void)state;
	early.timestamp = 5;
	late.timestamp = 6;
	pair_passes(CASE(spe_timestamps), early, late);
	pair_fails(CASE(spe_timestamps), late, early, "after 0x6");
	pair_fails(CASE(spe_timestamps), late, late, "stand still");
	pair_fails(CASE(spe_timestamps), late, bare, "no timestamp");
	forge_pair(&evidence, CASE(spe_timestamps), early, late);
	event_set_term(evidence.config.event, "ts_enable", 0);
	assert_fails(CASE(spe_timestamps), &evidence, STAGE_COMPARE, "not asked for");

	pair_fails(CASE(spe_physical_address), load, store, "no physical address");
	load.physical = 0x80000000 + load.address % 4096;
	store.physical = 0x90000000 + FIELD_STORED;
	forge_pair(&evidence, CASE(spe_physical_address), load, store);
	fact_set(&evidence.facts, "struct_physical", 0x90000000);
	assert_passes(CASE(spe_physical_address), &evidence);
	fact_set(&evidence.facts, "struct_physical", 0x90001000);
	assert_fails(CASE(spe_physical_address), &evidence, STAGE_COMPARE,
		     "wrong physical address");
	event_set_term(evidence.config.event, "pa_enable", 0);
	assert_fails(CASE(spe_physical_address), &evidence, STAGE_COMPARE, "not asked for");

	pair_passes(CASE(spe_context), load, load);
	bare.tid = 0;
	pair_fails(CASE(spe_context), load, bare, "no context packet");
	pair_fails(CASE(spe_context), load, at(LABEL_pure_loop, 0, false), "other thread's ID");
}

static void discard_mode_writes_nothing(void **state)
{
	EVIDENCE(evidence);

	(void)state;
	forge_pair(&evidence, CASE(spe_discard), a_load(), a_load());
	assert_fails(CASE(spe_discard), &evidence, STAGE_RECORD, "discard mode wrote");
	forge_begin(&evidence, CASE(spe_discard));
	assert_passes(CASE(spe_discard), &evidence);
	event_set_term(evidence.config.event, "discard", 0);
	assert_fails(CASE(spe_discard), &evidence, STAGE_RECORD, "no SPE records");
}

static void each_watched_job_is_sampled_and_no_other(void **state)
{
	const struct case_def *defs[] = { CASE(spe_cpus), CASE(spe_per_thread), CASE(spe_fork),
					  CASE(spe_cpu_wide) };
	EVIDENCE(evidence);

	(void)state;
	array_for_each(def, defs) {
		forge_pair(&evidence, *def, a_load(), a_store());
		assert_passes(*def, &evidence);
		forge_pair(&evidence, *def, a_load(), other(LABEL_pure_loop, 0));
		assert_fails(*def, &evidence, STAGE_COMPARE, "a routine that TID 600 did not run");
		forge_job(&evidence, 1, ROUTINE_PURE_LOOP, 1);
		assert_fails(*def, &evidence, STAGE_COMPARE, "too few samples of TID 601 on cpu1");
		vec_last(&evidence.workload.jobs)->excluded = true;
		assert_fails(*def, &evidence, STAGE_COMPARE, "does not watch");
	}
	pair_passes(CASE(spe_fields), a_field_load(), a_store());
	pair_fails(CASE(spe_fields), a_load(), a_store(), "too few samples of the field loaded");
}

/* 80 samples, of a loop of 4.25 instructions a turn that was long enough for that many. */
static void forge_counted(struct evidence *evidence, const struct case_def *def, u64 expected)
{
	forge_pair(evidence, def, other(LABEL_pure_loop, 0), other(LABEL_pure_loop, 2));
	evidence->workload.jobs.items[0].routine = ROUTINE_PURE_LOOP;
	evidence->workload.jobs.items[0].count = expected * 1024 * 4 / 17;
}

static void counts_fit_the_period(void **state)
{
	const struct case_def *defs[] = { CASE(spe_period), CASE(spe_ring_wrap),
					  CASE(spe_buffer_full) };
	struct forged_sample one = other(LABEL_pure_loop, 0);
	EVIDENCE(evidence);

	(void)state;
	array_for_each(def, defs) {
		for (u64 expected = 40; expected <= 160; expected *= 2) {
			forge_counted(&evidence, *def, expected);
			evidence.config.watermark = 4096;
			if (expected == 80)
				assert_passes(*def, &evidence);
			else
				assert_fails(*def, &evidence, STAGE_COMPARE,
					     "does not fit a period");
		}
	}
	forge_counted(&evidence, CASE(spe_buffer_full), 80);
	fact_set(&evidence.facts, "min_trace_bytes", 8192);
	assert_fails(CASE(spe_buffer_full), &evidence, STAGE_RECORD, "nothing is proved");
	forge_counted(&evidence, CASE(spe_jitter), 80);
	assert_passes(CASE(spe_jitter), &evidence);
	pair_fails(CASE(spe_jitter), one, one, "in step");
}

static void a_full_ring_must_say_so(void **state)
{
	EVIDENCE(evidence);

	(void)state;
	forge_counted(&evidence, CASE(spe_overflow), 1000);
	assert_fails(CASE(spe_overflow), &evidence, STAGE_RECORD, "never filled");
	evidence.config.aux_size = 3072;
	assert_fails(CASE(spe_overflow), &evidence, STAGE_RECORD, "no record is flagged TRUNCATED");
	forge_aux_record(&evidence, 0, 3071, 0, PERF_AUX_FLAG_TRUNCATED);
	assert_passes(CASE(spe_overflow), &evidence);
}

static void branches_go_where_the_code_says(void **state)
{
	struct forged_sample loop = a_branch(14, 3), skips = a_branch(9, 11),
			     stays = a_branch(9, 0);
	struct forged_sample changed = stays, ret = a_branch(15, 1);

	(void)state;
	pair_passes(CASE(spe_branch_filter), skips, stays);
	/* A Neoverse N1 gives the next instruction as the target of a branch that is not taken. */
	changed.target = stays.pc + 4;
	pair_passes(CASE(spe_branch_filter), skips, changed);
	changed.target = loop.target;
	pair_fails(CASE(spe_branch_filter), skips, changed, "branch that was not taken");
	pair_fails(CASE(spe_branch_filter), loop, a_branch(14, 4), "branch that was taken");
	changed = loop;
	changed.target = 0;
	pair_fails(CASE(spe_branch_filter), loop, changed, "branch that was taken");
	pair_fails(CASE(spe_branch_filter), skips, skips, "always flagged taken");
	pair_fails(CASE(spe_branch_filter), stays, stays, "always flagged not taken");
	pair_fails(CASE(spe_branch_filter), a_branch(14, 0), a_branch(14, 0),
		   "mostly flagged not taken");
	pair_fails(CASE(spe_branch_filter), loop, a_branch(15, 0), "unconditional");
	pair_fails(CASE(spe_branch_filter), loop, ret, "wrong target");
	ret.target = FORGE_CALLER;
	pair_passes(CASE(spe_branch_filter), loop, ret);
	/* A compare that was fused with the branch after it. */
	pair_passes(CASE(spe_branch_filter), loop, a_branch(13, 3));
	pair_fails(CASE(spe_branch_filter), loop, a_branch(3, 3), "the instruction there is not");
}

static void memory_levels_fit_the_access_pattern(void **state)
{
	struct forged_sample table = a_load(), field = a_field_load();

	(void)state;
	table.events = L1_HIT;
	pair_fails(CASE(spe_memory), table, a_store(), "a table that outgrows");
	pair_passes(CASE(spe_memory), field, a_store());
	field.events |= SPE_EVENT_L1D_REFILL;
	pair_fails(CASE(spe_memory), field, a_store(), "a field that stays");
}

/* A turn of the touch routine is 12.5 instructions on average. */
static void every_thread_that_ran_gives_samples(void **state)
{
	EVIDENCE(evidence);

	(void)state;
	forge_pair(&evidence, CASE(spe_context), a_load(), a_store());
	evidence.workload.jobs.items[0].count = (u64)80 * 1024 * 2 / 25;
	assert_passes(CASE(spe_context), &evidence);
	forge_job(&evidence, 1, ROUTINE_PURE_LOOP, 0)->count = (u64)80 * 1024 * 4 / 17;
	assert_fails(CASE(spe_context), &evidence, STAGE_COMPARE, "TID 601 on cpu0 has too few");
}

static void a_bad_attribute_gets_its_own_errno(void **state)
{
	const struct case_def *def = CASE(spe_bad_attributes);
	struct evidence evidence = { .config.event = "arm_spe/freq=100/u" };

	(void)state;
	fact_set(&evidence.facts, "aux_pages", 2);
	assert_fails(def, &evidence, STAGE_RECORD, "wrong errno");
	fact_set(&evidence.facts, "errno", EINVAL);
	assert_passes(def, &evidence);
	fact_set(&evidence.facts, "errno", EOPNOTSUPP);
	assert_fails(def, &evidence, STAGE_RECORD, "wrong errno");
	fact_set(&evidence.facts, "errno", 0);
	assert_fails(def, &evidence, STAGE_RECORD, "in place of a period was accepted");
	copy_text(evidence.config.event, def->event);
	assert_passes(def, &evidence);
	fact_set(&evidence.facts, "errno", EINVAL);
	assert_fails(def, &evidence, STAGE_RECORD, "nothing wrong was refused");
}

static void an_ordinary_user_gets_samples_and_no_more(void **state)
{
	const struct case_def *def = CASE(spe_unprivileged);
	struct forged_sample plain = a_load(), physical;
	EVIDENCE(evidence);

	(void)state;
	plain.tid = 0;
	physical = plain;
	physical.physical = 0x80000000;
	forge_pair(&evidence, def, plain, plain);
	assert_fails(def, &evidence, STAGE_SETUP, "ran as root");
	fact_set(&evidence.facts, "uid", 1000);
	assert_passes(def, &evidence);
	fact_set(&evidence.facts, "wanted_errno", EACCES);
	fact_set(&evidence.facts, "errno", 0);
	assert_fails(def, &evidence, STAGE_RECORD, "was accepted");
	forge_pair(&evidence, def, plain, a_load());
	fact_set(&evidence.facts, "uid", 1000);
	assert_fails(def, &evidence, STAGE_COMPARE, "a context ID");
	forge_pair(&evidence, def, plain, physical);
	fact_set(&evidence.facts, "uid", 1000);
	assert_fails(def, &evidence, STAGE_COMPARE, "a physical address");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(memory_needs_loads_and_stores),
		cmocka_unit_test(one_wrong_access_fails),
		cmocka_unit_test(speculation_and_data_sources_are_understood),
		cmocka_unit_test(stray_pcs_fail),
		cmocka_unit_test(each_filter_keeps_only_its_own),
		cmocka_unit_test(the_latency_threshold_is_never_a_stray),
		cmocka_unit_test(an_excluded_level_fails),
		cmocka_unit_test(packets_come_only_when_asked_for),
		cmocka_unit_test(discard_mode_writes_nothing),
		cmocka_unit_test(each_watched_job_is_sampled_and_no_other),
		cmocka_unit_test(counts_fit_the_period),
		cmocka_unit_test(branches_go_where_the_code_says),
		cmocka_unit_test(memory_levels_fit_the_access_pattern),
		cmocka_unit_test(every_thread_that_ran_gives_samples),
		cmocka_unit_test(a_bad_attribute_gets_its_own_errno),
		cmocka_unit_test(an_ordinary_user_gets_samples_and_no_more),
		cmocka_unit_test(a_full_ring_must_say_so),
		cmocka_unit_test(a_snapshot_holds_the_newest),
		cmocka_unit_test(each_block_of_a_snapshot_needs_its_aux_record),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
