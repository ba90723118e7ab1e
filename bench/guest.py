# SPDX-License-Identifier: MIT
"""The rows that run on the virtual board."""

import io
import re
import statistics
import textwrap
import time
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from bench.table import BenchError, Comparison, markdown, require_same
from board import recordings
from board.host import cached, say, tool
from board.tap import cases
from board.virtual import agent, perf_guest

THREADS = 250
FEW, MANY = 100, 1000
ROUNDS = 3
PROFILE = f"budget:\n  memory: 256M\n  threads: [{FEW}, {THREADS}, {MANY}]\n"

# perf at its quickest: it traces only the workload's own code, on one CPU, and gathers no build
# IDs, BPF programs or other processes' maps. It can drop the last frame of its trace, so exit()
# is traced as padding.
SCRIPT = """
timed() {{
	name=$1.$round
	shift
	time -o /out/$name.time -f '%e %M' "$@" >/out/$name
}}
workload='sightline workload marker --threads {threads}'
for round in $(seq 0 {rounds}); do
	timed ours sightline run --profile ./profile.yaml --only etm_threads_{threads}
	timed record taskset -c 0 perf record -q --no-bpf-event -N -B --synth=no -o perf.data \
		-e cs_etm//u -C 0 -m 64,64 --filter '{filter}' -- $workload
	timed script perf script -i perf.data --itrace=i1i -F tid,ip
	timed bare taskset -c 0 $workload
	timed scaling sightline run --profile ./profile.yaml --skip etm_threads_{threads} \
		--only 'etm_threads_*'
done
"""

RELEASE, RELEASE_COMMIT = "0.2.0", "26368fa"
SIDES = ("ours", "theirs")
RELEASE_SCRIPT = """
live=$(./released list --skip 'decode_*' | awk '!/opt-in/ {{ print $1 }}' | xargs | tr ' ' ,)
for round in $(seq {rounds}); do
	sightline run --only $live >/out/ours.live.$round
	./released run --only $live >/out/theirs.live.$round
	{variable}=packed sightline run --only 'decode_*' >/out/ours.decode.$round
	{variable}=downloaded ./released run --only 'decode_*' >/out/theirs.decode.$round
done
"""


class Usage(NamedTuple):
    ms: float
    kib: float


def measured(tap: str) -> dict[str, dict[str, int]]:
    """The figures of each case that passed or was skipped. A failed case is an error."""
    results = cases(tap)
    if any(case.outcome == "fail" for case in results.values()):
        raise BenchError(f"a case failed:\n{tap}")
    return {name: case.measured for name, case in results.items()}


class Guest:
    """One boot serves every row. Round 0 warms QEMU's translations, and is not counted."""

    def __init__(self, arm64_agent: Path) -> None:
        self._agent = arm64_agent

    @cached_property
    def _symbols(self) -> dict[str, int]:
        table = tool("aarch64-linux-gnu-nm", self._agent)
        return {name: int(at, 16) for at, name in re.findall(r"^(\w+) \w (\w+)$", table, re.M)}

    @cached_property
    def _files(self) -> dict[str, str]:
        start, end = self._symbols["sl_marker"], self._symbols["sl_marker_end"]
        ranges = f"filter {start:#x}/{end - start:#x}, filter {self._symbols['exit']:#x}/0x20"
        script = SCRIPT.format(threads=THREADS, rounds=ROUNDS, filter=ranges)
        result = perf_guest.run(script, {"profile.yaml": PROFILE.encode()}, agent=self._agent)
        return {name: content.decode() for name, content in result.files.items()}

    def _rounds(self, name: str, suffix: str = "") -> list[str]:
        return [self._files[f"{name}.{number}{suffix}"] for number in range(1, ROUNDS + 1)]

    def _usage(self, name: str) -> Usage:
        seconds, kib = zip(
            *(map(float, t.split()) for t in self._rounds(name, ".time")), strict=True
        )
        return Usage(1000 * statistics.median(seconds), statistics.median(kib))

    def _cases(self, name: str, threads: int) -> list[dict[str, int]]:
        cases = [measured(tap)[f"etm_threads_{threads}"] for tap in self._rounds(name)]
        for case in cases:
            require_same("the number of threads", case.get("threads"), threads)
        return cases

    def _case_ms(self, name: str, threads: int) -> float:
        return statistics.median(case["time_ms"] for case in self._cases(name, threads))

    def _check_perf(self) -> None:
        """perf must show every instruction of every thread, and as many as the agent judged."""
        marker = range(self._symbols["sl_marker"], self._symbols["sl_marker_end"])
        rounds = self._rounds("record"), self._rounds("script"), self._cases("ours", THREADS)
        for message, printed, case in zip(*rounds, strict=True):
            samples = map(str.split, printed.splitlines())
            found = Counter(tid for tid, ip in samples if int(ip, 16) in marker)
            ran = {
                tid: int(n) for tid, n in re.findall(r"tid=(\d+) .* instructions=(\d+)", message)
            }
            require_same("the threads' paths", ran, dict(found))
            require_same("the instructions", case["instructions"], found.total())

    def threads(self) -> Iterator[Comparison]:
        self._check_perf()
        ours, record, script, bare = map(self._usage, ("ours", "record", "script", "bare"))
        work, against = f"`run --only etm_threads_{THREADS}`", "`perf record`, `perf script`"
        theirs = record.ms + script.ms
        yield Comparison(f"{work}: time", against, ours.ms, theirs, "ms")
        case = self._case_ms("ours", THREADS)
        yield Comparison("the case without the run's start-up", against, case, theirs, "ms")
        yield Comparison("the workload with no tracing", against, bare.ms, theirs, "ms")

    def memory(self) -> Iterator[Comparison]:
        self._check_perf()
        ours, *theirs = (self._usage(name).kib for name in ("ours", "record", "script"))
        work = f"`run --only etm_threads_{THREADS}`: peak RSS"
        yield Comparison(work, "the larger perf", ours, max(theirs), "KiB")

    def more_threads(self) -> Iterator[Comparison]:
        times = self._case_ms("scaling", MANY), self._case_ms("scaling", FEW)
        work, against = f"`etm_threads_{MANY}`: time", f"`etm_threads_{FEW}`"
        yield Comparison(work, against, *times, "ms")


def _released_agent() -> Path:
    def build(directory: Path) -> None:
        say(f"building {RELEASE} (once)")
        archive = directory / "source.tar"
        tool("git", "archive", "--output", archive, RELEASE_COMMIT, cwd=Path(__file__).parents[1])
        tool("tar", "xf", archive, cwd=directory)
        tool("make", "ARCH=aarch64", cwd=directory)

    return cached("released-agent", [RELEASE_COMMIT], build) / "build/aarch64/sightline"


def beside_release(arm64_agent: Path) -> Iterator[Comparison]:
    """The release chooses the cases, and both agents run those cases in turn."""
    files = recordings.as_downloaded("downloaded") | recordings.fetched("packed")
    if not files:
        raise BenchError(
            f"{recordings.cache()} is empty; `sightline fetch` downloads the recordings"
        )
    files["released"] = _released_agent()
    script = RELEASE_SCRIPT.format(rounds=ROUNDS, variable=recordings.VARIABLE)
    result = perf_guest.run(script, files, agent=arm64_agent)
    texts = {name: content.decode() for name, content in result.files.items()}
    for kind, work in (("live", "live cases"), ("decode", "`decode_sort` cases")):
        rounds = range(1, ROUNDS + 1)
        ours, theirs = ([measured(texts[f"{side}.{kind}.{n}"]) for n in rounds] for side in SIDES)
        require_same("the cases", set(ours[0]) - {"etm_present", "spe_present"}, set(theirs[0]))
        now, then = (
            statistics.median(sum(case.get("time_ms", 0) for case in run.values()) for run in runs)
            for runs in (ours, theirs)
        )
        title = f"the {len(theirs[0])} {work} of {RELEASE}: time"
        yield Comparison(title, RELEASE, now, then, "ms")


def shares(total: int, cases: dict[str, int]) -> str:
    """A table of the cases that take a fiftieth of the time or more, and a list of the others."""
    ranked = sorted(((f"`{name}`", ms) for name, ms in cases.items()), key=lambda case: -case[1])
    short = [(name, ms) for name, ms in ranked if 50 * ms < total]
    parts = [
        ("QEMU, the kernel's boot, the drivers and the probe", total - sum(cases.values())),
        *ranked[: len(ranked) - len(short)],
        (f"{len(short)} shorter cases", sum(ms for _, ms in short)),
        ("in all", total),
    ]
    rows = ((name, f"{ms:,}", f"{ms / total:.1%}") for name, ms in parts)
    listed = ", ".join(f"{name} {ms}" for name, ms in short)
    others = textwrap.fill(f"The shorter cases, in ms: {listed}.", 100)
    return f"{markdown(('part of the default run', 'ms', 'share'), rows)}\n{others}\n"


def default_run(arm64_agent: Path) -> str:
    tap, start = io.StringIO(), time.monotonic()
    agent.run(arm64_agent, out=tap)
    total = round(1000 * (time.monotonic() - start))
    cases = measured(tap.getvalue())
    return shares(total, {name: case.get("time_ms", 0) for name, case in cases.items()})
