# SPDX-License-Identifier: MIT
"""What was measured, judged against its target and laid out as Markdown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass


class BenchError(Exception):
    """A measurement cannot be trusted."""


def require_same(what: str, ours: object, theirs: object) -> None:
    if ours != theirs:
        raise BenchError(f"the two sides disagree on {what}: {ours} against {theirs}")
    if not ours:
        raise BenchError(f"neither side gave {what}")


@dataclass(frozen=True)
class Target:
    """With `less`, the peer must need `times` as much. Otherwise we may need that much."""

    times: float
    less: bool

    def __str__(self) -> str:
        return f"{self.times:g} times less" if self.less else f"at most {self.times:g} times"


def times_less(times: float) -> Target:
    return Target(times, less=True)


def at_most(times: float) -> Target:
    return Target(times, less=False)


@dataclass(frozen=True)
class Comparison:
    work: str
    against: str
    ours: float
    theirs: float
    unit: str
    target: Target | None  # None for a figure that only explains another

    @property
    def less(self) -> bool:
        return self.target.less if self.target else self.ours < self.theirs

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours if self.less else self.ours / self.theirs

    @property
    def missed(self) -> bool:
        if not self.target:
            return False
        return self.ratio < self.target.times if self.less else self.ratio > self.target.times


def _amount(value: float, unit: str) -> str:
    return f"{value:,.{1 if value < 100 else 0}f} {unit}"


def markdown(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (heading, ["---"] * len(heading), *rows))


def comparisons(rows: Iterable[tuple[str, Comparison]]) -> str:
    return markdown(
        ("row", "work", "against", "ours", "theirs", "ratio", "target", "result"),
        (
            (
                f"`{name}`",
                row.work,
                row.against,
                _amount(row.ours, row.unit),
                _amount(row.theirs, row.unit),
                f"{row.ratio:.2f} times{' less' if row.less else ''}",
                str(row.target or "none"),
                "" if not row.target else "**missed**" if row.missed else "held",
            )
            for name, row in rows
        ),
    )
