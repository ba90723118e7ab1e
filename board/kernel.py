# SPDX-License-Identifier: MIT
"""Debian's stock arm64 kernels: the image, its modules in load order, and building more."""

import lzma
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from board import debian
from board.host import BoardError, cached, say, tool

# Each series, and the metapackage that depends on its current headers.
KERNELS = {
    "6.12": "linux-headers-6.12-arm64",
}


def _module_name(path: str) -> str:
    return Path(path).name.partition(".")[0].replace("-", "_")


@dataclass(frozen=True)
class Kernel:
    root: Path
    release: str

    @property
    def image(self) -> Path:
        return self.root / f"boot/vmlinuz-{self.release}"

    def modules(self, names: Iterable[str]) -> dict[str, bytes]:
        """The named modules and all that they need, uncompressed, in an order that loads."""
        folder = next(self.root.glob(f"**/lib/modules/{self.release}"))
        files = {_module_name(path.name): path for path in folder.glob("kernel/**/*.ko*")}
        built_in = set(map(_module_name, (folder / "modules.builtin").read_text().split()))
        ordered: dict[str, bytes] = {}

        def add(name: str) -> None:
            if name in ordered or name in built_in:
                return
            if name not in files:
                raise BoardError(f"Linux {self.release} has no module {name}")
            code = files[name].read_bytes()
            if files[name].suffix == ".xz":
                code = lzma.decompress(code)
            for needs in re.findall(rb"\0depends=([^\0]+)", code):
                for need in needs.decode().split(","):
                    add(_module_name(need))
            ordered[name] = code

        for name in names:
            add(_module_name(name))
        return ordered

    def build_modules(self, folder: Path) -> None:
        """Build the external modules that the folder's Kbuild file names."""
        headers = self.root / f"usr/src/linux-headers-{self.release}"
        # The arm64 Makefile includes the common one by its installed path, so name that one.
        common = headers.with_name(headers.name.removesuffix("arm64") + "common")
        settings = ("ARCH=arm64", "CROSS_COMPILE=aarch64-linux-gnu-", f"M={folder}")
        no_btf = "CONFIG_DEBUG_INFO_BTF_MODULES="
        tool("make", "-C", headers, "-f", common / "Makefile", *settings, no_btf, "modules")


def fetch(series: str) -> Kernel:
    def download(root: Path) -> None:
        say(f"downloading Debian's arm64 Linux {series} and its headers (once)")
        with debian.archive("arm64") as archive:
            (headers,) = archive.dependencies(KERNELS[series])
            needs = archive.dependencies(headers)
            common = [name for name in needs if name.endswith("-common")]
            archive.unpack([headers.replace("headers", "image"), headers, *common], root)
        with debian.archive(debian.host_architecture()) as archive:
            archive.unpack([name for name in needs if name.startswith("linux-kbuild")], root)

    root = cached(f"linux-{series}", [debian.RELEASE, KERNELS[series]], download)
    return Kernel(root, next(root.glob("boot/vmlinuz-*")).name.removeprefix("vmlinuz-"))
