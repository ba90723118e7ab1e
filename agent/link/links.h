/* SPDX-License-Identifier: MIT */
/* Carries a run's bytes to every link that was asked for. No call here hangs on a dead link. */
#pragma once

#include "base/dir.h"
#include "base/error.h"

/* Paths, NULL where not given. Keys come from nowhere else. */
struct tls_files {
	const char *psk, *ca;
};

struct link_options {
	struct tls_files tls;
	u64 patience_ms; /* how long links_close() goes on trying */
};

struct links;

/* Fails only on bad input. A peer that is not there yet is tried again later. */
struct links *links_open(const struct names *specs, const struct link_options *options,
			 struct error *err);

/* One whole line. Its arg is a struct links. */
void links_write(void *arg, const char *line, size_t size);

/* To be called about once a second: reconnects, and sends what is waiting. */
void links_tend(struct links *links);

bool links_have_network(const struct links *links);

/*
 * Whether some peer has asked for bundles. One that may not have had time to is waited for, but
 * for no longer than the patience over the whole run.
 */
bool links_want_bundles(struct links *links);

/* Told of each peer that asked. failure is NULL once that peer has stored the bundle. */
typedef void bundle_sent_fn(void *arg, const char *link, const struct error *failure);
void links_send_bundle(struct links *links, const struct buf *parcel, bundle_sent_fn *sent,
		       void *arg);

/*
 * Returns whether everything got out on every link. If not, it says why, and
 * prints the whole run on the console unless it is there already. It does both, too,
 * for a peer that took every byte and never closed, but that counts as out.
 */
bool links_close(struct links *links);
