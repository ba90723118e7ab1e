# SPDX-License-Identifier: MIT
"""Runs the agent as the board's process 1, and passes on its report."""

import os
import re
import shlex
import sys
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatch
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TextIO

from board import recordings, tap
from board.host import BoardError, UsageError
from board.virtual import keep, network, terminal
from board.virtual.machine import Machine

RECORDINGS = "/recordings"
PROFILE = "/etc/sightline/profile.yaml"
TAP_HEADER = "TAP version 13"
KTAP_HEADER = "KTAP version 1"
LAVA_HEADER = "#= begin ;"
JUNIT_HEADER = '<?xml version="1.0" encoding="UTF-8"?>'
JSON_HEADER = '{"sightline_report": 1,'
HEADERS = (TAP_HEADER, KTAP_HEADER, LAVA_HEADER, JUNIT_HEADER, JSON_HEADER)

COMMANDS = ("run", "doctor", "plan", "tune", "measure", "list")

# A debug kernel is several times slower, and kmemleak scans all of its memory.
DEBUG_TIMEOUTS = "--case-timeout=300s --run-timeout=1h"

# The kernel panics if process 1 is given more arguments.
MAX_INIT_ARGUMENTS = 31

_EXIT_STATUS = "# exit status "
_NOT_REPORT = ("sightline: ", _EXIT_STATUS)
_PEER = re.compile(r"(?:tcp|tls)://([^,/]*):(\d+)", re.IGNORECASE)


def read_program(path: Path) -> bytes:
    try:
        program = path.read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    elf_aarch64 = (b"\x7fELF", b"\xb7\x00")
    if (program[:4], program[18:20]) != elf_aarch64:
        raise UsageError(f"{path} is not an aarch64 program")
    return program


def _split(args: str) -> list[str]:
    try:
        return shlex.split(args)
    except ValueError as error:
        raise UsageError(f"cannot split the agent's arguments: {str(error).lower()}") from None


def _init_arguments(command: str, args: str) -> list[str]:
    """The words that follow `--`, quoted in the only way that the kernel knows."""
    words = [command, *_split(args)]
    if len(words) > MAX_INIT_ARGUMENTS:
        raise UsageError(f"the kernel passes the agent at most {MAX_INIT_ARGUMENTS} arguments")
    for word in words:
        if not word or '"' in word or not word.isprintable():
            raise UsageError(f"the kernel's command line cannot carry the argument {word!r}")
    return [word if word.isascii() and " " not in word else f'"{word}"' for word in words]


def _options(args: str) -> list[tuple[str, str]]:
    """Each word with the word after it, which for an option is its value."""
    words = [
        part
        for word in _split(args)
        for part in (word.split("=", 1) if word.startswith("--") else [word])
    ]
    return list(pairwise(words))


def _recordings(args: str) -> dict[str, Path]:
    """A recording whose case is skipped would only take the board's memory."""
    globs = ",".join(value for option, value in _options(args) if option == "--skip").split(",")
    return {
        place: path
        for place, path in recordings.fetched(RECORDINGS).items()
        if not any(fnmatch(f"decode_{Path(place).parts[3]}", glob) for glob in globs)
    }


def with_links(machine: Machine, args: str) -> Machine:
    """The machine, with the network card and the files that the agent's arguments call for."""
    files = dict(machine.files)
    port = machine.forward
    for option, value in _options(args):
        if option in ("--tls-psk", "--tls-ca", "--baseline"):
            try:
                files[os.path.normpath(Path("/", value))] = Path(value).read_bytes()
            except OSError as error:
                raise UsageError(f"{option}: cannot read the file: {error.strerror}") from None
        for host, wanted in _PEER.findall(value) if option == "--to" else ():
            if host != network.HOST or port not in (None, int(wanted)):
                raise UsageError(
                    f"the board reaches one port of this machine's loopback, as {network.HOST}:PORT"
                )
            port = int(wanted)
    return replace(machine, forward=port, files=files)


def _profile(profile: str) -> tuple[str, recordings.BoardProfile | None]:
    """The value of sightline.profile, and the profile's files. A plain word is a built-in name."""
    if re.fullmatch(r"[\w-]+", profile, re.ASCII) and not Path(profile).is_file():
        return profile, None
    path = Path(os.path.expanduser(profile))
    try:
        return PROFILE, recordings.of_profile(path.read_bytes(), path.parent)
    except OSError as error:
        raise UsageError(f"cannot read the profile {profile}: {error.strerror}") from None


class ReportStream:
    """Writes the report to `out`, in any format, and what is no part of it to stderr."""

    def __init__(self, out: TextIO, notes: Sequence[str] = (), kept_in: str | None = None) -> None:
        self._out = out
        self._notes = notes
        self._kept_in = kept_in
        self._header = ""
        self._short = False
        self._results = 0

    def _count(self, line: str) -> None:
        if result := tap.RESULT.match(terminal.plain(line)):
            self._results += 1
            if int(result["number"]) != self._results:
                raise BoardError(f"result {self._results} was lost on the console")

    def _comment(self, note: str) -> str:
        # A path may hold anything, and must not become a result, a LAVA signal or markup.
        text = re.sub(r"[^\w ,.:/()+-]|(?<=-)-", "_", f"launcher: {note}")
        return f"<!-- {text} -->" if self._header == JUNIT_HEADER else f"# {text}"

    def _begin(self, header: str) -> None:
        self._header = header
        print(header, file=self._out, flush=True)
        for note in self._notes:
            # JSON has no comments.
            out = sys.stderr if header == JSON_HEADER else self._out
            print(self._comment(note), file=out, flush=True)

    def write(self, line: str) -> None:
        if not self._header and line in HEADERS:
            self._begin(line)
            return
        line = keep.name_folder(line, self._kept_in)
        if self._header in (TAP_HEADER, KTAP_HEADER):
            self._count(line)
        self._short |= line == terminal.MARK
        if self._short:
            if not line.startswith(_EXIT_STATUS):
                terminal.show(line, self._out)
            return
        # TAP and LAVA parsers ignore a stray line, but a parser of XML or JSON does not.
        stray = self._header in (JUNIT_HEADER, JSON_HEADER) and line.startswith(_NOT_REPORT)
        print(line, file=self._out if self._header and not stray else sys.stderr, flush=True)


def _write_plain(out: TextIO, line: str) -> None:
    print(line, file=sys.stderr if line.startswith(_NOT_REPORT) else out, flush=True)


def _boot(
    agent: Path,
    machine: Machine,
    command: str,
    args: str,
    profile: str,
    out: TextIO,
    kept_in: str | None,
) -> int:
    machine = with_links(machine, args)
    program = read_program(agent)
    profile_name, own = _profile(profile) if profile else ("", None)
    settings = (
        f"{recordings.VARIABLE}={RECORDINGS}",
        f"sightline.profile={profile_name}" if profile else "",
        *terminal.environment(out),
    )
    if command == "run" and not profile and machine.linux.config.get("KASAN") == "y":
        args = f"{DEBUG_TIMEOUTS} {args}"
    command_line = machine.command_line([*settings, "--", *_init_arguments(command, args)])

    image = machine.image()
    image.file("/init", program, 0o755)
    image.directory(RECORDINGS)
    if own:
        image.file(PROFILE, own.profile)
    for place, path in (_recordings(args) | (own.files if own else {})).items():
        image.file(place, path.read_bytes())
    if command != "run":
        return machine.boot(image, command_line, partial(_write_plain, out))
    return machine.boot(image, command_line, ReportStream(out, machine.describe(), kept_in).write)


def run(
    agent: Path,
    machine: Machine | None = None,
    *,
    command: str = "run",
    args: str = "",
    profile: str = "",
    out: TextIO | None = None,
) -> int:
    """Stream the agent's report to `out` (stdout by default) and return its exit status."""
    with keep.collecting(_split(args)) as words:
        machine, out = machine or Machine(), out or sys.stdout
        if command == "run" and not re.search(r"sightline\.(format|to)=", machine.append):
            words = terminal.with_short_form(words, out)
        kept_in = keep.folder(_split(args))
        return _boot(agent, machine, command, shlex.join(words), profile, out, kept_in)
