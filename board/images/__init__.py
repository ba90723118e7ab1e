# SPDX-License-Identifier: MIT
"""Images that boot the agent on a board."""
