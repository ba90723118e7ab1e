/* SPDX-License-Identifier: MIT */
/* What process 1 must do when there is nothing else on the board. */
#pragma once

#include "base/dir.h"

/* True for the system's process 1, and false for a container's. */
bool is_system_init(void);

/* Sets the system up, calls command() with what the kernel's command line asks for, and powers off.
 */
_Noreturn void init_main(int (*command)(int argc, char **argv));

/*
 * Turns the kernel's command line into ours, ended by NULL. The words after "--"
 * are the command, "run" by default. Each sightline.KEY=VALUE becomes its --KEY=VALUE.
 */
struct names init_arguments(const char *kernel_line);
