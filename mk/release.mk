# SPDX-License-Identifier: MIT
# Installing, and release archives.
