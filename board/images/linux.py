# SPDX-License-Identifier: MIT
"""The kernel that the user brings: its image, its config, and its modules."""

import gzip
import re
import struct
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from board.host import UsageError
from board.kernel import Modules, module_name, read_module

GZIP_MAGIC = b"\x1f\x8b"
ARM64_MAGIC = (56, b"ARM\x64")
COMPATIBLE_SIZE = 128  # of that field in the kernel's struct of_device_id
I2C_NAME_SIZE = 20  # in struct i2c_device_id
# Short enough that its padding in that field is longer than the alignment of any mere string.
CHIP = r"(?=.*\d)\w{5,11}"
# The `compatible` of a device that its bus knows by vendor and product, and its driver's alias.
BUS_IDS = r"(pci|usb)([\da-f]+),([\da-f]+)"
_ID_ALIASES = {
    "pci": "pci:v{:08X}d{:08X}sv*sd*bc*sc*i*",
    "usb": "usb:v{:04X}p{:04X}d*dc*dsc*dp*ic*isc*ip*in*",
}
OTHER_FORMATS = {
    (0x202, b"HdrS"): "an x86 kernel",
    (0x24, b"\x18\x28\x6f\x01"): "a 32-bit Arm kernel",
    (56, b"RSC\x05"): "a RISC-V kernel",
    (0, b"\x7fELF"): "an ELF file",
    (4, b"zimg"): "a self-unpacking EFI program",
    (0, b"\x27\x05\x19\x56"): "a U-Boot image",
}


def read_file(option: str, path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"{option}: cannot read {path}: {error.strerror}") from None


def _gunzip(data: bytes, path: Path) -> bytes:
    try:
        return gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise UsageError(f"KERNEL_IMAGE: {path} is damaged: {error}") from None


def _read_image(path: Path) -> bytes:
    image = read_file("KERNEL_IMAGE", path)
    if image.startswith(GZIP_MAGIC):
        image = _gunzip(image, path)
    if image.startswith(ARM64_MAGIC[1], ARM64_MAGIC[0]):
        return image
    kinds = [
        f"{kind}, " for (at, magic), kind in OTHER_FORMATS.items() if image.startswith(magic, at)
    ]
    raise UsageError(
        f"KERNEL_IMAGE: {path} is {''.join(kinds[:1])}not an arm64 Image; "
        "give arch/arm64/boot/Image or Image.gz"
    )


def _module_dir(root: Path, release: str) -> Path:
    if not root.is_dir():
        raise UsageError(f"MODULES: {root} is not a directory")
    for parent in (root / "lib/modules", root / "usr/lib/modules", root):
        if (parent / release).is_dir():
            return parent / release
        if others := sorted(path.name for path in parent.glob("[0-9]*.[0-9]*") if path.is_dir()):
            raise UsageError(
                f"MODULES: {root} is for Linux {', '.join(others)}, but the kernel is {release}"
            )
    return root


def check_module(path: Path, code: bytes, release: str) -> None:
    found = re.search(rb"\0vermagic=([!-~]+) ([ -~]*)", code)
    if not found or b"aarch64" not in found[2]:
        raise UsageError(f"MODULES: {path} is not an arm64 kernel module")
    if found[1].decode() != release:
        raise UsageError(
            f"MODULES: {path} is for Linux {found[1].decode()}, but the kernel is {release}"
        )


def _read_modules(directory: Path, release: str) -> Modules:
    modules = Modules.read(directory, release)
    if not modules.files and not modules.built_in:
        raise UsageError(f"MODULES: {directory} holds no modules")
    # The wrong directory may well have none of the modules that an image takes.
    for path in list(modules.files.values())[:1]:
        check_module(path, read_module(path), release)
    return modules


def _embedded_config(image: bytes, path: Path) -> str:
    found = re.search(rb"IKCFG_ST(\x1f\x8b.*?)IKCFG_ED", image, re.DOTALL)
    return _gunzip(found[1], path).decode(errors="replace") if found else ""


def _config_file(directories: Iterable[Path], release: str) -> tuple[str, str]:
    """A config's text and its path. A config that names another release is ignored."""
    for directory in directories:
        exact = directory / f"config-{release}"
        others = [directory / ".config", directory / "config", *sorted(directory.glob("config-*"))]
        for path in filter(Path.is_file, [exact, *others]):
            text = read_file("the kernel's config", path).decode("utf-8-sig", errors="replace")
            title = re.search(r"^# Linux/\S+ (\S+) Kernel Configuration", text, re.MULTILINE)
            ours = not title or re.match(rf"{re.escape(title[1])}(?!\d)", release)
            named_for_another = re.match(r"config-\d+\.\d+", path.name)
            if "CONFIG_ARM64=y" in text and (path == exact or (ours and not named_for_another)):
                return text, str(path)
    return "", ""


@dataclass(frozen=True)
class Linux:
    image: bytes  # uncompressed
    modules: Modules
    config: dict[str, str]  # without the CONFIG_ prefix; empty if none could be read
    config_source: str

    @property
    def text_offset(self) -> int:
        """How far past a 2 MiB boundary the image must lie."""
        return int(struct.unpack_from("<Q", self.image, 8)[0])

    @property
    def size_in_memory(self) -> int:
        return max(len(self.image), int(struct.unpack_from("<Q", self.image, 16)[0]))

    @cached_property
    def _aliases(self) -> dict[str, list[str]]:
        return self.modules.aliases()

    def _has_field(self, text: str, size: int) -> bool:
        """Whether the image has the text, after a zero byte, and padded to the size of a field."""
        name, at = text.encode(), 0
        while (at := self.image.find(name, at + 1)) > 0:
            if self.image.startswith(b"\0" + name.ljust(size, b"\0"), at - 1):
                return True
        return False

    def has_built_in(self, compatible: str) -> bool:
        """Older kernels list no aliases for built-in drivers, so this looks for a match table."""
        part = compatible.partition(",")[2]
        return (
            self._has_field(compatible, COMPATIBLE_SIZE)
            # A driver may match only the name of a chip, or be named for the chip.
            or bool(re.fullmatch(CHIP, part) and self._has_field(part, I2C_NAME_SIZE))
            or bool(re.search(r"\d", part) and module_name(part) in self.modules.built_in)
        )

    def modules_for(self, compatible: str) -> list[str]:
        """A driver may have an alias only for the name that follows the vendor's, or for IDs."""
        part = compatible.partition(",")[2]
        names = [f"of:N*T*C{compatible}", *(f"{bus}:{part}" for bus in ("i2c", "spi", "platform"))]
        if ids := re.fullmatch(BUS_IDS, compatible):
            names.append(_ID_ALIASES[ids[1]].format(int(ids[2], 16), int(ids[3], 16)))
        return next(filter(None, map(self._aliases.get, names)), [])

    def firmware_of(self, module: str) -> list[str]:
        code = read_module(self.modules.files[module])
        return [name.decode() for name in re.findall(rb"(?<=\0)firmware=([!-~]+)", code)]

    def is_regulator(self, module: str) -> bool:
        return self.modules.files[module].parent.name == "regulator"

    def regulators_named_in(self, code: bytes) -> list[str]:
        """The regulator drivers for the platform devices that the code can make."""
        return [
            module
            for alias, modules in self._aliases.items()
            if alias.startswith("platform:")
            for module in filter(self.is_regulator, modules)
            if f"\0{alias.removeprefix('platform:')}\0".encode() in code
        ]


def read(path: Path, modules_root: Path | None) -> Linux:
    image = _read_image(path)
    banner = re.search(rb"Linux version (\d+\.\d+[!-~]*) \(", image)
    if not banner:
        raise UsageError(f"KERNEL_IMAGE: {path} names no Linux version; is it cut short?")
    release = banner[1].decode()

    beside = path.resolve().parent
    directories = [path.parent, beside]
    if beside.match("arch/arm64/boot"):
        directories.append(beside.parents[2])
    modules = Modules(release)
    if modules_root:
        directory = _module_dir(modules_root, release)
        modules = _read_modules(directory, release)
        directories += [modules_root, modules_root / "boot", directory, directory / "build"]

    text, source = _embedded_config(image, path), f"the config inside {path}"
    if not text:
        text, source = _config_file(directories, release)
    settings = re.findall(r"^CONFIG_(\w+)=(.*?)\s*$", text, re.MULTILINE)
    return Linux(image, modules, {name: value.strip('"') for name, value in settings}, source)
