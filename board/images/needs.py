# SPDX-License-Identifier: MIT
"""Which drivers an image needs, which of them the kernel lacks, and the modules for the rest."""

import re
from collections.abc import Iterable

from board.host import UsageError, say
from board.images import drivers
from board.images.boards import Board
from board.images.devicetree import Node, Tree
from board.images.drivers import Drivers
from board.images.expected import Expected, dead_ends, no_coresight, trace_drivers, tracers
from board.images.linux import BUS_IDS, Linux, check_module
from board.kernel import module_name

_PART_OF_A_CARD = r"mdio|ethernet-phy"
_OFF = r"=(?:off|none|no|0)(?!\S)"
_ADDRESS = re.compile(rf"(?<!\S)ip(?!{_OFF})=")
_LINK = re.compile(r"(?:tcp|tls)://", re.IGNORECASE)
_DHCP = re.compile(r"(?<!\S)ip=(?:\S*:)?(?:dhcp|on|any)(?![^\s:])")
_WATCHDOG = re.compile(rf"(?<!\S)sightline\.watchdog(?!{_OFF})", re.IGNORECASE)


def _fat(linux: Linux) -> Drivers:
    """Mounting FAT needs a code page and a character set, and the image has no modprobe."""
    page = linux.config.get("FAT_DEFAULT_CODEPAGE", "437")
    # With no config, take the choices of Linux's defconfig and of the distributions.
    charsets = linux.config.get("FAT_DEFAULT_IOCHARSET", "iso8859-1 ascii utf8").split()
    needs = {"MSDOS_PARTITION": "", "VFAT_FS": "vfat", f"NLS_CODEPAGE_{page}": f"nls_cp{page}"}
    for charset in map(module_name, charsets):
        needs[f"NLS_{charset.upper().replace('CP', 'CODEPAGE_')}"] = f"nls_{charset}"
    return needs


def _missing(linux: Linux, symbol: str, modules: str) -> str:
    have = linux.modules.files.keys() | linux.modules.built_in
    absent = [f"{name}.ko" for name in modules.split() if name not in have | drivers.OPTIONAL]
    setting = linux.config.get(symbol)
    if setting == "y" or (modules and not absent):
        return ""
    if setting == "m" and absent:
        return f"CONFIG_{symbol}=m, but MODULES has no {' or '.join(absent)}"
    return f"CONFIG_{symbol} is {'a module, and must be built in' if setting else 'not set'}"


def _known_drivers(node: Node) -> Drivers:
    if node.parent and any(name.startswith("arm,scmi") for name in node.parent.compatible):
        return drivers.BY_SCMI_PROTOCOL.get(node.cell("reg"), {})
    table = drivers.BY_COMPATIBLE
    return next((table[name] for name in node.compatible if name in table), {})


def _is(node: Node, compatible: str) -> bool:
    return any(re.fullmatch(compatible, name) for name in node.compatible)


def _can_have_a_disk(node: Node) -> bool:
    """An OHCI is the slow companion of an EHCI."""
    device_only = node.strings("dr_mode") == ["peripheral"] or _is(node, drivers.USB_DEVICE_ONLY)
    return not device_only and not _is(node, "generic-ohci")


def _needs_no_driver(node: Node) -> bool:
    if not node.compatible or re.fullmatch(_PART_OF_A_CARD, node.kind):
        return True
    if _is(node, r"ethernet-phy-.*"):
        return True
    # A soldered USB or PCI device needs a driver for its node only to switch its power on.
    if _is(node, rf"{BUS_IDS}|pciclass,.*"):
        return not any(name.endswith(("-supply", "-gpios")) for name in node.properties)
    # A "syscon" has no driver, unless it also supplies clocks or the like.
    counts = {name for name in node.properties if re.fullmatch(r"#.*-cells", name)}
    supplies = counts - {"#address-cells", "#size-cells", "#interrupt-cells", "#nvmem-cell-cells"}
    return bool(drivers.DRIVERLESS & {*node.compatible}) and not supplies


class Needs:
    """The modules of an image, and what is wrong or unknown. The image is built all the same."""

    def __init__(self, linux: Linux, board: Board, tree: Tree | None) -> None:
        self._linux, self._board, self._tree = linux, board, tree
        self._names: list[str] = []
        self._checked: set[Node] = set()
        self._missing: dict[str, str] = {}  # each lack, and the first thing that suffers from it
        self.warnings: list[str] = []
        self.unchecked: list[str] = []

    def _take(self, wanted: Drivers, purpose: str = "") -> None:
        """With no purpose the drivers may be of no use, and their absence is not a fault."""
        linux = self._linux
        for symbol, built in wanted.items():
            if linux.config.get(symbol) != "y":
                self._names += [name for name in built.split() if name in linux.modules.files]
            if purpose and linux.config and (lack := _missing(linux, symbol, built)):
                self._missing.setdefault(lack, purpose)

    def _modules_of(self, node: Node) -> list[str]:
        """A generic driver that loads first would take the device from the specific one."""
        names = (name for name in node.compatible if name not in drivers.DRIVERLESS)
        return next(filter(None, map(self._linux.modules_for, names)), [])

    def _take_driver(self, node: Node, purpose: str) -> None:
        known, modules = _known_drivers(node), self._modules_of(node)
        self._take(known, purpose)
        self._names += modules
        if not known and any(x.name == "regulators" and not x.compatible for x in node.children):
            self._take_regulators(node, modules)
        if known or modules or not purpose or _needs_no_driver(node):
            return
        names = [name for name in node.compatible if name not in drivers.DRIVERLESS]
        if any(map(self._linux.has_built_in, names)):
            return
        device = f"{node.path} ({node.compatible[0]})"
        if "arm,primecell" in names:
            self.unchecked.append(f"the driver of {device}, which its ID registers choose")
        else:
            self._missing.setdefault(f"no driver was found for {device}", purpose)

    def _take_regulators(self, chip: Node, modules: list[str]) -> None:
        """A power chip may leave its regulators to a driver that the tree does not name."""
        linux = self._linux
        if any(linux.is_regulator(name) for name in modules):
            return
        code = b"".join(linux.modules.in_order(modules).values()) or linux.image
        self._names += linux.regulators_named_in(code)
        self.unchecked.append(f"whether the regulators of {chip.path} need a further driver")

    def _take_devices(self, devices: Iterable[Node], purpose: str = "") -> None:
        """A {} in the purpose stands for the device."""
        if not (tree := self._tree):
            return
        for device in devices:
            for node in tree.with_suppliers(device):
                if node in self._checked:
                    continue
                self._take_driver(node, purpose.format(device.name))
                if purpose:
                    self._checked.add(node)
                    for supplier in tree.disabled_suppliers(node):
                        self.warnings.append(
                            f"{supplier.path} is disabled, but {node.path} uses it"
                        )

    def _take_controllers(self, devices: list[Node], purpose: str) -> None:
        self._take_devices(devices, purpose)
        for device in devices:
            for module in filter(self._linux.firmware_of, self._modules_of(device)):
                self.unchecked.append(
                    f"whether {module}.ko needs its firmware files, which no image holds"
                )

    def _devices(self, names: str = ".*") -> list[Node]:
        nodes = self._tree.enabled if self._tree else []
        return [node for node in nodes if node.compatible and re.fullmatch(names, node.kind)]

    def platform(self) -> None:
        self._take(drivers.BASE, "every run")
        # A tree shows which of these its board cannot do without, such as SCPI or SCMI.
        shown = {symbol for known in drivers.BY_COMPATIBLE.values() for symbol in known}
        for symbol, built in self._board.drivers.items():
            self._take({symbol: built}, "" if self._tree and symbol in shown else "the board")
        if not self._tree:
            self.unchecked.append("the board's devices and the profile's hardware: give DTB=")
            return
        self._take_devices(
            node
            for node in self._devices()
            if node.path.startswith("/firmware/") or _is(node, drivers.SERVICES)
        )
        self._take_devices(self._tree.console(), "the console")
        if not self._tree.console():
            self.unchecked.append(f"the console, as {self._tree.path} names none in stdout-path")

    def trace(self, expected: Expected) -> None:
        tree = self._tree
        self._take(expected.drivers, "the profile")
        if not tree:
            self._take(drivers.ANY_TRACE)
            return
        self._take_devices(filter(trace_drivers, self._devices()), "trace")
        self._take_devices(_links(tree), "trace")
        # A vendor's other links, and devices that the firmware may yet enable.
        self._take_devices(node.parent for node in tree.enabled if _is_input(node) and node.parent)
        for node in tree.nodes:
            self._take(trace_drivers(node))
        self.warnings += [*expected.mismatches(tree), *dead_ends(tree)]
        self.unchecked += [f"the profile's sink {sink}" for sink in expected.other_sinks]
        if not (expected.etm_cpus or expected.sinks) and (absence := no_coresight(tree)):
            say(f"{absence}, so the CoreSight cases cannot run")

    def disk(self) -> None:
        found = False
        for kind in self._board.disk or drivers.DISKS:
            names, needed, unseen = drivers.DISKS[kind]
            devices = list(filter(_can_have_a_disk, self._devices(names)))
            found |= bool(devices)
            self._take_controllers(devices, "a disk on {}")
            if kind in ("usb", "virtio"):  # a Raspberry Pi 4's USB ports, for one, are behind PCIe
                self._take_devices(self._devices(drivers.PCI_HOST))
            self._take(unseen)
            self._take(needed, "disk.img" if self._board.disk or devices else "")
        self._take(_fat(self._linux), "disk.img")
        if self._tree and not found:
            self.unchecked.append(f"the disk's controller: none was found in {self._tree.path}")

    def network(self, arguments: str, has_extra: bool) -> None:
        if not _ADDRESS.search(arguments):
            if not _LINK.search(arguments):
                return
            self.warnings.append("ARGS has a network link, but no ip= to give the board an address")
        first, cards = len(self._names), self._devices(r"ethernet(-?\d+)?")
        self._take_controllers(cards, "the network on {}")
        self._take_devices(self._devices(_PART_OF_A_CARD))
        if self._board.network_drivers or has_extra:
            self._take_devices(self._devices(rf"{drivers.PCI_HOST}|virtio[\w-]*"))
            self._take(self._board.network_drivers, "the network")
        elif not cards:
            self.warnings.append(
                "ARGS asks for a network, but no card is known: give EXTRA_MODULES="
            )
        self.unchecked.append("Ethernet PHYs, and other cards on PCI or USB: give EXTRA_MODULES=")
        if _DHCP.search(arguments):
            self._take({"IP_PNP_DHCP": ""}, "DHCP")
            if modules := ", ".join(dict.fromkeys(self._names[first:])):
                self.warnings.append(
                    f"the kernel's DHCP runs before the modules {modules} load: give ip= an address"
                )

    def watchdog(self, arguments: str) -> None:
        if not _WATCHDOG.search(arguments):
            return
        devices = self._devices(r"watchdog|wdt|wdog")
        self._take_devices(devices, "the watchdog")
        if not devices:
            self.unchecked.append("the watchdog's driver, as none is known: give EXTRA_MODULES=")

    def extra(self, names: str) -> None:
        have = self._linux.modules
        for name in map(module_name, re.findall(r"[^\s,]+", names)):
            if name not in have.files and name not in have.built_in:
                problem = "MODULES has no" if have.files else "give MODULES= too, to find"
                raise UsageError(f"EXTRA_MODULES: {problem} {name}.ko")
            self._names.append(name)

    def report(self) -> None:
        linux, unchecked = self._linux, list(dict.fromkeys(self.unchecked))
        lacks = [f"{lack}; {purpose} needs it" for lack, purpose in self._missing.items()]
        for warning in [*dict.fromkeys(self.warnings), *lacks]:
            say(f"warning: {warning}")
        if not linux.config:
            unchecked.append(
                "the kernel's options, as no kernel config could be read: set CONFIG_IKCONFIG=y, "
                "or put the kernel's .config beside KERNEL_IMAGE"
            )
        for each in unchecked:
            say(f"not checked: {each}")
        if lacks:
            verdict = "give MODULES= or build those drivers in; board/config/ has fragments"
        elif self.warnings or unchecked:
            verdict = "see above" if self.warnings else "no fault in what could be checked"
        else:
            verdict = "nothing is missing"
        sources = [linux.config_source] * bool(linux.config)
        sources += [str(self._tree.path)] if self._tree else []
        if sources:
            say(f"checked {' and '.join(sources)}: {verdict}")

    def modules(self) -> dict[str, bytes]:
        """In load order, with each supplier before the devices that wait for it."""
        store = self._linux.modules
        ordered = store.in_order(dict.fromkeys(self._names))
        for name, code in ordered.items():
            check_module(store.files[name], code, store.release)
        return ordered


def _links(tree: Tree) -> list[Node]:
    """The devices between a tracer and a sink, which may be a vendor's own."""
    reached = dict.fromkeys(node for tracer in tracers(tree) for node in tree.downstream(tracer))
    return [node for node in reached if any(map(trace_drivers, tree.downstream(node)))]


def _is_input(node: Node) -> bool:
    names = node.parent.compatible if node.parent else []
    return node.name == "in-ports" and any("coresight" in name for name in names)


def find(
    linux: Linux, board: Board, tree: Tree | None, profile: bytes, arguments: str, extra: str = ""
) -> Needs:
    needs = Needs(linux, board, tree)
    needs.platform()
    needs.trace(Expected.of(profile))
    needs.disk()
    needs.network(arguments, bool(extra))
    needs.watchdog(arguments)
    needs.extra(extra)
    return needs
