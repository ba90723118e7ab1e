// SPDX-License-Identifier: MIT
// LIBS=system preprocesses this first, so that a library that is too old stops the build by name.
#include <bzlib.h>
#include <opencsd/ocsd_if_version.h>
#include <yaml.h>
#include <zstd.h>

// With older versions, healthy boards fail their ETM cases.
#if OCSD_VER_NUM < 0x010505
#error "OpenCSD is too old: 1.5.5 or later is needed. Without LIBS=system the pinned one is built"
#endif

#if ZSTD_VERSION_NUMBER < 10400
#error "zstd is too old: 1.4.0 or later is needed. Without LIBS=system the pinned one is built"
#endif

#ifdef WITH_TLS
#include <mbedtls/version.h>

#if MBEDTLS_VERSION_NUMBER < 0x03060000
#error "mbedTLS is too old: 3.6 or later is needed. TLS=0 builds without it"
#elif !defined(MBEDTLS_SSL_PROTO_TLS1_3)
#error "mbedTLS was configured without TLS 1.3. TLS=0 builds without it"
#endif
#endif
