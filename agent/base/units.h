/* SPDX-License-Identifier: MIT */
/* Counts, sizes and durations, as people type them and as we print them. */
#pragma once

#include "base/error.h"

/* Decimal or 0x. */
int parse_count(const char *text, u64 *count, struct error *err);
/* 131072, 0x20000, 128K, 128 KiB, 128kb, 0.5M. Every prefix is a power of 1024. */
int parse_size(const char *text, u64 *bytes, struct error *err);
/* 500ms, 30s, 1.5 min, 2h. A bare number is seconds. */
int parse_duration(const char *text, u64 *ms, struct error *err);

struct quantity {
	char text[32];
};

/* In the largest unit that keeps the value exact, so that the text parses back to it. */
struct quantity size_text(u64 bytes);
struct quantity duration_text(u64 ms);
