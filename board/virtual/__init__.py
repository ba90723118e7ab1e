# SPDX-License-Identifier: MIT
"""An arm64 board under QEMU on which Linux's own CoreSight and SPE drivers run."""
