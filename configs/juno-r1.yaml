# yaml-language-server: $schema=profile.schema.json
# Arm Juno r1: two Cortex-A57 and four Cortex-A53 (Linux: arm/juno-r1.dts).
# The tracers need the SCPI or SCMI power domains.
# The second ETF serves system trace and no CPU, so it is not expected.
# Derived from documents, not measured. "sightline tune" measures your board.
board: juno-r1
compatible: "arm,juno-r1"
expect:
  etm_cpus: 0-5
  sinks:
    - 0x20010000 # ETF
    - 0x20070000 # ETR
image: juno-r0
