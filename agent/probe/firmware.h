/* SPDX-License-Identifier: MIT */
/* The trace devices that firmware describes, their drivers, and the drivers' messages. */
#pragma once

#include "probe/parts.h"

#define DEFERRED_LIST "/sys/kernel/debug/devices_deferred"

/* A device on the AMBA or platform bus. */
struct fw_device {
	char name[64];
	char node[128]; /* the path of its device-tree node; "" if it has none */
	enum part_kind kind;
	bool bound;
	/* Of an AMBA device that is not bound. The ID is 0 until the bus has read it. */
	bool has_periphid;
	u32 periphid;
};

struct dt_node {
	char path[128];
	enum part_kind kind;
	bool disabled; /* by its own status, or by that of a node above it */
	bool sysreg;   /* an ETM that is reached through system registers */
	bool ete;
	bool loses_context; /* an ETM with arm,coresight-loses-context-with-cpu */
};

/* A connection from an out-port, between two of the nodes. */
struct dt_edge {
	const struct dt_node *from, *to;
};

/* What the MADT says of an interrupt, over all enabled CPUs. */
enum madt_interrupt {
	MADT_UNREAD,
	MADT_NONE,
	MADT_SOME, /* not every CPU has the same */
	MADT_ALL,
};

struct fw_info {
	bool device_tree, acpi;
	bool coresight_bus;
	bool modular; /* the kernel can load modules */
	bool has_driver[PART_KINDS];
	VEC(struct fw_device) devices;
	VEC(struct dt_node) nodes;
	VEC(struct dt_edge) edges; /* read only if some device is not bound */
	/* The ACPI namespace has such an object, whether or not the kernel made a device of it. */
	bool in_acpi[PART_KINDS];
	enum madt_interrupt madt_spe, madt_trbe;
	bool log_readable;
	struct names log;
	struct names deferred; /* the lines of DEFERRED_LIST */
	bool kpti;
	bool kpti_off;	     /* on the command line */
	char hypervisor[64]; /* the hypervisor or cloud vendor; "" if none was detected */
	char idle_state[32]; /* the first enabled idle state that is deeper than WFI */
	u64 pm_save_enable;
	bool pm_save_given; /* on the command line */
};

/* Opens no file of the devices named in avoided, such as "20070000.etr". */
void fw_info_probe(struct fw_info *fw_info, const struct sysroot *sysroot,
		   const struct names *avoided);
/* The part of fw_info_probe() that finds the devices, their nodes and their drivers. */
void fw_devices_probe(struct fw_info *fw_info, const struct sysroot *sysroot,
		      const struct names *avoided);
void fw_info_free(struct fw_info *fw_info);
/* The last line of the kernel's log that matches a glob, or NULL. */
const char *fw_info_logged(const struct fw_info *fw_info, const char *fmt, ...) PRINTF(2, 3);
/* NULL if there is no trace device's node at that path. */
const struct dt_node *fw_info_node(const struct fw_info *fw_info, const char *path);
bool fw_info_has_device(const struct fw_info *fw_info, const struct dt_node *node);

/* The steps of fw_info_probe(). */
void log_probe(struct fw_info *fw_info, const struct sysroot *sysroot);
void deferred_probe(struct fw_info *fw_info, const struct sysroot *sysroot);
void acpi_probe(struct fw_info *fw_info, const struct sysroot *sysroot);
void nodes_probe(struct fw_info *fw_info, const struct sysroot *sysroot);
void edges_probe(struct fw_info *fw_info, const struct sysroot *sysroot);
/* The kind of the node in a directory, or of a device without a node. Copies only a trace node. */
enum part_kind node_kind(const struct sysroot *sysroot, const char *dir, const char *name);
