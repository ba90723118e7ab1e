# SPDX-License-Identifier: MIT
"""Checks what the user gave, and fills a directory with the board's images."""

import gzip
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from board import kernel, recordings
from board.host import UsageError, say
from board.images import formats, juno, linux, needs
from board.images.boards import BOARDS, SCMI, Board
from board.images.formats import MIB
from board.images.linux import Linux, read_file
from board.virtual import agent, machine, topology
from board.virtual.build import shim
from board.virtual.machine import Machine

HERE = Path(__file__).resolve().parent
CONFIGS = HERE.parents[1] / "configs"
DTB_MAGIC = b"\xd0\x0d\xfe\xed"
# The agent's own default when HOME is /, as it is for process 1. So no command line need name it.
RECORDINGS = "/.cache/sightline"

DISK_ARGUMENTS = f"sightline.disk={formats.LABEL} sightline.profile=/disk/profile.yaml"
LAVA_ARGUMENTS = "sightline.format=lava sightline.to=kmsg sightline.end=wait"
PLUGIN_DEVICE = b"arm,statistical-profiling-extension"
# The field in boot.img, and the line buffer of many a U-Boot, hold 512 bytes.
MAX_COMMAND_LINE = 490

KERNEL_OFFSET = 4 * MIB


@dataclass(frozen=True)
class Request:
    """The fields are the variables of `make image`."""

    board: str = ""
    kernel_image: Path | None = None
    dtb: Path | None = None
    modules: Path | None = None
    extra_modules: str = ""
    profile: str = ""
    args: str = ""
    images_txt: Path | None = None
    kernel: str = ""

    @property
    def is_virtual(self) -> bool:
        return self.board in topology.BOARDS

    @property
    def is_juno(self) -> bool:
        return BOARDS[self.board] is BOARDS["juno"]


def _check(request: Request) -> None:
    if not request.kernel_image and not request.is_virtual:
        raise UsageError(f"{request.board} needs KERNEL_IMAGE=, your arm64 Image or Image.gz")
    if request.kernel and (request.kernel_image or request.kernel not in kernel.KERNELS):
        known = " or ".join(kernel.KERNELS)
        raise UsageError(f"KERNEL is Debian's {known}; give either that or KERNEL_IMAGE")
    if BOARDS[request.board].fastboot_page and not request.dtb:
        raise UsageError(f"{request.board} needs DTB=: fastboot supplies no device tree")
    if request.images_txt and not request.is_juno:
        raise UsageError("IMAGES_TXT is for a Juno")
    if not re.fullmatch(r"[ -~]*", request.args) or re.search(r"['$\\]", request.args):
        raise UsageError("ARGS: a boot loader passes on only ASCII, without ' $ or \\")
    if request.args.count('"') % 2:
        raise UsageError("ARGS: a double quote is not closed")
    first_dash = next((word for word in request.args.split() if word.startswith("-")), "--")
    if first_dash != "--":
        raise UsageError("ARGS goes on the kernel's command line: write sightline.KEY=VALUE")


def _command_line(request: Request, purpose: str = "") -> str:
    console = BOARDS[request.board].console
    words = (
        f"console={console}" if console else "",
        # Kernel warnings still show, but its chatter does not land in the middle of the TAP.
        "loglevel=5",
        *(machine.SHIM_ARGUMENTS if request.is_virtual else ()),
        *(purpose, request.args),
    )
    line = " ".join(filter(None, words))
    if len(line) > MAX_COMMAND_LINE:
        raise UsageError(f"ARGS: the command line would pass {MAX_COMMAND_LINE} bytes")
    return line


def _profile(request: Request, host_agent: Path) -> recordings.BoardProfile:
    built_in = {path.stem: path for path in [*CONFIGS.glob("*.yaml"), HERE / "juno.yaml"]}
    name = request.profile or request.board
    path = built_in.get(name.lower(), Path(os.path.expanduser(name)))
    content = read_file("PROFILE", path)
    # Not `plan`, which would hold this machine to what the profile expects of the board.
    command = [str(host_agent.absolute()), "list", f"--profile={path.absolute()}"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise UsageError(f"PROFILE: the agent refuses it:\n{done.stderr.rstrip()}")
    return recordings.of_profile(content, path.parent)


def _device_tree(path: Path) -> bytes:
    tree = read_file("DTB", path)
    if not tree.startswith(DTB_MAGIC):
        raise UsageError(f"DTB: {path} is not a compiled device tree")
    if int.from_bytes(tree[4:8]) > len(tree):
        raise UsageError(f"DTB: {path} is cut short")
    return tree


def _kernel(request: Request) -> tuple[Linux, dict[str, bytes]]:
    """The kernel, and the shim module if the kernel is Debian's."""
    if request.kernel_image:
        return linux.read(request.kernel_image, request.modules), {}
    debian = kernel.fetch(request.kernel or Machine.kernel)
    found = linux.read(debian.image, request.modules or debian.module_dir)
    if "coresight_tmc" not in found.modules.files:
        found.modules.files["coresight_tmc"] = debian.tmc_driver()
    return found, {"shim": shim(debian).read_bytes()}


def _initramfs(
    request: Request,
    program: bytes,
    own: recordings.BoardProfile,
    modules: dict[str, bytes],
    dtb: bytes | None,
) -> bytes:
    # The shim stops a board that lacks the plugin, so it looks for the plugin
    # only if the device tree has the plugin's SPE node.
    shim_options = [f"mailboxes={topology.MAILBOXES:#x}"] if dtb and PLUGIN_DEVICE in dtb else []
    image = machine.initramfs(modules, {"shim": shim_options})
    image.file("/init", program, 0o755)
    # With no profile in the image, a Juno's `compatible` picks the profile of its revision.
    if request.profile or request.board != "juno":
        image.file(agent.PROFILE, own.profile)

    fetched = recordings.fetched(RECORDINGS)
    for place, path in (fetched | own.files).items():
        image.file(place, path.read_bytes())
    if not fetched:
        say("no recordings are cached, so their cases will skip; `sightline fetch` gets them")
    return _gzip(bytes(image))


def _gzip(data: bytes) -> bytes:
    return gzip.compress(data, compresslevel=6, mtime=0)


def _fit_script(board: Board, command_line: str, has_dtb: bool) -> str:
    """The FIT must lie clear of the place to which its kernel unpacks."""
    at = "${ramdisk_addr_r}" if board.ram is None else f"{board.ram + board.fit_offset:#x}"
    boot = at if has_dtb else f"{at}#conf {at}#conf ${{fdtcontroladdr}}"
    return (
        f"setenv bootargs '{command_line}'\n"
        f"load ${{devtype}} ${{devnum}}:${{distro_bootpart}} {at} sightline.itb && bootm {boot}\n"
    )


def _extlinux(command_line: str, has_dtb: bool) -> bytes:
    lines = ["kernel /Image", "initrd /initramfs.cpio.gz", f"append {command_line}"]
    lines += ["fdt /board.dtb"] if has_dtb else []
    return "\n\t".join(["default sightline\nlabel sightline", *lines]).encode() + b"\n"


def _fill(out: Path, request: Request, program: bytes, own: recordings.BoardProfile) -> None:
    board = BOARDS[request.board]
    line, disk_line = _command_line(request), _command_line(request, DISK_ARGUMENTS)
    dtb = _device_tree(request.dtb) if request.dtb else None
    if dtb and b"arm,scmi" in dtb:
        platform = {
            symbol: built for symbol, built in board.platform.items() if "SCPI" not in symbol
        }
        board = replace(board, platform=platform | SCMI)
    found, ours = _kernel(request)
    expected = needs.of_profile(own.profile)
    modules = ours | needs.modules(found, board, expected, request.extra_modules)
    needs.report(found, board, expected)
    initramfs = _initramfs(request, program, own, modules, dtb)

    files = {"Image": found.image, "initramfs.cpio.gz": initramfs}
    files |= {"board.dtb": dtb} if dtb else {}
    for name, content in files.items():
        (out / name).write_bytes(content)
    if request.is_juno:
        tree = out / "board.dtb" if dtb else None
        juno.build(out, out / "initramfs.cpio.gz", out / "Image", tree, request.images_txt)
    menu = {"extlinux/extlinux.conf": _extlinux(disk_line, bool(dtb))}
    formats.disk(out / "disk.img", files | menu | {"profile.yaml": own.profile})
    formats.script(out / "boot.scr", _fit_script(board, line, bool(dtb)))
    if board.ram is None:
        formats.fit(out / "sightline.itb", found.image, None, initramfs, dtb)
        return
    packed, load = _gzip(found.image), board.ram + KERNEL_OFFSET + found.text_offset
    formats.fit(out / "sightline.itb", packed, load, initramfs, dtb)
    if board.fastboot_page and dtb:
        free = formats.round_up(load + found.size_in_memory, 2 * MIB)
        lines = {"boot.img": _command_line(request, LAVA_ARGUMENTS), "boot-tap.img": line}
        ramdisk, page = out / "initramfs.cpio.gz", board.fastboot_page
        for name, words in lines.items():
            formats.fastboot(out / name, packed + dtb, ramdisk, words, page, load, free)


def _write_checksums(out: Path) -> None:
    lines = [
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to(out)}\n"
        for path in sorted(filter(Path.is_file, out.rglob("*")))
    ]
    (out / "SHA256SUMS").write_text("".join(lines))


def _check_outside(out: Path, inputs: Iterable[Path]) -> None:
    for path in inputs:
        if path.resolve().is_relative_to(out.resolve()):
            raise UsageError(f"{path} is in the directory that this build replaces; move it out")


def build(request: Request, agent_path: Path, host_agent: Path, parent: Path) -> Path:
    """The board's directory is replaced whole, and only by a build that has succeeded."""
    if request.board not in BOARDS:
        problem = f"no board is called {request.board!r}" if request.board else "BOARD= is missing"
        raise UsageError(f"{problem}; choose from {', '.join(BOARDS)}")
    out = parent.absolute() / request.board
    inputs = [value for value in astuple(request) if isinstance(value, Path)]
    _check_outside(out, [*inputs, Path(os.path.expanduser(request.profile))])
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".partial-") as scratch:
        partial = Path(scratch) / request.board
        partial.mkdir()
        try:
            _check(request)
            own = _profile(request, host_agent)
            _check_outside(out, own.files.values())
            _fill(partial, request, agent.read_program(agent_path), own)
        except Exception:
            if out.exists():
                say(f"{out} still holds the images of an earlier build")
            raise
        _write_checksums(partial)
        if out.exists():
            shutil.rmtree(out)
        partial.rename(out)
    if request.is_virtual and Machine(request.board).topology.has_trace_hardware:
        say(f"{request.board} shows trace hardware only with the QEMU plugin: see docs/flashing.md")
    return out
