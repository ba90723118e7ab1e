# SPDX-License-Identifier: MIT
"""Breaks the virtual board's hardware and drivers, to show which cases notice."""
