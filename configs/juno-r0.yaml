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
image:
  console: ttyAMA0,115200n8
  ram: 0x80000000
  disk: usb
  juno_flash: true
  drivers:
    SERIAL_AMBA_PL011_CONSOLE:
    ARM_MHU: arm_mhu arm_mhu_db
    ARM_SCPI_PROTOCOL: arm_scpi
    ARM_SCPI_POWER_DOMAIN: scpi_pm_domain
    USB_EHCI_HCD_PLATFORM: ehci_platform
  network_drivers:
    SMSC911X: smsc911x
    SKY2: sky2
