# SPDX-License-Identifier: MIT
# Speed and size, measured beside perf.
