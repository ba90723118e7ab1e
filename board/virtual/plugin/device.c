// SPDX-License-Identifier: MIT
/* What all CoreSight components share: identification, claim tags and the trace bus. */
#include "device.h"

#include <inttypes.h>
#include <pthread.h>

#include "ram.h"

enum {
	CLAIMSET = 0xfa0,
	CLAIMCLR = 0xfa4,
	AUTHSTATUS = 0xfb8,
	DEVID = 0xfc8,
	DEVTYPE = 0xfcc,
	PIDR0 = 0xfe0,
	CIDR0 = 0xff0,
};

#define ALL_CLAIM_TAGS 0xfU
#define NON_SECURE_DEBUG_ALLOWED 0xcfU
#define CORESIGHT_COMPONENT_ID 0xb105900dU

static pthread_mutex_t bus = PTHREAD_MUTEX_INITIALIZER;
static struct device *devices;

void bus_lock(void)
{
	pthread_mutex_lock(&bus);
}

void bus_unlock(void)
{
	pthread_mutex_unlock(&bus);
}

static struct device *device_at(u64 address)
{
	struct device *device = devices;

	while (device && address - device->address >= DEVICE_SIZE)
		device = device->next;
	return device;
}

static void set_claim_tags(struct device *device, u32 tags)
{
	device->claim_tags = tags & ALL_CLAIM_TAGS;
	reg_set(device, CLAIMSET, ALL_CLAIM_TAGS);
	reg_set(device, CLAIMCLR, device->claim_tags);
}

void device_add(struct device *device, const struct device_kind *kind, u64 address)
{
	device->registers = ram_at(address, DEVICE_SIZE);
	if (!device->registers || address % DEVICE_SIZE || device_at(address))
		fatal("there is no room for a device at %#" PRIx64, address);
	device->kind = kind;
	device->address = address;
	device->next = devices;
	devices = device;

	for (u32 i = 0; i < 4; i++) {
		reg_set(device, PIDR0 + 4 * i, field(kind->peripheral_id, 8 * i, 8));
		reg_set(device, CIDR0 + 4 * i, field(CORESIGHT_COMPONENT_ID, 8 * i, 8));
	}
	reg_set(device, DEVTYPE, kind->devtype);
	reg_set(device, DEVID, kind->devid);
	reg_set(device, AUTHSTATUS, NON_SECURE_DEBUG_ALLOWED);
	set_claim_tags(device, 0);
}

void device_link(u64 from, u64 output, u64 to, u64 input)
{
	struct device *sender = device_at(from);
	struct device *receiver = device_at(to);

	if (!sender || output >= DEVICE_OUTPUTS || !receiver || !receiver->kind->ops.receive)
		fatal("cannot link %#" PRIx64 " to %#" PRIx64, from, to);
	sender->outputs[output].device = receiver;
	sender->outputs[output].port = (unsigned int)input;
}

static void device_written(struct device *device, u32 offset)
{
	u32 value = reg_get(device, offset);

	if (offset == CLAIMSET)
		set_claim_tags(device, device->claim_tags | value);
	else if (offset == CLAIMCLR)
		set_claim_tags(device, device->claim_tags & ~value);
	else if (device->kind->ops.written)
		device->kind->ops.written(device, offset, value);
}

void device_accessed(u64 address, bool written)
{
	struct device *device = device_at(address);
	u32 offset = (u32)(address % DEVICE_SIZE);

	if (!device)
		return;
	bus_lock();
	if (written)
		device_written(device, offset);
	else if (device->kind->ops.was_read)
		device->kind->ops.was_read(device, offset);
	bus_unlock();
}

void device_send(const struct device *device, unsigned int output, const struct trace *trace)
{
	struct device *receiver = device->outputs[output].device;

	if (receiver)
		receiver->kind->ops.receive(receiver, device->outputs[output].port, trace);
}
