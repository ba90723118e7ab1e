// SPDX-License-Identifier: MIT
/* Streams a tar file through bzip2. Programs are known by their contents, so names never matter. */
#include "recordings/archive.h"

#include <bzlib.h>
#include <elf.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "decode/elf.h"

#define TAR_BLOCK ((size_t)512)
#define PROGRAM_LIMIT (256 * MIB)

struct tar_header {
	char name[100], mode[8], uid[8], gid[8], size[12];
	char rest[376];
};

/* bzip2 calls this when one of its own assertions fails. */
void bz_internal_error(int code)
{
	fprintf(stderr, "sightline: internal error %d in bzip2\n", code);
	abort();
}

/* size is at most PROGRAM_LIMIT. */
static int inflate(bz_stream *stream, void *to, size_t size, struct error *err)
{
	stream->next_out = to;
	stream->avail_out = (unsigned int)size;
	while (stream->avail_out) {
		int result = BZ2_bzDecompress(stream);

		if (result < 0)
			return error_set(err, "not bzip2 data, or damaged (error %d)", result);
		if (stream->avail_out && (result == BZ_STREAM_END || !stream->avail_in))
			return error_set(err, "the archive is cut short");
	}
	return 0;
}

static int skip(bz_stream *stream, size_t size, struct error *err)
{
	char scrap[16 * KIB];

	for (size_t part; size; size -= part) {
		part = MIN(size, sizeof(scrap));
		if (inflate(stream, scrap, part, err))
			return -1;
	}
	return 0;
}

static bool is_listed(const struct perfdata *data, const struct build_id *id)
{
	vec_for_each(listed, &data->build_ids)
		if (build_id_equal(&listed->id, id))
			return true;
	return false;
}

static int read_member(bz_stream *stream, size_t size, const struct perfdata *data,
		       struct program_sources *sources, struct error *err)
{
	size_t padded = ROUND_UP(size, TAR_BLOCK);
	AUTO_FREE u8 *bytes = xcalloc(1, TAR_BLOCK);
	struct elf_identity identity;

	if (inflate(stream, bytes, TAR_BLOCK, err))
		return -1;
	if (memcmp(bytes, ELFMAG, SELFMAG) != 0)
		return skip(stream, padded - TAR_BLOCK, err);
	if (size > PROGRAM_LIMIT)
		return error_set(err, "it holds a program over the limit of %" PRIu64 " MiB",
				 PROGRAM_LIMIT / MIB);
	bytes = xreallocarray(bytes, 1, padded);
	if (inflate(stream, bytes + TAR_BLOCK, padded - TAR_BLOCK, err))
		return -1;
	if (elf_identify(bytes, size, &identity) && is_listed(data, &identity.build_id)) {
		*vec_push(&sources->images) =
			(struct program_image){ identity.build_id, bytes, size };
		bytes = NULL;
	}
	return 0;
}

static int read_members(bz_stream *stream, const struct perfdata *data,
			struct program_sources *sources, struct error *err)
{
	for (;;) {
		struct tar_header header;
		char digits[sizeof(header.size) + 1] = "", *end;
		size_t size;

		if (inflate(stream, &header, sizeof(header), err))
			return -1;
		if (!header.name[0])
			return 0;
		memcpy(digits, header.size, sizeof(header.size));
		size = strtoull(digits, &end, 8);
		if (end == digits || strchr(digits, '-'))
			return error_set(err, "not a tar file, or damaged");
		if (size && read_member(stream, size, data, sources, err))
			return -1;
	}
}

int archive_read(const char *path, const struct perfdata *data, struct program_sources *sources,
		 struct error *err)
{
	CLEANUP(mapping_close) struct mapping file = { 0 };
	bz_stream stream = { 0 };
	int failed;

	if (mapping_open(&file, path, err))
		return error_context(err, "%s", path);
	if (BZ2_bzDecompressInit(&stream, 0, false) != BZ_OK)
		return error_set(err, "%s: no memory for bzip2", path);
	stream.next_in = (char *)file.bytes;
	stream.avail_in = (unsigned int)MIN(file.size, UINT_MAX);
	failed = read_members(&stream, data, sources, err);
	BZ2_bzDecompressEnd(&stream);
	return failed ? error_context(err, "%s", path) : 0;
}
