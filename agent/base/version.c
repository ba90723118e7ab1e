// SPDX-License-Identifier: MIT
/* Alone in its file, so that a new commit recompiles nothing else. */
#include "base/version.h"

const char sightline_version[] = SIGHTLINE_VERSION;
