/* SPDX-License-Identifier: MIT */
/* The commands. */
#pragma once

#include "base/status.h"
#include "cli/options.h"

extern const struct command collect_command, compare_command, decode_command, doctor_command,
	fetch_command, list_command, measure_command, plan_command, replay_command, tune_command,
	run_command, workload_command;
