// SPDX-License-Identifier: MIT
/* Follows the COMM, FORK and MMAP records. */
#include "script/machine.h"

#include <ctype.h>
#include <search.h>
#include <sys/mman.h>

#include "base/cursor.h"

#define IDLE_TID 0
/* Each fork copies its parent's maps, so a small file could ask for any amount of memory. */
#define MAX_INHERITED_MAPS ((size_t)1 << 24)
#define KERNEL_HALF BIT(63)
#define KERNEL_NAME "[kernel.kallsyms]"

static void *keep(struct machine *machine, void *memory)
{
	*vec_push(&machine->allocations) = memory;
	return memory;
}

const char *machine_text(struct machine *machine, const char *text)
{
	char *copy = keep(machine, xstrdup(text));

	for (char *at = copy; *at; at++)
		if (iscntrl((unsigned char)*at))
			*at = '?';
	return copy;
}

static int thread_compare(const void *left, const void *right)
{
	const struct thread *a = left, *b = right;

	return (a->tid > b->tid) - (a->tid < b->tid);
}

static int dso_compare(const void *left, const void *right)
{
	const struct dso *a = left, *b = right;
	int order = strcmp(a->path, b->path);

	return order ? order : memcmp(a->build_id.bytes, b->build_id.bytes, BUILD_ID_MAX);
}

/* Adds the item to a tsearch() tree, replacing any equal item. */
static void tree_put(void **tree, void *item, int (*compare)(const void *, const void *))
{
	void **node = xtsearch(item, tree, compare);

	*node = item;
}

static struct thread *find_thread(const struct machine *machine, int tid)
{
	struct thread **node =
		tfind(&(struct thread){ .tid = tid }, &machine->threads_by_tid, thread_compare);

	return node ? *node : NULL;
}

/* A thread starts in an address space of its own. */
static struct thread *add_thread(struct machine *machine, int pid, int tid)
{
	struct thread *thread = keep(machine, xcalloc(1, sizeof(*thread)));

	thread->pid = pid;
	thread->tid = tid;
	thread->comm = keep(machine, xasprintf(":%d", tid));
	thread->maps = &thread->own;
	thread->next = machine->threads;
	machine->threads = thread;
	tree_put(&machine->threads_by_tid, thread, thread_compare);
	return thread;
}

static void join_process(struct machine *machine, struct thread *thread, int pid)
{
	struct thread *leader;

	thread->pid = pid;
	if (pid == -1 || pid == thread->tid)
		return;
	leader = find_thread(machine, pid);
	thread->maps = (leader ? leader : add_thread(machine, pid, pid))->maps;
}

struct thread *machine_thread(struct machine *machine, int pid, int tid)
{
	struct thread *thread = find_thread(machine, tid);

	if (!thread)
		thread = add_thread(machine, -1, tid);
	if (thread->pid == -1)
		join_process(machine, thread, pid);
	return thread;
}

const struct thread *machine_thread_or_idle(const struct machine *machine, int tid)
{
	const struct thread *thread = find_thread(machine, tid);

	return thread ? thread : find_thread(machine, IDLE_TID);
}

static void apply_comm(struct machine *machine, struct cursor *in)
{
	int pid = cursor_int(in), tid = cursor_int(in);
	struct thread *thread = machine_thread(machine, pid, tid);

	thread->comm = machine_text(machine, cursor_text(in, in->left));
	thread->named = true;
}

static int apply_fork(struct machine *machine, struct cursor *in, const struct perf_record *record,
		      struct error *err)
{
	int pid = cursor_int(in), parent_pid = cursor_int(in);
	int tid = cursor_int(in), parent_tid = cursor_int(in);
	const struct thread *parent = machine_thread(machine, parent_pid, parent_tid);
	struct thread *child = add_thread(machine, pid, tid);

	join_process(machine, child, pid);
	if (parent->named) {
		child->comm = parent->comm;
		child->named = true;
	}
	/* perf sets this flag on the forks that it synthesizes for processes already running. */
	if (child->maps == parent->maps || record->misc & PERF_RECORD_MISC_FORK_EXEC)
		return 0;
	machine->inherited_maps += parent->maps->count;
	if (machine->inherited_maps > MAX_INHERITED_MAPS)
		return error_set(
			err, "by offset %zu, forks have inherited more than the limit of %zu maps",
			record->offset, MAX_INHERITED_MAPS);
	maps_insert_all(child->maps, parent->maps);
	return 0;
}

static struct dso *find_dso(struct machine *machine, const struct dso *key)
{
	struct dso **node = tfind(key, &machine->dsos_by_path, dso_compare);

	return node ? *node : NULL;
}

/* perf calls /lib/modules/kvm-intel.ko.xz [kvm_intel]. To be freed. */
static char *shown_name(const struct dso *dso)
{
	const char *file = strrchr(dso->path, '/');
	const char *suffix = dso->kernel && file ? strstr(file, ".ko") : NULL;
	char *name;

	if (!suffix)
		return xstrdup(dso->path);
	name = xasprintf("[%.*s]", (int)(suffix - file - 1), file + 1);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

static struct dso *add_dso(struct machine *machine, const struct dso *key)
{
	struct dso *dso = keep(machine, xcalloc(1, sizeof(*dso)));
	AUTO_FREE char *name = shown_name(key);

	*dso = *key;
	dso->name = machine_text(machine, name);
	dso->name_len = strlen(dso->name);
	*machine->dsos_end = dso;
	machine->dsos_end = &dso->next;
	tree_put(&machine->dsos_by_path, dso, dso_compare);
	return dso;
}

static struct build_id listed_build_id(const struct perfdata *data, const char *path)
{
	vec_for_each(listed, &data->build_ids)
		if (!strcmp(listed->path, path))
			return listed->id;
	return (struct build_id){ 0 };
}

/* What MMAP2 adds: a build ID or the file's device and inode, then protection and flags. */
static struct build_id read_mmap2_fields(struct cursor *in, u16 misc, bool *executable)
{
	struct build_id id = { 0 };
	u8 size = (u8)cursor_u32(in);
	const u8 *bytes = cursor_skip(in, BUILD_ID_MAX);

	*executable = cursor_u32(in) & PROT_EXEC;
	cursor_u32(in);
	if (bytes && (misc & PERF_RECORD_MISC_MMAP_BUILD_ID)) {
		id.size = MIN(size, BUILD_ID_MAX);
		memcpy(id.bytes, bytes, id.size);
	}
	return id;
}

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static bool is_anonymous(const char *path)
{
	static const char *const names[] = { "//anon", "/dev/zero", "/anon_hugepage",
					     "/SYSV",  "[stack",    "[heap]" };

	array_for_each(name, names)
		if (starts_with(path, *name))
			return true;
	return false;
}

static void apply_mmap(struct machine *machine, struct cursor *in, const struct perf_record *record)
{
	u16 mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct dso key = { .kernel = mode == PERF_RECORD_MISC_KERNEL };
	int pid = cursor_int(in), tid = cursor_int(in);
	struct map map = { .start = cursor_u64(in) };
	bool executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);

	if (__builtin_add_overflow(map.start, cursor_u64(in), &map.end))
		map.end = UINT64_MAX;
	map.offset = cursor_u64(in);
	if (record->type == PERF_RECORD_MMAP2)
		key.build_id = read_mmap2_fields(in, record->misc, &executable);
	key.path = cursor_text(in, in->left);
	key.anonymous = is_anonymous(key.path);
	/* The kernel's map is named KERNEL_NAME plus the symbol at which the map starts. */
	if (key.kernel && starts_with(key.path, KERNEL_NAME))
		key.path = KERNEL_NAME;
	/* Under kptr_restrict every kernel address reads as 0, so no module can be placed. */
	if (key.kernel && !map.start) {
		if (strcmp(key.path, KERNEL_NAME) != 0)
			return;
		map.end = map.end ? map.end : UINT64_MAX;
	}
	/* perf names JIT code after the map file in which the JIT may list its symbols. */
	if (key.anonymous && executable)
		key.path = keep(machine, xasprintf("/tmp/perf-%d.map", pid));
	if (key.anonymous)
		map.offset = map.start;
	else if (!strcmp(key.path, VDSO_NAME))
		map.offset = 0; /* some recordings give the vDSO's address as its offset */
	if (!key.build_id.size)
		key.build_id = listed_build_id(machine->data, key.path);
	map.dso = find_dso(machine, &key);
	if (!map.dso)
		map.dso = add_dso(machine, &key);
	maps_insert(key.kernel ? &machine->kernel : machine_thread(machine, pid, tid)->maps, &map);
}

/* These records may be the only sign of a thread that started before the recording. */
static void apply_thread_ids(struct machine *machine, struct cursor *in)
{
	int pid = cursor_int(in), tid = cursor_int(in);

	machine_thread(machine, pid, tid);
}

int machine_apply(struct machine *machine, const struct perf_record *record, struct error *err)
{
	struct cursor in = cursor_of(record->body, record->size);

	switch (record->type) {
	case PERF_RECORD_COMM:
		apply_comm(machine, &in);
		break;
	case PERF_RECORD_FORK:
		if (apply_fork(machine, &in, record, err))
			return -1;
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		apply_mmap(machine, &in, record);
		break;
	case PERF_RECORD_ITRACE_START:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		apply_thread_ids(machine, &in);
		break;
	default:
		break;
	}
	return in.overrun ? perf_record_short(record, err) : 0;
}

const struct map *machine_map_in(const struct machine *machine, const struct thread *thread,
				 u16 cpumode, u64 address)
{
	if (cpumode == PERF_RECORD_MISC_KERNEL)
		return maps_find(&machine->kernel, address);
	return cpumode == PERF_RECORD_MISC_USER ? maps_find(thread->maps, address) : NULL;
}

const struct map *machine_map(const struct machine *machine, const struct thread *thread,
			      u64 address)
{
	const struct map *map = maps_find(thread->maps, address);

	if (map)
		return map;
	map = maps_find(&machine->kernel, address);
	/* A kernel whose address was hidden is mapped from 0, over user space too. */
	return map && (map->start || address >= KERNEL_HALF) ? map : NULL;
}

const u8 *machine_code(const struct machine *machine, const struct thread *thread, u64 address,
		       size_t *size)
{
	const struct map *map = machine_map(machine, thread, address);
	const u8 *code;

	if (!map)
		return NULL;
	dso_load(map->dso, machine->sources);
	code = dso_code(map->dso, address - map->start + map->offset, size);
	if (code)
		*size = (size_t)MIN(*size, map->end - address);
	return code;
}

void machine_init(struct machine *machine, const struct perfdata *data,
		  const struct dso_sources *sources)
{
	struct thread *idle;

	*machine = (struct machine){ .data = data, .sources = sources };
	machine->dsos_end = &machine->dsos;
	idle = add_thread(machine, IDLE_TID, IDLE_TID);
	idle->comm = "swapper";
	idle->named = true;
}

/* The trees' items are among the machine's allocations. */
static void leave_item(void *item)
{
	(void)item;
}

void machine_free(struct machine *machine)
{
	tdestroy(machine->threads_by_tid, leave_item);
	tdestroy(machine->dsos_by_path, leave_item);
	for (struct dso *dso = machine->dsos; dso; dso = dso->next)
		dso_unload(dso);
	for (struct thread *thread = machine->threads; thread; thread = thread->next)
		maps_free(&thread->own);
	vec_for_each(memory, &machine->allocations)
		free(*memory);
	maps_free(&machine->kernel);
	vec_free(&machine->allocations);
}
