// SPDX-License-Identifier: MIT
/* Sends bundles to the peers that ask. The board holds none back, since it may have no room. */
#include "link/outlet.h"

/* A peer that has had the offer for this long and said nothing is a plain listener. */
#define ANSWER_MS 2000
#define TRIES 2

bool links_have_network(const struct links *links)
{
	vec_for_each(outlet, &links->outlets)
		if (address_is_network(&outlet->address))
			return true;
	return false;
}

/* A network card can take seconds to come up, and the first case can fail sooner. */
static bool may_yet_ask(const struct links *links, struct outlet *outlet)
{
	if (outlet->quiet_on != outlet->link->failures)
		outlet->quiet_ms = 0;
	outlet->quiet_on = outlet->link->failures;
	return address_is_network(&outlet->address) && !outlet->link->asks &&
	       outlet->quiet_ms < ANSWER_MS && outlet->waited_ms < links->patience_ms;
}

bool links_want_bundles(struct links *links)
{
	bool wanted = false;

	links_tend(links);
	vec_for_each(outlet, &links->outlets) {
		while (may_yet_ask(links, outlet)) {
			sleep_ms(TURN_MS);
			links_tend(links);
			outlet->waited_ms += TURN_MS;
			outlet->quiet_ms += outlet->delivery == DELIVERY_DONE ? TURN_MS : 0;
		}
		wanted |= outlet->link->asks;
	}
	return wanted;
}

/* However slow the link is, this goes on for as long as it takes bytes. */
static int deliver(struct links *links, struct outlet *outlet, struct link *link,
		   const struct buf *parcel, struct error *err)
{
	u64 moved_at = clock_ms();

	while (link->failures < TRIES && outlet->link->asks && !outlet->stalls) {
		size_t before = link->sent;
		u64 turn_end = clock_ms() + TURN_MS;

		if (link->finish(link, parcel, turn_end) == DELIVERY_DONE)
			return link->unconfirmed ? error_set(err, "%s", link->why.cause) : 0;
		wait_for(-1, 0, turn_end);
		links_tend(links);
		moved_at = link->sent == before ? moved_at : clock_ms();
		outlet->stalls = clock_ms() - moved_at > MAX(links->patience_ms, ANSWER_MS);
	}
	return error_set(err, "%s", *link->why.cause ? link->why.cause : "the peer is too slow");
}

void links_send_bundle(struct links *links, const struct buf *parcel, bundle_sent_fn *sent,
		       void *arg)
{
	vec_for_each(outlet, &links->outlets) {
		struct link *link;
		struct error err;
		int failed;

		if (!outlet->link->asks)
			continue;
		link = links_open_one(links, &outlet->address, &err);
		failed = deliver(links, outlet, link, parcel, &err);
		link->free(link);
		if (failed)
			error_write_context(&err, "%s", outlet->name);
		sent(arg, outlet->name, failed ? &err : NULL);
	}
}
