/* SPDX-License-Identifier: MIT */
/* Directory listings. */
#pragma once

#include "base/names.h"

/* The entries that match a glob, cpu2 before cpu10. Empty if the directory cannot be read. */
struct names dir_list(const char *glob, const char *fmt, ...) PRINTF(2, 3);
