# SPDX-License-Identifier: MIT
"""Boot images for boards, real and virtual."""
