// SPDX-License-Identifier: MIT
/* Fuzzes SPE packets, and the memory level that is read from them. */
#include "decode/spe.h"

#include "tests/fuzz/support/fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	/* Unknown, Neoverse N1 and AmpereOne: each has its own data sources. */
	static const u32 cores[] = { 0, 0x410fd0c1, 0xc00fac40 };
	struct spe_record record;
	struct error err;

	for (size_t at = 0, last = 0; spe_next(bytes, size, &at, &record, &err) > 0; last = at) {
		assert(at > last && at <= size);
		array_for_each(midr, cores)
			assert(*spe_level_name(spe_memory_level(&record, *midr)));
	}
	return 0;
}
