// SPDX-License-Identifier: MIT
/* The guest's RAM, which QEMU and the plugin map from one file. */
#ifndef PLUGIN_RAM_H
#define PLUGIN_RAM_H

#include "base.h"

void ram_map(int fd, u64 base);

/* Returns NULL unless the whole physical range is RAM. */
void *ram_at(u64 address, u64 size);

#endif
