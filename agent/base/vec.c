// SPDX-License-Identifier: MIT
/* Growable arrays and byte buffers. */
#include "base/vec.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Each step through the small sizes costs musl's allocator a mapping, sooner or later. */
#define FIRST_ALLOCATION 96

void *vec_extend(void *items, size_t *len, size_t *cap, size_t size, size_t count)
{
	char *memory;

	memcpy(&memory, items, sizeof(memory));
	if (!memory || count > *cap - *len) {
		*cap = MAX(*len + count, MAX(*cap + *cap / 2 + 4, FIRST_ALLOCATION / size));
		memory = xreallocarray(memory, *cap, size);
		memcpy(items, &memory, sizeof(memory));
	}
	memory += *len * size;
	*len += count;
	return memset(memory, 0, count * size);
}

static char *buf_extend(struct buf *buf, size_t size)
{
	char *room = vec_extend(&buf->data, &buf->len, &buf->cap, 1, size + 1);

	buf->len--;
	return room;
}

void buf_append(struct buf *buf, const void *data, size_t size)
{
	if (size)
		memcpy(buf_extend(buf, size), data, size);
}

void buf_printf(struct buf *buf, const char *fmt, ...)
{
	char text[256];
	va_list args;
	size_t len;

	va_start(args, fmt);
	len = (size_t)vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	va_start(args, fmt);
	if (len < sizeof(text))
		memcpy(buf_extend(buf, len), text, len);
	else
		vsnprintf(buf_extend(buf, len), len + 1, fmt, args);
	va_end(args);
}

const char *buf_text(const struct buf *buf)
{
	return buf->data ? buf->data : "";
}

void buf_free(struct buf *buf)
{
	free(buf->data);
	*buf = (struct buf){ 0 };
}
