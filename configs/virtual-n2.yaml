# yaml-language-server: $schema=profile.schema.json
# The virtual Armv9 board, with the MIDR of a Neoverse N2. Chosen only by name.
# Derived from documents, not measured: docs/virtual-v9.md describes the board.
board: virtual-n2
expect:
  etm_cpus: all
  sinks: [trbe]
  spe: true
image: virtual
