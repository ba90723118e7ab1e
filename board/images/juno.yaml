# Arm Juno r0, r1 or r2. The tracers need the SCPI or SCMI power domains.
# Derived from documents, not measured. "sightline tune" measures your board.
board: juno
expect:
  etm_cpus: 0-5
  sinks:
    - 0x20010000 # ETF
    - 0x20070000 # ETR
image: juno-r0
