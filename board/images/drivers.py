# SPDX-License-Identifier: MIT
"""What is known of Linux's drivers beyond the aliases in its modules."""

# Each maps a kernel symbol to the modules that it builds, if it can be modular.
Drivers = dict[str, str]

BASE: Drivers = dict.fromkeys(
    ("BLK_DEV_INITRD", "RD_GZIP", "BINFMT_ELF", "DEVTMPFS", "PROC_FS", "SYSFS", "PERF_EVENTS"), ""
)
# Modules that only some kernel releases split out.
OPTIONAL = {"arm_mhu_db", "rpm_proc", "scmi_core"}

CORESIGHT: Drivers = {"CORESIGHT": "coresight"}
ETM = CORESIGHT | {"CORESIGHT_SOURCE_ETM4X": "coresight_etm4x", "PID_IN_CONTEXTIDR": ""}
LINKS = CORESIGHT | {"CORESIGHT_LINKS_AND_SINKS": "coresight_funnel coresight_replicator"}
TMC = LINKS | {"CORESIGHT_LINK_AND_SINK_TMC": "coresight_tmc"}
ETB = LINKS | {"CORESIGHT_SINK_ETBV10": "coresight_etb10"}
CATU = TMC | {"CORESIGHT_CATU": "coresight_catu"}
TRBE = CORESIGHT | {"CORESIGHT_TRBE": "coresight_trbe"}
SPE: Drivers = {"ARM_SPE_PMU": "arm_spe_pmu"}
ANY_TRACE = ETM | TMC | ETB | TRBE | SPE | CATU

# By `compatible`.
TRACE = {
    "arm,coresight-etm4x": ETM,
    "arm,coresight-etm4x-sysreg": ETM,
    "arm,embedded-trace-extension": ETM,
    "arm,coresight-funnel": LINKS,
    "arm,coresight-static-funnel": LINKS,
    "arm,coresight-dynamic-funnel": LINKS,
    "arm,coresight-replicator": LINKS,
    "arm,coresight-static-replicator": LINKS,
    "arm,coresight-dynamic-replicator": LINKS,
    "arm,coresight-tmc": TMC,
    "arm,coresight-etb10": ETB,
    "arm,coresight-catu": CATU,
    "arm,trace-buffer-extension": TRBE,
    "arm,statistical-profiling-extension-v1": SPE,
}
_SCMI: Drivers = {"ARM_SCMI_PROTOCOL": "scmi_core scmi_module"}
# No alias leads from these to all of their drivers. The AMBA bus matches by a device's ID
# registers, and some drivers make further devices that the tree does not show.
BY_COMPATIBLE = TRACE | {
    "arm,mhu": {"ARM_MHU": "arm_mhu"},
    "arm,mhu-doorbell": {"ARM_MHU": "arm_mhu_db"},
    "arm,pl011": {"SERIAL_AMBA_PL011_CONSOLE": ""},
    "arm,pl022": {"SPI_PL022": "spi_pl022"},
    "arm,pl061": {"GPIO_PL061": "gpio_pl061"},
    "arm,pl180": {"MMC_ARMMMCI": "armmmci"},
    "arm,pl18x": {"MMC_ARMMMCI": "armmmci"},
    "arm,pl330": {"PL330_DMA": "pl330"},
    "arm,scmi": _SCMI,
    "arm,scmi-smc": _SCMI,
    "arm,scpi": {"ARM_SCPI_PROTOCOL": "arm_scpi"},
    "arm,scpi-power-domains": {"ARM_SCPI_POWER_DOMAIN": "scpi_pm_domain"},
    "arm,sp805": {"ARM_SP805_WATCHDOG": "sp805_wdt"},
    "brcm,bcm2835-pm-wdt": {"BCM2835_WDT": "bcm2835_wdt"},
    "hisilicon,hi6421v530-pmic": {
        "MFD_HI6421_PMIC": "hi6421_pmic_core",
        "REGULATOR_HI6421V530": "hi6421v530_regulator",
    },
}
# The children of an SCMI node have no `compatible`. Their `reg` is the protocol's number.
BY_SCMI_PROTOCOL: dict[int, Drivers] = {
    0x11: {"ARM_SCMI_POWER_DOMAIN": "scmi_pm_domain"},
    0x14: {"COMMON_CLK_SCMI": "clk_scmi"},
    0x16: {"RESET_SCMI": "reset_scmi"},
    0x17: {"REGULATOR_ARM_SCMI": "scmi_regulator"},
    0x19: {"PINCTRL_SCMI": "pinctrl_scmi"},
}
# A node may have one of these and need no driver.
DRIVERLESS = {"arm,amba-bus", "simple-bus", "simple-mfd", "syscon"}
# The same for the parts of a flash or an EEPROM, where a board may keep its MAC address.
DRIVERLESS |= {"factory-otp", "fixed-layout", "fixed-partitions", "mac-base", "nvmem-cells"}
DRIVERLESS |= {"user-otp"}
# Drivers call on these, as on the children of /firmware, with no phandle to show it.
SERVICES = r"qcom,cmd-db|qcom,smem|rockchip,.*-io-voltage-domain"
# A USB controller that cannot be a host.
USB_DEVICE_ONLY = r".*udc|.*-usb3-peri"

PCI_HOST = r"pcie?"

# For each kind of disk: the names of its controllers in a tree, the drivers that it always needs,
# and those that it may need for devices that a tree does not show.
DISKS: dict[str, tuple[str, Drivers, Drivers]] = {
    "mmc": (
        r"((dw|e|sd)?mmci?|[eu]?sdhci?|mshc|sd)\d?",
        {"MMC_BLOCK": "mmc_block"},
        {"MMC_SDHCI_PCI": "sdhci_pci"},
    ),
    "usb": (
        r"usb[\w-]*|dwc3|[ex]hci|hub",
        {"USB_STORAGE": "usb_storage", "BLK_DEV_SD": "sd_mod"},
        {
            "USB_EHCI_HCD_PLATFORM": "ehci_platform",
            "USB_XHCI_PLATFORM": "xhci_plat_hcd",
            "USB_XHCI_PCI": "xhci_pci",
            # Once these are configured, xhci_pci and usb_storage leave some devices to them.
            "USB_XHCI_PCI_RENESAS": "xhci_pci_renesas",
            "USB_UAS": "uas",
        },
    ),
    "nvme": (PCI_HOST, {"BLK_DEV_NVME": "nvme"}, {}),
    "virtio": (
        r"virtio[\w-]*",
        {"VIRTIO_BLK": "virtio_blk"},
        {"VIRTIO_MMIO": "virtio_mmio", "VIRTIO_PCI": "virtio_pci"},
    ),
}
