# SPDX-License-Identifier: MIT
"""Checks what the user gave, and fills a directory with the board's images."""

import gzip
import hashlib
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from pathlib import Path

from board import kernel, recordings
from board.host import UsageError, say
from board.images import boards, formats, juno, linux, needs, uboot
from board.images.boards import Board
from board.images.devicetree import Tree
from board.images.formats import MIB
from board.images.linux import Linux, read_file
from board.virtual import agent, machine, topology
from board.virtual.build import shim
from board.virtual.machine import Machine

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
        return self.board.lower() in topology.BOARDS


def _check(request: Request, board: Board) -> None:
    if not request.kernel_image and not request.is_virtual:
        raise UsageError(f"{request.board} needs KERNEL_IMAGE=, your arm64 Image or Image.gz")
    if request.kernel and (request.kernel_image or request.kernel not in kernel.KERNELS):
        known = " or ".join(kernel.KERNELS)
        raise UsageError(f"KERNEL is Debian's {known}; give either that or KERNEL_IMAGE")
    if board.fastboot_page and not request.dtb:
        raise UsageError(f"{request.board} needs DTB=: fastboot supplies no device tree")
    if request.images_txt and not board.juno_flash:
        raise UsageError("IMAGES_TXT is for a Juno")
    if not re.fullmatch(r"[ -~]*", request.args) or re.search(r"['$\\]", request.args):
        raise UsageError("ARGS: a boot loader passes on only ASCII, without ' $ or \\")
    if request.args.count('"') % 2:
        raise UsageError("ARGS: a double quote is not closed")
    unquoted = re.sub(r'"[^"]*"', "", request.args).split()
    first_dash = next((word for word in unquoted if word.startswith("-")), "--")
    if first_dash != "--":
        raise UsageError("ARGS goes on the kernel's command line: write sightline.KEY=VALUE")


def _command_line(request: Request, board: Board, purpose: str = "") -> str:
    words = (
        f"console={board.console}" if board.console else "",
        # Kernel warnings still show, but its chatter does not land in the middle of the TAP.
        "loglevel=5",
        *(machine.SHIM_ARGUMENTS if request.is_virtual else ()),
        *(purpose, request.args),
    )
    line = " ".join(filter(None, words))
    if len(line) > MAX_COMMAND_LINE:
        raise UsageError(f"ARGS: the command line would pass {MAX_COMMAND_LINE} bytes")
    return line


def _profile(option: str, name: str, host_agent: Path) -> bytes:
    path = boards.profile_path(name)
    content = read_file(option, path)
    # Not `plan`, which would hold this machine to what the profile expects of the board.
    command = [str(host_agent.absolute()), "list", f"--profile={path.absolute()}"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise UsageError(f"{option}: the agent refuses it:\n{done.stderr.rstrip()}")
    return content


def _described(request: Request, host_agent: Path) -> tuple[Board, recordings.BoardProfile]:
    """BOARD says how to boot, and is also the profile unless PROFILE is given."""
    content = _profile("BOARD", request.board, host_agent)
    board = boards.read(boards.profile_path(request.board))
    if request.profile:
        content = _profile("PROFILE", request.profile, host_agent)
        if board == Board() and boards.section(content, "image"):
            say(f"warning: the image: section of {request.profile} counts only if that is BOARD=")
    beside = boards.profile_path(request.profile or request.board).parent
    return board, recordings.of_profile(content, beside)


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
    if request.profile or request.board.lower() != "juno":
        image.file(agent.PROFILE, own.profile)

    fetched = recordings.fetched(RECORDINGS)
    for place, path in (fetched | own.files).items():
        image.file(place, path.read_bytes())
    if not fetched:
        say("no recordings are cached, so their cases will skip; `sightline fetch` gets them")
    return _gzip(bytes(image))


def _gzip(data: bytes) -> bytes:
    return gzip.compress(data, compresslevel=6, mtime=0)


def _fastboot(out: Path, request: Request, board: Board, found: Linux, payload: bytes) -> None:
    assert board.ram is not None
    load = board.ram + KERNEL_OFFSET + found.text_offset
    free = formats.round_up(load + found.size_in_memory, 2 * MIB)
    for name, purpose in {"boot.img": LAVA_ARGUMENTS, "boot-tap.img": ""}.items():
        line, ramdisk = _command_line(request, board, purpose), out / "initramfs.cpio.gz"
        formats.fastboot(out / name, payload, ramdisk, line, board.fastboot_page, load, free)
    room = board.fastboot_tree - board.ram
    if board.fastboot_tree and found.size_in_memory > room:
        say(
            f"warning: boot.img and boot-tap.img may not boot: the kernel takes "
            f"{found.size_in_memory / MIB:.1f} MiB, and this board's fastboot loader leaves it "
            f"{room // MIB} MiB; build a smaller kernel, or boot disk.img from U-Boot"
        )


def _fill(
    out: Path, request: Request, board: Board, program: bytes, own: recordings.BoardProfile
) -> None:
    line, disk_line = _command_line(request, board), _command_line(request, board, DISK_ARGUMENTS)
    tree = Tree(request.dtb) if request.dtb else None
    dtb = tree.blob if tree else None
    found, ours = _kernel(request)
    needed = needs.find(found, board, tree, own.profile, request.args, request.extra_modules)
    initramfs = _initramfs(request, program, own, ours | needed.modules(), dtb)
    needed.report()

    files = {"Image": found.image, "initramfs.cpio.gz": initramfs}
    files |= {"board.dtb": dtb} if dtb else {}
    for name, content in files.items():
        (out / name).write_bytes(content)
    if board.juno_flash:
        copy = out / "board.dtb" if dtb else None
        juno.build(out, out / "initramfs.cpio.gz", out / "Image", copy, request.images_txt)
    files[uboot.MENU] = uboot.menu(disk_line, bool(dtb))
    files["boot.scr"] = formats.script(uboot.disk_script(board, found, disk_line, bool(dtb)))
    formats.disk(out / "disk.img", files | {"profile.yaml": own.profile})
    (out / "boot.scr").write_bytes(formats.script(uboot.fit_script(board, line, bool(dtb))))
    if board.ram is None:
        formats.fit(out / "sightline.itb", found.image, None, initramfs, dtb)
        return
    packed, load = _gzip(found.image), board.ram + KERNEL_OFFSET + found.text_offset
    formats.fit(out / "sightline.itb", packed, load, initramfs, dtb)
    if board.fastboot_page and dtb:
        _fastboot(out, request, board, found, packed + dtb)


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
    out = parent.absolute() / boards.folder_name(request.board)
    inputs = [value for value in astuple(request) if isinstance(value, Path)]
    _check_outside(out, [*inputs, *map(boards.profile_path, (request.board, request.profile))])
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".partial-") as scratch:
        partial = Path(scratch) / out.name
        partial.mkdir()
        try:
            board, own = _described(request, host_agent)
            _check(request, board)
            _check_outside(out, own.files.values())
            _fill(partial, request, board, agent.read_program(agent_path), own)
        except Exception:
            if out.exists():
                say(f"{out} still holds the images of an earlier build")
            raise
        _write_checksums(partial)
        if out.exists():
            shutil.rmtree(out)
        partial.rename(out)
    if request.is_virtual and Machine(out.name).topology.has_trace_hardware:
        say(f"{out.name} shows trace hardware only with the QEMU plugin: see docs/flashing.md")
    return out
