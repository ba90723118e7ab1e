# yaml-language-server: $schema=profile.schema.json
# AWS Graviton, metal instances: the smaller ones have no SPE (AWS's Graviton guide).
# Booted by ACPI, it has no compatible, and is chosen by name.
# Some distributions need kpti=off, and arm_spe_pmu loaded.
# Derived from documents, not measured. "sightline tune" measures your board.
board: graviton-metal
expect:
  spe: true
image:
  console: ttyS0,115200n8
  disk: nvme
  drivers:
    SERIAL_8250_CONSOLE:
