# SPDX-License-Identifier: MIT
"""A 32-bit board: Debian's armhf kernel under QEMU, with no trace hardware."""

import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from board import debian
from board.cpio import Cpio
from board.host import BoardError, cached, say
from board.kernel import Kernel
from board.virtual import console, network
from board.virtual.machine import BARE_QEMU, MODULE_LIST, memory_file

SERIES = "6.12"
METAPACKAGE = f"linux-image-{SERIES}-armmp"
QEMU = ("qemu-system-arm", *BARE_QEMU[1:])
HARDWARE = ("-machine", "virt,highmem=off", "-cpu", "cortex-a15", "-smp", "2", "-m", "256")
TIMEOUT = 300


def fetch() -> Kernel:
    def download(root: Path) -> None:
        say(f"downloading Debian's armhf Linux {SERIES} (once)")
        with debian.archive("armhf") as archive:
            archive.unpack(archive.dependencies(METAPACKAGE), root)

    root = cached(f"linux-armhf-{SERIES}", [debian.RELEASE, METAPACKAGE], download)
    return Kernel(root, SERIES, next(root.glob("boot/vmlinuz-*")).name.removeprefix("vmlinuz-"))


def _add_modules(image: Cpio, linux: Kernel, names: Iterable[str]) -> None:
    modules = {f"/lib/modules/{name}.ko": code for name, code in linux.modules(names).items()}
    for path, code in modules.items():
        image.file(path, code)
    image.file(MODULE_LIST, "\n".join(modules).encode())


def boot(image: Cpio, arguments: Sequence[str], forward: int | None = None) -> list[str]:
    """
    Boot the image with these kernel arguments, and return the lines that its /init wrote.
    `forward` adds a network card, which reaches this port of the host alone.
    """
    linux = fetch()
    image.character_device("/dev/console", 5, 1)
    options = []
    if forward:
        _add_modules(image, linux, network.MODULES)
        options = network.options(forward)
        arguments = [network.KERNEL_ARGUMENT, *arguments]
    with memory_file(bytes(image)) as initrd:
        done = subprocess.run(
            [
                *("setpriv", "--pdeathsig", "KILL", *QEMU, *HARDWARE, *options),
                *("-kernel", str(linux.image), "-initrd", f"/proc/self/fd/{initrd.fileno()}"),
                *("-append", " ".join([*console.KERNEL_ARGUMENTS, "panic=-1", *arguments])),
                *("-serial", "stdio", "-no-reboot"),
            ],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            pass_fds=[initrd.fileno()],
            timeout=TIMEOUT,
            check=False,
        )
    if done.returncode:
        raise BoardError(done.stderr.decode(errors="replace").strip())
    written = []
    for line in console.separate(done.stdout.splitlines()):
        if line.from_kernel:
            say(line.text)
        else:
            written.append(line.text)
    return written
