// SPDX-License-Identifier: MIT
/* The attributes of ETM, SPE and sampling events. */
#include "record/event.h"

/* What kernels that send no AUX_OUTPUT_HW_ID record use. */
#define DEFAULT_TRACE_ID(cpu) ((u8)((0x10 + 2 * (cpu)) & 0x7f))

#define AUX_SAMPLE_TYPE \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

struct wish {
	const char *field;
	u64 value; /* 0: leave the field alone */
};

static int grant(const struct pmu *pmu, struct perf_event_attr *attr, const struct wish *wishes,
		 size_t count, struct error *err)
{
	attr->type = pmu->type;
	attr->sample_id_all = true;
	for (size_t i = 0; i < count; i++)
		if (wishes[i].value && !pmu_set(pmu, attr, wishes[i].field, wishes[i].value))
			return error_set(err, "the kernel lists no %s/format/%s", pmu->name,
					 wishes[i].field);
	return 0;
}

static int build_etm(struct event *event, const struct board *board, const struct setup *setup,
		     struct error *err)
{
	const struct pmu *pmu = &board->etm.pmu;
	const struct wish wishes[] = {
		{ "contextid", setup->context },
		/* No one TRBE serves several CPUs, but each is its CPU's default. */
		{ "sinkid", setup->sink.kind == SINK_TRBE ? 0 : setup->sink.hash },
	};
	u32 configr = 0;

	if (setup->context)
		configr |= etm_context_in_vmid(board) ?
				   ETM_CONFIG_VMID | ETM_CONFIG_VMID_IS_CONTEXT :
				   ETM_CONFIG_CONTEXT_ID;
	cpuset_for_each(cpu, &setup->cpus) {
		struct etm_tracer *tracer = vec_push(&event->tracers.list);

		*tracer = *board_tracer(board, cpu);
		tracer->configr = configr;
		tracer->trace_id = DEFAULT_TRACE_ID(cpu);
	}
	event->name = "cs_etm";
	event->attr.sample_period = 1;
	event->attr.sample_type = AUX_SAMPLE_TYPE;
	/* Nobody waits on the ring, and a TRBE would stop at a lower mark. */
	event->attr.aux_watermark = (u32)setup->aux_size;
	return grant(pmu, &event->attr, wishes, ARRAY_SIZE(wishes), err);
}

static int build_spe(struct event *event, const struct board *board, const struct setup *setup,
		     struct error *err)
{
	const struct spe_pmu *spe = spe_of_cpu(board, cpuset_first(&setup->cpus));
	const struct wish wishes[] = {
		{ "jitter", true },
		{ "load_filter", setup->asked.loads },
		{ "store_filter", setup->asked.stores },
	};

	event->name = spe->pmu.name;
	/* The driver writes no samples. Tools read this bit to learn that there are data sources.
	 */
	event->attr.sample_type = AUX_SAMPLE_TYPE | PERF_SAMPLE_DATA_SRC;
	return grant(&spe->pmu, &event->attr, wishes, ARRAY_SIZE(wishes), err);
}

/* What "perf record -g" asks for. */
static void build_samples(struct event *event, const struct setup *setup)
{
	struct perf_event_attr *attr = &event->attr;

	event->name = setup->cpu_clock ? "cpu-clock" : "cycles";
	attr->type = setup->cpu_clock ? PERF_TYPE_SOFTWARE : PERF_TYPE_HARDWARE;
	attr->config =
		setup->cpu_clock ? (u64)PERF_COUNT_SW_CPU_CLOCK : (u64)PERF_COUNT_HW_CPU_CYCLES;
	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			    PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_PERIOD;
	attr->sample_id_all = true;
	attr->exclude_callchain_kernel = true;
#ifdef __aarch64__
	attr->sample_type |= PERF_SAMPLE_REGS_USER;
	attr->sample_regs_user = BIT(ARM64_REG_LR);
#endif
}

int event_build(struct event *event, const struct board *board, const struct setup *setup,
		struct error *err)
{
	*event = (struct event){ .attr = {
					 .size = PERF_ATTR_SIZE_VER5,
					 .sample_period = setup->period,
					 .read_format = PERF_FORMAT_LOST,
					 .disabled = true,
					 .inherit = setup->asked.scope == SCOPE_TASK,
					 .exclude_kernel = true,
					 .exclude_hv = true,
				 } };
	if (setup->asked.source == SOURCE_ETM)
		return build_etm(event, board, setup, err);
	if (setup->asked.source == SOURCE_SPE)
		return build_spe(event, board, setup, err);
	build_samples(event, setup);
	return 0;
}

void event_free(struct event *event)
{
	etm_tracers_free(&event->tracers);
}

void event_describe(const struct event *event, const struct setup *setup, struct perfdata *data)
{
	perfdata_add_event(data, &event->attr, event->name);
	if (setup->asked.source == SOURCE_ETM)
		perfdata_add_etm_info(data, event->attr.type, setup->asked.snapshot,
				      &event->tracers);
	if (setup->asked.source == SOURCE_SPE)
		perfdata_add_spe_info(data, event->attr.type, setup->asked.scope != SCOPE_THREAD);
}
