// SPDX-License-Identifier: MIT
/* Formats samples by hand: printf() would take most of the time. */
#include "decode/printer.h"

#include <string.h>

#define ADDRESS_WIDTH 16

static void flush(struct printer *printer)
{
	fwrite(printer->text, 1, printer->used, printer->out);
	printer->used = 0;
}

static inline void put(struct printer *printer, const char *text, size_t size)
{
	if (size > sizeof(printer->text) - printer->used) {
		flush(printer);
		fwrite(text, 1, size, printer->out);
		return;
	}
	memcpy(printer->text + printer->used, text, size);
	printer->used += size;
}

static inline void put_text(struct printer *printer, const char *text)
{
	put(printer, text, strlen(text));
}

static void put_address(struct printer *printer, u64 address)
{
	char text[ADDRESS_WIDTH];
	size_t at = sizeof(text);

	memset(text, ' ', sizeof(text));
	do {
		text[--at] = "0123456789abcdef"[address % 16];
		address /= 16;
	} while (address);
	put(printer, text, sizeof(text));
}

static void put_place(struct printer *printer, u64 address, const struct program *program)
{
	put_address(printer, address);
	put_text(printer, " (");
	if (program)
		put(printer, program->name, program->name_len);
	else
		put_text(printer, printer_program_name(NULL));
	put_text(printer, ")");
}

static void put_head(struct printer *printer, const struct script_sample *sample)
{
	const struct script_sample *last = &printer->last;

	if (sample->comm != last->comm || sample->tid != last->tid || sample->pid != last->pid ||
	    sample->cpu != last->cpu) {
		printer->last = *sample;
		printer->head.len = 0;
		buf_printf(&printer->head, "%16s %7d/%-7d [%03d] ", sample->comm, sample->pid,
			   sample->tid, sample->cpu);
	}
	put(printer, printer->head.data, printer->head.len);
	put(printer, sample->event->label, sample->event->label_len);
}

/* A line for each frame. */
static void put_chain(struct printer *printer, const struct script_sample *sample)
{
	put_text(printer, "\n");
	for (size_t i = 0; i < sample->stored->chain_len; i++) {
		u64 address = perf_sample_chain(sample->stored, i);
		const struct map *map;

		if (address >= (u64)PERF_CONTEXT_MAX)
			continue;
		map = machine_map(printer->machine, sample->thread, address);
		put_text(printer, "\t");
		put_place(printer, address, map ? map->program : NULL);
		put_text(printer, "\n");
	}
}

static void put_ip(struct printer *printer, const struct script_sample *sample)
{
	if (sample->stored) {
		put_chain(printer, sample);
	} else {
		put_text(printer, " ");
		put_place(printer, sample->ip, sample->ip_program);
	}
}

static void put_addr(struct printer *printer, const struct script_sample *sample)
{
	if (sample->event->addr_is_mapped)
		put_place(printer, sample->addr, sample->addr_program);
	else
		put_address(printer, sample->addr);
}

void printer_sample(void *arg, const struct script_sample *sample)
{
	struct printer *printer = arg;

	put_head(printer, sample);
	if (sample->event->branch) {
		put_ip(printer, sample);
		put_text(printer, " => ");
		put_addr(printer, sample);
	} else {
		put_addr(printer, sample);
		put_ip(printer, sample);
	}
	put_text(printer, "\n");
}

void printer_finish(struct printer *printer)
{
	flush(printer);
	buf_free(&printer->head);
}
