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
image:
  console: ttyAMA6,115200n8
  ram: 0
  disk: mmc
  drivers:
    SERIAL_AMBA_PL011_CONSOLE:
    MFD_HI6421_PMIC: hi6421_pmic_core
    REGULATOR_HI6421V530: hi6421v530_regulator
    MMC_DW_K3: dw_mmc_k3
