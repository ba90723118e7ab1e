// SPDX-License-Identifier: MIT
// Tells clang-tidy what cmocka's header does not: a failed assertion ends the test.
#ifndef SIGHTLINE_CMOCKA_ANALYZER_H
#define SIGHTLINE_CMOCKA_ANALYZER_H
#pragma GCC system_header

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define _assert_true(result, ...) ((result) ? (void)0 : __builtin_abort())
#define _assert_int_equal(a, b, ...) ((a) == (b) ? (void)0 : __builtin_abort())
#define _assert_int_not_equal(a, b, ...) ((a) != (b) ? (void)0 : __builtin_abort())
#define _fail(...) __builtin_abort()

#endif
