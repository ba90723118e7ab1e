// SPDX-License-Identifier: MIT
/* Fuzzes the search for an ELF file's build ID. */
#include "decode/elf.h"

#include "tests/fuzz/support/fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	struct elf_identity identity;
	bool elf = elf_identify(bytes, size, &identity);

	assert(identity.build_id.size <= (elf ? BUILD_ID_MAX : 0));
	return 0;
}
