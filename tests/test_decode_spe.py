# SPDX-License-Identifier: MIT
"""sightline decode on SPE trace, against perf 6.12 and the architecture."""

import random
import struct
import subprocess
from pathlib import Path

import forge
import pytest
from forge import record
from test_decode import FIELDS, assert_same, decode, decoded, lines, shared, summary

from board.perf import host_perf

PMU, SPE = 8, 4
N1, AMPERE_ONE = 0x410FD0C1, 0xC00FAC40
CPUID = 9
TIME = 4
LOAD, STORE, BRANCH, OTHER = b"\x49\x00", b"\x49\x01", b"\x4a\x00", b"\x48\x00"
V1 = struct.pack("<2Q", PMU, 1)


def v2(*midrs: int) -> bytes:
    cpus = [
        struct.pack("<6Q", 0x1010101010101010, cpu, 3, midr, PMU, 256)
        for cpu, midr in enumerate(midrs)
    ]
    return struct.pack("<4Q", 2, 4, PMU, len(midrs)) + b"".join(cpus)


def container(
    rings: list[tuple[int, bytes]],
    header: bytes = V1,
    side: bytes = b"",
    midr: int = 0,
    timed: bool = True,
    named: bool = False,
) -> bytes:
    """A perf.data with each CPU's trace. Two nanoseconds make a tick, from 1000 on."""
    event = forge.attr(0x10083 | (TIME if timed else 0))
    data = record(79, struct.pack("<3Q", 1, 4, 1000))
    data += record(70, struct.pack("<Q", SPE) + header) + side
    for cpu, trace in rings:
        trace += bytes(-len(trace) % 8)
        data += record(71, struct.pack("<3Q4i", len(trace), 0, 0, cpu, -1, cpu, 0)) + trace
    features = {CPUID: struct.pack("<I64s", 64, b"%#018x" % midr)}
    if named:
        features[forge.FEATURE_EVENT_DESC] = forge.event_names(event, b"arm_spe_0//")
    return forge.perf_file(event, data, features | {forge.FEATURE_AUXTRACE: bytes(8)})


def event(kind: int, body: bytes, tick: int, cpu: int = 0, misc: int = 2) -> bytes:
    body += bytes(-len(body) % 8) + struct.pack("<2I3Q", 0, 0, 1000 + 2 * tick, cpu, 1)
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def packet(header: int, payload: int) -> bytes:
    return bytes([header]) + payload.to_bytes(1 << (header >> 4 & 3), "little")


def perf_prints(path: Path, *options: str) -> list[str]:
    command = [host_perf(), "script", "-i", path, "-F", FIELDS, *options]
    env = {"HOME": str(path.parent)}
    return lines(
        subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout
    )


def busy_machine(context: bool) -> tuple[list[tuple[int, bytes]], bytes]:
    """Three CPUs share two processes, one of which becomes another program halfway."""
    chance = random.Random(1)
    side = b""
    for pid, name, tick in (10, b"first", 1), (20, b"second", 1), (10, b"third", 900):
        side += event(3, struct.pack("<2I", pid, pid) + name + b"\0", tick)
        place = struct.pack("<2I3Q", pid, pid, 0x400000, 0x1000, 0)
        side += event(1, place + b"/absent/" + name + b"\0", tick)
    rings = []
    ticks = chance.sample(range(10, 2000), 600)
    for cpu in range(3):
        for tick in range(5, 2000, 150):
            pid = chance.choice([10, 20])
            side += event(15, struct.pack("<2I", pid, pid), tick, cpu, misc=1 << 13)
        trace = []
        for tick in sorted(ticks[cpu::3]):
            operation = chance.choice([LOAD, STORE, BRANCH, OTHER])
            trace.append(
                packet(0xB0, 1 << 63 | 0x400000 + 4 * chance.randrange(1200))
                + (packet(0x64, chance.choice([10, 20, 30])) if context else b"")
                + operation
                + packet(0x52, chance.getrandbits(11))
                + packet(0xB1 if operation == BRANCH else 0xB2, chance.getrandbits(48))
                + packet(0x71, tick)
            )
        rings += [(cpu, b"".join(trace[:70])), (cpu, b"".join(trace[70:]))]
    return rings, side


@pytest.mark.parametrize("context", [False, True])
@pytest.mark.parametrize("options", [[], ["--itrace=i3ib"]])
def test_merged_rings_equal_perf(tmp_path: Path, context: bool, options: list[str]) -> None:
    rings, side = busy_machine(context)
    (tmp_path / "v1").write_bytes(container(rings, V1, side))
    (tmp_path / "v2").write_bytes(container(rings, v2(N1, N1, N1), side))
    wanted = perf_prints(tmp_path / "v1", *options)
    assert any("/absent/third" in line for line in wanted)
    assert_same(decoded(tmp_path / "v1", *options), wanted)
    assert_same(decoded(tmp_path / "v2", *options), wanted)


@pytest.mark.parametrize("name", ["hiperf", "el2_context"])
@pytest.mark.parametrize("timed", [False, True])
def test_real_records_equal_perf(tmp_path: Path, name: str, timed: bool) -> None:
    trace = shared(f"spe/{name}/trace.raw").read_bytes()
    (tmp_path / "data").write_bytes(container([(0, trace)], timed=timed))
    wanted = perf_prints(tmp_path / "data")
    assert_same(decoded(tmp_path / "data"), wanted)
    if not timed:
        assert_same(decoded(shared(f"spe/{name}/synthetic.perf.data")), wanted)


@pytest.mark.parametrize("name", ["hiperf", "el2_context", "end_packet"])
def test_each_record_has_the_pc_that_perf_dumps(name: str) -> None:
    dump = shared(f"spe/{name}/packets.txt").read_text().split()
    wanted = [int(dump[at + 1], 16) for at, word in enumerate(dump) if word == "PC"]
    found = decoded(shared(f"spe/{name}/synthetic.perf.data"), "--itrace=i1i")
    assert [int(line.split()[-2], 16) % (1 << 56) for line in found] == wanted


def load(source: int, latency: int) -> bytes:
    """The events say that it missed L1, whatever the source."""
    return LOAD + packet(0x52, 0xE) + packet(0x43, source) + packet(0x98, latency) + b"\x01"


@pytest.mark.parametrize(
    ("header", "midr", "wanted"),
    [
        # Source 8 is L2 on N1 and L1 on AmpereOne; 14 is DRAM on N1.
        (V1, N1, {"l2": (2, 15, 20), "dram": (1, 300, 300)}),
        (V1, 0, {"l2": (3, 110, 300)}),
        (v2(N1, AMPERE_ONE), 0, {"l1": (1, 20, 20), "l2": (1, 10, 10), "dram": (1, 300, 300)}),
    ],
    ids=["cpuid", "unknown", "header"],
)
def test_levels_follow_the_core(
    tmp_path: Path, header: bytes, midr: int, wanted: dict[str, tuple[int, ...]]
) -> None:
    rings = [(0, load(8, 10) + load(14, 300) + BRANCH + b"\x01"), (1, load(8, 20))]
    (tmp_path / "data").write_bytes(container(rings, header, midr=midr))
    found = summary(tmp_path / "data")
    levels = [key.removesuffix("_samples") for key in found if key.endswith("_samples")]
    keys = "samples", "latency_mean", "latency_max"
    assert {x: tuple(int(found[f"{x}_{key}"]) for key in keys) for x in levels} == wanted


def test_a_bad_packet_costs_the_rest_of_its_buffer(tmp_path: Path) -> None:
    rings = [(0, load(0, 1) + b"\x02" + load(0, 1)), (0, load(0, 1))]
    (tmp_path / "data").write_bytes(container(rings))
    result = decode(tmp_path / "data")
    assert result.stdout.count("memory:") == 2
    assert "end early" in result.stderr


def test_a_damaged_header_is_named(tmp_path: Path) -> None:
    (tmp_path / "data").write_bytes(container([(0, load(0, 1))], v2(N1)[:-8]))
    result = decode(tmp_path / "data")
    assert result.returncode == 2
    assert "SPE header is cut or damaged" in result.stderr


def test_trace_is_read_up_to_a_cut(tmp_path: Path) -> None:
    one = load(0, 1)
    whole = container([(0, one * 100)])
    cut = whole.index(one) + 60 * len(one) + 3
    (tmp_path / "data").write_bytes(whole[:cut])
    result = decode(tmp_path / "data")
    assert (result.returncode, result.stdout.count("memory:")) == (2, 60)
    assert f"cut short at offset {cut}" in result.stderr
