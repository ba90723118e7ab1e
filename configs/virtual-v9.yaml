# yaml-language-server: $schema=profile.schema.json
# The virtual Armv9 board, with ETE, TRBE and SPE. Chosen only by name.
# Derived from documents, not measured: docs/virtual-v9.md describes the board.
board: virtual-v9
expect:
  etm_cpus: all
  sinks: [trbe]
  spe: true
image: virtual
