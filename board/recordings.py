# SPDX-License-Identifier: MIT
"""Finds the recordings that go to a board: those that were fetched, and a profile's own."""

import codecs
import hashlib
import os
import re
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from board.host import UsageError, cached, say, user_cache

VARIABLE = "PERF_TEST_AUXTRACE_DECODER"
ARCHIVE = "perf.data.tar.bz2"
FILES = ("perf.data", "perf.data.inject", ARCHIVE)
# Where a board keeps the recordings that a profile lists.
OWN = "/etc/sightline/recordings"
# Limits on a symfs or a buildid_dir, which could be a whole root file system.
MAX_TREE_MIB = 128
MAX_TREE_ENTRIES = 20_000

_PATH_KEYS = ("folder", "buildid_dir", "symfs")
_ARM_ELF = re.compile(rb"\x7fELF.{14}[\x28\xb7]\0", re.DOTALL)
# A YAML scalar: any anchor or tag, its text, and the line break that ends a block.
_SCALAR = re.compile(r"((?:[&!]\S*\s+)*).*?(\s*)", re.DOTALL)


class BoardProfile(NamedTuple):
    profile: bytes  # as the board is to read it
    files: dict[str, Path]  # by their path on the board


def cache() -> Path:
    """The directory that `sightline fetch` fills."""
    return Path(os.environ.get(VARIABLE) or user_cache() / "sightline")


def _unpacked(archive: Path) -> list[Path]:
    """The archive's programs, named by their sha256 as `sightline fetch` names them."""

    def unpack(directory: Path) -> None:
        with tarfile.open(archive, "r|bz2") as members:
            for member in members:
                file = members.extractfile(member) if member.isfile() else None
                if file and _ARM_ELF.match(content := file.read()):
                    (directory / hashlib.sha256(content).hexdigest()).write_bytes(content)

    try:
        return sorted(cached("programs", [archive], unpack).iterdir())
    except (tarfile.TarError, EOFError):
        return []  # the agent says what is wrong with the archive


def as_downloaded(place: str) -> dict[str, Path]:
    """The cache's files, by their path on a board whose cache is `place`."""
    root = cache()
    found = (path for name in FILES for path in root.glob(f"*/*/{name}") if path.is_file())
    return {f"{place}/{path.relative_to(root)}": path for path in found}


def fetched(place: str) -> dict[str, Path]:
    """The same with the programs unpacked, which on a board takes longer than the decoding."""
    files: dict[str, Path] = {}
    for name, path in as_downloaded(place).items():
        programs = _unpacked(path) if path.name == ARCHIVE else []
        unpacked = {f"{os.path.dirname(name)}/programs/{each.name}": each for each in programs}
        files |= unpacked or {name: path}
    return files


def _paths(text: str) -> list[tuple[str, str, Any]]:
    """The recording's name, the key and the YAML node of each path that a profile gives."""
    # Only a profile in a file needs this module, so a host without it can run all the rest.
    import yaml

    loader = yaml.CSafeLoader(text)

    def entries(node: Any) -> dict[str, Any]:
        if not isinstance(node, yaml.MappingNode):
            return {}
        loader.flatten_mapping(node)
        return {re.sub(r"\W", "_", str(key.value).lower()): value for key, value in node.value}

    try:
        return [
            (name, key, node)
            for name, own in entries(entries(loader.get_single_node()).get("recordings")).items()
            for key, node in (entries(own) or {"folder": own}).items()
            if key in _PATH_KEYS and node.id == "scalar" and not node.tag.endswith(":null")
        ]
    except yaml.YAMLError:
        return []  # the agent says what is wrong


def _walk(directory: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Links are followed, as the agent follows them, but not round a loop."""
    if directory.resolve() not in above:
        for path in sorted(directory.iterdir()):
            yield path
            if path.is_dir():
                yield from _walk(path, (*above, directory.resolve()))


def _is_program(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_ARM_ELF.match(file.read(20)))


def _programs(tree: Path, setting: str) -> list[Path]:
    """The Arm ELF files in the tree. No other file is copied to the board."""
    files, size = [], 0
    for count, path in enumerate(_walk(tree), 1):
        if path.is_file():
            files.append(path)
            size += path.stat().st_size
        if size > MAX_TREE_MIB << 20 or count > MAX_TREE_ENTRIES:
            raise UsageError(
                f"{setting}: {tree} is too large to copy to a board, at over {MAX_TREE_MIB} MiB or "
                f"{MAX_TREE_ENTRIES} files; use `perf archive` in its place"
            )
    return list(filter(_is_program, files))


def _needed(directory: Path, key: str, setting: str) -> list[Path]:
    try:
        if key == "folder":
            return [directory / name for name in FILES if (directory / name).is_file()]
        return _programs(directory, setting)
    except OSError as error:
        raise UsageError(f"{setting}: cannot read {error.filename}: {error.strerror}") from None


def _with_path(text: str, start: int, end: int, path: str) -> str:
    scalar = _SCALAR.fullmatch(text, start, end)
    assert scalar
    return f"{text[:start]}{scalar[1]}{path}{scalar[2]}{text[end:]}"


def of_profile(profile: bytes, beside: Path) -> BoardProfile:
    """
    The files that a profile in the directory `beside` lists, and the profile with the board's paths
    for them. The rest of its text stays as it was, comments too.
    """
    wide = profile.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = profile.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeError:
        return BoardProfile(profile, {})  # the agent says what is wrong

    places: dict[Path, str] = {}
    spans: dict[tuple[int, int], str] = {}
    files: dict[str, Path] = {}
    for name, key, node in _paths(text) if "recordings" in text.lower() else ():
        directory, setting = beside / node.value, f"recordings.{name}.{key}"
        if not node.value or not os.path.isdir(directory):
            say(f"warning: {setting}: {directory} is not a directory, so its case will fail")
            continue
        place = places.setdefault(directory.resolve(), f"{OWN}/{name}.{key}")
        spans[node.start_mark.index, node.end_mark.index] = place
        for path in _needed(directory, key, setting):
            files[f"{place}/{path.relative_to(directory)}"] = path
    for span in sorted(spans, reverse=True):
        text = _with_path(text, *span, spans[span])
    return BoardProfile(text.encode() if spans else profile, files)
