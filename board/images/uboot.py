# SPDX-License-Identifier: MIT
"""What U-Boot is told: the disk's menu and script, and the script for the FIT."""

from board.images.boards import Board
from board.images.formats import MIB, round_up
from board.images.linux import Linux

MENU = "extlinux/extlinux.conf"
# From the start of RAM: clear of the place to which a FIT's kernel unpacks, and of most firmware.
LOAD_OFFSET = 256 * MIB
# Linux takes a kernel at a multiple of this, and a tree of up to this size.
BLOCK = 2 * MIB

_PARTITION = "${devtype} ${devnum}:${distro_bootpart}"


def menu(command_line: str, has_dtb: bool) -> bytes:
    lines = ["kernel /Image", "initrd /initramfs.cpio.gz", f"append {command_line}"]
    lines += ["fdt /board.dtb"] if has_dtb else []
    return "\n\t".join(["default sightline\nlabel sightline", *lines]).encode() + b"\n"


def _load_address(board: Board) -> int | None:
    """None if only the board's U-Boot knows where its RAM is."""
    if board.load_address is None and board.ram is not None:
        return board.ram + LOAD_OFFSET
    return board.load_address


def disk_script(board: Board, linux: Linux, command_line: str, has_dtb: bool) -> str:
    """
    U-Boot runs this if the menu fails with the board's own addresses. The menu gets a second try,
    as its command line may have been edited.
    """
    # The kernel may first move up to the next block.
    end = round_up(linux.text_offset + linux.size_in_memory, BLOCK) + BLOCK
    offsets = {"fdt_addr_r": end, "pxefile_addr_r": end + BLOCK, "ramdisk_addr_r": end + 2 * BLOCK}
    if (start := _load_address(board)) is None:
        lines = [f"setexpr {name} ${{kernel_addr_r}} + {at:#x}" for name, at in offsets.items()]
    else:
        offsets = {"kernel_addr_r": linux.text_offset} | offsets
        lines = [f"setenv {name} {start + at:#x}" for name, at in offsets.items()]

    files = {"Image": "kernel"} | ({"board.dtb": "fdt"} if has_dtb else {})
    files["initramfs.cpio.gz"] = "ramdisk"  # last, for ${filesize}
    loads = [f"load {_PARTITION} ${{{place}_addr_r}} {name}" for name, place in files.items()]
    tree = "${fdt_addr_r}" if has_dtb else "${fdtcontroladdr}"
    booti = f"booti ${{kernel_addr_r}} ${{ramdisk_addr_r}}:${{filesize}} {tree}"
    lines += [
        f"sysboot {_PARTITION} any ${{pxefile_addr_r}} /{MENU}",
        # Some U-Boots have no sysboot, and some take only 255 bytes of `append`.
        f"echo Sightline: {MENU} did not boot, so any edit to that file is ignored",
        f"setenv bootargs '{command_line}'",
        " && ".join([*loads, booti]),
    ]
    return "".join(f"{line}\n" for line in lines)


def fit_script(board: Board, command_line: str, has_dtb: bool) -> str:
    start = _load_address(board)
    at = "${kernel_addr_r}" if start is None else f"{start:#x}"
    boot = at if has_dtb else f"{at}#conf {at}#conf ${{fdtcontroladdr}}"
    return (
        # If these are all ones, U-Boot grows the tree where it lies, into the initramfs.
        "setenv fdt_high\n"
        "setenv initrd_high\n"
        f"setenv bootargs '{command_line}'\n"
        f"load {_PARTITION} {at} sightline.itb && bootm {boot}\n"
    )
