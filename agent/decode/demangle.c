// SPDX-License-Identifier: MIT
/*
 * Keeps the C++ runtime's demangler, a tenth of the binary, out of it. Its only use would be to
 * spell the type of an uncaught exception, which is now printed mangled.
 */
#include <stddef.h>

#define INVALID_NAME (-2)

char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status)
{
	(void)name;
	(void)buffer;
	(void)size;
	if (status)
		*status = INVALID_NAME;
	return NULL;
}
