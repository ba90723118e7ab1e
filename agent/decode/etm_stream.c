// SPDX-License-Identifier: MIT
/*
 * Drives OpenCSD for one tracer. OpenCSD gets only the bytes after an A-sync, and is stopped at its
 * first error, so the count of skipped bytes is exact.
 */
#include "decode/etm_stream.h"

#define ASYNC_ZEROS 11
#define ASYNC_END 0x80
#define ASYNC_SIZE (ASYNC_ZEROS + 1)
/* Room for a second A-sync, and for a Trace Info packet that the end of a frame cuts. */
#define MAX_BEFORE_TRACE_INFO 32

/* A version is its major number times 16 plus its minor. */
#define VERSION_4_4 0x44
#define TRCIDR1_VERSION_SHIFT 4
#define TRCIDR1_VERSION_MASK (0xffU << TRCIDR1_VERSION_SHIFT)
#define TRCDEVARCH_VERSION(devarch) (((devarch) >> 8 & 0xf0) | ((devarch) >> 16 & 0xf))
#define IS_ETE_VERSION(version) ((version) >= 0x50)

/* OpenCSD takes IDs from 1 to 0x6f. Each decode tree has one stream, so any ID will do. */
#define TREE_TRACE_ID 1

static const u8 async[ASYNC_SIZE] = { [ASYNC_ZEROS] = ASYNC_END };

static bool tid_in_vmid(const struct etm_tracer *tracer)
{
	return tracer->configr & (ETM_CONFIG_VMID | ETM_CONFIG_VMID_IS_CONTEXT);
}

static void emit(const struct etm_stream *stream, struct etm_element *element)
{
	element->tracer = stream->tracer;
	element->tid = stream->tid;
	element->level = stream->level;
	element->flushed = stream->flushing;
	stream->client->element(stream->client->arg, element);
}

static void forget_context(struct etm_stream *stream)
{
	stream->tid = -1;
	stream->level = -1;
	stream->tid_traced = false;
	stream->code_size = 0;
}

static void emit_gap(struct etm_stream *stream, size_t offset)
{
	struct etm_element gap = { .kind = stream->overflowed ? ETM_OVERFLOW : ETM_GAP,
				   .offset = offset };

	stream->overflowed = false;
	emit(stream, &gap);
}

static void set_context(struct etm_stream *stream, const ocsd_pe_context *context)
{
	bool vmid = tid_in_vmid(stream->tracer);

	/* OpenCSD's valid bits outlive a reset, so they alone would bring back a stale thread. */
	if (stream->tid_traced && (vmid ? context->vmid_valid : context->ctxt_id_valid))
		stream->tid = (int)(vmid ? context->vmid : context->context_id);
	stream->level = context->el_valid ? (int)context->exception_level : -1;
	stream->code_size = 0;
}

static void set_range(struct etm_element *out, const ocsd_generic_trace_elem *in)
{
	out->kind = ETM_RANGE;
	out->start = in->st_addr;
	out->end = in->en_addr;
	out->instructions = in->num_instr_range;
	out->last_size = in->last_instr_sz;
	out->thumb = in->isa == ocsd_isa_thumb2;
	out->taken = in->last_instr_exec && (in->last_i_type == OCSD_INSTR_BR ||
					     in->last_i_type == OCSD_INSTR_BR_INDIRECT);
}

static ocsd_datapath_resp_t on_element(const void *arg, ocsd_trc_index_t index, u8 trace_id,
				       const ocsd_generic_trace_elem *in)
{
	struct etm_stream *stream = (struct etm_stream *)arg;
	struct etm_element out = { .offset = index };

	(void)trace_id;
	switch (in->elem_type) {
	case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
		set_range(&out, in);
		break;
	case OCSD_GEN_TRC_ELEM_NO_SYNC:
		/* The gap before a reset was reported where it began. */
		if (in->unsync_eot_info != UNSYNC_RESET_DECODER &&
		    in->unsync_eot_info != UNSYNC_INIT_DECODER) {
			forget_context(stream);
			emit_gap(stream, index);
		}
		return OCSD_RESP_CONT;
	case OCSD_GEN_TRC_ELEM_TRACE_ON:
		out.kind = ETM_GAP;
		break;
	case OCSD_GEN_TRC_ELEM_PE_CONTEXT:
		set_context(stream, &in->context);
		out.kind = ETM_CONTEXT;
		break;
	case OCSD_GEN_TRC_ELEM_ADDR_NACC:
		out.kind = ETM_UNREADABLE;
		out.start = in->st_addr;
		break;
	case OCSD_GEN_TRC_ELEM_EXCEPTION:
		out.kind = ETM_EXCEPTION;
		out.start = in->en_addr;
		out.exception = in->exception_number;
		break;
	case OCSD_GEN_TRC_ELEM_EXCEPTION_RET:
		out.kind = ETM_EXCEPTION_RETURN;
		break;
	case OCSD_GEN_TRC_ELEM_TIMESTAMP:
		out.kind = ETM_TIMESTAMP;
		out.timestamp = in->timestamp;
		break;
	default:
		return OCSD_RESP_CONT;
	}
	emit(stream, &out);
	return OCSD_RESP_CONT;
}

static void count_packet(struct etm_stats *stats, const ocsd_etmv4_i_pkt *packet)
{
	switch (packet->type) {
	case ETM4_PKT_I_ADDR_CTXT_L_32IS0 ... ETM4_PKT_I_ADDR_CTXT_L_64IS1:
	case ETM4_PKT_I_ADDR_MATCH ... ETM4_PKT_I_ADDR_L_64IS1:
		stats->addresses++;
		if (packet->v_addr.val >> 63 && !stats->kernel_addresses++)
			stats->first_kernel_address = packet->v_addr.val;
		break;
	case ETM4_PKT_I_TRACE_INFO:
		stats->cycle_threshold =
			packet->pkt_valid.bits.cc_thresh_valid ? packet->cc_threshold : 0;
		break;
	case ETM4_PKT_I_CCNT_F2 ... ETM4_PKT_I_CCNT_F3:
		stats->cycle_counts++;
		stats->cycles += packet->cycle_count;
		break;
	case ETM4_PKT_I_OVERFLOW:
		stats->overflows++;
		break;
	case ETM4_PKT_I_IGNORE:
		stats->padding++;
		break;
	default:
		break;
	}
	stats->thread_ids +=
		packet->context.updated && (packet->context.updated_c || packet->context.updated_v);
}

/* Sees each packet just before it is decoded. */
static void on_packet(const void *arg, ocsd_datapath_op_t op, ocsd_trc_index_t index,
		      const void *data, u32 size, const u8 *bytes)
{
	struct etm_stream *stream = (struct etm_stream *)arg;
	ocsd_etmv4_i_pkt *packet = (ocsd_etmv4_i_pkt *)data;

	(void)index, (void)size, (void)bytes;
	if (op != OCSD_OP_DATA)
		return;
	count_packet(stream->stats, packet);
	if (packet->type == ETM4_PKT_I_TRACE_INFO)
		stream->informed = true;
	else if (packet->type == ETM4_PKT_I_OVERFLOW)
		stream->overflowed = true;
	else if (packet->type == ETM4_PKT_I_INCOMPLETE_EOT)
		stream->cut = true;
	else if (packet->context.updated)
		stream->tid_traced |= tid_in_vmid(stream->tracer) ? packet->context.updated_v :
								    packet->context.updated_c;
	if (!etm_guard_check(&stream->guard, packet, stream->tracer->idr8))
		stream->refused = true;
}

/* OpenCSD reads one instruction at a time, and takes a shorter answer as none. */
static u32 copy_code(const struct etm_stream *stream, u64 into, u32 wanted, u8 *to)
{
	if (wanted != sizeof(u32) || stream->code_size - into < sizeof(u32))
		return 0;
	memcpy(to, stream->code + into, sizeof(u32));
	return sizeof(u32);
}

/* Out of line, so that read_code(), which runs for every instruction, needs no frame. */
__attribute__((noinline)) static u32 fetch_code(struct etm_stream *stream, u64 address, u32 wanted,
						u8 *to)
{
	stream->code = stream->client->code(stream->client->arg, stream->tracer, address,
					    &stream->code_size);
	stream->code_address = address;
	if (!stream->code)
		stream->code_size = 0;
	return copy_code(stream, 0, wanted, to);
}

static u32 read_code(const void *arg, ocsd_vaddr_t address, ocsd_mem_space_acc_t space, u32 wanted,
		     u8 *to)
{
	struct etm_stream *stream = (struct etm_stream *)arg;
	u64 into = address - stream->code_address;

	(void)space;
	return into < stream->code_size ? copy_code(stream, into, wanted, to) :
					  fetch_code(stream, address, wanted, to);
}

/* simpleperf marks some ETMv4 units as ETE, so the ID registers decide. */
static u32 tracer_version(const struct etm_tracer *tracer)
{
	u32 version = TRCDEVARCH_VERSION(tracer->devarch);

	if (tracer->ete && IS_ETE_VERSION(version))
		return version;
	return (tracer->idr1 & TRCIDR1_VERSION_MASK) >> TRCIDR1_VERSION_SHIFT;
}

/*
 * OpenCSD's ETE decoder is its ETMv4 decoder with the version taken from
 * TRCDEVARCH. Only under the ETMv4 name does the C API show us the packets.
 */
static ocsd_err_t add_decoder(dcd_tree_handle_t tree, const struct etm_tracer *tracer, u8 *id)
{
	const int flags = OCSD_CREATE_FLG_FULL_DECODER | OCSD_OPFLG_PKTDEC_ERROR_BAD_PKTS |
			  OCSD_OPFLG_PKTDEC_HALT_BAD_PKTS;
	const u32 version = tracer_version(tracer);
	const ocsd_etmv4_cfg config = {
		.reg_idr0 = tracer->idr0,
		.reg_idr1 =
			(tracer->idr1 & ~TRCIDR1_VERSION_MASK) | version << TRCIDR1_VERSION_SHIFT,
		.reg_idr2 = tracer->idr2,
		.reg_idr8 = tracer->idr8,
		.reg_configr = tracer->configr,
		.reg_traceidr = TREE_TRACE_ID,
		/* From ETMv4.4 on, cores have the branches that authenticate pointers. */
		.arch_ver = version >= VERSION_4_4 ? ARCH_AA64 : ARCH_V8,
		.core_prof = profile_CortexA,
	};

	return ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV4I, flags, &config, id);
}

static ocsd_err_t last_error(void)
{
	ocsd_trc_index_t index;
	char text[2];
	u8 id;

	return ocsd_get_last_err(&index, &id, text, sizeof(text));
}

/* A configuration that OpenCSD cannot decode shows only when the first packet comes. */
static ocsd_err_t try_tree(struct etm_stream *stream)
{
	u32 used;
	ocsd_datapath_resp_t response =
		ocsd_dt_process_data(stream->tree, OCSD_OP_DATA, 0, sizeof(async), async, &used);

	if (response == OCSD_RESP_FATAL_NOT_INIT)
		return OCSD_ERR_HW_CFG_UNSUPP;
	return OCSD_DATA_RESP_IS_FATAL(response) ? last_error() : OCSD_OK;
}

static ocsd_err_t create_tree(struct etm_stream *stream)
{
	ocsd_err_t code;
	u8 id;

	stream->tree = ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
	if (!stream->tree)
		return OCSD_ERR_MEM;
	code = add_decoder(stream->tree, stream->tracer, &id);
	if (!code)
		code = ocsd_dt_attach_packet_callback(stream->tree, id, OCSD_C_API_CB_PKT_MON,
						      (void *)on_packet, stream);
	if (!code)
		code = ocsd_dt_set_gen_elem_outfn(stream->tree, on_element, stream);
	if (!code)
		code = ocsd_dt_add_callback_mem_acc(stream->tree, 0, UINT64_MAX, OCSD_MEM_SPACE_ANY,
						    read_code, stream);
	/* The client's code is in memory already; OpenCSD's cache would only copy it. */
	if (!code)
		code = ocsd_dt_set_mem_acc_cacheing(stream->tree, 0, 0, 0);
	return code ? code : try_tree(stream);
}

static int start_opencsd(struct etm_stream *stream, struct error *err)
{
	const struct etm_tracer *tracer = stream->tracer;
	ocsd_err_t code = create_tree(stream);
	char text[ERROR_TEXT / 2];

	if (!code)
		return 0;
	etm_stream_free(stream);
	ocsd_err_str(code, text, sizeof(text));
	text[strcspn(text, "\n")] = '\0';
	return error_set(
		err,
		"OpenCSD %s cannot decode CPU %d (TRCCONFIGR %#x, TRCIDR0 %#x, TRCIDR1 %#x, TRCIDR2 %#x, TRCIDR8 %#x, TRCDEVARCH %#x): %s",
		ocsd_get_version_str(), tracer->cpu, tracer->configr, tracer->idr0, tracer->idr1,
		tracer->idr2, tracer->idr8, tracer->devarch, text);
}

void etm_stats_add_fault(struct etm_stats *stats, const struct etm_fault *fault)
{
	vec_for_each(known, &stats->faults) {
		if (known->trace_id == fault->trace_id && !strcmp(known->name, fault->name)) {
			known->count += fault->count;
			return;
		}
	}
	*vec_push(&stats->faults) = *fault;
}

void etm_count_fault(struct etm_stats *stats, const char *name, u8 trace_id, size_t offset)
{
	etm_stats_add_fault(stats, &(struct etm_fault){ name, trace_id, 1, offset });
}

static const char *fault_name(ocsd_err_t code)
{
	switch (code) {
	case OCSD_ERR_BAD_DECODE_PKT:
	case OCSD_ERR_INVALID_PCKT_HDR:
		return "bad packet";
	case OCSD_ERR_BAD_PACKET_SEQ:
		return "bad packet sequence";
	case OCSD_ERR_UNSUPP_DECODE_PKT:
		return "unsupported packet";
	case OCSD_ERR_COMMIT_PKT_OVERRUN:
		return "commit overrun";
	case OCSD_ERR_RET_STACK_OVERFLOW:
		return "return stack overflow";
	case OCSD_ERR_BAD_DECODE_IMAGE:
	case OCSD_ERR_INVALID_OPCODE:
		return "code that does not fit the trace";
	default:
		return "decoder error";
	}
}

static void lose_sync(struct etm_stream *stream, size_t offset)
{
	stream->synced = false;
	stream->refused = false;
	stream->guard = (struct etm_guard){ 0 };
	stream->unsynced = 0;
	forget_context(stream);
	emit_gap(stream, offset);
}

/* Returns how many of the bytes OpenCSD took before it met an error. */
static size_t push(struct etm_stream *stream, const u8 *bytes, size_t size, size_t offset)
{
	u32 used = 0;
	ocsd_datapath_resp_t response = ocsd_dt_process_data(
		stream->tree, OCSD_OP_DATA, (ocsd_trc_index_t)offset, (u32)size, bytes, &used);

	if (!OCSD_DATA_RESP_IS_FATAL(response) && !stream->refused)
		return size;
	offset += used ? used - 1 : 0;
	etm_count_fault(stream->stats,
			fault_name(stream->refused ? OCSD_ERR_BAD_PACKET_SEQ : last_error()),
			stream->tracer->trace_id, offset);
	lose_sync(stream, offset);
	return used;
}

/* The A-sync just skipped may have spanned several frames, so OpenCSD is given a copy. */
static int regain_sync(struct etm_stream *stream, struct error *err)
{
	if (!stream->tree && start_opencsd(stream, err))
		return -1;
	ocsd_dt_process_data(stream->tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
	stream->stats->ids[stream->tracer->trace_id].skipped -= MIN(stream->unsynced, ASYNC_SIZE);
	stream->synced = true;
	stream->informed = false;
	stream->uninformed = 0;
	push(stream, async, sizeof(async), stream->offset);
	return 0;
}

/* Sets *size to reach just past the next A-sync, if there is one. */
static bool find_async(struct etm_stream *stream, const u8 *bytes, size_t *size)
{
	for (size_t i = 0; i < *size; i++) {
		bool found = stream->zeros >= ASYNC_ZEROS && bytes[i] == ASYNC_END;

		stream->zeros = bytes[i] ? 0 : stream->zeros + 1;
		if (found) {
			*size = i + 1;
			return true;
		}
	}
	return false;
}

int etm_stream_feed(struct etm_stream *stream, const u8 *bytes, size_t size, size_t offset,
		    struct error *err)
{
	struct etm_progress *progress = &stream->stats->ids[stream->tracer->trace_id];

	if (!stream->open) {
		stream->open = true;
		stream->zeros = 0;
		lose_sync(stream, offset);
	}
	for (size_t done = 0, part; done < size; done += part) {
		size_t used;
		bool at_sync;

		part = size - done;
		at_sync = find_async(stream, bytes + done, &part);
		stream->offset = offset + done;
		used = stream->synced ? push(stream, bytes + done, part, stream->offset) : 0;
		stream->unsynced += part - used;
		progress->skipped += part - used;
		/* Between an A-sync and a Trace Info packet, OpenCSD drops even bad packets. */
		if (!stream->informed && (stream->uninformed += used) > MAX_BEFORE_TRACE_INFO)
			progress->skipped += used;
		progress->syncs += at_sync;
		if (at_sync && !stream->synced && regain_sync(stream, err))
			return -1;
	}
	return 0;
}

void etm_stream_close(struct etm_stream *stream, bool lost)
{
	if (!stream->open)
		return;
	stream->flushing = true;
	stream->cut = false;
	if (stream->synced)
		ocsd_dt_process_data(stream->tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
	if (stream->cut && !lost)
		etm_count_fault(stream->stats, "packet cut short", stream->tracer->trace_id,
				stream->offset);
	lose_sync(stream, stream->offset);
	stream->flushing = false;
	stream->open = false;
}

void etm_stream_free(struct etm_stream *stream)
{
	if (stream->tree)
		ocsd_destroy_dcd_tree(stream->tree);
	stream->tree = NULL;
}
