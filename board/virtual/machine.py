# SPDX-License-Identifier: MIT
"""Boots the board under QEMU and reads its console until process 1 has ended."""

import os
import re
import select
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import IO

from board import kbuild
from board.built import Build
from board.cpio import Cpio
from board.host import BoardError, KernelFailure, UsageError, require, say, tool
from board.virtual import (
    build,
    console,
    devicetree,
    faults,
    kernels,
    network,
    oops,
    qemu,
    replacements,
    terminal,
)
from board.virtual.topology import (
    BOARDS,
    DRIVERS,
    MAILBOXES,
    MAX_CPUS,
    MIB,
    NO_MITIGATIONS,
    RAM_BASE,
    Topology,
)

MIN_MEM = 16
MAX_MEM = 16 * 1024
MAX_COMMAND_LINE = 2047
POLL_SECONDS = 1.0
MODULE_LIST = "/etc/sightline/modules"
PROGRAMS = (qemu.PROGRAM, "dtc", "gcc", "make", "depmod", "modprobe", "setpriv")
BINUTILS = [f"{kbuild.CROSS_COMPILE}{name}" for name in ("addr2line", "ar", "objdump", "strip")]
BARE_QEMU = (qemu.PROGRAM, "-nodefaults", "-no-user-config", "-display", "none", "-nic", "none")

# The plugin finds modules and vectors only without KASLR and KPTI. The shim starts the other CPUs:
# board/model/shim/hooks.c says why.
SHIM_ARGUMENTS = ("nokaslr", "kpti=off", "maxcpus=1")
# A panic ends QEMU at once.
KERNEL_ARGUMENTS = (*console.KERNEL_ARGUMENTS, *SHIM_ARGUMENTS, "cma=0", "panic=-1")
# For the user's own kernels. No device of the board needs bounce buffers or LPIs, whose tables take
# a megabyte. By default, KASAN would report only its first finding.
BUILD_ARGUMENTS = ("swiotlb=noforce", "irqchip.gicv3_nolpi=1", "kasan_multi_shot=1")

_STATUS = re.compile(r"# exit status (\d+)")
_LOAD_FAILURE = re.compile(r"cannot load /lib/modules/.*")
_OUT_OF_MEMORY = re.compile(r"write error|deadlocked on memory|[Oo]ut of memory|[Ff]ailed to alloc")
_NO_ROOM = re.compile(r"Not enough space|too large to fit|could not load initrd")

# Beside its image and two copies of the initramfs, the least that any kernel needs to start.
BOOT_MEMORY = 8 * MIB


@dataclass(frozen=True)
class Machine:
    board: str = "virtual"
    kernel: str = "6.12"  # one of kernels.NAMES, a source tree or a finished build
    kconfig: tuple[str, ...] = ()  # for a kernel built from source: kernels.FRAGMENTS, or files
    llvm: str = ""  # for a kernel built from source: as the kernel's own LLVM=
    cpus: int = 2
    mem: int = 512  # MiB
    append: str = ""  # more kernel arguments
    silence: float = 300  # seconds without a line from process 1 that count as a hang
    fault: str = ""  # as faults.select() takes it
    drivers: Path | None = None  # a directory of modules that replace Debian's
    without: tuple[str, ...] = ()  # devices to leave out of the device tree, such as "tmc_etr0"
    split_spe: bool = False  # an SPE PMU for each cluster
    nodes: str = ""  # more source for the device tree
    forward: int | None = None  # adds a network card, which reaches this port of the host alone
    modules: tuple[str, ...] = ()  # more of Debian's modules, each with any parameters
    files: Mapping[str, bytes] = field(default_factory=dict, hash=False)  # by path in the guest

    def __post_init__(self) -> None:
        if self.board not in BOARDS:
            raise UsageError(f"no board is called {self.board!r}; choose from {', '.join(BOARDS)}")
        kernels.check(self.kernel, self.kconfig, self.llvm)
        if not 1 <= self.cpus <= MAX_CPUS:
            raise UsageError(f"the board takes 1 to {MAX_CPUS} CPUs, not {self.cpus}")
        if not MIN_MEM <= self.mem <= MAX_MEM:
            raise UsageError(f"the board takes {MIN_MEM} to {MAX_MEM} MiB, not {self.mem}")
        if "--" in self.append.split() or self.append.count('"') % 2:
            raise UsageError("kernel arguments cannot hold `--` or an unclosed double quote")
        _check_length(self.append)
        faults.select(self.fault, self.board)
        names = [device.name for device in self.topology.devices]
        if unknown := [name for name in self.without if name not in names]:
            known = ", ".join(names) or "none"
            raise UsageError(f"{self.board} has no device called {unknown[0]!r}; it has {known}")
        if self.split_spe and not (self.topology.spe and self.cpus > 1):
            raise UsageError("only a board with SPE and two or more CPUs can have two SPE PMUs")
        if self.topology.midrs and self.cpus < 2:
            raise UsageError(f"{self.board} has two types of core, and takes two or more CPUs")
        if self.forward is not None and not 1 <= self.forward <= network.MAX_PORT:
            raise UsageError(f"a port is 1 to {network.MAX_PORT}, not {self.forward}")

    @property
    def topology(self) -> Topology:
        # With the property, the driver would let a trace unit lose power before each sleep.
        keeps_power = faults.FAULTS["keeps_power"] in faults.select(self.fault, self.board)
        return replace(BOARDS[self.board](self.cpus), loses_context=not keeps_power)

    @cached_property
    def linux(self) -> kernels.Linux:
        """Downloads or builds the kernel, if need be."""
        compilers = kernels.programs(self.kernel, self.kconfig, self.llvm)
        require([*PROGRAMS, *BINUTILS, *compilers])
        qemu.plugin_api(qemu.version())
        armv9, bus = self.topology.armv9, bool(self.topology.devices)
        return kernels.choose(self.kernel, self.kconfig, self.llvm, armv9=armv9, bus=bus)

    @property
    def _core(self) -> tuple[str, str]:
        """QEMU's CPU, and any kernel argument that the board needs with that CPU."""
        # A Cortex-A53 has no 16 KiB pages.
        if self.topology.core == "cortex-a53" and self.linux.config.get("ARM64_16K_PAGES") == "y":
            return "neoverse-n1", NO_MITIGATIONS
        return self.topology.core, self.topology.arguments

    def describe(self) -> list[str]:
        """What a reader of the report must know, and the agent must not."""
        return [
            f"hardware: a model ({self.board}) under QEMU {qemu.version()}, not silicon",
            *([f"fault: {self.fault}"] if self.fault else []),
            *([f"left out: {', '.join(self.without)}"] if self.without else []),
            *([f"kernel build: {self.linux.root}"] if isinstance(self.linux, Build) else []),
            *([f"kconfig: {', '.join(self.kconfig)}"] if self.kconfig else []),
            *(
                [f"replaced drivers: {', '.join(replacements.names(Path(self.drivers)))}"]
                if self.drivers
                else []
            ),
        ]

    def command_line(self, arguments: Sequence[str]) -> str:
        address = network.KERNEL_ARGUMENT if self.forward else ""
        own = BUILD_ARGUMENTS if isinstance(self.linux, Build) else ()
        words = [*KERNEL_ARGUMENTS, *own, self._core[1], address, self.append, *arguments]
        line = " ".join(filter(None, words))
        _check_length(line)
        return line

    def image(self, extra_modules: Sequence[str] = ()) -> Cpio:
        """The guest's initramfs, without its programs."""
        linux = self.linux
        wanted = [*extra_modules, *(network.MODULES if self.forward else ()), *self.modules]
        parameters = {name.replace("-", "_"): rest for name, *rest in map(str.split, wanted)}
        modules = linux.modules([*kernels.drivers(linux, DRIVERS), *parameters])
        if self.drivers:
            own = replacements.read(Path(self.drivers), modules)
            say(f"taking {', '.join(own)} from {self.drivers}")
            modules |= own
        modules = {"shim": build.shim(linux).read_bytes(), **modules}
        mailboxes = MAILBOXES if self.topology.has_trace_hardware else 0
        parameters["shim"] = [f"mailboxes={mailboxes:#x}"]
        if midrs := self.topology.midrs:
            parameters["shim"].append(f"midrs={','.join(map(hex, midrs))}")
        if bounds := [f"{code.start:#x},{code.stop:#x}" for code in linux.built_in_code]:
            parameters["shim"].append(f"built_in={','.join(bounds)}")

        image = initramfs(modules, parameters)
        for path, content in self.files.items():
            image.file(path, content, 0o600)
        return image

    def boot(
        self,
        image: Cpio,
        command_line: str,
        on_line: Callable[[str], None],
        disk: IO[bytes] | None = None,
    ) -> int:
        """
        Pass on each line that process 1 writes, and return the exit status that it states.
        The kernel's messages go to stderr. `disk` becomes the guest's /dev/vda.
        """
        status = None
        watcher = oops.Watcher()
        annotator = oops.Annotator(self.linux) if isinstance(self.linux, Build) else None
        with self._qemu(image, command_line, disk, "stdio") as serial:
            assert serial
            for line in _lines(serial, self.silence):
                if line.from_kernel:
                    text = annotator.annotate(line.text) if annotator else line.text
                    print(terminal.erase(sys.stderr) + text, file=sys.stderr, flush=True)
                    watcher.read(line.text)
                    if _OUT_OF_MEMORY.search(watcher.fatal):
                        raise self._too_little_memory(watcher.fatal)
                else:
                    self._check_loaded(line.text)
                    on_line(line.text)
                    watcher.booting = False
                    status = _STATUS.fullmatch(line.text)
        watcher.check()
        if not status:
            raise KernelFailure("the board stopped, but process 1 did not end with its exit status")
        return int(status[1])

    def interact(self, image: Cpio, command_line: str) -> None:
        """Give the terminal to the guest's console, Ctrl-C too, until the guest powers off."""
        with self._qemu(image, command_line, None, "chardev:terminal"):
            pass

    def _check_loaded(self, line: str) -> None:
        """A driver of the kernel's own that does not load is for the agent to judge."""
        if not (refused := _LOAD_FAILURE.search(line)):
            return
        if "Out of memory" in line or "Cannot allocate memory" in line:
            raise self._too_little_memory(refused[0])
        if self.drivers:
            raise BoardError(f"with the drivers in {self.drivers}, {refused[0]}")
        if "/shim.ko" in line:
            raise BoardError(refused[0])

    def _too_little_memory(self, sign: str) -> BoardError:
        return BoardError(f"MEM={self.mem} is too little for this kernel and guest: {sign}")

    def _check_memory(self, initramfs_size: int) -> None:
        """With less, the kernel would stop before it has a console."""
        with self.linux.image.open("rb") as file:
            image_size = int.from_bytes(file.read(24)[16:], "little")  # from the Image's header
        least = -(-(image_size + 2 * initramfs_size + BOOT_MEMORY) // MIB)
        if self.mem < least:
            raise self._too_little_memory(f"they need over {least} MiB to start")

    def _processors(self) -> list[str]:
        return [
            *("-machine", "virt,gic-version=3", "-accel", "tcg,thread=multi"),
            *("-machine", f"virtualization={'on' if self.topology.armv9 else 'off'}"),
            *("-cpu", self._core[0], "-smp", str(self.cpus), "-m", str(self.mem)),
        ]

    def device_tree(self) -> bytes:
        with tempfile.TemporaryDirectory(prefix="sightline-") as name:
            directory = Path(name)
            tool(*BARE_QEMU, *self._processors(), "-machine", "dumpdtb=qemu.dtb", cwd=directory)
            source = tool("dtc", "-q", "-I", "dtb", "-O", "dts", directory / "qemu.dtb")
            described = self.topology.without(self.without)
            source = devicetree.extend(source, described, self.mem * MIB, self.split_spe)
            (directory / "board.dts").write_text(source + self.nodes)
            tool("dtc", "-q", "-O", "dtb", "-o", "board.dtb", "board.dts", cwd=directory)
            return (directory / "board.dtb").read_bytes()

    def hardware(self, plugin: str, ram: int) -> list[str]:
        """QEMU's options. QEMU must inherit `ram`, the descriptor of a file as large as the RAM."""
        backend = f"memory-backend-file,id=ram,size={self.mem}M,share=on,mem-path={_path(ram)}"
        options = [*self._processors(), "-object", backend, "-machine", "memory-backend=ram"]
        if self.forward:
            options += network.options(self.forward)
        if not self.topology.has_trace_hardware:
            return options
        injected = [f"fault={fault.name}" for fault in faults.select(self.fault, self.board)]
        injected.append(f"faulty_cpu={self.cpus - 1}")
        parts = [f"ram={ram}:{RAM_BASE:#x}", *self.topology.plugin_arguments()]
        parts += [f"driver={code.start:#x}:{code.stop:#x}" for code in self.linux.built_in_code]
        return [*options, "-plugin", ",".join([plugin, *injected, *parts])]

    @contextmanager
    def _qemu(
        self, image: Cpio, command_line: str, disk: IO[bytes] | None, serial: str
    ) -> Iterator[IO[bytes] | None]:
        """Yield the serial port of a running QEMU, all of whose files are in memory."""
        linux, piped, archive = self.linux, serial == "stdio", bytes(image)
        self._check_memory(len(archive))
        with ExitStack() as stack:
            plugin, tree, initrd, ram, errors = (
                stack.enter_context(memory_file(content))
                for content in (
                    *(build.plugin().read_bytes(), self.device_tree(), archive),
                    *(b"", b""),
                )
            )
            ram.truncate(self.mem * MIB)
            command = [
                *("setpriv", "--pdeathsig", "KILL", *BARE_QEMU),
                *self.hardware(_path(plugin), ram.fileno()),
                *("-kernel", str(linux.image), "-dtb", _path(tree), "-initrd", _path(initrd)),
                *("-append", command_line, "-serial", serial, "-no-reboot"),
                *(() if piped else ("-chardev", "stdio,id=terminal,signal=off")),
            ]
            files = [plugin, tree, initrd, ram]
            if disk:
                files.append(disk)
                command += ["-drive", f"if=none,id=disk,format=raw,file={_path(disk)}"]
                command += ["-device", "virtio-blk-device,drive=disk"]

            say(f"booting {self.board}: Linux {linux.release}, {self.cpus}-CPU, {self.mem} MiB")
            process = stack.enter_context(
                subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL if piped else None,
                    stdout=subprocess.PIPE if piped else None,
                    stderr=errors,
                    pass_fds=[file.fileno() for file in files],
                )
            )
            stack.callback(process.kill)
            yield process.stdout
            if process.wait():
                errors.seek(0)
                reason = errors.read().decode(errors="replace").strip()
                if _NO_ROOM.search(reason):
                    raise self._too_little_memory(reason)
                raise BoardError(reason or f"QEMU ended with status {process.returncode}")


def _check_length(command_line: str) -> None:
    if len(os.fsencode(command_line)) > MAX_COMMAND_LINE:
        raise UsageError(f"the kernel's command line holds at most {MAX_COMMAND_LINE} bytes")


def initramfs(modules: Mapping[str, bytes], parameters: Mapping[str, Sequence[str]]) -> Cpio:
    """The base of every initramfs: a console, the modules, and their list in load order."""
    image = Cpio()
    image.character_device("/dev/console", 5, 1)
    for directory in ("/proc", "/sys", "/tmp"):
        image.directory(directory)
    listing = ""
    for name, code in modules.items():
        image.file(f"/lib/modules/{name}.ko", code)
        listing += " ".join([f"/lib/modules/{name}.ko", *parameters.get(name, [])]) + "\n"
    image.file(MODULE_LIST, listing.encode())
    return image


@contextmanager
def memory_file(content: bytes = b"") -> Iterator[IO[bytes]]:
    """A file that never reaches a disk, and is gone however this process ends."""
    with open(os.memfd_create("sightline"), "w+b") as file:
        file.write(content)
        file.flush()
        yield file


def _path(file: IO[bytes] | int) -> str:
    return f"/proc/self/fd/{file if isinstance(file, int) else file.fileno()}"


def _lines(serial: IO[bytes], silence: float) -> Iterator[console.Line]:
    """The console's lines. Kernel messages do not reset the timeout: a stuck kernel may print."""
    silent_for = 0.0

    def raw_lines() -> Iterator[bytes]:
        nonlocal silent_for
        partial = b""
        while silent_for < silence:
            start = time.monotonic()
            if select.select([serial], [], [], min(silence, POLL_SECONDS))[0]:
                chunk = os.read(serial.fileno(), 1 << 16)
                if not chunk:
                    yield from filter(None, [partial])
                    return
                *lines, partial = console.LINE_END.split(partial + chunk)
                yield from lines
            # A longer wait means that this process was stopped, by a pager or by Ctrl-Z.
            silent_for += min(time.monotonic() - start, POLL_SECONDS)
        raise KernelFailure(f"process 1 has been silent for {silence:g} seconds")

    for line in console.separate(raw_lines()):
        if not line.from_kernel:
            silent_for = 0.0
        yield line
