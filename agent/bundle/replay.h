/* SPDX-License-Identifier: MIT */
/* Has a bundle's recordings judged again. */
#pragma once

#include "bundle/format.h"

/* Reads nothing but the folder. Fails if that is not a whole bundle. */
int bundle_replay(const char *folder, struct manifest *manifest, struct verdict *verdict,
		  struct error *err);
