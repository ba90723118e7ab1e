// SPDX-License-Identifier: MIT
/*
 * The floor for decode --summary: OpenCSD takes a recording's frames, and its
 * elements go nowhere. With "count" they are counted, to show that the work is
 * the same. The agent's code only opens the file and finds the programs, which
 * must all belong to one process.
 */
#include <opencsd/c_api/opencsd_c_api.h>
#include <stdio.h>

#include "perfdata/file.h"
#include "script/script.h"

struct code {
	const struct machine *machine;
	const struct thread *thread;
	const u8 *bytes;
	u64 address;
	size_t size;
};

static u64 ranges, instructions;

static void must(bool done, const char *what)
{
	if (done)
		return;
	fprintf(stderr, "opencsd_alone: cannot %s\n", what);
	exit(EXIT_FAILURE);
}

static ocsd_datapath_resp_t ignore(const void *arg, ocsd_trc_index_t index, u8 trace_id,
				   const ocsd_generic_trace_elem *element)
{
	(void)arg, (void)index, (void)trace_id, (void)element;
	return OCSD_RESP_CONT;
}

static ocsd_datapath_resp_t count(const void *arg, ocsd_trc_index_t index, u8 trace_id,
				  const ocsd_generic_trace_elem *element)
{
	if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE) {
		ranges++;
		instructions += element->num_instr_range;
	}
	return ignore(arg, index, trace_id, element);
}

static u32 read_code(const void *arg, ocsd_vaddr_t address, ocsd_mem_space_acc_t space, u32 wanted,
		     u8 *to)
{
	struct code *code = (struct code *)arg;

	(void)space, (void)wanted;
	if (address - code->address >= code->size) {
		code->address = address;
		code->size = 0;
		code->bytes = machine_code(code->machine, code->thread, address, &code->size);
	}
	if (code->size - (address - code->address) < sizeof(u32))
		return 0;
	memcpy(to, code->bytes + (address - code->address), sizeof(u32));
	return sizeof(u32);
}

static void add_decoder(dcd_tree_handle_t tree, const struct etm_tracer *tracer)
{
	const ocsd_etmv4_cfg config = {
		.reg_idr0 = tracer->idr0,
		.reg_idr1 = tracer->idr1,
		.reg_idr2 = tracer->idr2,
		.reg_idr8 = tracer->idr8,
		.reg_configr = tracer->configr,
		.reg_traceidr = tracer->trace_id,
		.arch_ver = ARCH_V8,
		.core_prof = profile_CortexA,
	};
	u8 id;

	must(!ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV4I, OCSD_CREATE_FLG_FULL_DECODER,
				     &config, &id),
	     "make a decoder");
}

/* A callback with no cache is OpenCSD's quickest way to its code. */
static void decode(const struct script *script, FnTraceElemIn sink)
{
	dcd_tree_handle_t tree =
		ocsd_create_dcd_tree(OCSD_TRC_SRC_FRAME_FORMATTED, OCSD_DFRMTR_FRAME_MEM_ALIGN);
	struct code code = { .machine = &script->machine, .thread = script->machine.threads };

	while (code.thread->next && !code.thread->maps->count)
		code.thread = code.thread->next;
	vec_for_each(tracer, &script->trace.tracers.list)
		add_decoder(tree, tracer);
	must(!ocsd_dt_set_gen_elem_outfn(tree, sink, NULL) &&
		     !ocsd_dt_add_callback_mem_acc(tree, 0, UINT64_MAX, OCSD_MEM_SPACE_ANY,
						   read_code, &code) &&
		     !ocsd_dt_set_mem_acc_cacheing(tree, 0, 0, 0),
	     "set OpenCSD up");
	vec_for_each(block, &script->trace.blocks) {
		u32 used = 0;

		ocsd_dt_process_data(tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
		ocsd_dt_process_data(tree, OCSD_OP_DATA, 0, (u32)block->size, block->bytes, &used);
		must(used == block->size, "decode a block to its end");
		ocsd_dt_process_data(tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
	}
	ocsd_destroy_dcd_tree(tree);
}

static void skip_sample(void *arg, const struct script_sample *sample)
{
	(void)arg, (void)sample;
}

int main(int argc, char **argv)
{
	struct dso_sources sources = { 0 };
	struct perfdata data;
	struct script script;
	struct error err;

	must(argc >= 3, "run without PERF_DATA BUILDID_DIR [count]");
	sources.buildid_dir = argv[2];
	must(!perfdata_open(&data, argv[1], &err), "open the recording");
	script_init(&script, &data, &sources);
	must(!script_run(&script, NULL, &(struct script_sink){ skip_sample, NULL }, &err),
	     "read the recording");
	decode(&script, argc > 3 ? count : ignore);
	printf("ranges: %" PRIu64 "\ninstructions: %" PRIu64 "\n", ranges, instructions);
	return 0;
}
