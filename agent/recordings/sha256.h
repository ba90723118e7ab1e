/* SPDX-License-Identifier: MIT */
/* SHA-256, by FIPS 180-4. Not mbedTLS's, so that a build with TLS=0 checks its recordings too. */
#pragma once

#include "base/error.h"

#define SHA256_DIGITS 64

void sha256_hex(const u8 *bytes, size_t size, char hex[SHA256_DIGITS + 1]);
/* Fails unless the bytes, which are those of the file at path, have the wanted digest. */
int sha256_check(const u8 *bytes, size_t size, const char *wanted, const char *path,
		 struct error *err);
