/* SPDX-License-Identifier: MIT */
/* Prints samples as perf script -F cpu,pid,tid,ip,dso,addr,comm,event does. */
#pragma once

#include <stdio.h>

#include "decode/script_sample.h"

struct printer {
	FILE *out;
	const struct machine *machine;
	/* The start of the last line, which the next one mostly shares. */
	struct script_sample last;
	struct buf head;
	size_t used;
	char text[64 * KIB];
};

/* Suits a struct script_sink; arg is the printer. */
void printer_sample(void *arg, const struct script_sample *sample);

/* Passes the rest to out, whose error flag tells of any failure, and frees the printer's memory. */
void printer_finish(struct printer *printer);

static inline const char *printer_program_name(const struct program *program)
{
	return program ? program->name : "[unknown]";
}
