// SPDX-License-Identifier: MIT
/* The Trace Memory Controller, as an ETF with its own SRAM or as an ETR that writes to RAM. */
#include "tmc.h"

#include <string.h>

#include "device.h"
#include "formatter.h"
#include "ram.h"

enum {
	RSZ = 0x004,
	STS = 0x00c,
	RRD = 0x010,
	RRP = 0x014,
	RWP = 0x018,
	CTL = 0x020,
	MODE = 0x028,
	RRPHI = 0x038,
	RWPHI = 0x03c,
	DBA = 0x118,
	FFCR = 0x304,
};

#define STS_FULL BIT(0)
#define STS_READY BIT(2)
#define STS_MEMORY_ERROR BIT(5)
#define CTL_CAPTURE BIT(0)
#define MODE_HARDWARE_FIFO 2
#define FFCR_FLUSH BIT(6)
#define FFCR_STOP_ON_FLUSH BIT(12)
#define RRD_EMPTY 0xffffffffU
#define TMC_PERIPHERAL_ID 0xbb961

struct tmc {
	struct device device;
	struct formatter formatter;
	bool enabled;	/* CTL, as last written */
	bool capturing; /* enabled, and not yet stopped by a flush */
	u8 *memory;
	u64 base; /* the value of a pointer register at the memory's first byte */
	u64 size;
	u64 write_offset;
	bool has_unread; /* tells full from empty when the two pointers meet */
};

static struct tmc *to_tmc(struct device *device)
{
	return (struct tmc *)device;
}

static void set_status(struct tmc *tmc, u32 bits)
{
	reg_set(&tmc->device, STS, reg_get(&tmc->device, STS) | bits);
}

static void set_pointer(struct tmc *tmc, u32 low, u32 high, u64 offset)
{
	reg_set(&tmc->device, low, field(tmc->base + offset, 0, 32));
	reg_set(&tmc->device, high, field(tmc->base + offset, 32, 32));
}

static void store_frame(struct tmc *tmc)
{
	formatter_take(&tmc->formatter, tmc->memory + tmc->write_offset);
	tmc->has_unread = true;
	tmc->write_offset = (tmc->write_offset + FRAME_SIZE) % tmc->size;
	if (!tmc->write_offset)
		set_status(tmc, STS_FULL);
	set_pointer(tmc, RWP, RWPHI, tmc->write_offset);
	if (reg_get(&tmc->device, STS) & STS_FULL)
		set_pointer(tmc, RRP, RRPHI, tmc->write_offset);
}

static void tmc_receive(struct device *device, unsigned int port, const struct trace *trace)
{
	struct tmc *tmc = to_tmc(device);

	(void)port;
	if (!tmc->capturing)
		return;
	if (reg_get(device, MODE) == MODE_HARDWARE_FIFO) {
		device_send(device, 0, trace);
		return;
	}
	for (size_t i = 0; i < trace->size; i++)
		if (formatter_put(&tmc->formatter, trace->id, trace->bytes[i]))
			store_frame(tmc);
}

static void tmc_start(struct tmc *tmc)
{
	tmc->formatter = (struct formatter){ 0 };
	tmc->write_offset = 0;
	tmc->has_unread = false;
	tmc->capturing = tmc->memory != NULL;
	set_pointer(tmc, RRP, RRPHI, 0);
	set_pointer(tmc, RWP, RWPHI, 0);
	reg_set(&tmc->device, STS, tmc->capturing ? 0 : STS_MEMORY_ERROR | STS_READY);
}

static void tmc_flush(struct tmc *tmc, bool stop)
{
	while (tmc->formatter.queued)
		store_frame(tmc);
	if (stop) {
		tmc->capturing = false;
		set_status(tmc, STS_READY);
	}
}

static void tmc_written(struct tmc *tmc, u32 offset, u32 value)
{
	if (offset == CTL && tmc->enabled != (value & CTL_CAPTURE)) {
		tmc->enabled = !tmc->enabled;
		if (tmc->enabled)
			tmc_start(tmc);
		else
			tmc_flush(tmc, true);
	} else if (offset == FFCR && value & FFCR_FLUSH) {
		tmc_flush(tmc, value & FFCR_STOP_ON_FLUSH);
		reg_set(&tmc->device, FFCR, value & ~FFCR_FLUSH);
	}
}

/* The plugin hears of a read only afterwards, so RRD must hold the next word beforehand. */
static void etf_offer_word(struct tmc *etf)
{
	u64 index = reg_get(&etf->device, RRP) % etf->size / sizeof(u32);
	u32 word = RRD_EMPTY;

	if (etf->has_unread)
		memcpy(&word, etf->memory + index * sizeof(word), sizeof(word));
	reg_set(&etf->device, RRD, word);
}

static void etf_written(struct device *device, u32 offset, u32 value)
{
	tmc_written(to_tmc(device), offset, value);
	etf_offer_word(to_tmc(device));
}

static void etf_was_read(struct device *device, u32 offset)
{
	struct tmc *etf = to_tmc(device);

	if (offset != RRD || !etf->has_unread)
		return;
	set_pointer(etf, RRP, RRPHI, (reg_get(device, RRP) + sizeof(u32)) % etf->size);
	etf->has_unread = reg_get(device, RRP) != etf->write_offset;
	etf_offer_word(etf);
}

static void etr_written(struct device *device, u32 offset, u32 value)
{
	struct tmc *etr = to_tmc(device);

	if (offset == CTL && !etr->enabled) {
		etr->base = reg_get64(device, DBA);
		etr->size = reg_get(device, RSZ) * sizeof(u32) / FRAME_SIZE * FRAME_SIZE;
		etr->memory = etr->size ? ram_at(etr->base, etr->size) : NULL;
	}
	tmc_written(etr, offset, value);
}

static const struct device_kind etf_kind = {
	.ops = { .written = etf_written, .was_read = etf_was_read, .receive = tmc_receive },
	.peripheral_id = TMC_PERIPHERAL_ID,
	.devtype = 0x32,
	.devid = 0x380, /* an ETF, 64 bits wide */
};

static const struct device_kind etr_kind = {
	.ops = { .written = etr_written, .receive = tmc_receive },
	.peripheral_id = TMC_PERIPHERAL_ID,
	.devtype = 0x21,
	.devid = 0x1000340, /* an ETR, 64 bits wide, without scatter-gather */
};

static struct tmc *tmc_create(const struct device_kind *kind, u64 address)
{
	struct tmc *tmc = allocate(sizeof(*tmc));

	device_add(&tmc->device, kind, address);
	set_status(tmc, STS_READY);
	return tmc;
}

void tmc_create_etf(u64 address, u64 sram_size)
{
	struct tmc *etf = tmc_create(&etf_kind, address);

	if (!sram_size || sram_size % FRAME_SIZE)
		fatal("an ETF must hold a whole number of frames");
	etf->memory = allocate(sram_size);
	etf->size = sram_size;
	reg_set(&etf->device, RSZ, (u32)(sram_size / sizeof(u32)));
	etf_offer_word(etf);
}

void tmc_create_etr(u64 address)
{
	tmc_create(&etr_kind, address);
}
