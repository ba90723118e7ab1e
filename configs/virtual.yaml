# yaml-language-server: $schema=profile.schema.json
# The virtual board, with ETMv4 and SPE. Chosen only by name.
# Derived from documents, not measured: docs/virtual-board.md describes the board.
board: virtual
expect:
  etm_cpus: all
  sinks: [etr, etf]
  spe: true
image:
  console: ttyAMA0,115200n8
  ram: 0x40000000
  disk: virtio
  drivers:
    SERIAL_AMBA_PL011_CONSOLE:
    VIRTIO_MMIO: virtio_mmio
  network_drivers:
    VIRTIO_NET: virtio_net
