/* SPDX-License-Identifier: MIT */
/* Types, macros and allocation that every file uses. */
#pragma once

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

#define KIB ((u64)1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

#define BIT(n) ((u64)1 << (n))
#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define DIV_ROUND_UP(n, d) (((n) + (d)-1) / (d))
#define ROUND_UP(n, d) (DIV_ROUND_UP(n, d) * (d))

#define PRINTF(fmt, first) __attribute__((format(printf, fmt, first)))
/* Calls fn(&variable) when the variable goes out of scope. */
#define CLEANUP(fn) __attribute__((cleanup(fn), unused))
#define AUTO_FREE CLEANUP(free_pointer)
#define AUTO_CLOSE CLEANUP(close_fd)

#define array_for_each(it, a) for (__typeof__(&(a)[0]) it = (a); (it) < (a) + ARRAY_SIZE(a); (it)++)

static inline void free_pointer(void *pointer)
{
	free(*(void **)pointer);
}

/* Closes *fd unless it is negative, and leaves -1 there. */
void close_fd(int *fd);

/* Says so, and exits with the status for an input that is too large. */
_Noreturn void out_of_memory(void);

/* These never return NULL, but call out_of_memory(). */
void *xtsearch(const void *key, void **tree, int (*compare)(const void *, const void *))
	__attribute__((returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xasprintf(const char *fmt, ...) PRINTF(1, 2) __attribute__((returns_nonnull));
