# yaml-language-server: $schema=profile.schema.json
# Arm Neoverse N1 System Development Platform: four Neoverse N1 (TF-A: fdts/n1sdp.dtsi).
# Booted by ACPI it has no compatible, and is chosen by name.
# That device tree describes no CoreSight, so none is expected; tracers that ACPI or another device
# tree describes must work under any profile. SPE needs kpti=off.
# Derived from documents, not measured. "sightline tune" measures your board.
board: n1sdp
compatible: "arm,neoverse-n1-sdp"
expect:
  spe: true
image:
  console: ttyAMA0,115200n8
  ram: 0x80000000
  disk: usb
  drivers:
    SERIAL_AMBA_PL011_CONSOLE:
    USB_XHCI_PCI: xhci_pci
