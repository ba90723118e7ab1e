// SPDX-License-Identifier: MIT
/* The ETM decoder, on packets written from the ETMv4 and ETE architecture. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
#include <opencsd/ocsd_if_version.h>

#include "decode/etm.h"

#define BASE 0x400000
#define ID 0x10
#define OTHER_ID 0x12
#define NOISE_ROUNDS 20000

/* Packets. Addresses are the 64-bit form, and lie less than 512 bytes past BASE. */
#define ASYNC 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80
#define TRACE_INFO 0x01, 0x00
#define TRACE_INFO_AT_DEPTH(depth) 0x01, 0x04, depth
#define TRACE_ON 0x04
#define ADDRESS(offset) 0x9d, (offset) / 4, 0x00, 0x40, 0, 0, 0, 0, 0
#define EL0_CONTEXT 0x81, 0x30
#define CONTEXT_ID(tid) 0x81, 0xb0, tid, 0, 0, 0
#define VMID(tid) 0x81, 0x70, tid, 0, 0, 0
#define TAKEN 0xf7
#define NOT_TAKEN 0xf6
#define IRQ 0x06, 14 << 1
#define TIMESTAMP(value) 0x02, value
#define OVERFLOW 0x00, 0x05
#define COMMIT(count) 0x2d, count
#define CANCEL(count) 0x2e, count
#define MISPREDICT 0x30
#define RESERVED 0x84
#define START(context) ASYNC, TRACE_INFO, TRACE_ON, context, ADDRESS(0)

#define BYTES(...) (const u8[]){ __VA_ARGS__ }, sizeof((const u8[]){ __VA_ARGS__ })

/* 0: nop; 4: nop; 8: b.ne 0; c: nop; 10: ret */
static const u32 code[] = { 0xd503201f, 0xd503201f, 0x54ffffc1, 0xd503201f, 0xd65f03c0 };

/* A Neoverse N1's ID registers. */
static const struct etm_tracer n1 = {
	.trace_id = ID,
	.configr = ETM_CONFIG_CONTEXT_ID | ETM_CONFIG_TIMESTAMP,
	.idr0 = 0x28000ea1,
	.idr1 = 0x4100f423,
	.idr2 = 0x20001088,
};

struct bench {
	struct etm_tracers tracers;
	struct etm_client client;
	struct etm_decoder *decoder;
	struct buf seen, frames;
	struct error err;
};

static const u8 *on_code(void *arg, const struct etm_tracer *tracer, u64 address, size_t *size)
{
	(void)arg, (void)tracer;
	if (address - BASE >= sizeof(code))
		return NULL;
	*size = sizeof(code) - (address - BASE);
	return (const u8 *)code + (address - BASE);
}

/* Writes down all but the gaps and the contexts, which show in the ranges. */
static void on_element(void *arg, const struct etm_element *element)
{
	struct buf *seen = &((struct bench *)arg)->seen;
	u64 start = element->start - BASE;

	if (element->kind == ETM_RANGE)
		buf_printf(seen, "cpu%d/%d:%" PRIx64 "+%u%s ", element->tracer->cpu, element->tid,
			   start, element->instructions, element->taken ? "T" : "");
	else if (element->kind == ETM_UNREADABLE)
		buf_printf(seen, "unreadable:%" PRIx64 " ", start);
	else if (element->kind == ETM_EXCEPTION)
		buf_printf(seen, "exception%u:%" PRIx64 " ", element->exception, start);
	else if (element->kind == ETM_TIMESTAMP)
		buf_printf(seen, "time:%" PRIu64 " ", element->timestamp);
	else if (element->kind == ETM_OVERFLOW)
		buf_printf(seen, "overflow ");
}

static int set_up(void **state)
{
	struct bench *bench = xcalloc(1, sizeof(*bench));

	*vec_push(&bench->tracers.list) = n1;
	*vec_push(&bench->tracers.list) = n1;
	vec_last(&bench->tracers.list)->cpu = 1;
	vec_last(&bench->tracers.list)->trace_id = OTHER_ID;
	bench->client = (struct etm_client){ on_code, on_element, bench };
	bench->decoder = etm_decoder_new(&bench->tracers, &bench->client, &bench->err);
	*state = bench;
	return 0;
}

static int tear_down(void **state)
{
	struct bench *bench = *state;

	etm_decoder_free(&bench->decoder);
	etm_tracers_free(&bench->tracers);
	buf_free(&bench->seen);
	buf_free(&bench->frames);
	free(bench);
	return 0;
}

static int try_raw(struct bench *bench, const u8 *bytes, size_t size)
{
	struct aux_block block = { .flags = AUX_FLAG_RAW, .bytes = bytes, .size = size };

	bench->seen.len = 0;
	buf_printf(&bench->seen, "%s", "");
	return etm_decode_block(bench->decoder, &block, &bench->err);
}

static const char *decode_raw(struct bench *bench, const u8 *bytes, size_t size)
{
	assert_int_equal(try_raw(bench, bytes, size), 0);
	return buf_text(&bench->seen);
}

/* One byte to a frame: the ID, the byte, and then the padding ID. */
static void add_frames(struct bench *bench, u8 id, const u8 *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		buf_append(&bench->frames, (u8[16]){ (u8)(id << 1 | 1), bytes[i], 0x01 }, 16);
}

static const char *decode_frames(struct bench *bench, int cpu)
{
	struct aux_block block = { .cpu = cpu,
				   .bytes = (u8 *)bench->frames.data,
				   .size = bench->frames.len };

	assert_int_equal(etm_decode_block(bench->decoder, &block, &bench->err), 0);
	return buf_text(&bench->seen);
}

static const struct etm_stats *stats(const struct bench *bench)
{
	return etm_decoder_stats(bench->decoder);
}

static void decodes_to_the_last_byte(void **state)
{
	assert_string_equal(decode_raw(*state, BYTES(START(CONTEXT_ID(7)), TAKEN, NOT_TAKEN, TAKEN,
						     TIMESTAMP(9))),
			    "cpu0/7:0+3T cpu0/7:0+3 cpu0/7:c+2T time:9 ");
	assert_int_equal(stats(*state)->ids[ID].syncs, 1);
	assert_int_equal(stats(*state)->ids[ID].skipped, 0);
	assert_int_equal(stats(*state)->faults.len, 0);
}

static void decodes_ete(void **state)
{
	struct bench *bench = *state;

	bench->tracers.list.items[0].ete = true;
	bench->tracers.list.items[0].idr1 = 0x4100fff0;
	bench->tracers.list.items[0].devarch = 0x47705a13;
	/* 0xb4 is ETE's short source address: the branch at 0x10 was the next one taken. */
	assert_string_equal(
		decode_raw(bench, BYTES(0x70, 0x70, START(CONTEXT_ID(7)), 0xb4, 0x10 / 4)),
		"cpu0/7:0+5T ");
}

static void each_range_has_the_thread_that_ran_it(void **state)
{
	assert_string_equal(decode_raw(*state, BYTES(START(CONTEXT_ID(7)), TAKEN, CONTEXT_ID(8),
						     TAKEN, EL0_CONTEXT, TAKEN)),
			    "cpu0/7:0+3T cpu0/8:0+3T cpu0/8:0+3T ");
}

static void the_thread_may_come_as_the_vmid(void **state)
{
	struct bench *bench = *state;

	bench->tracers.list.items[0].configr = ETM_CONFIG_VMID | ETM_CONFIG_VMID_IS_CONTEXT;
	assert_string_equal(decode_raw(bench, BYTES(START(VMID(9)), TAKEN, CONTEXT_ID(7), TAKEN)),
			    "cpu0/9:0+3T cpu0/9:0+3T ");
}

static void no_thread_outlives_its_block(void **state)
{
	decode_raw(*state, BYTES(START(CONTEXT_ID(7)), TAKEN));
	assert_string_equal(decode_raw(*state, BYTES(START(EL0_CONTEXT), TAKEN)), "cpu0/-1:0+3T ");
}

static void an_overflow_is_reported_once_and_loses_the_thread(void **state)
{
	assert_string_equal(decode_raw(*state, BYTES(START(CONTEXT_ID(7)), TAKEN, OVERFLOW,
						     START(EL0_CONTEXT), TAKEN, OVERFLOW)),
			    "cpu0/7:0+3T overflow cpu0/-1:0+3T overflow ");
}

static void an_exception_ends_a_range(void **state)
{
	assert_string_equal(decode_raw(*state, BYTES(START(CONTEXT_ID(7)), IRQ, ADDRESS(4))),
			    "cpu0/7:0+1 exception14:4 ");
}

static void code_is_unreadable_only_if_it_ran(void **state)
{
	assert_string_equal(
		decode_raw(*state,
			   BYTES(START(CONTEXT_ID(7)), NOT_TAKEN, TAKEN, ADDRESS(0x100), TRACE_ON,
				 ADDRESS(0x180), TAKEN, TAKEN, ADDRESS(0), TAKEN, ADDRESS(0x1c0))),
		"cpu0/7:0+3 cpu0/7:c+2T unreadable:180 cpu0/7:0+3T ");
}

static void an_exception_with_no_address_before_it_invents_no_range(void **state)
{
	decode_raw(*state, BYTES(START(CONTEXT_ID(7)), TAKEN));
	assert_string_equal(decode_raw(*state, BYTES(ASYNC, TRACE_INFO, IRQ, ADDRESS(8))),
			    "exception14:8 ");
}

static void bytes_between_a_sync_and_trace_info_are_skipped(void **state)
{
	u8 bytes[1024] = { ASYNC };
	const u8 end[] = { START(CONTEXT_ID(7)), TAKEN };

	memcpy(bytes + sizeof(bytes) - sizeof(end), end, sizeof(end));
	assert_string_equal(decode_raw(*state, bytes, sizeof(bytes)), "cpu0/7:0+3T ");
	/* All of the zeros, and perhaps the A-sync that ends the run of zeros. */
	assert_in_range(stats(*state)->ids[ID].skipped, sizeof(bytes) - sizeof(end) - 12,
			sizeof(bytes) - sizeof(end));
}

static void damage_is_folded_and_skipped(void **state)
{
	const struct etm_fault *fault;

	assert_string_equal(
		decode_raw(*state, BYTES(1, 2, 3, START(CONTEXT_ID(7)), RESERVED, TAKEN, TAKEN,
					 START(EL0_CONTEXT), TAKEN, RESERVED, TAKEN)),
		"cpu0/-1:0+3T ");
	assert_int_equal(stats(*state)->ids[ID].skipped, 3 + 2 + 1);
	assert_int_equal(stats(*state)->ids[ID].syncs, 2);
	assert_int_equal(stats(*state)->faults.len, 1);
	fault = stats(*state)->faults.items;
	assert_string_equal(fault->name, "bad packet");
	assert_int_equal(fault->count, 2);
	assert_int_equal(fault->first_offset, 3 + sizeof((u8[]){ START(CONTEXT_ID(7)) }));
}

static void a_packet_that_swallows_part_of_a_sync_does_not_hide_it(void **state)
{
	assert_string_equal(decode_raw(*state, BYTES(START(CONTEXT_ID(7)), 0x9d, 0,
						     START(CONTEXT_ID(8)), TAKEN)),
			    "cpu0/8:0+3T ");
}

static void an_exception_cannot_be_committed_without_its_address(void **state)
{
	assert_string_equal(decode_raw(*state, BYTES(START(CONTEXT_ID(7)), IRQ, COMMIT(1))), "");
	assert_int_equal(stats(*state)->faults.len, 1);
	assert_string_equal(stats(*state)->faults.items[0].name, "bad packet sequence");
}

static void only_committed_speculation_executed(void **state)
{
	struct bench *bench = *state;

	bench->tracers.list.items[0].idr8 = 8;
	assert_string_equal(
		decode_raw(bench, BYTES(START(CONTEXT_ID(7)), TAKEN, TAKEN, IRQ, ADDRESS(4),
					CANCEL(1), MISPREDICT, COMMIT(2), TAKEN)),
		"cpu0/7:0+3T cpu0/7:0+3 ");
	assert_int_equal(stats(bench)->faults.len, 0);
}

/* As where a ring has wrapped: three elements from before the sync are still uncommitted. */
static void elements_from_before_a_sync_are_resolved_unseen(void **state)
{
	struct bench *bench = *state;

#define MID_STREAM ASYNC, TRACE_INFO_AT_DEPTH(3), CONTEXT_ID(7), ADDRESS(0)
	bench->tracers.list.items[0].idr8 = 4;
	assert_string_equal(decode_raw(bench, BYTES(MID_STREAM, TAKEN, COMMIT(4))), "cpu0/7:0+3T ");
	assert_string_equal(
		decode_raw(bench, BYTES(MID_STREAM, TAKEN, COMMIT(3), MISPREDICT, COMMIT(1))),
		"cpu0/7:0+3 ");
	/* The second and third atoms each push one out, so one remains. */
	assert_string_equal(decode_raw(bench, BYTES(MID_STREAM, TAKEN, TAKEN, TAKEN, COMMIT(2))),
			    "cpu0/7:0+3T ");
	/* The cancel takes our atom and two more, and the mispredict falls on the third. */
	assert_string_equal(decode_raw(bench, BYTES(MID_STREAM, TAKEN, CANCEL(3), MISPREDICT,
						    ADDRESS(4), NOT_TAKEN, COMMIT(2))),
			    "cpu0/7:4+2 ");
	assert_int_equal(stats(bench)->faults.len, 0);
	decode_raw(bench, BYTES(MID_STREAM, TAKEN, COMMIT(5)));
	assert_string_equal(stats(bench)->faults.items[0].name, "commit overrun");
}

static void an_atom_before_the_first_address_is_passed_over(void **state)
{
	struct bench *bench = *state;

	assert_string_equal(decode_raw(bench, BYTES(ASYNC, TRACE_INFO, TAKEN, CONTEXT_ID(7),
						    ADDRESS(0), NOT_TAKEN)),
			    "cpu0/7:0+3 ");
	assert_int_equal(stats(bench)->faults.len, 0);
}

static void a_cut_packet_is_a_fault(void **state)
{
	assert_string_equal(decode_raw(*state, BYTES(START(CONTEXT_ID(7)), TAKEN, 0x9d, 1)),
			    "cpu0/7:0+3T ");
	assert_int_equal(stats(*state)->faults.len, 1);
	assert_string_equal(stats(*state)->faults.items[0].name, "packet cut short");
}

static void frames_are_split_by_trace_id(void **state)
{
	add_frames(*state, ID, BYTES(START(CONTEXT_ID(7))));
	add_frames(*state, OTHER_ID, BYTES(START(CONTEXT_ID(8)), TAKEN));
	add_frames(*state, 0x55, BYTES(1, 2, 3));
	add_frames(*state, ID, BYTES(NOT_TAKEN));
	assert_string_equal(decode_frames(*state, 0), "cpu1/8:0+3T cpu0/7:0+3 ");
	assert_int_equal(stats(*state)->ids[ID].bytes,
			 sizeof((u8[]){ START(CONTEXT_ID(7)), NOT_TAKEN }));
	assert_int_equal(stats(*state)->ids[0x55].bytes, 3);
	assert_int_equal(stats(*state)->ids[0].bytes, 0);
}

static void a_frames_flags_complete_data_and_delay_ids(void **state)
{
	struct bench *bench = *state;
	/* Byte 2 gets bit 0 from its flag, and byte 5 still belongs to the ID before byte 4. */
	const u8 frame[16] = {
		ID << 1 | 1, TAKEN, TAKEN & ~1, TAKEN, 0x01, NOT_TAKEN, [15] = 0x06
	};

	add_frames(bench, ID, BYTES(START(CONTEXT_ID(7))));
	buf_append(&bench->frames, frame, sizeof(frame));
	assert_string_equal(decode_frames(bench, 0),
			    "cpu0/7:0+3T cpu0/7:0+3T cpu0/7:0+3T cpu0/7:0+3 ");
}

static void a_barrier_breaks_every_stream(void **state)
{
	struct bench *bench = *state;

	add_frames(bench, ID, BYTES(START(CONTEXT_ID(7)), TAKEN, 0x9d));
	for (int i = 0; i < 4; i++)
		buf_append(&bench->frames, &(u32){ 0x7fffffff }, sizeof(u32));
	add_frames(bench, ID, BYTES(TAKEN, TAKEN, START(EL0_CONTEXT), NOT_TAKEN));
	assert_string_equal(decode_frames(bench, 0), "cpu0/7:0+3T cpu0/-1:0+3 ");
	assert_int_equal(stats(bench)->barriers, 1);
	assert_int_equal(stats(bench)->ids[ID].skipped, 2);
	assert_int_equal(stats(bench)->faults.len, 0);
}

static void two_sinks_may_use_one_trace_id(void **state)
{
	struct bench *bench = *state;

	vec_for_each(tracer, &bench->tracers.list) {
		tracer->trace_id = ID;
		tracer->reported = tracer->has_sink = true;
		tracer->sink_hash = (u32)tracer->cpu;
	}
	add_frames(bench, ID, BYTES(START(CONTEXT_ID(7)), TAKEN));
	decode_frames(bench, 1);
	assert_string_equal(decode_frames(bench, 0), "cpu1/7:0+3T cpu0/7:0+3T ");
}

static void a_refusal_names_opencsd_and_the_registers(void **state)
{
	struct bench *bench = *state;

	/* A tracer of loads and stores, which OpenCSD does not decode. */
	bench->tracers.list.items[0].idr0 |= 0x6;
	bench->tracers.list.items[0].configr |= 0x6;
	assert_int_equal(try_raw(bench, BYTES(START(CONTEXT_ID(7)))), -1);
	assert_non_null(strstr(bench->err.cause, "OpenCSD " OCSD_VER_STRING " "));
	assert_non_null(strstr(bench->err.cause, "TRCIDR0 0x28000ea7"));
	assert_non_null(strstr(bench->err.cause, "OCSD_ERR_HW_CFG_UNSUPP"));
}

static u32 next_random(u32 *seed)
{
	*seed = *seed * 1664525 + 1013904223;
	return *seed >> 8;
}

/* Runs of well-formed packets in any order reach further into the decoder than random bytes. */
static void add_noise(struct buf *noise, u32 *seed)
{
	const struct {
		const u8 *bytes;
		size_t size;
	} packets[] = {
		{ BYTES(IRQ) },	       { BYTES(ADDRESS(8)) }, { BYTES(CONTEXT_ID(3)) },
		{ BYTES(TAKEN) },      { BYTES(COMMIT(1)) },  { BYTES(CANCEL(1)) },
		{ BYTES(MISPREDICT) }, { BYTES(0xac, 1) },    { BYTES(0x06, 0) },
		{ BYTES(0x0c, 0x11) }, { BYTES(TRACE_ON) },
	};

	buf_append(noise, BYTES(START(CONTEXT_ID(7))));
	for (u32 count = next_random(seed) % 12; count; count--) {
		size_t choice = next_random(seed) % (ARRAY_SIZE(packets) + 3);

		if (choice < ARRAY_SIZE(packets))
			buf_append(noise, packets[choice].bytes, packets[choice].size);
		else
			buf_append(noise, &(u8){ (u8)next_random(seed) }, 1);
	}
}

static void survives_noise(struct bench *bench)
{
	CLEANUP(buf_free) struct buf noise = { 0 };
	u32 seed = 1;

	for (int round = 0; round < NOISE_ROUNDS; round++) {
		noise.len = 0;
		add_noise(&noise, &seed);
		decode_raw(bench, (const u8 *)noise.data, noise.len);
	}
	assert_true(stats(bench)->faults.len > 0);
	assert_non_null(strstr(decode_raw(bench, BYTES(START(CONTEXT_ID(5)), TAKEN, COMMIT(1))),
			       "cpu0/5:0+3T "));
}

static void etm_survives_noise(void **state)
{
	survives_noise(*state);
}

static void speculative_ete_survives_noise(void **state)
{
	struct etm_tracer *tracer = ((struct bench *)*state)->tracers.list.items;

	tracer->ete = true;
	tracer->idr0 = 0x08018ea1; /* with Q elements, and commits in cycle counts */
	tracer->idr1 = 0x4100fff0;
	tracer->idr8 = 4;
	tracer->devarch = 0x47705a13;
	survives_noise(*state);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(decodes_to_the_last_byte),
		TEST(decodes_ete),
		TEST(each_range_has_the_thread_that_ran_it),
		TEST(the_thread_may_come_as_the_vmid),
		TEST(no_thread_outlives_its_block),
		TEST(an_overflow_is_reported_once_and_loses_the_thread),
		TEST(an_exception_ends_a_range),
		TEST(code_is_unreadable_only_if_it_ran),
		TEST(an_exception_with_no_address_before_it_invents_no_range),
		TEST(bytes_between_a_sync_and_trace_info_are_skipped),
		TEST(damage_is_folded_and_skipped),
		TEST(a_packet_that_swallows_part_of_a_sync_does_not_hide_it),
		TEST(an_exception_cannot_be_committed_without_its_address),
		TEST(only_committed_speculation_executed),
		TEST(elements_from_before_a_sync_are_resolved_unseen),
		TEST(an_atom_before_the_first_address_is_passed_over),
		TEST(a_cut_packet_is_a_fault),
		TEST(frames_are_split_by_trace_id),
		TEST(a_frames_flags_complete_data_and_delay_ids),
		TEST(a_barrier_breaks_every_stream),
		TEST(two_sinks_may_use_one_trace_id),
		TEST(a_refusal_names_opencsd_and_the_registers),
		TEST(etm_survives_noise),
		TEST(speculative_ete_survives_noise),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
