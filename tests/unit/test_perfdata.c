// SPDX-License-Identifier: MIT
/* Records, samples and AUX blocks of a recording built in memory. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "perfdata/auxtrace.h"
#include "perfdata/sample.h"

#define TID 77
#define PID_AND_TID ((u64)TID << 32 | 70)
#define ADD(data, type, ...)                                          \
	perfdata_add_record(data, type, (const u64[]){ __VA_ARGS__ }, \
			    sizeof((const u64[]){ __VA_ARGS__ }))

static struct perfdata recording(u64 sample_type)
{
	struct perf_event_attr attr = {
		.sample_type = sample_type | PERF_SAMPLE_TID | PERF_SAMPLE_CPU,
		.sample_id_all = 1,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID,
		.sample_regs_user = BIT(29) | BIT(30),
	};
	struct perfdata data = { 0 };

	perfdata_add_event(&data, &attr, "test");
	return data;
}

static void add_aux(struct perfdata *data, u64 cpu, u64 offset, u64 size, u64 flags)
{
	ADD(data, PERF_RECORD_AUX, offset, size, flags, PID_AND_TID, cpu);
}

static void add_bytes(struct perfdata *data, int cpu, u64 offset, const char *text)
{
	perfdata_add_auxtrace(data, 0, cpu, TID, offset, text, strlen(text));
}

/* Each block's bytes, with a bar after them. */
static void check_blocks(const struct perfdata *data, const char *wanted)
{
	CLEANUP(aux_blocks_free) struct aux_blocks blocks;
	CLEANUP(buf_free) struct buf found = { 0 };
	struct error err;

	assert_int_equal(aux_blocks_read(data, &blocks, &err), 0);
	vec_for_each(block, &blocks.list) {
		buf_append(&found, block->bytes, block->size);
		buf_printf(&found, "|");
	}
	assert_string_equal(buf_text(&found), wanted);
}

static void blocks_come_from_their_own_ring(void **state)
{
	CLEANUP(perfdata_free) struct perfdata data = recording(0);

	(void)state;
	add_aux(&data, 0, 100, 3, 0);
	add_aux(&data, 1, 100, 3, 0);
	add_aux(&data, 0, 103, 0, PERF_AUX_FLAG_TRUNCATED);
	add_bytes(&data, 1, 100, "ONE");
	add_bytes(&data, 0, 100, "abcdefgh");
	add_aux(&data, 0, 103, 5, 0);
	add_aux(&data, 0, 104, 5, 0);
	add_aux(&data, 2, 100, 3, 0);
	check_blocks(&data, "abc|ONE||defgh|||");
}

static void a_per_thread_ring_goes_by_tid(void **state)
{
	CLEANUP(perfdata_free) struct perfdata data = recording(0);

	(void)state;
	add_aux(&data, 3, 0, 2, 0);
	perfdata_add_auxtrace(&data, 0, -1, TID + 1, 0, "no", 2);
	add_bytes(&data, -1, 0, "ok");
	check_blocks(&data, "ok|");
}

static void a_snapshot_keeps_the_newest_bytes(void **state)
{
	CLEANUP(perfdata_free) struct perfdata data = recording(0);

	(void)state;
	add_aux(&data, 0, 50, 50, PERF_AUX_FLAG_OVERWRITE);
	add_aux(&data, 0, 105, 55, PERF_AUX_FLAG_OVERWRITE);
	add_aux(&data, 0, 108, 3, PERF_AUX_FLAG_OVERWRITE);
	add_bytes(&data, 0, 100, "abcdefgh");
	check_blocks(&data, "|abcde|fgh|");
}

/* SPE's head is an offset inside the ring, so each lap has the same ones. */
static void repeated_offsets_take_the_next_bytes(void **state)
{
	CLEANUP(perfdata_free) struct perfdata data = recording(0);

	(void)state;
	add_aux(&data, 0, 8, 4, PERF_AUX_FLAG_OVERWRITE);
	add_bytes(&data, 0, 0, "....lap1");
	add_aux(&data, 0, 8, 4, PERF_AUX_FLAG_OVERWRITE);
	add_bytes(&data, 0, 0, "....lap2");
	check_blocks(&data, "lap1|lap2|");
}

static void lost_records_add_up(void **state)
{
	CLEANUP(perfdata_free) struct perfdata data = recording(0);
	CLEANUP(aux_blocks_free) struct aux_blocks blocks;
	struct error err;

	(void)state;
	ADD(&data, PERF_RECORD_LOST, 99, 2, PID_AND_TID, 0);
	ADD(&data, PERF_RECORD_LOST, 99, 5, PID_AND_TID, 1);
	assert_int_equal(aux_blocks_read(&data, &blocks, &err), 0);
	assert_int_equal(blocks.lost, 7);
}

static void the_kernels_trace_id_replaces_the_headers(void **state)
{
	CLEANUP(perfdata_free) struct perfdata data = recording(0);
	CLEANUP(etm_tracers_free) struct etm_tracers written = { 0 }, read = { 0 };
	struct error err;

	(void)state;
	*vec_push(&written.list) =
		(struct etm_tracer){ .cpu = 0, .trace_id = 0x10, .idr8 = 8, .ts_source = -1 };
	*vec_push(&written.list) = (struct etm_tracer){
		.cpu = 2, .trace_id = 0x14, .ete = true, .devarch = 0x5a13, .ts_source = 1
	};
	perfdata_add_etm_info(&data, 9, false, &written);
	ADD(&data, PERF_RECORD_AUX_OUTPUT_HW_ID, BIT(56) | 0xabcd1234ULL << 8 | 0x03, PID_AND_TID,
	    2);
	assert_int_equal(etm_tracers_read(&data, &read, &err), 0);
	assert_int_equal(read.list.len, 2);
	assert_true(read.list.items[0].trace_id == 0x10 && !read.list.items[0].reported);
	assert_true(read.list.items[0].idr8 == 8 && read.list.items[0].ts_source == -1);
	assert_true(read.list.items[1].trace_id == 0x03 && read.list.items[1].reported);
	assert_true(read.list.items[1].devarch == 0x5a13 && read.list.items[1].ts_source == 1);
	assert_int_equal(read.list.items[1].sink_hash, 0xabcd1234);
}

static void a_sample_gives_its_chain_and_registers(void **state)
{
	CLEANUP(perfdata_free)
	struct perfdata data = recording(PERF_SAMPLE_IP | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN |
					 PERF_SAMPLE_REGS_USER);
	struct perf_record record;
	struct perf_sample sample;
	struct error err;
	u64 value;

	(void)state;
	ADD(&data, PERF_RECORD_SAMPLE, 0x1000, PID_AND_TID, 3, /* one counter and its ID */ 1, 55,
	    66,
	    /* the chain */ 2, PERF_CONTEXT_USER, 0x2000, PERF_SAMPLE_REGS_ABI_64, 0x29, 0x30);
	assert_int_equal(perfdata_next(&data, &(size_t){ 0 }, &record, &err), 1);
	assert_int_equal(perf_sample_parse(&data, &record, &sample, &err), 0);
	assert_true(sample.ip == 0x1000 && sample.pid == 70 && sample.tid == TID &&
		    sample.cpu == 3);
	assert_int_equal(sample.chain_len, 2);
	assert_int_equal(perf_sample_chain(&sample, 1), 0x2000);
	assert_true(perf_sample_reg(&sample, 30, &value));
	assert_int_equal(value, 0x30);
	assert_false(perf_sample_reg(&sample, 31, &value));
	while (record.size--)
		assert_int_equal(perf_sample_parse(&data, &record, &sample, &err), -1);
}

static void a_cut_stream_names_the_offset(void **state)
{
	CLEANUP(perfdata_free) struct perfdata data = recording(0);
	struct perf_record record;
	struct error err;

	(void)state;
	ADD(&data, RECORD_FINISHED_ROUND, 0);
	add_bytes(&data, 0, 0, "abcdefgh");
	while (--data.records.len > 16) {
		assert_int_equal(perfdata_next(&data, &(size_t){ 16 }, &record, &err), -1);
		assert_string_equal(err.cause, "the record at offset 16 is cut short");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(blocks_come_from_their_own_ring),
		cmocka_unit_test(a_per_thread_ring_goes_by_tid),
		cmocka_unit_test(a_snapshot_keeps_the_newest_bytes),
		cmocka_unit_test(repeated_offsets_take_the_next_bytes),
		cmocka_unit_test(lost_records_add_up),
		cmocka_unit_test(the_kernels_trace_id_replaces_the_headers),
		cmocka_unit_test(a_sample_gives_its_chain_and_registers),
		cmocka_unit_test(a_cut_stream_names_the_offset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
