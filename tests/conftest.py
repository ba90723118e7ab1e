# SPDX-License-Identifier: MIT
"""Keeps every test offline, whichever way pytest was started."""

import os

from board.host import user_cache

os.environ.setdefault("PERF_TEST_AUXTRACE_DECODER", str(user_cache() / "sightline"))
