# yaml-language-server: $schema=profile.schema.json
# HiKey 960: four Cortex-A53 and four Cortex-A73 (Linux: hisilicon/hi3660-hikey960.dts).
# Derived from documents, not measured. "sightline tune" measures your board.
board: hikey960
compatible: "hisilicon,hi3660-hikey960"
expect:
  etm_cpus: 0-7
  sinks:
    - 0xec802000 # ETF of the A53 cluster
    - 0xed002000 # ETF of the A73 cluster
    - 0xec036000 # ETF of both
    - 0xec033000 # ETR
