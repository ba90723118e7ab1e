# SPDX-License-Identifier: MIT
# A LAVA test definition for a board that has a shell, and the agent in its root file system.
metadata:
  format: Lava-Test Test Definition 1.0
  name: sightline
  description: Checks CoreSight trace, SPE and frame-pointer unwinding.

params:
  SIGHTLINE: sightline # the agent
  OPTIONS: "" # for `sightline run`, split at spaces

run:
  steps:
    - set -f
    - sh board/lava/run-cases "$SIGHTLINE" $OPTIONS
