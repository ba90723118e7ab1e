/* SPDX-License-Identifier: MIT */
/* The kinds of trace device, and how to tell them apart. */
#pragma once

#include "probe/sysroot.h"

enum part_kind {
	PART_ETM,
	PART_FUNNEL,
	PART_REPLICATOR,
	PART_TMC,
	PART_ETB,
	PART_SMB,
	PART_CATU,
	PART_PORT, /* a TPIU or a dummy sink, which another device may wait for */
	PART_TRBE,
	PART_SPE,
	PART_KINDS
};

#define ETE_COMPATIBLE "arm,embedded-trace-extension"

/* Each list of globs is separated by spaces. */
struct part {
	const char *title;
	const char *module, *symbol;
	const char *compatible; /* the compatible string that a fix suggests */
	const char *drivers;	/* a glob for the drivers' names in sysfs */
	const char *ids;	/* globs for a compatible string or a device's name */
	const char *periphids;	/* globs for the AMBA peripheral ID, without its revision */
	const char *node_names; /* globs for the name of a node that is only "arm,primecell" */
};

extern const struct part parts[PART_KINDS];

/* Each of these gives PART_KINDS for anything that is no trace device. */
enum part_kind part_of_id(const char *id);
enum part_kind part_of_driver(const char *driver);
enum part_kind part_of_periphid(u32 periphid);
/*
 * For a device-tree node with these compatible strings. The name may be a device's or the node's.
 */
enum part_kind part_of_node(const struct names *compatibles, const char *name, u32 periphid);
