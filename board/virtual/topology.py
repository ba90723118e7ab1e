# SPDX-License-Identifier: MIT
"""Each board's hardware, described once. The device tree and the plugin are both made from it."""

from collections.abc import Callable
from dataclasses import dataclass

KIB = 1 << 10
MIB = 1 << 20
MAX_CPUS = 8

# The start of RAM is kept from the kernel. It holds QEMU's boot stub, then the devices'
# registers, then the mailboxes that the plugin shares with the shim.
RAM_BASE = 0x4000_0000
MAILBOXES = RAM_BASE + MIB
KERNEL_RAM = RAM_BASE + 2 * MIB
DEVICE_SIZE = 4 * KIB


@dataclass(frozen=True)
class Kind:
    """A kind of CoreSight component. The plugin knows it by the same name."""

    name: str
    compatible: str
    driver: str


ETM = Kind("etm", "arm,coresight-etm4x", "coresight-etm4x")
FUNNEL = Kind("funnel", "arm,coresight-dynamic-funnel", "coresight-funnel")
ETF = Kind("etf", "arm,coresight-tmc", "coresight-tmc")
ETR = Kind("etr", "arm,coresight-tmc", "coresight-tmc")


@dataclass(frozen=True)
class Device:
    kind: Kind
    address: int
    cpu: int | None = None
    sram_bytes: int | None = None


@dataclass(frozen=True)
class Link:
    sender: Device
    receiver: Device
    output: int = 0
    input: int = 0


@dataclass(frozen=True)
class Topology:
    core: str
    cpus: int
    devices: tuple[Device, ...]
    links: tuple[Link, ...]
    spe: bool

    def drivers(self) -> list[str]:
        names = [device.kind.driver for device in self.devices]
        return [*names, "arm_spe_pmu"] if self.spe else names

    def plugin_arguments(self) -> list[str]:
        parts: list[tuple[str, tuple[int | None, ...]]] = [
            ("mailboxes", (MAILBOXES, KERNEL_RAM - MAILBOXES)),
            *(("spe", (cpu,)) for cpu in range(self.cpus) if self.spe),
            *((d.kind.name, (d.address, d.cpu, d.sram_bytes)) for d in self.devices),
            *(
                ("link", (link.sender.address, link.output, link.receiver.address, link.input))
                for link in self.links
            ),
        ]
        return [
            f"{name}={':'.join(hex(number) for number in numbers if number is not None)}"
            for name, numbers in parts
        ]


def _virtual(cpus: int) -> Topology:
    etf = Device(ETF, 0x4001_0000, sram_bytes=64 * KIB)
    funnel = Device(FUNNEL, 0x4004_0000)
    etr = Device(ETR, 0x4007_0000)
    etms = [Device(ETM, 0x4008_0000 + cpu * 0x1_0000, cpu=cpu) for cpu in range(cpus)]
    into_funnel = [Link(etm, funnel, input=port) for port, etm in enumerate(etms)]
    return Topology(
        core="cortex-a53",
        cpus=cpus,
        devices=(etf, funnel, etr, *etms),
        links=(*into_funnel, Link(funnel, etf), Link(etf, etr)),
        spe=True,
    )


# Each board, as a function of its number of CPUs.
BOARDS: dict[str, Callable[[int], Topology]] = {
    "virtual": _virtual,
}
