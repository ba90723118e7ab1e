// SPDX-License-Identifier: MIT
/* The SPE judges pass true samples, and name what is wrong with any other. */
#include <setjmp.h>
#include <stdarg.h>

#include "forge.h"

#include <cmocka.h>

#define RETIRED 0x2
#define L1_HIT 0x6
#define NEOVERSE_N1 0x410fd0c0
#define NO_SOURCE (-1)

struct sample {
	u64 pc, address, events;
	int tid, source;
	bool store;
};

static void put_sample(struct buf *out, const struct sample *sample)
{
	put_bytes(out, 0xb0, 1);
	put_bytes(out, sample->pc | BIT(63), 8);
	put_bytes(out, 0x64 | (u64)sample->tid << 8, 5);
	put_bytes(out, 0x49 | (u64)sample->store << 8, 2);
	put_bytes(out, 0x52 | sample->events << 8, 3);
	put_bytes(out, 0xb2, 1);
	put_bytes(out, sample->address, 8);
	if (sample->source != NO_SOURCE)
		put_bytes(out, 0x43 | (u64)sample->source << 8, 2);
	put_bytes(out, 0x01, 1);
}

static void put_samples(struct buf *out, const struct sample *sample, int count)
{
	while (count--)
		put_sample(out, sample);
}

static struct sample at(enum mark mark, u64 offset, bool store)
{
	EVIDENCE(evidence);

	forge_begin(&evidence, &spe_memory);
	return (struct sample){ evidence.said.marks[mark],
				FORGE_ARENA + offset,
				L1_HIT,
				FORGE_TID(0),
				NO_SOURCE,
				store };
}

static struct sample a_load(void)
{
	return at(MARK_touch_load_cell, 5 * 64 + CELL_LOADED, false);
}

/* True samples, and one more if given. */
static void forge_touch(struct evidence *evidence, int loads, int stores,
			const struct sample *extra)
{
	struct sample load = a_load();
	struct sample store = at(MARK_touch_store_field, ARENA_STRUCT + FIELD_STORED, true);
	BYTES(records);

	forge_begin(evidence, &spe_memory);
	forge_deed(evidence, 0, ROUTINE_TOUCH, 0);
	evidence->setup.midr = NEOVERSE_N1;
	put_samples(&records, &load, loads);
	put_samples(&records, &store, stores);
	if (extra)
		put_sample(&records, extra);
	if (records.len)
		forge_aux(evidence, 0, 0, &records, 0);
}

static void one_sample_fails(const struct sample *sample, const char *words)
{
	EVIDENCE(evidence);

	forge_touch(&evidence, 20, 20, sample);
	assert_fails(&spe_memory, &evidence, STAGE_COMPARE, words);
}

static void memory_needs_loads_and_stores(void **state)
{
	EVIDENCE(evidence);

	(void)state;
	forge_touch(&evidence, 20, 20, NULL);
	assert_passes(&spe_memory, &evidence);
	evidence.data.events.items[0].attr.sample_type &= ~(u64)PERF_SAMPLE_DATA_SRC;
	assert_fails(&spe_memory, &evidence, STAGE_SETUP, "PERF_SAMPLE_DATA_SRC");
	forge_touch(&evidence, 19, 20, NULL);
	assert_fails(&spe_memory, &evidence, STAGE_COMPARE, "too few retired loads");
	forge_touch(&evidence, 40, 0, NULL);
	assert_fails(&spe_memory, &evidence, STAGE_COMPARE, "too few retired stores");
	forge_touch(&evidence, 0, 0, NULL);
	assert_fails(&spe_memory, &evidence, STAGE_RECORD, "no SPE records");
}

static void one_wrong_access_fails(void **state)
{
	struct sample load = a_load(), kind = load, tid = load, level = load, pc = load;
	const u64 offsets[] = { CELL_LOADED + 8, CELL_LOADED - 1, TABLE_SIZE + CELL_LOADED,
				(u64)CELL_LOADED - 64 };

	(void)state;
	kind.store = true;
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
	struct sample speculative = a_load(), from_dram = speculative, unknown = speculative;
	EVIDENCE(evidence);

	(void)state;
	speculative.events = 0;
	speculative.address = 1;
	forge_touch(&evidence, 20, 20, &speculative);
	assert_passes(&spe_memory, &evidence);
	from_dram.events = RETIRED;
	from_dram.source = 14;
	forge_touch(&evidence, 20, 20, &from_dram);
	assert_passes(&spe_memory, &evidence);
	unknown.source = 5;
	forge_touch(&evidence, 20, 20, &unknown);
	assert_passes(&spe_memory, &evidence);
}

static void stray_pcs_fail(void **state)
{
	struct sample stray = a_load();
	EVIDENCE(evidence);
	BYTES(records);

	(void)state;
	stray.pc = FORGE_CALLER;
	forge_touch(&evidence, 20, 20, &stray);
	assert_passes(&spe_memory, &evidence);
	put_samples(&records, &stray, 20);
	forge_aux(&evidence, 0, 4096, &records, 0);
	assert_fails(&spe_memory, &evidence, STAGE_COMPARE, "did not run");
	forge_touch(&evidence, 20, 20, NULL);
	forge_aux_record(&evidence, 0, 4096, 0, PERF_AUX_FLAG_TRUNCATED);
	assert_fails(&spe_memory, &evidence, STAGE_RECORD, "kernel fault");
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

	forge_begin(evidence, &spe_snapshot);
	forge_deed(evidence, 0, ROUTINE_COPY, 0)->value = 4;
	evidence->said.rounds_before = evidence->said.rounds_after = (u64)257 << 4;
	array_for_each(slice, shape.slices) {
		struct sample load = at(MARK_copy, (u64)*slice * 1024, false);

		load.tid += shape.tid;
		put_samples(&records, &load, shape.each);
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
	assert_passes(&spe_snapshot, &evidence);
	array_for_each(each, wrong) {
		forge_snapshot(&evidence, each->shape);
		assert_fails(&spe_snapshot, &evidence, each->stage, each->words);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(memory_needs_loads_and_stores),
		cmocka_unit_test(one_wrong_access_fails),
		cmocka_unit_test(speculation_and_data_sources_are_understood),
		cmocka_unit_test(stray_pcs_fail),
		cmocka_unit_test(a_snapshot_holds_the_newest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
