// SPDX-License-Identifier: MIT
/* Finds the trace devices' nodes in the device tree, and the connections between the nodes. */
#include <string.h>

#include "base/dir.h"
#include "base/text.h"
#include "probe/board.h"

#define MAX_NODE_DEPTH 16

/* A property of one cell; 0 if there is none. */
static u32 cell_of(const struct sysroot *sysroot, const char *dir, const char *property)
{
	CLEANUP(buf_free) struct buf bytes = sysroot_bytes(sysroot, "%s/%s", dir, property);
	u32 cell = 0;

	for (size_t i = 0; bytes.len == sizeof(cell) && i < bytes.len; i++)
		cell = cell << 8 | (u8)bytes.data[i];
	return cell;
}

static enum part_kind read_kind(const struct sysroot *sysroot, const char *dir, const char *name)
{
	CLEANUP(names_free)
	struct names compatibles = sysroot_strings(sysroot, "%s/compatible", dir);

	if (!compatibles.list.len)
		return strncmp(dir, DEVICE_TREE_DIR, strlen(DEVICE_TREE_DIR)) ? part_of_id(name) :
										PART_KINDS;
	return part_of_node(&compatibles, name,
			    names_has(&compatibles, "arm,primecell") ?
				    cell_of(sysroot, dir, "arm,primecell-periphid") :
				    0);
}

enum part_kind node_kind(const struct sysroot *sysroot, const char *dir, const char *name)
{
	const struct sysroot uncopied = sysroot_uncopied(sysroot);
	enum part_kind kind = read_kind(&uncopied, dir, name);

	return kind != PART_KINDS && sysroot->copy ? read_kind(sysroot, dir, name) : kind;
}

/* The kernel makes no device below a disabled bus. */
static bool is_disabled(const struct sysroot *sysroot, const char *path)
{
	AUTO_FREE char *node = xstrdup(path);

	for (; strlen(node) > strlen(DEVICE_TREE_DIR); *strrchr(node, '/') = '\0') {
		AUTO_FREE char *status = sysroot_text(sysroot, "%s/status", node);

		if (status && strncmp(status, "ok", 2) != 0)
			return true;
	}
	return false;
}

static void add_node(struct fw_info *fw_info, const struct sysroot *sysroot, const char *path,
		     enum part_kind kind)
{
	CLEANUP(names_free)
	struct names compatibles = sysroot_strings(sysroot, "%s/compatible", path);
	struct dt_node *node = vec_push(&fw_info->nodes);

	copy_text(node->path, path + strlen(DEVICE_TREE_DIR));
	node->kind = kind;
	node->disabled = is_disabled(sysroot, path);
	node->ete = names_has(&compatibles, ETE_COMPATIBLE);
	node->sysreg = node->ete || names_has(&compatibles, "arm,coresight-etm4x-sysreg");
	node->loses_context =
		kind == PART_ETM &&
		sysroot_exists(sysroot, "%s/arm,coresight-loses-context-with-cpu", path);
}

/* The search is not copied, so that a saved tree gets only the trace devices. */
static void find_nodes(struct fw_info *fw_info, const struct sysroot *sysroot, const char *path,
		       int depth)
{
	const struct sysroot uncopied = sysroot_uncopied(sysroot);
	enum part_kind kind = node_kind(sysroot, path, path_last(path));
	CLEANUP(names_free) struct names entries = { 0 };

	if (kind != PART_KINDS) {
		add_node(fw_info, sysroot, path, kind);
		return;
	}
	entries = sysroot_list(&uncopied, DIR_SUBDIRS, "%s", path);
	vec_for_each(entry, &entries.list) {
		AUTO_FREE char *child = xasprintf("%s/%s", path, *entry);
		AUTO_FREE char *link =
			sysroot->root[0] ? sysroot_link(&uncopied, "%s", child) : NULL;

		if (!link && depth < MAX_NODE_DEPTH)
			find_nodes(fw_info, sysroot, child, depth + 1);
	}
}

void nodes_probe(struct fw_info *fw_info, const struct sysroot *sysroot)
{
	find_nodes(fw_info, sysroot, DEVICE_TREE_DIR, 0);
}

const struct dt_node *fw_info_node(const struct fw_info *fw_info, const char *path)
{
	vec_for_each(node, &fw_info->nodes)
		if (!strcmp(node->path, path))
			return node;
	return NULL;
}

struct endpoint {
	const struct dt_node *node;
	u32 phandle;
};

struct endpoints {
	VEC(struct endpoint) list;
};

/* Adds one property of each endpoint of a node's "in-ports" or "out-ports". */
static void find_endpoints(const struct sysroot *sysroot, const struct dt_node *node,
			   const char *side, const char *property, struct endpoints *found)
{
	AUTO_FREE char *dir = xasprintf(DEVICE_TREE_DIR "%s/%s", node->path, side);
	CLEANUP(names_free) struct names ports = sysroot_list(sysroot, "port*", "%s", dir);

	vec_for_each(port, &ports.list) {
		AUTO_FREE char *endpoint = xasprintf("%s/%s/endpoint", dir, *port);
		u32 phandle = cell_of(sysroot, endpoint, property);

		if (phandle)
			*vec_push(&found->list) = (struct endpoint){ node, phandle };
	}
}

void edges_probe(struct fw_info *fw_info, const struct sysroot *sysroot)
{
	struct endpoints inputs = { 0 }, outputs = { 0 };

	vec_for_each(node, &fw_info->nodes) {
		find_endpoints(sysroot, node, "in-ports", "phandle", &inputs);
		find_endpoints(sysroot, node, "out-ports", "remote-endpoint", &outputs);
	}
	vec_for_each(output, &outputs.list)
		vec_for_each(input, &inputs.list)
			if (input->phandle == output->phandle) {
				*vec_push(&fw_info->edges) =
					(struct dt_edge){ output->node, input->node };
				break;
			}
	vec_free(&inputs.list);
	vec_free(&outputs.list);
}
