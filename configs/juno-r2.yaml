# yaml-language-server: $schema=profile.schema.json
# Arm Juno r2: two Cortex-A72 and four Cortex-A53 (Linux: arm/juno-r2.dts).
# The tracers need the SCPI or SCMI power domains.
# The second ETF serves system trace and no CPU, so it is not expected.
# Derived from documents, not measured. "sightline tune" measures your board.
board: juno-r2
compatible: "arm,juno-r2"
expect:
  etm_cpus: 0-5
  sinks:
    - 0x20010000 # ETF
    - 0x20070000 # ETR
image: juno-r0
