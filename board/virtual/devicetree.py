# SPDX-License-Identifier: MIT
"""The device tree nodes that a topology adds to those of QEMU's own machine."""

from board.virtual.topology import DEVICE_SIZE, KERNEL_RAM, RAM_BASE, Device, Topology

# Private interrupt 5, high level.
SPE_NODE = """
    spe-pmu {
        compatible = "arm,statistical-profiling-extension-v1";
        interrupts = <1 5 4>;
    };
"""


def _cells(*numbers: int) -> str:
    return f"/bits/ 64 <{' '.join(map(hex, numbers))}>"


def _ports(direction: str, peer: str, links: dict[int, int]) -> str:
    """One side of a device. `links` gives the number of the link at each port."""
    if not links:
        return ""
    ports = "".join(
        f"""
        port@{port:x} {{
            reg = <{port}>;
            link{link}_{direction}: endpoint {{ remote-endpoint = <&link{link}_{peer}>; }};
        }};"""
        for port, link in links.items()
    )
    return f"{direction}-ports {{ #address-cells = <1>; #size-cells = <0>; {ports} }};"


def _node(device: Device, topology: Topology) -> str:
    links = list(enumerate(topology.links))
    inputs = {link.input: number for number, link in links if link.receiver == device}
    outputs = {link.output: number for number, link in links if link.sender == device}
    cpu = "" if device.cpu is None else f"cpu = <&{{/cpus/cpu@{device.cpu}}}>;"
    return f"""
    {device.kind.name}@{device.address:x} {{
        compatible = "{device.kind.compatible}", "arm,primecell";
        reg = {_cells(device.address, DEVICE_SIZE)};
        clocks = <&{{/apb-pclk}}>;
        clock-names = "apb_pclk";
        {cpu}
        {_ports("in", "out", inputs)}
        {_ports("out", "in", outputs)}
    }};
    """


def additions(topology: Topology, ram_bytes: int) -> str:
    """Source text to append to QEMU's decompiled tree."""
    # A reserved-memory node would claim the addresses, and the devices could not have them.
    usable = _cells(KERNEL_RAM, RAM_BASE + ram_bytes - KERNEL_RAM)
    return f"""/ {{
    chosen {{ linux,usable-memory-range = {usable}; }};
    {"".join(_node(device, topology) for device in topology.devices)}
    {SPE_NODE if topology.spe else ""}
    }};
    """
