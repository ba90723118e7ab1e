# SPDX-License-Identifier: MIT
"""Measures the agent beside its peers. docs/speed.md has the method."""
