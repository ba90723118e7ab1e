# SPDX-License-Identifier: MIT
"""
Images boot on QEMU's U-Boot once it has the settings of a real board's U-Boot, which are those of
include/configs/ in U-Boot's source. That tries the loader's layout, and no device of the board.
"""

import re
import shutil
from pathlib import Path

import pytest

from board import debian, kernel
from board.virtual import network
from tests.support import backports, images
from tests.support.harness import HOST_AGENT, ROOT
from tests.support.images import (
    MARKED_CONSOLE,
    image,
    on_disk,
    qemu_tree,
    serial,
    with_only_the_fit,
)

pytestmark = pytest.mark.soak

IN_PLACE = ("setenv fdt_high 0xffffffffffffffff", "setenv initrd_high 0xffffffffffffffff")
# A HiKey 960's RAM starts at 0 and QEMU's at 1 GiB, so its addresses are moved up by that much.
HIKEY960 = (
    "setenv ramdisk_addr_r; setenv pxefile_addr_r; setenv fdt_addr",
    "setenv fdt_addr_r 0x50000000; setenv kernel_addr_r 0x51000000; setenv scriptaddr 0x40120000",
    *IN_PLACE,
)
DB410C = (
    "setenv kernel_addr_r 0x81000000; setenv fdt_addr_r 0x83000000; setenv fdt_addr",
    "setenv ramdisk_addr_r 0x84000000; setenv scriptaddr 0x90000000",
    "setenv pxefile_addr_r 0x90100000; setenv initrd_high 0xffffffffffffffff",
)
ARGS = f"console=ttyAMA0 {MARKED_CONSOLE} sightline.only=unwind_attr"
SECOND_TRY = "Found U-Boot script /boot.scr"
LAST_TRY = "did not boot"


def build(directory: Path, board: str | Path, *settings: str, args: str = "") -> Path:
    """With Debian's newest kernel and QEMU's tree. QEMU's disk is not the board's."""
    settings = (
        *(f"BOARD={board}", f"KERNEL_IMAGE={backports.image()}", f"MODULES={backports.root()}"),
        *(f"DTB={qemu_tree(directory / 'qemu.dtb')}", "EXTRA_MODULES=virtio_mmio virtio_blk"),
        *("PROFILE=generic", f"ARGS={ARGS} {args}", *settings),
    )
    run = image(directory / "out", *settings, PERF_TEST_AUXTRACE_DECODER=str(directory))
    assert run.status == 0, run.stderr
    return directory / "out" / Path(board).stem


def boot(disk: Path, commands=(), release: str = debian.RELEASE):
    """Debian 12's U-Boot finds a disk by its distro scripts, as those of the two boards do."""
    return images.boot(disk, commands, images.u_boot(release))


def passed(run) -> bool:
    return (run.status, run.named("pass")) == (0, {"unwind_attr"})


def append_to_menu(disk: Path, words: str) -> None:
    menu = on_disk(disk, "mtype", "::extlinux/extlinux.conf").decode()
    edited = disk.with_name("extlinux.conf")
    edited.write_text(re.sub(r"append .*", rf"\g<0> {words}", menu))
    on_disk(disk, "mcopy", "-o", edited, "::extlinux/")


@pytest.fixture(scope="module")
def hikey960(tmp_path_factory) -> Path:
    directory = tmp_path_factory.mktemp("hikey960")
    profile = (ROOT / "configs/hikey960.yaml").read_text()
    assert "  ram: 0\n" in profile
    moved = profile.replace("  ram: 0\n", "  ram: 0x40000000\n").replace("ttyAMA6", "ttyAMA0")
    (directory / "moved.yaml").write_text(moved)
    folder = build(directory, directory / "moved.yaml", args='sightline.label="as --built"')
    assert (folder / "Image").stat().st_size > 49 << 20
    return folder


def test_a_hikey960_with_no_ramdisk_address_boots_the_edited_menu(hikey960, tmp_path):
    disk = Path(shutil.copy(hikey960 / "disk.img", tmp_path))
    append_to_menu(disk, "sightline.label=edited")
    run = boot(disk, HIKEY960)
    assert passed(run) and "edited" in run.tap
    assert SECOND_TRY in run.stderr and LAST_TRY not in run.stderr


def test_a_menu_too_long_for_u_boot_still_boots(hikey960, tmp_path):
    """A HiKey 960's U-Boot refuses an `append` of 256 bytes. QEMU's needs more."""
    disk = Path(shutil.copy(hikey960 / "disk.img", tmp_path))
    append_to_menu(disk, "x" * 2048)
    run = boot(disk, HIKEY960)
    assert passed(run) and "bootarg overflow" in run.stderr and LAST_TRY in run.stderr
    assert "as --built" in run.tap


def test_the_script_boots_under_u_boots_standard_boot(hikey960):
    assert passed(boot(hikey960 / "disk.img", HIKEY960, debian.NEWER_RELEASE))


def test_the_fit_boots_where_u_boot_would_leave_the_tree_in_place(hikey960, tmp_path):
    disk = Path(shutil.copy(hikey960 / "disk.img", tmp_path))
    with_only_the_fit(disk, hikey960)
    assert passed(boot(disk, HIKEY960))


def test_a_dragonboard_410c_boots_a_kernel_that_reaches_its_trees_address(tmp_path):
    run = boot(build(tmp_path, "db410c") / "disk.img", DB410C)
    assert passed(run) and "overlaps OS image" in run.stderr and SECOND_TRY in run.stderr


@pytest.mark.parametrize("route", ["disk", "fit"])
def test_a_board_whose_ram_is_unknown_boots_from_its_kernel_address(tmp_path, route):
    (tmp_path / "mine.yaml").write_text("board: mine")
    folder = build(tmp_path, tmp_path / "mine.yaml", "DTB=")
    if route == "fit":
        with_only_the_fit(folder / "disk.img", folder)
    # As on an i.MX8M, the address is not one at which Linux can run.
    assert passed(boot(folder / "disk.img", (*HIKEY960, "setenv kernel_addr_r 0x50480000")))


def test_the_disk_appears_once_the_module_of_its_supplier_has_loaded(tmp_path):
    debian = kernel.fetch("6.12")
    assert debian.config["REGULATOR_FIXED_VOLTAGE"] == "m"
    # QEMU gives its first virtio device the last address.
    changes = """/ {
        supply: supply { compatible = "regulator-fixed"; regulator-name = "disk"; };
        virtio_mmio@a003e00 { vdd-supply = <&supply>; };
    };"""
    settings = (f"KERNEL_IMAGE={debian.image}", f"MODULES={debian.root}", "EXTRA_MODULES=")
    tree = f"DTB={qemu_tree(tmp_path / 'supplied.dtb', changes)}"
    folder = build(tmp_path, "generic", *settings, tree, args="deferred_probe_timeout=600")
    run = boot(folder / "disk.img")
    assert passed(run) and "/disk/profile.yaml" in run.tap


def test_a_disk_with_no_driver_fails_one_case_and_the_rest_run(tmp_path):
    (tmp_path / "sd.yaml").write_text("image: {disk: mmc}")
    run = boot(build(tmp_path, tmp_path / "sd.yaml", "EXTRA_MODULES=") / "disk.img")
    assert (run.status, run.named("fail"), run.named("pass")) == (1, {"boot_disk"}, {"unwind_attr"})


def test_the_network_and_the_watchdog_that_args_asks_for_work(tmp_path, lab):
    collector = lab.start(HOST_AGENT, "collect", "tcp://127.0.0.1:0", "--runs", "1")
    port = int(collector.stderr.readline().rpartition(":")[2])
    args = f"{network.KERNEL_ARGUMENT} sightline.to=tcp://{network.HOST}:{port} sightline.watchdog"
    # No tree shows a watchdog on PCI.
    folder = build(tmp_path, "virtual-bare", "EXTRA_MODULES=i6300esb", args=args)
    shown = serial(folder / "disk.img", options=[*network.options(port), "-device", "i6300esb"])
    assert b"# exit status 0" in shown, shown.decode(errors="replace")
    assert "ok 1 unwind_attr" in collector.communicate(timeout=60)[0]
