# SPDX-License-Identifier: MIT
"""Reads a compiled device tree, and finds the devices that a device waits for."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from board.host import UsageError
from board.images.linux import read_file

MAGIC = b"\xd0\x0d\xfe\xed"
_BEGIN_NODE, _END_NODE, _PROPERTY, _NOP, _END = 1, 2, 3, 4, 9

# The properties that name a supplier, each with the supplier's property that says how many cells
# follow its phandle. Linux's fw_devlink follows most of them, and drivers the rest.
_SUPPLIERS = {
    r"clocks|assigned-clocks|assigned-clock-parents": "#clock-cells",
    r"(.*-)?(?<!,nr-)gpios?": "#gpio-cells",
    r"access-controllers": "#access-controller-cells",
    r"dmas": "#dma-cells",
    r"hwlocks": "#hwlock-cells",
    r"interconnects": "#interconnect-cells",
    r"interrupts-extended": "#interrupt-cells",
    r"io-channels": "#io-channel-cells",
    r"iommus": "#iommu-cells",
    r"mboxes": "#mbox-cells",
    r"msi-parent": "#msi-cells",
    r"mux-controls": "#mux-control-cells",
    r"mux-states": "#mux-state-cells",
    r"nvmem-cells": "#nvmem-cell-cells",
    r"phys": "#phy-cells",
    r"power-domains": "#power-domain-cells",
    r"pwms": "#pwm-cells",
    r"resets": "#reset-cells",
    r".*-supply|pinctrl-\d+|extcon|interrupt-parent|wakeup-parent": "",
    r"mmc-pwrseq|phy-handle|usb-phy": "",
}
_MAPS = ("iommu-map", "msi-map")


@dataclass(eq=False)
class Node:
    name: str
    parent: "Node | None" = field(repr=False)
    properties: dict[str, bytes] = field(default_factory=dict, repr=False)
    children: list["Node"] = field(default_factory=list, repr=False)

    def strings(self, name: str) -> list[str]:
        return self.properties.get(name, b"").decode(errors="replace").split("\0")[:-1]

    def cells(self, name: str) -> list[int]:
        value = self.properties.get(name, b"")
        return list(struct.unpack_from(f">{len(value) // 4}I", value))

    def cell(self, name: str, default: int = 0) -> int:
        return next(iter(self.cells(name)), default)

    @property
    def path(self) -> str:
        return f"{self.parent.path.rstrip('/')}/{self.name}" if self.parent else "/"

    @property
    def kind(self) -> str:
        """The name, less the unit address."""
        return self.name.partition("@")[0]

    @property
    def compatible(self) -> list[str]:
        return self.strings("compatible")

    @property
    def is_enabled(self) -> bool:
        own = self.strings("status")[:1] in ([], ["okay"], ["ok"])
        return own and (not self.parent or self.parent.is_enabled)

    @property
    def address(self) -> int | None:
        """The start of `reg` as the CPUs see it."""
        bus = self.parent
        if not bus or "reg" not in self.properties:
            return None
        address = _number(self.cells("reg")[: bus.cell("#address-cells", 2)])
        while bus.parent:
            inner, outer = bus.cell("#address-cells", 2), bus.parent.cell("#address-cells", 2)
            ranges, step = bus.cells("ranges"), inner + outer + bus.cell("#size-cells", 1)
            for at in range(0, len(ranges), step or 1):
                offset = address - _number(ranges[at : at + inner])
                if 0 <= offset < _number(ranges[at + inner + outer : at + step]):
                    address = _number(ranges[at + inner : at + inner + outer]) + offset
                    break
            bus = bus.parent
        return address

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


def _number(cells: list[int]) -> int:
    return sum(cell << 32 * place for place, cell in enumerate(reversed(cells)))


def _parse(blob: bytes) -> Node:
    at, names = struct.unpack_from(">8xII", blob)
    open_nodes = [Node("", None)]

    def text(start: int) -> str:
        return blob[start : blob.index(b"\0", start)].decode("latin-1")

    while (token := struct.unpack_from(">I", blob, at)[0]) != _END:
        at += 4
        node = open_nodes[-1]
        if token == _BEGIN_NODE:
            open_nodes.append(Node(text(at), node if open_nodes[1:] else None))
            node.children.append(open_nodes[-1])
            at += len(text(at)) + 1
        elif token == _PROPERTY:
            size, name = struct.unpack_from(">II", blob, at)
            node.properties[text(names + name)] = blob[at + 8 : at + 8 + size]
            at += 8 + size
        elif token == _END_NODE:
            open_nodes.pop()
        elif token != _NOP:
            raise ValueError(token)
        at += -at % 4
    return open_nodes[0].children[0]


class Tree:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.blob = read_file("DTB", path)
        if not self.blob.startswith(MAGIC):
            raise UsageError(f"DTB: {path} is not a compiled device tree")
        if int.from_bytes(self.blob[4:8]) > len(self.blob):
            raise UsageError(f"DTB: {path} is cut short")
        try:
            self.root = _parse(self.blob)
        except (struct.error, ValueError, IndexError):
            raise UsageError(f"DTB: {path} is damaged") from None
        self.nodes = list(self.root.walk())
        if any(node.name == "__overlay__" for node in self.nodes):
            raise UsageError(f"DTB: {path} is an overlay; fdtoverlay applies one to a board's tree")
        self.enabled = [node for node in self.nodes if node.is_enabled]
        self._phandles = {node.cell("phandle"): node for node in self.nodes if node.cell("phandle")}

    def at(self, path: str) -> Node | None:
        return next((node for node in self.nodes if node.path == path), None)

    def console(self) -> list[Node]:
        chosen, aliases = self.at("/chosen"), self.at("/aliases")
        name = "".join(chosen.strings("stdout-path") if chosen else []).partition(":")[0]
        node = self.at("".join(aliases.strings(name) if aliases else []) or name)
        return [node] if node and node.is_enabled else []

    def downstream(self, device: Node) -> list[Node]:
        """The device, and the enabled CoreSight devices that its trace can reach."""
        found = [device]
        for each in found:
            # Before Linux 4.20 a device had one list of ports, where an input had `slave-mode`.
            ports = (x for x in each.children if x.name in ("out-ports", "ports", "port"))
            for end in (x for port in ports for x in port.walk()):
                if "slave-mode" in end.properties:
                    continue
                peer = self._phandles.get(end.cell("remote-endpoint"))
                while peer and not peer.compatible:
                    peer = peer.parent
                if peer and peer.is_enabled and peer not in found:
                    found.append(peer)
        return found

    def _listed(self, node: Node, name: str, count: str) -> Iterator[Node]:
        cells, at = node.cells(name), 0
        while at < len(cells):
            supplier = self._phandles.get(cells[at])
            at += 1
            if supplier:
                at += supplier.cell(count)
                yield supplier

    def _suppliers(self, node: Node) -> Iterator[Node]:
        """Those of the node, and of its descendants that are not devices of their own."""
        # A PHY that feeds a clock controller is also fed by it. Linux does not wait in such a loop.
        feeds_phys = "#clock-cells" in node.properties and "#phy-cells" not in node.properties
        for name in node.properties:
            if name in _MAPS:
                yield from filter(None, map(self._phandles.get, node.cells(name)[1::4]))
            for pattern, count in _SUPPLIERS.items():
                if re.fullmatch(pattern, name) and "gpio-hog" not in node.properties:
                    for supplier in self._listed(node, name, count):
                        is_phy = count == "#clock-cells" and "#phy-cells" in supplier.properties
                        if not (feeds_phys and is_phy):
                            yield supplier
        for child in node.children:
            if not child.compatible and child.is_enabled:
                yield from self._suppliers(child)

    def disabled_suppliers(self, node: Node) -> list[Node]:
        """Those that a driver cannot do without. A clock controller can do without some parents."""
        counts = {"power-domains": "#power-domain-cells", "mboxes": "#mbox-cells"}
        counts |= {} if "#clock-cells" in node.properties else {"clocks": "#clock-cells"}
        counts |= {name: "" for name in node.properties if name.endswith("-supply")}
        listed = (each for pair in counts.items() for each in self._listed(node, *pair))
        return [supplier for supplier in listed if not supplier.is_enabled]

    def with_suppliers(self, device: Node) -> list[Node]:
        """All that must be probed before the device can be, and then the device."""
        seen: set[Node] = set()
        order = []

        def visit(node: Node) -> None:
            if node in seen or not node.parent or not node.is_enabled:
                return
            seen.add(node)
            visit(node.parent)
            # A node with no `compatible`, such as /firmware, may be no part of any device.
            for supplier in self._suppliers(node) if node.compatible else ():
                visit(supplier)
            order.append(node)

        visit(device)
        return order
