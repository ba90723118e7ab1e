// SPDX-License-Identifier: MIT
/* Says why some of a recording's trace gave no samples. */
#include "decode/script.h"

static void warn_of_bytes(const struct script *script, struct buf *lines)
{
	u64 present = 0, missing = 0;

	for (size_t i = 0; i < script->blocks.list.len; i++) {
		const struct aux_block *block = &script->blocks.list.items[i];

		present += block->size;
		/* A snapshot is meant to hold only the newest. */
		if (!(block->flags & PERF_AUX_FLAG_OVERWRITE))
			missing += block->announced - block->size;
	}
	if (missing)
		buf_printf(lines, "%" PRIu64 " bytes of trace are announced but not in the file\n",
			   missing);
	if (present && script->aux_kind != AUX_ETM && script->aux_kind != AUX_SPE)
		buf_printf(lines, "%" PRIu64 " bytes of trace are not decoded: its kind is %s\n",
			   present, aux_kind_name(script->aux_kind));
}

static void warn_of_programs(const struct script *script, struct buf *lines)
{
	for (size_t i = 0; i < script->machine.programs.len; i++) {
		const struct program *program = script->machine.programs.items[i];

		if (program->problem)
			buf_printf(lines, "no code for %s: %s\n", program->name, program->problem);
	}
}

static bool has_tracer(const struct trace *trace, unsigned int id)
{
	for (size_t i = 0; i < trace->tracers.list.len; i++)
		if (trace->tracers.list.items[i].trace_id == id)
			return true;
	return false;
}

static void warn_of_id(const struct trace *trace, unsigned int id, struct buf *lines)
{
	VEC(struct etm_fault) faults = { 0 };
	u64 bytes = 0, syncs = 0;

	for (size_t i = 0; i < trace->rings.len; i++) {
		const struct etm_stats *stats = etm_decoder_stats(trace->rings.items[i].decoder);

		bytes += stats->ids[id].bytes;
		syncs += stats->ids[id].syncs;
		for (size_t f = 0; f < stats->faults.len; f++) {
			const struct etm_fault *fault = &stats->faults.items[f];
			size_t same = 0;

			if (fault->trace_id != id)
				continue;
			while (same < faults.len &&
			       strcmp(faults.items[same].name, fault->name) != 0)
				same++;
			if (same == faults.len)
				*vec_push(&faults) = *fault;
			else
				faults.items[same].count += fault->count;
		}
	}
	if (bytes && !syncs)
		buf_printf(lines, "trace ID %#x: %" PRIu64 " bytes, %s\n", id, bytes,
			   has_tracer(trace, id) ? "never synchronised" : "but no CPU has that ID");
	vec_for_each(fault, &faults)
		buf_printf(lines,
			   "trace ID %#x: %s (%" PRIu64 " in all, the first at byte %" PRIu64
			   " of its block)\n",
			   id, fault->name, fault->count, fault->first_offset);
	vec_free(&faults);
}

void script_warnings(const struct script *script, struct buf *lines)
{
	warn_of_bytes(script, lines);
	warn_of_programs(script, lines);
	for (unsigned int id = 0; id < ETM_TRACE_IDS; id++)
		warn_of_id(&script->trace, id, lines);
}
