/* SPDX-License-Identifier: MIT */
/*
 * How a board and a collector agree on bundles. The run holds an offer, as a comment. A collector
 * that keeps files answers it, and each bundle then comes on a connection of its own. Neither side
 * sends the other anything unasked: a peer that closes with bytes unread resets the connection.
 */
#pragma once

#include <string.h>

#include "base/base.h"

#define OFFER_KEY "bundles"
#define OFFER_TEXT "on request"
#define OFFER "\n# " OFFER_KEY ": " OFFER_TEXT "\n"
#define REQUEST "\nsightline: send bundles\n"

/* Watches a stream for one of those two. *matched starts at 0. Once true, it stays true. */
static inline bool phrase_heard(const char *phrase, size_t *matched, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size && phrase[*matched]; i++)
		*matched = bytes[i] == phrase[*matched] ? *matched + 1 : bytes[i] == phrase[0];
	return !phrase[*matched];
}
