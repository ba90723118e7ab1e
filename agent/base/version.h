/* SPDX-License-Identifier: MIT */
#pragma once

extern const char sightline_version[];
