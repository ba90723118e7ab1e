// SPDX-License-Identifier: MIT
/* A Cortex-A53's ETMv4.0 trace unit: its registers, and its port on the trace bus. */
#include "etm.h"

#include <pthread.h>

#include "device.h"
#include "tracer.h"

enum {
	TRCPRGCTLR = 0x004,
	TRCSTATR = 0x00c,
	TRCCONFIGR = 0x010,
	TRCSYNCPR = 0x034,
	TRCTRACEIDR = 0x040,
	TRCVICTLR = 0x080,
	TRCVIIECTLR = 0x084,
	TRCVISSCTLR = 0x088,
	TRCIDR0 = 0x1e0,
	TRCOSLSR = 0x304,
	TRCPDSR = 0x314,
	TRCACVR0 = 0x400,
	TRCACATR0 = 0x480,
	TRCDEVARCH = 0xfbc,
};

#define PRGCTLR_ENABLE BIT(0)
#define STATR_IDLE_AND_STABLE 0x3U
#define CONFIGR_BRANCH_BROADCAST BIT(3)
#define CONFIGR_CONTEXT_IDS BIT(6)
#define CONFIGR_TIMESTAMPS BIT(11)
#define VICTLR_EVENT_ALWAYS 1
#define VICTLR_STARTED BIT(9)
#define VIIECTLR_FIRST_EXCLUDE 16
#define OSLSR_IMPLEMENTED BIT(3)
#define PDSR_POWERED BIT(0)
#define DEVARCH_ETMV4 0x47704a13U
#define COMPARATOR_SIZE 8U
#define ALL_LEVELS 0xfU

struct etm {
	struct device device;
	struct tracer tracer;
	bool enabled;
	u8 trace_id;
	pthread_t programmer;
};

/* The caller holds the bus lock. */
static void send_output(struct etm *etm)
{
	struct encoder *encoder = &etm->tracer.encoder;
	struct trace trace = { etm->trace_id, encoder->output, encoder->size };

	device_send(&etm->device, 0, &trace);
	encoder->size = 0;
}

static void send_output_if_due(struct etm *etm)
{
	size_t size = etm->tracer.encoder.size;

	if (size < (etm->tracer.active ? ENCODER_BURST : 1))
		return;
	if (!pthread_equal(etm->programmer, pthread_self()))
		fatal("the driver enabled a trace unit from another CPU than its own");
	bus_lock();
	send_output(etm);
	bus_unlock();
}

void etm_run(struct etm *etm, const struct run *run)
{
	if (!etm->enabled)
		return;
	tracer_run(&etm->tracer, run);
	send_output_if_due(etm);
}

void etm_exception(struct etm *etm, const struct exception *exception)
{
	if (!etm->enabled)
		return;
	tracer_exception(&etm->tracer, exception);
	send_output_if_due(etm);
}

static void read_ranges(const struct device *device, struct tracer_config *config)
{
	u32 selected = reg_get(device, TRCVIIECTLR);

	for (u32 pair = 0; pair < ADDRESS_RANGES; pair++) {
		u32 at = 2 * pair * COMPARATOR_SIZE;
		struct address_range range = {
			.first = reg_get64(device, TRCACVR0 + at),
			.last = reg_get64(device, TRCACVR0 + at + COMPARATOR_SIZE),
			.ignored_levels = field(reg_get(device, TRCACATR0 + at), 12, 4),
			.include = selected & BIT(pair),
			.exclude = selected & BIT(VIIECTLR_FIRST_EXCLUDE + pair),
		};

		if (range.include || range.exclude)
			config->ranges[config->range_count++] = range;
	}
}

static struct tracer_config read_config(const struct device *device)
{
	u32 options = reg_get(device, TRCCONFIGR);
	u32 view = reg_get(device, TRCVICTLR);
	u32 sync_order = field(reg_get(device, TRCSYNCPR), 0, 5);
	bool viewing = field(view, 0, 8) == VICTLR_EVENT_ALWAYS && view & VICTLR_STARTED;
	struct tracer_config config = {
		.context_ids = options & CONFIGR_CONTEXT_IDS,
		.timestamps = options & CONFIGR_TIMESTAMPS,
		.branch_broadcast = options & CONFIGR_BRANCH_BROADCAST,
		.sync_period = sync_order ? BIT(sync_order) : 0,
		.excluded_levels = viewing ? field(view, 20, 4) : ALL_LEVELS,
	};

	if (reg_get(device, TRCVISSCTLR))
		fatal("the trace unit does not model start and stop filters");
	read_ranges(device, &config);
	return config;
}

static void etm_written(struct device *device, u32 offset, u32 value)
{
	struct etm *etm = (struct etm *)device;

	if (offset != TRCPRGCTLR || etm->enabled == (value & PRGCTLR_ENABLE))
		return;
	if (etm->enabled) {
		if (!pthread_equal(etm->programmer, pthread_self()))
			fatal("the driver disabled a trace unit from another CPU than its own");
		tracer_stop(&etm->tracer);
		send_output(etm);
	} else {
		struct tracer_config config = read_config(device);

		tracer_start(&etm->tracer, &config);
		etm->trace_id = (u8)field(reg_get(device, TRCTRACEIDR), 0, 7);
		etm->programmer = pthread_self();
	}
	etm->enabled = !etm->enabled;
	reg_set(device, TRCSTATR, etm->enabled ? 0 : STATR_IDLE_AND_STABLE);
}

static const struct device_kind etm_kind = {
	.ops = { .written = etm_written },
	.peripheral_id = 0xbb95d,
	.devtype = 0x13,
};

struct etm *etm_create(u64 address)
{
	static const u32 trcidr[] = { 0x28000ea1, 0x4100f403, 0x00000488,
				      0x0d7b0004, 0x11170004, 0x28c7081e };
	struct etm *etm = allocate(sizeof(*etm));
	struct device *device = &etm->device;

	device_add(device, &etm_kind, address);
	for (u32 i = 0; i < ARRAY_SIZE(trcidr); i++)
		reg_set(device, TRCIDR0 + 4 * i, trcidr[i]);
	reg_set(device, TRCDEVARCH, DEVARCH_ETMV4);
	reg_set(device, TRCOSLSR, OSLSR_IMPLEMENTED);
	reg_set(device, TRCPDSR, PDSR_POWERED);
	reg_set(device, TRCSTATR, STATR_IDLE_AND_STABLE);
	return etm;
}
