/* SPDX-License-Identifier: MIT */
/* SHA-256, by FIPS 180-4. Not mbedTLS's, so that a build with TLS=0 checks its recordings too. */
#pragma once

#include "base/base.h"

#define SHA256_DIGITS 64

void sha256_hex(const u8 *bytes, size_t size, char hex[SHA256_DIGITS + 1]);
