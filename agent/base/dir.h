/* SPDX-License-Identifier: MIT */
/* Directory listings. */
#pragma once

#include "base/names.h"

/* A glob for the subdirectories, and for any entry whose type the file system does not give. */
#define DIR_SUBDIRS "*/"

/* The entries that match a glob, cpu2 before cpu10. Empty if the directory cannot be read. */
struct names dir_list(const char *glob, const char *fmt, ...) PRINTF(2, 3);
