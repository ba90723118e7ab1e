// SPDX-License-Identifier: MIT
/* The attributes of ETM, SPE and sampling events. */
#include "record/event.h"

#include <linux/hw_breakpoint.h>
#include <string.h>

/* Linux 6.3 added AUX_OUTPUT_HW_ID records to cs_etm. Before, each CPU had this trace ID. */
#define DEFAULT_TRACE_ID(cpu) ((u8)((0x10 + 2 * (cpu)) & 0x7f))

#define AUX_SAMPLE_TYPE \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

/* Where config3 lies in a perf_event_attr, in words. Later config words follow config3. */
#define CONFIG3_WORD (PERF_ATTR_SIZE_VER7 / sizeof(u64))

/* aux_action is the upper half of this word. */
#define AUX_ACTION_WORD (PERF_ATTR_SIZE_VER5 / sizeof(u64))

static void set_aux_action(struct event *event, enum aux_action action)
{
	event->words[AUX_ACTION_WORD] = (u64)action << 32;
	event->attr.size = MAX(event->attr.size, PERF_ATTR_SIZE_VER6);
}

void event_build_breakpoint(struct event *event, u64 address, enum aux_action action)
{
	memset(event, 0, sizeof(*event));
	event->attr = (struct perf_event_attr){
		.type = PERF_TYPE_BREAKPOINT,
		.bp_type = HW_BREAKPOINT_X,
		.bp_addr = address,
		.bp_len = HW_BREAKPOINT_LEN_4,
		.sample_period = 1,
		.exclude_kernel = true,
		.exclude_hv = true,
	};
	set_aux_action(event, action);
}

/* What "call-graph=fp" adds. */
static void ask_for_callchains(struct perf_event_attr *attr)
{
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->exclude_callchain_kernel = attr->exclude_kernel;
#ifdef __aarch64__
	attr->sample_type |= PERF_SAMPLE_REGS_USER;
	attr->sample_regs_user = BIT(ARM64_REG_LR);
#endif
}

/* The terms that perf knows for every PMU. Returns false for any other term. */
static bool set_common_term(struct event *event, const struct event_term *term)
{
	struct perf_event_attr *attr = &event->attr;

	if (!strcmp(term->name, "period") || !strcmp(term->name, "freq")) {
		attr->freq = !strcmp(term->name, "freq");
		attr->sample_period = term->value;
	} else if (!strcmp(term->name, "max-stack")) {
		attr->sample_max_stack = (u16)term->value;
	} else if (!strcmp(term->name, "call-graph")) {
		ask_for_callchains(attr);
	} else if (!strcmp(term->name, "time")) {
		attr->sample_type |= PERF_SAMPLE_TIME;
	} else if (!strcmp(term->name, "aux-action")) {
		set_aux_action(event, AUX_START_PAUSED);
	} else {
		return false;
	}
	return true;
}

static int set_sink(const struct board *board, u64 words[MAX_CONFIG_WORDS], const char *name,
		    struct error *err)
{
	vec_for_each(sink, &board->etm.sinks)
		if (!strcmp(sink->name, name))
			return pmu_set(&board->etm.pmu, words, "sinkid", sink->hash, err);
	return error_set(err, "the kernel lists no cs_etm/sinks/%s", name);
}

static int set_terms(struct event *event, const struct board *board, const struct pmu *pmu,
		     const char *text, struct error *err)
{
	struct perf_event_attr *attr = &event->attr;
	u64 words[MAX_CONFIG_WORDS] = { 0 };
	struct event_term term;

	for (size_t offset = 0; event_next_term(text, &offset, &term);) {
		if (set_common_term(event, &term))
			continue;
		if (term.name[0] == '@' ? set_sink(board, words, term.name + 1, err) :
					  pmu_set(pmu, words, term.name, term.value, err))
			return -1;
	}
	attr->config |= words[0];
	attr->config1 = words[1];
	attr->config2 = words[2];
	/* No larger than it need be, since a kernel refuses set bits in a field that it lacks. */
	for (size_t i = 3; i < MAX_CONFIG_WORDS; i++) {
		event->words[CONFIG3_WORD + i - 3] = words[i];
		if (words[i])
			attr->size = (u32)((CONFIG3_WORD + i - 2) * sizeof(u64));
	}
	return 0;
}

/* What the driver will write to TRCCONFIGR, which a decoder must know. */
static u32 etm_configr(const struct board *board, const char *text)
{
	u32 context = etm_context_in_vmid(board) ? ETM_CONFIG_VMID | ETM_CONFIG_VMID_IS_CONTEXT :
						   ETM_CONFIG_CONTEXT_ID;

	return (event_term(text, "contextid") ? context : 0) |
	       (event_term(text, "timestamp") ? ETM_CONFIG_TIMESTAMP : 0) |
	       (event_term(text, "cycacc") ? ETM_CONFIG_CYCLE_COUNT : 0) |
	       (event_term(text, "branch_broadcast") ? ETM_CONFIG_BROADCAST : 0) |
	       (event_term(text, "retstack") ? ETM_CONFIG_RETURN_STACK : 0);
}

static const struct pmu *prepare_etm(struct event *event, const struct board *board,
				     const struct record_config *config)
{
	cpuset_for_each(cpu, &config->cpus) {
		struct etm_tracer *tracer = vec_push(&event->tracers.list);

		*tracer = *board_tracer(board, cpu);
		tracer->configr = etm_configr(board, config->event);
		tracer->trace_id = DEFAULT_TRACE_ID(cpu);
	}
	event->attr.sample_period = 1;
	event->attr.sample_type = AUX_SAMPLE_TYPE;
	/* Nobody waits on the ring, and a TRBE would stop at a lower watermark. */
	event->attr.aux_watermark = (u32)(config->watermark ? config->watermark : config->aux_size);
	return &board->etm.pmu;
}

static const struct pmu *prepare_spe(struct event *event, const struct board *board,
				     const struct record_config *config)
{
	event->attr.aux_watermark = (u32)config->watermark;
	/* The driver writes no samples. From this bit perf learns that there are data sources. */
	event->attr.sample_type = AUX_SAMPLE_TYPE | PERF_SAMPLE_DATA_SRC;
	return &spe_of_cpu(board, cpuset_first(&config->cpus))->pmu;
}

static const struct pmu *prepare_cpu(struct event *event, const struct record_config *config)
{
	static const struct pmu hardware = { .name = "cycles", .type = PERF_TYPE_HARDWARE };
	static const struct pmu software = { .name = "cpu-clock", .type = PERF_TYPE_SOFTWARE };
	bool cycles = !strncmp(config->event, hardware.name, strlen(hardware.name));

	event->attr.config = cycles ? (u64)PERF_COUNT_HW_CPU_CYCLES : (u64)PERF_COUNT_SW_CPU_CLOCK;
	event->attr.sample_type =
		PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD;
	/* As perf does. Apple's PMU driver in Linux 6.12 refuses an event without this bit. */
	event->attr.exclude_guest = true;
	return cycles ? &hardware : &software;
}

int event_build(struct event *event, const struct board *board, const struct record_config *config,
		struct error *err)
{
	enum levels levels = event_levels(config->event);
	enum pmu_kind kind = event_pmu(config->event);
	const struct pmu *pmu;

	memset(event, 0, sizeof(*event));
	event->attr = (struct perf_event_attr){
		.size = PERF_ATTR_SIZE_VER5,
		.disabled = true,
		.inherit = config->scope == SCOPE_TASK,
		.exclude_user = levels == LEVELS_KERNEL,
		.exclude_kernel = levels == LEVELS_USER,
		.exclude_hv = true,
		.exclude_idle = event_has_modifier(config->event, 'I'),
		.enable_on_exec = config->from_exec,
		.sample_id_all = true,
		/* Before Linux 6.0 there is no count of lost records. LOST records still come. */
		.read_format = kernel_at_least(board, 6, 0) ? PERF_FORMAT_LOST : 0,
	};
	pmu = kind == PMU_ETM ? prepare_etm(event, board, config) :
	      kind == PMU_SPE ? prepare_spe(event, board, config) :
				prepare_cpu(event, config);
	event->name = pmu->name;
	event->attr.type = pmu->type;
	return set_terms(event, board, pmu, config->event, err);
}

void event_free(struct event *event)
{
	etm_tracers_free(&event->tracers);
}

void event_describe(const struct event *event, const struct record_config *config,
		    struct perfdata *data)
{
	struct perf_event_attr attr = event->attr;
	enum pmu_kind kind = event_pmu(config->event);

	/* perf 6.1 reads no longer attributes. The event's text keeps what config3 held. */
	attr.size = PERF_ATTR_SIZE_VER5;
	perfdata_add_event(data, &attr, event->name);
	if (kind == PMU_ETM)
		perfdata_add_etm_info(data, attr.type, config->snapshot, &event->tracers);
	if (kind == PMU_SPE)
		perfdata_add_spe_info(data, attr.type, config->scope != SCOPE_THREAD);
}
