# yaml-language-server: $schema=profile.schema.json
# DragonBoard 845c: eight Kryo 385 (Linux: qcom/sdm845-db845c.dts).
# Derived from documents, not measured. "sightline tune" measures your board.
board: db845c
compatible: "thundercomm,db845c"
expect:
  etm_cpus: 0-7
  sinks:
    - 0x6047000 # ETF
    - 0x6048000 # ETR
image:
  console: ttyMSM0,115200n8
  ram: 0x80000000
  load_address: 0xa0000000 # above the memory of its coprocessors
  disk: mmc
  fastboot_page: 4096
  drivers:
    SERIAL_QCOM_GENI_CONSOLE:
