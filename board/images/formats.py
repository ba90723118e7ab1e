# SPDX-License-Identifier: MIT
"""The containers that boot loaders read. The same contents always give the same bytes."""

import hashlib
import struct
import tempfile
from collections.abc import Mapping
from pathlib import Path

from board.host import tool

MIB = 1 << 20
SECTOR = 512
LABEL = "SIGHTLINE"
# 1 January 2000: FAT has no date before 1980.
FIXED_DATE = ("env", "SOURCE_DATE_EPOCH=946684800", "TZ=UTC")

PARTITION_START = MIB
MIN_DISK = 64 * MIB
DISK_SPARE = 8 * MIB


def round_up(size: int, unit: int) -> int:
    return size + -size % unit


def fit(out: Path, kernel: bytes, load: int | None, initramfs: bytes, dtb: bytes | None) -> None:
    """The kernel is gzipped if it has a load address, and else runs where it lies."""
    kind, compression = ("kernel_noload", "none") if load is None else ("kernel", "gzip")
    address = f"/bits/ 64 <{load}>" if load and load >> 32 else f"<{load or 0}>"
    # The kernel comes last, so that moving it up to a 2 MiB boundary overwrites nothing.
    parts = {
        "fdt": (dtb, "flat_dt", "none", ""),
        "ramdisk": (initramfs, "ramdisk", "none", ""),
        "kernel": (kernel, kind, compression, f"load = {address}; entry = {address};"),
    }
    with tempfile.TemporaryDirectory(dir=out.parent) as name:
        directory, images, uses = Path(name), "", ""
        for part, (data, kind, compression, addresses) in parts.items():
            if data is None:
                continue
            (directory / part).write_bytes(data)
            uses += f'{part} = "{part}";'
            images += f"""{part} {{
                description = "{part}"; data = /incbin/("{part}"); type = "{kind}";
                arch = "arm64"; os = "linux"; compression = "{compression}"; {addresses}
                hash {{ algo = "crc32"; }};
            }};"""
        (directory / "fit.its").write_text(f"""/dts-v1/; / {{
            description = "Sightline"; #address-cells = <1>;
            images {{ {images} }};
            configurations {{ default = "conf"; conf {{ description = "Sightline"; {uses} }}; }};
        }};""")
        tool(*FIXED_DATE, "mkimage", "-f", "fit.its", "fit.itb", cwd=directory)
        (directory / "fit.itb").rename(out)


def script(commands: str) -> bytes:
    with tempfile.TemporaryDirectory() as name:
        source, out = Path(name, "boot.cmd"), Path(name, "boot.scr")
        source.write_text(commands)
        options = ("-A", "arm64", "-T", "script", "-C", "none")
        tool(*FIXED_DATE, "mkimage", *options, "-d", source, out)
        return out.read_bytes()


def _boot_record(disk_id: bytes, sectors: int) -> bytes:
    """One bootable FAT16 partition, which is found by its sector number alone."""
    bootable, no_chs, fat16_lba = 0x80, b"\xfe\xff\xff", 0x0E
    entry = (bootable, no_chs, fat16_lba, no_chs, PARTITION_START // SECTOR, sectors)
    return struct.pack("<440x4s2xB3sB3sII48x2s", disk_id, *entry, b"\x55\xaa")


def disk(out: Path, files: Mapping[str, bytes]) -> None:
    size = max(MIN_DISK, round_up(sum(map(len, files.values())) + DISK_SPARE, MIB))
    sectors = (size - PARTITION_START) // SECTOR
    identity = hashlib.sha256()
    for content in files.values():
        identity.update(content)
    with out.open("wb") as image:
        image.write(_boot_record(identity.digest()[:4], sectors))
        image.truncate(size)

    def mtools(program: str, *arguments: str) -> None:
        partition = f"{out.name}@@{PARTITION_START}"
        tool(*FIXED_DATE, program, "-i", partition, *arguments, cwd=out.parent)

    geometry = ("-T", str(sectors), "-h", "64", "-s", "32", "-H", str(PARTITION_START // SECTOR))
    mtools("mformat", *geometry, "-N", identity.hexdigest()[:8], "-v", LABEL, "::")
    for directory in sorted({str(Path(name).parent) for name in files} - {"."}):
        mtools("mmd", f"::{directory}")
    for name, content in files.items():
        with tempfile.NamedTemporaryFile(dir=out.parent) as source:
            source.write(content)
            source.flush()
            mtools("mcopy", str(Path(source.name).absolute()), f"::{name}")


def fastboot(
    out: Path, kernel: bytes, initramfs: Path, command_line: str, page: int, load: int, free: int
) -> None:
    """Android's boot image, version 0. `free` is the first address past the unpacked kernel."""
    with tempfile.NamedTemporaryFile(dir=out.parent) as packed:
        Path(packed.name).write_bytes(kernel)
        tool(
            *("mkbootimg", f"--kernel={packed.name}", f"--ramdisk={initramfs}", f"--output={out}"),
            *(f"--cmdline={command_line}", "--board=sightline", f"--pagesize={page}", "--base=0"),
            f"--kernel_offset={load}",
            *(f"--tags_offset={free}", f"--ramdisk_offset={free + 2 * MIB}"),
        )
