// SPDX-License-Identifier: MIT
/* Waits for trace devices whose probe the kernel has deferred. */
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "init/init.h"
#include "probe/firmware.h"

#define LOOK_MS 200
/* While the kernel retries a device, the device is neither bound nor listed as deferred. */
#define RETRY_MS 1000

struct pending {
	struct names deferred; /* each device's name, and any reason that the kernel gives */
	size_t unbound;	       /* deferred or not */
};

static void pending_free(struct pending *pending)
{
	names_free(&pending->deferred);
}

/* A line of the list is a device's name, a tab, and any reason. NULL if the device has no line. */
static char *listed_device(const char *list, const char *name)
{
	AUTO_FREE char *copy = xstrdup(list);

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));)
		if (!strcmp(strsep(&line, "\t"), name))
			return line && *line ? xasprintf("%s (%s)", name, line) : xstrdup(name);
	return NULL;
}

/* With no debugfs, any unbound device may be deferred. */
static void find_pending(struct pending *pending)
{
	CLEANUP(fw_info_free) struct fw_info fw_info = { 0 };
	AUTO_FREE char *list = file_text(DEFERRED_LIST);

	fw_devices_probe(&fw_info, &(struct sysroot){ .root = "" }, &(struct names){ 0 });
	vec_for_each(device, &fw_info.devices) {
		char *text;

		if (device->bound || !fw_info.has_driver[device->kind])
			continue;
		pending->unbound++;
		text = list ? listed_device(list, device->name) : xstrdup(device->name);
		if (text)
			*vec_push(&pending->deferred.list) = text;
	}
	/* A node has no device while its bus is deferred or, before Linux 6.0, its ID is unread. */
	vec_for_each(node, &fw_info.nodes)
		if (!node->disabled && fw_info.has_driver[node->kind] &&
		    !fw_info_has_device(&fw_info, node))
			*vec_push(&pending->deferred.list) = xstrdup(node->path);
}

static void print_pending(const char *what, const struct names *deferred)
{
	fprintf(stderr, "sightline: %s %s", what, printable(deferred->list.items[0]).text);
	if (deferred->list.len > 1)
		fprintf(stderr, " and %zu more", deferred->list.len - 1);
	fputc('\n', stderr);
}

void await_trace_devices(u64 limit_ms)
{
	AUTO_FREE char *waiting =
		xasprintf("waiting up to %s for the probe of", duration_text(limit_ms).text);
	u64 start = clock_ms(), last_deferred = start;
	bool announced = false;

	for (;; sleep_ms(LOOK_MS)) {
		CLEANUP(pending_free) struct pending pending = { 0 };
		u64 now = clock_ms();

		find_pending(&pending);
		if (!pending.deferred.list.len) {
			if (!pending.unbound || now - last_deferred >= RETRY_MS)
				return;
			continue;
		}
		last_deferred = now;
		if (now - start >= limit_ms) {
			print_pending("going on without", &pending.deferred);
			return;
		}
		if (!announced)
			print_pending(waiting, &pending.deferred);
		announced = true;
	}
}
