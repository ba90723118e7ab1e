// SPDX-License-Identifier: MIT
/* Finds and calls the assembly routines. */
#include "workloads/routine.h"

#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define THREAD_STACK (64 * KIB)

static_assert(offsetof(struct control, stop) == CONTROL_STOP, "the routines read it there");
static_assert(offsetof(struct control, rounds) == CONTROL_ROUNDS, "the routines write it there");

/* Weak, since each architecture has only some. */
#define X(name) extern const u8 sl_##name[] __attribute__((weak));
FOR_EACH_LABEL(X)
#undef X

static const struct {
	const char *name;
	const u8 *address;
} label_table[LABEL_COUNT] = {
#define X(name) { #name, sl_##name },
	FOR_EACH_LABEL(X)
#undef X
};

const struct routine_info routines[ROUTINE_COUNT] = {
	[ROUTINE_MARKER] = { "marker", "16 branches that spell the thread's number",
			     .entry = LABEL_marker },
	[ROUTINE_PURE_LOOP] = { "pure_loop", "a loop of 4 or 5 instructions",
				.entry = LABEL_pure_loop },
	[ROUTINE_COPY] = { "copy", "copies 1 KiB in each iteration", .entry = LABEL_copy },
	[ROUTINE_TOUCH] = { "touch", "irregular loads and stores", .entry = LABEL_touch },
	[ROUTINE_CALLS] = { "calls", "nested calls around a system call", .entry = LABEL_calls },
	[ROUTINE_WALK] = { "walk", "indirect calls that never repeat a pattern",
			   .entry = LABEL_walk },
	[ROUTINE_UNROLLED] = { "unrolled", "1,200 additions between branches",
			       .entry = LABEL_unrolled },
	[ROUTINE_ADDITIONS] = { "additions", "additions and jumps, with nothing for a core to fuse",
				.entry = LABEL_additions },
	[ROUTINE_SHIFTED_TOUCH] = { "shifted_touch",
				    "touch, with 0 to 3 additions before the accesses",
				    .entry = LABEL_shifted_touch },
	[ROUTINE_DEEP] = { "deep", "recurses count deep, then spins in a leaf", LABEL_unwind_deep,
			   true },
	[ROUTINE_BARE_LEAF] = { "bare_leaf", "spins in a leaf with no frame record",
				LABEL_unwind_bare, true },
	[ROUTINE_FRAMED_LEAF] = { "framed_leaf", "spins in a leaf with a frame record",
				  LABEL_unwind_framed, true },
};

routine_fn *routine_entry(enum routine routine)
{
	return (routine_fn *)label_table[routines[routine].entry].address;
}

bool routine_exists(enum routine routine)
{
	return routine_entry(routine);
}

void labels_read(u64 labels[LABEL_COUNT])
{
	for (size_t i = 0; i < LABEL_COUNT; i++)
		labels[i] = (uintptr_t)label_table[i].address;
}

const char *label_name(enum label label)
{
	return label_table[label].name;
}

const u8 *traced_code(void)
{
	return sl_traced_start;
}

static int find_offset(struct dl_phdr_info *program, size_t size, void *offset)
{
	(void)size;
	for (size_t i = 0; i < program->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
		u64 into = (uintptr_t)sl_traced_start - program->dlpi_addr - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && into < segment->p_filesz)
			*(u64 *)offset = segment->p_offset + into;
	}
	return 1;
}

u64 traced_code_offset(void)
{
	u64 offset = 0;

	dl_iterate_phdr(find_offset, &offset);
	return offset;
}

void *arena_new(void)
{
	void *arena =
		mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return arena == MAP_FAILED ? NULL : memset(arena, 1, ARENA_SIZE);
}

int start_thread(void *(*function)(void *), void *arg)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setdetachstate(&attr, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attr, MAX(THREAD_STACK, (size_t)PTHREAD_STACK_MIN));
	return pthread_create(&thread, &attr, function, arg);
}

int pin_thread(int tid, int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET((size_t)cpu, &set);
	return sched_setaffinity(tid, sizeof(set), &set);
}

void job_run(struct job *job, void *arena, struct control *control)
{
	routine_fn *routine = routine_entry(job->routine);

	job->pid = getpid();
	job->tid = gettid();
	if (job->cpu != ANY_CPU && pin_thread(0, job->cpu)) {
		job->error = errno;
		return;
	}
	routine((unsigned long)job->count, (unsigned long)job->value, arena, control);
	/* Only taking the CPU away moves a pinned thread. */
	if (job->cpu != ANY_CPU && sched_getcpu() != job->cpu)
		job->error = ENXIO;
}

int job_check(const struct job *job, struct error *err)
{
	if (!job->error)
		return 0;
	return error_set(err, "thread %d could not run on cpu%d: %s", job->tid, job->cpu,
			 strerror(job->error));
}
