# SPDX-License-Identifier: MIT
"""Builds the plugin and the shim into the cache, whenever their sources have changed."""

import re
import shutil
from pathlib import Path

from board.host import BoardError, cached, say, tool
from board.kernel import Kernel

QEMU = "qemu-system-aarch64"
HERE = Path(__file__).resolve().parent
MAILBOX = HERE / "mailbox.h"

# The plugin API of each major version of QEMU.
PLUGIN_APIS = {7: 1, 10: 4}
PLUGIN_FLAGS = (
    *("-std=gnu11", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Wconversion", "-Werror"),
    *("-O2", "-g", "-flto", "-shared", "-fPIC", "-fvisibility=hidden", "-pthread"),
)


def plugin() -> Path:
    major = int(re.findall(r"\d+", tool(QEMU, "--version"))[0])
    if major not in PLUGIN_APIS:
        known = " or ".join(map(str, PLUGIN_APIS))
        raise BoardError(f"this is QEMU {major}, and the virtual board needs QEMU {known}")
    flags = (*PLUGIN_FLAGS, f"-DPLUGIN_API={PLUGIN_APIS[major]}")
    files = sorted(HERE.glob("plugin/*.[ch]"))

    def compile_into(folder: Path) -> None:
        say("building the QEMU plugin")
        sources = [path for path in files if path.suffix == ".c"]
        tool("gcc", *flags, f"-I{HERE}", "-o", folder / "plugin.so", *sources)

    return cached("plugin", [*flags, MAILBOX, *files], compile_into) / "plugin.so"


def shim(kernel: Kernel) -> Path:
    files = [MAILBOX, HERE / "shim/Kbuild", *sorted(HERE.glob("shim/*.[ch]"))]

    def compile_into(folder: Path) -> None:
        say(f"building the shim for Linux {kernel.release}")
        (folder / "shim").mkdir()
        for path in files:
            shutil.copy(path, folder / path.relative_to(HERE))
        kernel.build_modules(folder / "shim")
        tool("aarch64-linux-gnu-strip", "--strip-debug", folder / "shim/shim.ko")

    return cached("shim", [kernel.release, *files], compile_into) / "shim/shim.ko"
