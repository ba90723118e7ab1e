// SPDX-License-Identifier: MIT
/* Gathers what explains missing hardware: firmware's description, the drivers and the log. */
#include "probe/firmware.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "probe/board.h"

#define AMBA_BUS "/sys/bus/amba"

static const char *const buses[] = { AMBA_BUS, "/sys/bus/platform" };

static void read_device(const struct sysroot *sysroot, const char *bus, const char *dir,
			struct fw_device *device)
{
	AUTO_FREE char *driver = sysroot_link(sysroot, "%s/driver", dir);
	AUTO_FREE char *node = sysroot_link(sysroot, "%s/of_node", dir);
	AUTO_FREE char *id =
		!driver && !strcmp(bus, AMBA_BUS) ? sysroot_text(sysroot, "%s/id", dir) : NULL;
	const char *base = node ? strstr(node, "/base/") : NULL;

	copy_text(device->node, base ? base + strlen("/base") : "");
	device->bound = driver;
	device->has_periphid = id;
	device->periphid = id ? (u32)strtoul(id, NULL, 16) : 0;
	if (device->kind == PART_KINDS)
		device->kind = driver ? part_of_driver(path_last(driver)) :
					part_of_periphid(device->periphid);
}

static void find_devices(struct fw_info *fw_info, const struct sysroot *sysroot, const char *bus,
			 const struct names *avoided)
{
	CLEANUP(names_free) struct names names = sysroot_list(sysroot, "*", "%s/devices", bus);
	const struct sysroot uncopied = sysroot_uncopied(sysroot);

	vec_for_each(name, &names.list) {
		AUTO_FREE char *dir = xasprintf("%s/devices/%s", bus, *name);
		AUTO_FREE char *node = xasprintf("%s/of_node", dir);
		struct fw_device device = { 0 };

		if (names_has(avoided, *name))
			continue;
		device.kind = node_kind(sysroot, node, *name);
		/* An AMBA device is known by its driver or its ID, whatever its node says. */
		if (device.kind == PART_KINDS && !strcmp(bus, AMBA_BUS))
			read_device(&uncopied, bus, dir, &device);
		if (device.kind == PART_KINDS)
			continue;
		copy_text(device.name, *name);
		read_device(sysroot, bus, dir, &device);
		fw_info->has_driver[device.kind] |= device.bound;
		*vec_push(&fw_info->devices) = device;
	}
}

static void find_bus_drivers(struct fw_info *fw_info, const struct sysroot *sysroot,
			     const char *bus)
{
	CLEANUP(names_free) struct names drivers = sysroot_list(sysroot, "*", "%s/drivers", bus);

	vec_for_each(driver, &drivers.list)
		for (enum part_kind kind = 0; kind < PART_KINDS; kind++)
			if (!fnmatch(parts[kind].drivers, *driver, 0))
				fw_info->has_driver[kind] |=
					sysroot_exists(sysroot, "%s/drivers/%s", bus, *driver);
}

static void find_drivers(struct fw_info *fw_info, const struct sysroot *sysroot)
{
	CLEANUP(names_free) struct names modules = { 0 };

	fw_info->modular =
		sysroot_grep(sysroot, "/proc/modules",
			     "^(coresight[_a-z0-9]*|arm_spe_pmu|ultrasoc_smb)", &modules);
	for (enum part_kind kind = 0; kind < PART_KINDS; kind++) {
		AUTO_FREE char *module = xstrdup(parts[kind].module);

		for (char *dash; (dash = strchr(module, '-'));)
			*dash = '_';
		fw_info->has_driver[kind] |= names_has(&modules, module);
	}
	array_for_each(bus, buses)
		find_bus_drivers(fw_info, sysroot, *bus);
}

static void find_hypervisor(struct fw_info *fw_info, const struct sysroot *sysroot)
{
	CLEANUP(names_free) struct names signs = { 0 }, metal = { 0 };

	sysroot_grep(sysroot, "/sys/hypervisor/type", "^[a-z]+$", &signs);
	sysroot_grep(sysroot, "/sys/class/dmi/id/product_name", "metal", &metal);
	if (!signs.list.len && !metal.list.len)
		sysroot_grep(sysroot, "/sys/class/dmi/id/sys_vendor",
			     "^(Amazon EC2|Google|Microsoft Corporation|QEMU|VMware|Parallels|Xen|"
			     "Alibaba Cloud|Tencent Cloud|OpenStack|Red Hat|KVM)",
			     &signs);
	if (signs.list.len)
		copy_text(fw_info->hypervisor, signs.list.items[0]);
	else if (fw_info_logged(fw_info, "smccc: KVM*") || fw_info_logged(fw_info, "arm-pv:*"))
		strcpy(fw_info->hypervisor, "KVM");
}

static void find_idle_state(struct fw_info *fw_info, const struct sysroot *sysroot)
{
	CLEANUP(names_free)
	struct names states = sysroot_list(sysroot, "state[1-9]*", CPU_DIR "/cpu0/cpuidle");

	vec_for_each(state, &states.list) {
		AUTO_FREE char *name =
			sysroot_text(sysroot, CPU_DIR "/cpu0/cpuidle/%s/name", *state);
		u64 disabled = 0;

		sysroot_number(sysroot, &disabled, CPU_DIR "/cpu0/cpuidle/%s/disable", *state);
		if (!disabled && !fw_info->idle_state[0])
			copy_text(fw_info->idle_state, name ? name : *state);
	}
	sysroot_number(sysroot, &fw_info->pm_save_enable,
		       "/sys/module/coresight_etm4x/parameters/pm_save_enable");
}

/* Only these two parameters reach a saved tree. */
static void read_command_line(struct fw_info *fw_info, const struct sysroot *sysroot)
{
	CLEANUP(names_free) struct names found = { 0 };
	size_t before;

	sysroot_grep(sysroot, "/proc/cmdline", "\\<kpti=(off|0|n)", &found);
	fw_info->kpti_off = found.list.len;
	before = found.list.len;
	sysroot_grep(sysroot, "/proc/cmdline", "\\<coresight.etm4x.pm.save.enable=", &found);
	fw_info->pm_save_given = found.list.len > before;
}

static bool has_unbound_device(const struct fw_info *fw_info)
{
	vec_for_each(device, &fw_info->devices)
		if (!device->bound)
			return true;
	return false;
}

void fw_devices_probe(struct fw_info *fw_info, const struct sysroot *sysroot,
		      const struct names *avoided)
{
	array_for_each(bus, buses)
		find_devices(fw_info, sysroot, *bus, avoided);
	nodes_probe(fw_info, sysroot);
	find_drivers(fw_info, sysroot);
}

bool fw_info_has_device(const struct fw_info *fw_info, const struct dt_node *node)
{
	vec_for_each(device, &fw_info->devices)
		if (!strcmp(device->node, node->path))
			return true;
	return false;
}

void fw_info_probe(struct fw_info *fw_info, const struct sysroot *sysroot,
		   const struct names *avoided)
{
	AUTO_FREE char *meltdown = sysroot_text(sysroot, CPU_DIR "/vulnerabilities/meltdown");

	fw_info->acpi = sysroot_exists(sysroot, "/sys/firmware/acpi");
	fw_info->device_tree = !fw_info->acpi && sysroot_exists(sysroot, DEVICE_TREE_DIR);
	fw_info->coresight_bus = sysroot_exists(sysroot, "/sys/bus/coresight");
	fw_devices_probe(fw_info, sysroot, avoided);
	if (fw_info->acpi)
		acpi_probe(fw_info, sysroot);
	log_probe(fw_info, sysroot);
	if (has_unbound_device(fw_info)) {
		edges_probe(fw_info, sysroot);
		deferred_probe(fw_info, sysroot);
	}
	fw_info->kpti = (meltdown && strstr(meltdown, "PTI")) ||
			fw_info_logged(fw_info, "*Kernel page table isolation") ||
			fw_info_logged(fw_info, "*isolation forced ON");
	read_command_line(fw_info, sysroot);
	find_hypervisor(fw_info, sysroot);
	find_idle_state(fw_info, sysroot);
}

void fw_info_free(struct fw_info *fw_info)
{
	vec_free(&fw_info->devices);
	vec_free(&fw_info->nodes);
	vec_free(&fw_info->edges);
	names_free(&fw_info->log);
	names_free(&fw_info->deferred);
}
