// SPDX-License-Identifier: MIT
/* Turns spooled evidence into a bundle's files. */
#include "bundle/pack.h"

#include <link.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "bundle/archive.h"
#include "decode/elf.h"
#include "perfdata/writer.h"

#define MAX_CONFIG_SIZE MIB

static int find_text(struct dl_phdr_info *program, size_t size, void *arg)
{
	struct recording_context *context = arg;

	(void)size;
	for (size_t i = 0; i < program->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
		u64 lead = segment->p_vaddr % (u64)getpagesize();

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		context->text_address = program->dlpi_addr + segment->p_vaddr - lead;
		context->text_offset = segment->p_offset - lead;
		context->text_size = segment->p_memsz + lead;
	}
	return 1;
}

/* The workload is this same program, but a PIE is loaded elsewhere in each process. */
static void place_text(struct recording_context *context, const struct workload_log *workload)
{
	u64 own[LABEL_COUNT];

	labels_read(own);
	dl_iterate_phdr(find_text, context);
	context->text_address += workload->labels[LABEL_unwind_main] - own[LABEL_unwind_main];
}

static void add_thread(struct recording_context *context, int pid, int tid)
{
	vec_for_each(known, &context->threads)
		if (known->tid == tid)
			return;
	*vec_push(&context->threads) = (struct traced_thread){ pid, tid };
}

static void add_text(struct buf *archive, const char *name, const struct buf *text)
{
	bundle_archive_add(archive, name, text->data, text->len);
}

static void add_perf_data(const struct packing *packing, const struct evidence *evidence,
			  struct recording_context *context, const char *name, struct buf *archive)
{
	CLEANUP(buf_free) struct buf data = { 0 };

	context->midr = packing->board->midr[cpuset_first(&evidence->config.cpus)];
	place_text(context, &evidence->workload);
	vec_for_each(job, &evidence->workload.jobs) {
		add_thread(context, job->pid, job->pid);
		add_thread(context, job->pid, job->tid);
	}
	/* The main thread, whose children ran the jobs. */
	if (evidence->config.scope == SCOPE_TASK)
		add_thread(context, evidence->config.tid, evidence->config.tid);
	perfdata_write(&evidence->data, context, &data);
	vec_free(&context->threads);
	add_text(archive, name, &data);
}

static void add_recording(const struct packing *packing, const struct evidence *evidence,
			  struct recording_context *context, struct recording_names names,
			  struct buf *archive)
{
	struct evidence_parts parts = evidence_parts(evidence);
	CLEANUP(buf_free) struct buf text = { 0 };

	if (parts.perf_data)
		add_perf_data(packing, evidence, context, names.data, archive);
	if (parts.sink_bytes)
		add_text(archive, names.sink, &evidence->sink_bytes);
	evidence_write(evidence, &text);
	add_text(archive, names.evidence, &text);
}

static struct recording_context describe_machine(const struct board *board, const char *arch,
						 const struct mapping *program)
{
	struct recording_context context = { .arch = arch,
					     .release = board->release,
					     .comm = BUNDLE_PROGRAM,
					     .program = "/" BUNDLE_PROGRAM };
	struct elf_identity identity;

	elf_identify(program->bytes, program->size, &identity);
	context.build_id = identity.build_id;
	cpuset_for_each(cpu, &board->online)
		context.cpus = (u32)cpu + 1;
	return context;
}

static void add_routines(struct buf *archive)
{
	u64 labels[LABEL_COUNT];

	labels_read(labels);
	bundle_archive_add(archive, BUNDLE_ROUTINES, traced_code(),
			   (size_t)(labels[LABEL_traced_end] - labels[LABEL_traced_start]));
}

/* Reads one recording ahead, since the last recording has other names. */
static void add_recordings(struct packing *packing, struct buf *archive)
{
	CLEANUP(mapping_close) struct mapping program = { 0 };
	struct manifest *manifest = &packing->manifest;
	struct evidence pair[2] = { 0 };
	struct recording_context context;
	struct utsname system;
	struct error ignored;
	u64 offset = 0;

	uname(&system);
	mapping_open(&program, "/proc/self/exe", &ignored);
	context = describe_machine(packing->board, system.machine, &program);
	for (u32 next, number = spool_next(packing->spool, &offset, &pair[0]), at = 0; number;
	     number = next, at ^= 1) {
		next = spool_next(packing->spool, &offset, &pair[at ^ 1]);
		if (next && manifest->recordings == MAX_BUNDLE_RECORDINGS - 1)
			continue;
		manifest->left_out = number - ++manifest->recordings;
		add_recording(packing, &pair[at], &context,
			      recording_names(manifest->recordings, !next), archive);
	}
	array_for_each(evidence, pair)
		evidence_free(evidence);
	if (manifest->recordings)
		add_routines(archive);
	if (manifest->recordings && program.size && !packing->small)
		bundle_archive_add(archive, BUNDLE_PROGRAM, program.bytes, program.size);
}

static void add_config_file(const struct board *board, struct buf *archive)
{
	AUTO_FREE char *installed = xasprintf("/boot/config-%s", board->release);
	CLEANUP(buf_free) struct buf running = { 0 }, text = { 0 };
	struct error absent;

	if (!file_read("/proc/config.gz", MAX_CONFIG_SIZE, &running, &absent))
		add_text(archive, BUNDLE_CONFIG_GZ, &running);
	else if (!file_read(installed, MAX_CONFIG_SIZE, &text, &absent))
		add_text(archive, BUNDLE_CONFIG, &text);
}

/* Not every kernel comes with its config, so the manifest says what shows of it. */
static void describe_kernel(const struct board *board, struct manifest *manifest)
{
	AUTO_FREE char *banner = file_text("/proc/version"),
		       *taint = file_text(SYSCTL_DIR "/tainted");
	unsigned int has = board->facilities;

	copy_text(manifest->banner, banner ? banner : "");
	copy_text(manifest->taint, taint ? taint : "");
	snprintf(manifest->config, sizeof(manifest->config), "pages of %s%s%s%s%s%s",
		 size_text(board->page_size).text,
		 has & FACILITY_ETM_MODULE ? ", ETM driver as a module" : "",
		 has & FACILITY_SPE_MODULE ? ", SPE driver as a module" : "",
		 file_exists("/proc/lockdep") ? ", lockdep" : "",
		 has & FACILITY_KMEMLEAK ? ", kmemleak" : "",
		 has & FACILITY_FAULT_INJECTION ? ", fault injection" : "");
}

void bundle_pack(struct packing *packing, struct buf *archive)
{
	AUTO_FREE char *name = xasprintf("%s-%s", packing->manifest.name, packing->manifest.run);
	CLEANUP(buf_free) struct buf text = { 0 };

	bundle_archive_begin(archive, name);
	add_recordings(packing, archive);
	add_text(archive, BUNDLE_PROFILE, packing->profile);
	add_text(archive, BUNDLE_BOARD, packing->description);
	add_text(archive, BUNDLE_LOG, packing->log);
	if (packing->manifest.verdict.outcome == OUTCOME_FAIL && !packing->small)
		add_config_file(packing->board, archive);
	describe_kernel(packing->board, &packing->manifest);
	manifest_write(&packing->manifest, &text);
	add_text(archive, BUNDLE_MANIFEST, &text);
	bundle_archive_end(archive);
}
