# yaml-language-server: $schema=profile.schema.json
# Arm Juno r0: two Cortex-A57 and four Cortex-A53 (Linux: arm/juno.dts).
# The tracers need the SCPI or SCMI power domains.
# Derived from documents, not measured. "sightline tune" measures your board.
board: juno-r0
compatible: "arm,juno"
expect:
  etm_cpus: 0-5
  sinks:
    - 0x20010000 # ETF
    - 0x20070000 # ETR
