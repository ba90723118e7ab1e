# yaml-language-server: $schema=profile.schema.json
# The virtual board, with ETMv4 and SPE. Chosen only by name.
# Derived from documents, not measured: docs/virtual-board.md describes the board.
board: virtual
expect:
  etm_cpus: all
  sinks: [etr, etf]
  spe: true
