# SPDX-License-Identifier: MIT
"""Debian's stock arm64 kernels: the image, its modules in load order, and its drivers' source."""

import gzip
import json
import lzma
import os
import re
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from board import debian, kbuild, kconfig
from board.host import BoardError, cached, say, tool

# Each series, and the metapackage that depends on its current headers.
KERNELS = {
    "6.12": "linux-headers-6.12-arm64",
    "6.1": "linux-headers-arm64",
}

CORESIGHT = "drivers/hwtracing/coresight"
SPE = "drivers/perf/arm_spe_pmu.c"
# All that the trace drivers need of a kernel tree. The rest comes from Debian's headers.
DRIVER_SOURCES = (f"{CORESIGHT}/*", SPE, "include/linux/coresight*.h")
SOURCE_NAME = re.compile(
    r"(?:Makefile|Kbuild|Kconfig)(?:\.(?!orig$|rej$)\w+)?|.+\.(?:[chS]|dtsi?|rs)"
)
MODULE_SUFFIXES = (".ko", ".ko.xz", ".ko.gz", ".ko.zst")

checksum = zlib.crc32


def module_name(path: str) -> str:
    return Path(path).name.partition(".")[0].replace("-", "_")


def read_module(path: Path) -> bytes:
    if path.suffix == ".zst":
        with tempfile.NamedTemporaryFile() as plain:
            tool("zstd", "--decompress", "--force", "-o", plain.name, path.absolute())
            return Path(plain.name).read_bytes()
    code = path.read_bytes()
    try:
        if path.suffix == ".xz":
            return lzma.decompress(code)
        return gzip.decompress(code) if path.suffix == ".gz" else code
    except (lzma.LZMAError, zlib.error, OSError, EOFError) as error:
        raise BoardError(f"{path} is damaged: {error}") from None


def _unpack_source(tarball: Path, out: Path) -> None:
    """In one pass, the DRIVER_SOURCES into linux/ and a checksum of each file of the kernel."""
    checksums = {}
    with tarfile.open(tarball, "r:xz") as archive:
        for member in archive:
            if not (member.isfile() and (file := archive.extractfile(member))):
                continue
            name, content = member.name.partition("/")[2], file.read()
            checksums[name] = checksum(content)
            if any(fnmatchcase(name, pattern) for pattern in DRIVER_SOURCES):
                (out / "linux" / name).parent.mkdir(parents=True, exist_ok=True)
                (out / "linux" / name).write_bytes(content)
    (out / "checksums.json").write_text(json.dumps(checksums))


@dataclass(frozen=True)
class Modules:
    """The modules of one release, by name."""

    release: str
    files: dict[str, Path] = field(default_factory=dict)
    built_in: frozenset[str] = frozenset()

    @staticmethod
    def read(directory: Path, release: str) -> "Modules":
        """From lib/modules/RELEASE. As for depmod, a module under updates/ outranks the rest."""
        found = [path for path in directory.rglob("*.ko*") if path.name.endswith(MODULE_SUFFIXES)]
        found.sort(key=lambda path: (path.is_relative_to(directory / "updates"), path))
        listing = directory / "modules.builtin"
        built_in = listing.read_text().split() if listing.exists() else []
        files = {module_name(path.name): path for path in found}
        return Modules(release, files, frozenset(map(module_name, built_in)))

    def _indexed(self) -> Path:
        """A root for modprobe. It links to the modules, since depmod must not write beside them."""

        def depmod(root: Path) -> None:
            directory = root / "lib/modules" / self.release
            directory.mkdir(parents=True)
            for name, path in self.files.items():
                if path.suffix == ".gz":  # Debian's kmod has no zlib
                    (directory / f"{name}.ko").write_bytes(read_module(path))
                else:
                    (directory / path.name).symlink_to(path.absolute())
            tool("depmod", "--config", os.devnull, "--basedir", root, self.release)

        stamps = (f"{path.absolute()} {path.lstat().st_ctime_ns}" for path in self.files.values())
        return cached("depmod", [self.release, *stamps], depmod)

    def aliases(self) -> dict[str, list[str]]:
        """The modules that have each alias."""
        found: dict[str, list[str]] = {}
        if self.files:
            listing = self._indexed() / "lib/modules" / self.release / "modules.alias"
            for alias, name in re.findall(r"(?m)^alias (\S+) (\S+)$", listing.read_text("latin-1")):
                found.setdefault(alias, []).append(module_name(name))
        return found

    def in_order(self, names: Iterable[str]) -> dict[str, bytes]:
        """The named modules and their hard and soft dependencies, uncompressed, in load order."""
        wanted = [name for name in map(module_name, names) if name not in self.built_in]
        for name in wanted:
            self._read(name)
        if not wanted:
            return {}
        modprobe = ("modprobe", "-C", os.devnull, "-d", self._indexed(), "-S", self.release)
        listing = tool(*modprobe, "--show-depends", "--all", *wanted)
        order = dict.fromkeys(map(module_name, re.findall(r"(?m)^insmod .*/(\S+\.ko)", listing)))
        return {name: self._read(name) for name in order if name not in self.built_in}

    def _read(self, name: str) -> bytes:
        if name not in self.files:
            raise BoardError(f"Linux {self.release} has no module {name}")
        code = read_module(self.files[name])
        # depmod says nothing of a dependency that is absent.
        depends = re.search(rb"\0depends=([^\0]+)", code)
        for need in map(module_name, depends[1].decode().split(",") if depends else []):
            if need not in self.files and need not in self.built_in:
                raise BoardError(f"Linux {self.release} has no module {need}, which {name} needs")
        return code


@dataclass(frozen=True)
class Kernel:
    root: Path
    series: str
    release: str

    @property
    def image(self) -> Path:
        return self.root / f"boot/vmlinuz-{self.release}"

    @property
    def identity(self) -> list[str | Path]:
        """What a module that is built for this kernel depends on."""
        return [self.release]

    @property
    def config(self) -> kconfig.Config:
        return kconfig.read(self.root / f"boot/config-{self.release}")

    @property
    def built_in_code(self) -> list[range]:
        """Debian's trace drivers are all modules."""
        return []

    @property
    def version(self) -> str:
        """The version of Debian's packages, which is finer than the release."""
        changelog = next(self.root.glob("usr/share/doc/*-common/changelog.Debian.gz"))
        with gzip.open(changelog, "rt", encoding="utf-8") as text:
            return text.readline().split()[1].strip("()")

    def source(self) -> Path:
        """The DRIVER_SOURCES from which Debian built this very kernel."""
        return self._source_package() / "linux"

    def source_checksums(self) -> dict[str, int]:
        """The checksum() of every file from which Debian built this kernel, by its path."""
        return dict(json.loads((self._source_package() / "checksums.json").read_text()))

    def _source_package(self) -> Path:
        package = f"linux-source-{self.series}"

        def download(out: Path) -> None:
            say(f"downloading {package} {self.version} (once)")
            with tempfile.TemporaryDirectory(dir=out) as directory:
                with debian.archive("arm64") as archive:
                    if self.version not in archive.versions(package):
                        raise BoardError(
                            f"Debian no longer has {package} {self.version}; "
                            f"delete {self.root} to move on to its newest kernel"
                        )
                    archive.unpack([f"{package}={self.version}"], Path(directory))
                _unpack_source(Path(directory, f"usr/src/{package}.tar.xz"), out)

        return cached(package, [self.version, *DRIVER_SOURCES, "checksums"], download)

    def tmc_driver(self) -> Path:
        """Debian configures 6.1 without the driver of the ETF and the ETR."""

        def build(directory: Path) -> None:
            shutil.copytree(self.source() / CORESIGHT, directory, dirs_exist_ok=True)
            say(f"building the TMC driver for Linux {self.release}")
            (directory / "Kbuild").write_text("include $(src)/Makefile\nobj-m := coresight-tmc.o\n")
            self.build_modules(directory, "KCFLAGS=-g0")

        return cached("tmc", [self.version], build) / "coresight-tmc.ko"

    @property
    def module_dir(self) -> Path:
        return next(self.root.glob(f"**/lib/modules/{self.release}"))

    def modules(self, names: Iterable[str]) -> dict[str, bytes]:
        """The named modules and all that they need, uncompressed, in an order that loads."""
        wanted = list(map(module_name, names))
        store = Modules.read(self.module_dir, self.release)
        if "coresight_tmc" in wanted and "coresight_tmc" not in store.files:
            store.files["coresight_tmc"] = self.tmc_driver()
        return store.in_order(wanted)

    def build_modules(self, directory: Path, *variables: str) -> None:
        """Build the external modules that the directory's Kbuild file names."""
        headers = self.root / f"usr/src/linux-headers-{self.release}"
        # The arm64 Makefile includes the common one by its installed path, so name that one.
        common = headers.with_name(headers.name.removesuffix("arm64") + "common")
        # Debian's headers name the gcc of their own release, which a newer host lacks.
        settings = (f"M={directory}", f"CC={kbuild.CROSS_COMPILE}gcc")
        no_btf = "CONFIG_DEBUG_INFO_BTF_MODULES="
        kbuild.make(headers, f"--file={common}/Makefile", *settings, no_btf, *variables, "modules")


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
    return Kernel(root, series, next(root.glob("boot/vmlinuz-*")).name.removeprefix("vmlinuz-"))
