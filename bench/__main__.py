# SPDX-License-Identifier: MIT
"""`make bench`: prints the comparisons that docs/speed.md describes."""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from bench import guest, host, table
from board import recordings
from board.host import BoardError

DEFAULT_RUN = "default_run"

Rows = dict[str, Callable[[], Iterable[table.Comparison]]]


def _rows(options: argparse.Namespace, scratch: Path) -> Rows:
    here = host.Host(options.host_agent, options.opencsd_alone, recordings.cache(), scratch)
    board = guest.Guest(options.agent)
    return {
        "etm_i100ib": lambda: here.sort("i100ib"),
        "etm_i1i": lambda: here.sort("i1i"),
        "etm_summary": here.summary,
        "spe": here.spe,
        "board_threads": board.threads,
        "board_release": lambda: guest.beside_release(options.agent),
        "size": lambda: host.size(options.agent),
        "etm_memory": here.memory,
        "board_memory": board.memory,
        "etm_scaling": here.more_trace,
        "board_scaling": board.more_threads,
    }


def _choose(names: list[str], globs: str) -> list[str]:
    wanted = globs.lower().replace(",", " ").split() or ["*"]
    for glob in wanted:
        if not any(fnmatchcase(name, glob) for name in names):
            raise table.BenchError(f"no row matches {glob!r}; the rows are {', '.join(names)}")
    return [name for name in names if any(fnmatchcase(name, glob) for glob in wanted)]


def _bench(options: argparse.Namespace, scratch: Path) -> None:
    rows = _rows(options, scratch)
    chosen = _choose([*rows, DEFAULT_RUN], options.row)
    results: list[tuple[str, table.Comparison]] = []
    try:
        for name in filter(rows.__contains__, chosen):
            print(f"bench: {name}", file=sys.stderr)
            results += [(name, comparison) for comparison in rows[name]()]
    finally:
        if results:
            print(table.comparisons(results), flush=True)
    if DEFAULT_RUN in chosen:
        print(f"bench: {DEFAULT_RUN}", file=sys.stderr)
        print(guest.default_run(options.agent), end="")


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    for program in "--agent", "--host-agent", "--opencsd-alone":
        parser.add_argument(program, type=Path, required=True)
    parser.add_argument("--row", default="", help="globs, with commas between them")
    options = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory(prefix="sightline-bench-") as scratch:
            _bench(options, Path(scratch))
    except (table.BenchError, BoardError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
