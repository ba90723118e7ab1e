/* SPDX-License-Identifier: MIT */
/* The kernel flags no loss on a CPU that makes no trace at all, so each CPU is tried first. */
#pragma once

#include "measure/meter.h"

/* On error, program->status is the status to exit with. */
int check_cpus(const struct setup *setup, struct program *program, struct error *err);
