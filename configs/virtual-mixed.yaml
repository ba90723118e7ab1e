# yaml-language-server: $schema=profile.schema.json
# The virtual Armv9 board with two core types, one on an ETR and one on TRBE. Chosen only by name.
# Derived from documents, not measured: docs/virtual-v9.md describes the board.
board: virtual-mixed
expect:
  etm_cpus: all
  sinks: [trbe, etr]
  spe: true
image: virtual
