# yaml-language-server: $schema=profile.schema.json
# DragonBoard 410c: four Cortex-A53 (Linux: qcom/apq8016-sbc.dts).
# Derived from documents, not measured. "sightline tune" measures your board.
board: db410c
compatible: "qcom,apq8016-sbc"
expect:
  etm_cpus: 0-3
  sinks:
    - 0x825000 # ETF
    - 0x826000 # ETR
image:
  console: ttyMSM0,115200n8
  ram: 0x80000000
  disk: mmc
  fastboot_page: 2048
  fastboot_tree: 0x81e00000 # Qualcomm's LK ignores the addresses in boot.img
  drivers:
    SERIAL_MSM_CONSOLE:
