# SPDX-License-Identifier: MIT
"""Builds images as `make image` does, looks inside them, and boots them on QEMU's U-Boot."""

import gzip
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from board import debian
from board.host import cached
from board.virtual import console
from board.virtual.machine import BARE_QEMU
from tests.support.harness import ARM64_AGENT, HOST_AGENT, ROOT, Run, on_host
from tests.support.lava.uboot import MACHINE, PROMPT, U_BOOT

MARKED_CONSOLE = "console_msg_format=syslog printk.time=1"


def output(*command, **options) -> bytes:
    return subprocess.run(command, capture_output=True, check=True, **options).stdout


def image(out: Path, *settings: str, **env: str) -> Run:
    agents = ("--agent", ARM64_AGENT, "--host-agent", HOST_AGENT)
    command = ("-m", "board.images", *agents, "--out", out, *settings)
    return on_host(*command, program=Path(sys.executable), PYTHONPATH=str(ROOT), **env)


def unpack(initramfs: Path) -> dict[str, bytes]:
    data, at, files = gzip.decompress(initramfs.read_bytes()), 0, {}
    while at < len(data):
        size, name_size = int(data[at + 54 : at + 62], 16), int(data[at + 94 : at + 102], 16)
        start = (at + 110 + name_size + 3) & ~3
        files[data[at + 110 : at + 109 + name_size].decode()] = data[start : start + size]
        at = (start + size + 3) & ~3
    return files


def modules_in(folder: Path) -> list[str]:
    """In load order."""
    listing = unpack(folder / "initramfs.cpio.gz")["etc/sightline/modules"].decode()
    return [Path(line.split()[0]).stem for line in listing.splitlines()]


def on_disk(disk: Path, program: str, *arguments) -> bytes:
    return output(program, "-i", f"{disk}@@1M", *arguments)


def with_only_the_fit(disk: Path, folder: Path) -> None:
    on_disk(disk, "mdeltree", "::extlinux")
    on_disk(disk, "mdel", "::Image", "::initramfs.cpio.gz", "::boot.scr")
    on_disk(disk, "mcopy", folder / "sightline.itb", folder / "boot.scr", "::")


def qemu_tree(path: Path, changes: str = "") -> Path:
    """The tree of the machine that `serial` starts, with changes in the form of its source."""
    output(*BARE_QEMU, *MACHINE, "-machine", f"dumpdtb={path}")
    source = output("dtc", "-q", "-I", "dtb", "-O", "dts", path)
    path.write_bytes(output("dtc", "-q", "-O", "dtb", input=source + changes.encode()))
    return path


def u_boot(release: str) -> list[str]:
    """QEMU's options for the U-Boot of a Debian release, in place of this machine's."""

    def download(root: Path) -> None:
        with debian.archive(debian.host_architecture(), release) as archive:
            archive.unpack([f"u-boot-qemu/{release}"], root)

    return ["-bios", f"{cached('u-boot', [release], download)}{U_BOOT}"]


def serial(disk: Path, commands: Sequence[str] = (), options: Sequence[str] = ()) -> bytes:
    """
    All that the console shows. The commands are typed before U-Boot looks for the disk. QEMU ends
    when the guest powers off, or when U-Boot gives up.
    """
    drive = ["-drive", f"if=none,id=d,format=raw,file={disk}"]
    drive += ["-device", "virtio-blk-device,drive=d"]
    command = ["timeout", "240", *BARE_QEMU, *MACHINE, *drive, *options, "-serial", "stdio"]
    lines = [*commands, "boot; poweroff"]
    shown = b""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as qemu:
        for cue, line in [("stop autoboot", ""), *((f"\n{PROMPT} ", line) for line in lines)]:
            start = len(shown)
            while cue.encode() not in shown[start:]:
                more = qemu.stdout.read1()
                assert more, shown.decode(errors="replace")
                shown += more
            qemu.stdin.write(f"{line}\r".encode())
            qemu.stdin.flush()
        return shown + qemu.stdout.read()


def boot(disk: Path, commands: Sequence[str] = (), options: Sequence[str] = ()) -> Run:
    """What the agent printed. `stderr` is the whole console."""
    shown = serial(disk, commands, options)
    text = "".join(f"{x.text}\n" for x in console.separate(shown.split(b"\n")) if not x.from_kernel)
    found = re.search(r"^TAP version 13\n.*^# exit status (\d+)\n", text, re.MULTILINE | re.DOTALL)
    assert found and "cannot load" not in text, shown.decode(errors="replace")
    return Run(int(found[1]), found[0], shown.decode(errors="replace"))
