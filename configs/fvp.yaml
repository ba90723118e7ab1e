# yaml-language-server: $schema=profile.schema.json
# Arm's Fixed Virtual Platform, Base RevC (Linux: arm/fvp-base-revc.dts).
# That tree leaves ETE and TRBE disabled, and the model's parameters decide on trace and
# SPE, so nothing is expected. With them on, add: expect: {etm_cpus: all, sinks: [trbe], spe: true}
# Derived from documents, not measured. "sightline tune" measures your board.
board: fvp
compatible: "arm,fvp-base-revc"
budget:
  # A model runs far slower than silicon.
  case_timeout: 5min
  run_timeout: 2h
# Published records from the model have no latencies. That it also shows no cache misses, unless
# its caches are modelled, is a guess.
cases:
  spe_latency_filter:
    skip: the model gives every operation a latency of 0
  spe_event_filter:
    skip: the model reports no cache misses
  spe_inverted_filter:
    skip: the model reports no cache misses
  spe_memory:
    skip: the model reports no cache misses
image:
  console: ttyAMA0,115200n8
  ram: 0x80000000
  disk: virtio
  drivers:
    SERIAL_AMBA_PL011_CONSOLE:
    VIRTIO_MMIO: virtio_mmio
