/* SPDX-License-Identifier: MIT */
/* The release, and the commit that was built. */
#pragma once

extern const char sightline_version[];
