# SPDX-License-Identifier: MIT
"""sightline decode on each container: files and pipes, plain and compressed, whole and damaged."""

import os
import re
import struct
import subprocess
import threading
from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.support import forge_samples
from tests.support.decoding import assert_same, decode, decoded, lines, summary
from tests.support.forge import (
    ATTR,
    COMPRESSED,
    COMPRESSED2,
    EVENT_UPDATE,
    FINISHED_ROUND,
    FRAME,
    PIPE_HEADER,
    SAMPLE,
    attr,
    raw_block,
    record,
    unpadded,
)
from tests.support.harness import HOST_AGENT, SANITISED_AGENT
from tests.support.published import expected, published

# Samples and threads, as perf counts them.
CONTAINERS = {
    "armv7": (700, 24),
    "foreign_aux": (15, 1),
    "lost_samples": (191, 1),
    "pipe": (9, 1),
    "pipe_throttled": (228, 3),
    "zstd": (8, 1),
    "zstd2_pipe": (547, 1),
}


def container(name: str) -> Path:
    return published(f"container/{name}/perf.data")


def piped(data: bytes) -> tuple[int, list[str], str]:
    result = subprocess.run(
        [SANITISED_AGENT, "decode", "-"], input=data, capture_output=True, timeout=60
    )
    return result.returncode, lines(result.stdout.decode()), result.stderr.decode()


def records(data: bytes, at: int = len(PIPE_HEADER)) -> Iterator[tuple[int, int]]:
    """The offset and the type of each."""
    while at < len(data):
        kind, _, size = struct.unpack_from("<IHH", data, at)
        yield at, kind
        at += size


def split_pipe() -> tuple[bytes, bytes]:
    """A pipe's description, and the kernel's records after it."""
    whole = container("pipe_throttled").read_bytes()
    first = next(at for at, kind in records(whole) if kind < 64)
    return whole[:first], whole[first:]


@pytest.mark.parametrize("name", CONTAINERS)
def test_samples_equal_perfs(name: str) -> None:
    printed = decoded(container(name))
    found = [" ".join(re.search(r"(\d+/\d+) .* (\w+) \(", line).groups()) for line in printed]
    wanted = [re.sub(r" \S+:", "", line) for line in expected(f"container/{name}/script.txt.gz")]
    assert_same(found, wanted)
    counts = summary(container(name))
    assert (int(counts["samples"]), len(counts["tids"].split())) == CONTAINERS[name]


@pytest.mark.parametrize(
    ("name", "event"), [("pipe", "cycles:u:"), ("pipe_throttled", "cycles:"), ("zstd", "cycles:P:")]
)
def test_events_have_perfs_names(name: str, event: str) -> None:
    assert event in decoded(container(name))[0].split()


def test_foreign_trace_is_counted_and_named() -> None:
    result = decode(container("foreign_aux"))
    assert result.returncode == 0
    assert "149968 bytes of trace are not decoded: its kind is intel_pt" in result.stderr


@pytest.mark.parametrize("name", ["armv7", "pipe", "zstd", "zstd2_pipe"])
def test_streams_read_as_files_do(tmp_path: Path, name: str) -> None:
    wanted, data = decoded(container(name)), container(name).read_bytes()
    assert piped(data) == (0, wanted, "")
    with container(name).open("rb") as file:
        assert (
            lines(subprocess.check_output([SANITISED_AGENT, "decode", "-"], stdin=file, text=True))
            == wanted
        )
    os.mkfifo(tmp_path / "fifo")
    threading.Thread(target=(tmp_path / "fifo").write_bytes, args=[data], daemon=True).start()
    assert decoded(tmp_path / "fifo") == wanted


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "standard input: the file is empty"),
        (b"y\n" * 100, "not a perf.data file"),
        (PIPE_HEADER[:12], "cut short at offset 12"),
        (PIPE_HEADER, "describes no event"),
        (PIPE_HEADER + unpadded(ATTR, bytes(8)), "offset 16 is too short"),
    ],
)
def test_a_bad_stream_is_explained(data: bytes, message: str) -> None:
    status, found, errors = piped(data)
    assert (status, found) == (2, [])
    assert message in errors


def test_records_straddle_compressed_ones_of_both_kinds() -> None:
    data, rest = split_pipe()
    data += unpadded(COMPRESSED, FRAME)
    for number, at in enumerate(range(0, len(rest), 1001)):
        block = raw_block(rest[at : at + 1001])
        sized = struct.pack("<Q", len(block)) + block + bytes(-len(block) % 8)
        data += unpadded(COMPRESSED, block) if number % 2 else unpadded(COMPRESSED2, sized)
        data += unpadded(FINISHED_ROUND, b"")
    assert piped(data) == (0, decoded(container("pipe_throttled")), "")


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        (b"\xff" * 8, "is damaged"),
        (raw_block(bytes(8)), "is damaged: it holds a record of an impossible size"),
        (raw_block(b"\x09"), "ends inside a record"),
    ],
)
def test_damaged_compression_gives_what_comes_before(tail: bytes, message: str) -> None:
    head, rest = split_pipe()
    sound = head + unpadded(COMPRESSED, FRAME + raw_block(rest))
    status, found, errors = piped(sound + unpadded(COMPRESSED, tail))
    assert (status, found) == (2, decoded(container("pipe_throttled")))
    assert f"offset {len(sound)} {message}" in errors


@pytest.mark.parametrize(("name", "kind"), [("pipe_throttled", 9), ("zstd2_pipe", COMPRESSED2)])
def test_a_cut_pipe_gives_what_comes_before(name: str, kind: int) -> None:
    whole = container(name).read_bytes()
    cut = [at for at, found in records(whole) if found == kind][-20]
    status, found, errors = piped(whole[: cut + 11])
    assert status == 2
    assert f"offset {cut} is cut short" in errors
    assert len(found) > 100
    assert set(found) < set(decoded(container(name)))


def test_a_cut_compressed_file_gives_its_samples() -> None:
    whole = container("zstd").read_bytes()
    end = sum(struct.unpack_from("<2Q", whole, 40))
    status, found, errors = piped(whole[: end - 1])
    assert (status, len(found)) == (2, 8)
    assert re.search(r"offset \d+ is cut short", errors)


def test_expansion_has_a_limit() -> None:
    # Each block repeats one byte for 128 KiB, and reads as records of 0x7f7f bytes.
    gibibyte = unpadded(COMPRESSED, ((128 << 10 << 3 | 2).to_bytes(3, "little") + b"\x7f") * 8192)
    status, found, errors = piped(split_pipe()[0] + unpadded(COMPRESSED, FRAME) + gibibyte * 100)
    assert (status, found) == (2, [])
    assert "more than the limit of 2 GiB" in errors


def test_events_have_a_limit() -> None:
    def events(count: int) -> bytes:
        identified_ip = attr(0x10001, size=64, kind=1)
        described = (
            record(ATTR, identified_ip + struct.pack("<Q", n)) for n in range(count, 0, -1)
        )
        return PIPE_HEADER + b"".join(described)

    named = record(EVENT_UPDATE, struct.pack("<2Q", 2, 5) + b"fifth\0")
    status, found, _ = piped(events(8192) + named + record(SAMPLE, struct.pack("<2Q", 5, 0)))
    assert (status, len(found)) == (0, 1)
    assert "fifth:" in found[0].split()
    status, _, errors = piped(events(8193))
    assert status == 2
    assert "more than the limit of 8192 events" in errors


def within_memory(mib: int, path: Path | str, data: bytes = b"") -> subprocess.CompletedProcess:
    """Not the sanitised agent, which reserves terabytes."""
    command = ["prlimit", f"--as={mib << 20}", HOST_AGENT, "decode", path]
    return subprocess.run(command, input=data, capture_output=True, timeout=60, check=False)


def test_a_pipe_takes_no_more_memory_than_it_holds() -> None:
    result = within_memory(32, "-", container("pipe").read_bytes())
    assert (result.returncode, lines(result.stdout.decode())) == (0, decoded(container("pipe")))


@pytest.mark.parametrize("from_pipe", [False, True])
def test_running_out_of_memory_is_an_error_and_no_crash(tmp_path: Path, from_pipe: bool) -> None:
    """The file fits, and its maps then do not."""
    maps = (forge_samples.mmap("/a", (400_000 - i) << 12, 1 << 12) for i in range(400_000))
    data = forge_samples.recording(forge_samples.attr(), {1: "cycles"}, b"".join(maps))
    (tmp_path / "perf.data").write_bytes(data)
    path = "-" if from_pipe else tmp_path / "perf.data"
    result = within_memory(16 if from_pipe else (len(data) >> 20) + 16, path, data)
    assert (result.returncode, b"out of memory" in result.stderr) == (2, True), result.stderr
