# yaml-language-server: $schema=profile.schema.json
# The virtual board with no trace hardware, so nothing is expected. Chosen only by name.
# Derived from documents, not measured: docs/virtual-board.md describes the board.
board: virtual-bare
image: virtual
