# SPDX-License-Identifier: MIT
"""The trace hardware that a profile expects, and whether a device tree describes it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from board.images import drivers
from board.images.boards import keyed, section, words
from board.images.devicetree import Node, Tree
from board.images.drivers import Drivers

# A sink's kind or its name in sysfs, and the drivers that it may have. A TMC can be an ETB.
_SINKS = {
    r"trbe\d*": [drivers.TRBE],
    r"(coresight[-_])?etb\d*": [drivers.ETB, drivers.TMC],
    r"((coresight[-_])?tmc[-_])?et[bfr]\d*": [drivers.TMC],
}


def _sink_address(sink: str) -> int | None:
    """YAML has turned a plain 0x20070000 into a decimal number."""
    if sink.isdecimal():
        return int(sink)
    found = re.fullmatch(r"0x([\da-f]+)|([\da-f]+)\..+", sink)
    return int(found[1] or found[2], 16) if found else None


def _sink_drivers(sink: str) -> list[Drivers]:
    return next((each for pattern, each in _SINKS.items() if re.fullmatch(pattern, sink)), [])


def trace_drivers(node: Node) -> Drivers:
    return next((drivers.TRACE[name] for name in node.compatible if name in drivers.TRACE), {})


def _devices(nodes: list[Node], *kinds: Drivers) -> list[Node]:
    return [node for node in nodes if trace_drivers(node) in kinds]


def no_coresight(tree: Tree) -> str:
    """Says so if the tree has no tracer that Linux would probe."""
    if tracers(tree):
        return ""
    if _devices(tree.nodes, drivers.ETM):
        return f"every CoreSight tracer in {tree.path} is disabled"
    other = any(trace_drivers(node) not in ({}, drivers.SPE) for node in tree.nodes)
    return f"no CoreSight {'tracer ' * other}is described in {tree.path}"


def tracers(tree: Tree) -> list[Node]:
    return _devices(tree.enabled, drivers.ETM)


def dead_ends(tree: Tree) -> Iterator[str]:
    """Says so if a tracer's trace has nowhere to go. A TRBE needs no connection."""
    sinks = (drivers.TMC, drivers.ETB)
    lost = [node for node in tracers(tree) if not _devices(tree.downstream(node), *sinks)]
    if lost and not _devices(tree.enabled, drivers.TRBE):
        others = f" and {len(lost) - 1} more" if lost[1:] else ""
        yield f"{tree.path} has no enabled path to a sink from {lost[0].path}{others}"


@dataclass(frozen=True)
class Expected:
    compatible: list[str]
    etm_cpus: list[str]
    sinks: list[str]
    spe: bool

    @staticmethod
    def of(profile: bytes) -> "Expected":
        expect, compatible = keyed(section(profile, "expect")), section(profile, "compatible") or []
        return Expected(
            list(map(str, compatible if isinstance(compatible, list) else [compatible])),
            [cpus for cpus in words(expect.get("etm_cpus")) if cpus != "none"],
            words(expect.get("sinks")),
            bool(set(words(expect.get("spe"))) & {"true", "yes", "on", "y"}),
        )

    @property
    def drivers(self) -> Drivers:
        needs = (drivers.ETM if self.etm_cpus else {}) | (drivers.SPE if self.spe else {})
        for sink in self.sinks:
            needs |= (_sink_drivers(sink) or [drivers.TMC])[0]
        return needs

    @property
    def other_sinks(self) -> list[str]:
        """The sinks that cannot be looked for in a tree."""
        return [x for x in self.sinks if _sink_address(x) is None and not _sink_drivers(x)]

    def _traced_cpus(self, tree: Tree) -> int:
        """Only a count can be checked: the CPU that boots is number 0, wherever its node is."""
        if "all" in self.etm_cpus:
            return sum(node.strings("device_type") == ["cpu"] for node in tree.enabled)
        spans = [span.split("-") for span in re.findall(r"\d+(?:-\d+)?", " ".join(self.etm_cpus))]
        return len({cpu for span in spans for cpu in range(int(span[0]), int(span[-1]) + 1)})

    def _has_sink(self, tree: Tree, sink: str) -> bool:
        if (address := _sink_address(sink)) is None:
            return bool(_devices(tree.enabled, *_sink_drivers(sink)))
        fed = (node for node in tree.enabled if trace_drivers(node) in (drivers.TMC, drivers.ETB))
        return any(node.address == address for node in fed)

    def mismatches(self, tree: Tree) -> Iterator[str]:
        """Each way in which the tree is not of the board that the profile is for."""
        theirs = [name.lower() for name in tree.root.compatible]
        if self.compatible and not any(name.lower() in theirs for name in self.compatible):
            yield (
                f"{tree.path} is for {theirs[0] if theirs else 'no named board'}, "
                f"but the profile is for {self.compatible[0]}"
            )
        if self.spe and not _devices(tree.enabled, drivers.SPE):
            yield f"no SPE is described in {tree.path}, but the profile expects SPE"
        if (self.etm_cpus or self.sinks) and (absence := no_coresight(tree)):
            yield f"{absence}, but the profile expects CoreSight"
            return
        have, wanted = len(tracers(tree)), self._traced_cpus(tree)
        if have < wanted:
            yield f"the profile expects tracers on {wanted} CPUs, but {tree.path} has {have}"
        for sink in self.sinks:
            if sink not in self.other_sinks and not self._has_sink(tree, sink):
                name = f"{int(sink):#x}" if sink.isdecimal() else sink
                yield f"the profile expects the sink {name}, but {tree.path} has no such sink"
