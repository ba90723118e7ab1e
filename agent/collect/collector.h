/* SPDX-License-Identifier: MIT */
/* Makes a clean report from a console's bytes. A verdict comes only from a whole check record. */
#pragma once

#include "report/report.h"

struct collector;

struct collector *collector_new(void);
/* In pieces of any size. Memory stays bounded whatever comes, and a run may be sent again. */
void collector_feed(struct collector *collector, const char *bytes, size_t size);
/* Whether the end of the latest run was seen. */
bool collector_complete(const struct collector *collector);
/* Of the first run, or NULL. The ID is eight hex digits; the board is any printable text. */
const char *collector_run_id(const struct collector *collector);
const char *collector_board(const struct collector *collector);
/* Writes the report, and returns the exit status. With no run it writes nothing and returns 2. */
int collector_finish(struct collector *collector, enum format format,
		     void (*write)(void *arg, const char *line, size_t size), void *arg);
void collector_free(struct collector *collector);
