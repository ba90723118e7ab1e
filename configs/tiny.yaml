# yaml-language-server: $schema=profile.schema.json
# A board with little memory to spare and 4 KiB pages. Chosen only by name.
# Derived from documents, not measured. "sightline tune" measures your board.
board: tiny
budget:
  memory: 10MiB
  aux_per_cpu: 16KiB
  threads: [32]
