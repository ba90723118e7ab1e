# SPDX-License-Identifier: MIT
"""Keeps every test offline, whichever way pytest was started."""

import os

from board import recordings

os.environ[recordings.VARIABLE] = str(recordings.cache())
