# SPDX-License-Identifier: MIT
"""A Juno's ramdisk and its place in NOR flash, and our LAVA job for it on QEMU's U-Boot."""

import re
import struct
import time
import zlib
from pathlib import Path

import pytest

from board import kernel
from board.host import UsageError
from board.images import juno
from tests.support import backports
from tests.support.harness import ROOT, on_host
from tests.support.lava import dispatcher, uboot

KIB, MIB = 1 << 10, 1 << 20
# Address, file, name, size. The last one's address is as the CPUs see it.
FIRMWARE = [
    (0x00000000, "fip.bin", None, 2 * MIB + 5),
    (0x03EC0000, "bl1.bin", None, 60 * KIB),
    (0x00500000, "Image", "norkern", 9 * MIB),
    (0x03000000, "juno.dtb", "board.dtb", 26 * KIB),
    (0x03100000, "selftest", None, 300 * KIB),
    (0x03E40000, "scp_bl1.bin", None, 9 * KIB),
    (0x0BFC0000, "blank.img", "BOOTENV", 192 * KIB),
]
WITH_SLOT = [*FIRMWARE, (0x02800000, "initrd.img", "ramdisk.img", MIB)]


def sized(path, size):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.truncate(size)
    return path


def card(directory, layout, files=True):
    lines = ["TITLE: a test card", "[IMAGES]", f"TOTALIMAGES: {len(layout)}  ;at most: 32"]
    for n, (address, file, name, size) in enumerate(layout):
        lines += ["", f"NOR{n}UPDATE: AUTO", f"NOR{n}ADDRESS: 0x{address:08X}  ;where: here"]
        lines += [f"NOR{n}FILE: \\SOFTWARE\\{file} ;what", *[f"NOR{n}NAME: {name}"] * bool(name)]
        if files:
            sized(directory / "card/SOFTWARE" / file, size)
    images_txt = sized(directory / "card/SITE1/HBI0262C/images.txt", 0)
    images_txt.write_text("\n".join([*lines, ";NOR0ADDRESS: 0x01000000", ""]))
    return images_txt


def build(directory, images_txt, ramdisk=MIB, kernel=20 * MIB, dtb=30 * KIB) -> dict[str, str]:
    inputs = {"initramfs": ramdisk, "kernel": kernel, "dtb": dtb}
    paths = [size and sized(directory / name, size) for name, size in inputs.items()]
    juno.build(directory, *paths, images_txt)
    return dict(
        re.findall(r"^([^;\s]+): (.*)$", (directory / juno.ENTRIES).read_text(), re.MULTILINE)
    )


def test_the_ramdisk_has_u_boots_header_and_does_not_depend_on_the_time(tmp_path, monkeypatch):
    data = bytes(range(251))
    (tmp_path / "initramfs").write_bytes(data)
    images = []
    for now in (1, int(time.time())):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(now))
        juno.build(tmp_path, tmp_path / "initramfs", sized(tmp_path / "Image", MIB), None, None)
        images.append((tmp_path / "ramdisk.img").read_bytes())
    assert images[0] == images[1]
    linux, arm64, ramdisk, uncompressed = 5, 22, 3, 0
    assert struct.unpack_from(">I4xII8xI4B", images[0]) == (
        *(0x27051956, 0, len(data), zlib.crc32(data)),
        *(linux, arm64, ramdisk, uncompressed),
    )
    assert images[0][64:] == data


def test_without_the_users_file_the_address_is_left_open(tmp_path, capsys):
    assert build(tmp_path, None)["NOR<n>ADDRESS"] == "<address>"
    assert "Nothing was checked" in (tmp_path / juno.ENTRIES).read_text()
    assert "nothing was checked" in capsys.readouterr().err


def test_images_that_fit_keep_their_slots(tmp_path, capsys):
    images_txt = card(tmp_path, WITH_SLOT)
    before = images_txt.read_bytes()
    lines = build(tmp_path, images_txt)
    assert lines["TOTALIMAGES"] == "8"
    assert [[lines[f"NOR{n}{key}"] for key in ("ADDRESS", "FILE", "NAME")] for n in (2, 3, 7)] == [
        ["0x00500000", r"\SOFTWARE\Image", "norkern"],
        ["0x03000000", r"\SOFTWARE\juno.dtb", "board.dtb"],
        ["0x02800000", r"\SOFTWARE\initrd.img", "ramdisk.img"],
    ]
    assert (images_txt.read_bytes(), capsys.readouterr().err) == (before, "")


def test_a_new_entry_gets_the_next_number_and_free_sectors(tmp_path):
    lines = build(tmp_path, card(tmp_path, FIRMWARE))
    # A MiB and its header take five sectors, here the last below scp_bl1.bin.
    assert (lines["TOTALIMAGES"], lines["NOR7ADDRESS"]) == ("8", "0x03D00000")
    assert (lines["NOR7FILE"], lines["NOR7NAME"]) == (r"\SOFTWARE\ramdisk.img", "ramdisk.img")


@pytest.mark.parametrize(
    ("sizes", "moved"),
    [
        ({"ramdisk": 8 * MIB - KIB}, {}),
        ({"ramdisk": 8 * MIB - 64}, {7: "0x03600000"}),  # no room for the footer
        ({"kernel": 35 * MIB - KIB}, {}),
        ({"kernel": 35 * MIB}, {7: "0x03D00000"}),
        ({"dtb": MIB}, {3: "0x03D00000"}),
        ({"kernel": 44 * MIB, "dtb": 1}, {2: "0x004C0000", 3: "0x03E00000", 7: "0x03CC0000"}),
    ],
)
def test_an_image_moves_only_if_it_would_overlap(tmp_path, sizes, moved):
    lines = build(tmp_path, card(tmp_path, WITH_SLOT), **sizes)
    usual = {2: "0x00500000", 3: "0x03000000", 7: "0x02800000"}
    assert {n: lines[f"NOR{n}ADDRESS"] for n in usual} == usual | moved
    assert (tmp_path / juno.ENTRIES).read_text().count("erase the flash") == len(moved)


@pytest.mark.parametrize(
    ("sizes", "what"),
    [
        ({"kernel": 47 * MIB}, "kernel"),
        ({"kernel": 46 * MIB, "dtb": None}, "kernel"),
        ({"kernel": 40 * MIB, "dtb": 13 * MIB}, "device tree"),
        ({"ramdisk": 23 * MIB}, "ramdisk"),
    ],
)
def test_what_does_not_fit_is_refused_and_leaves_no_old_entry(tmp_path, sizes, what):
    images_txt = card(tmp_path, WITH_SLOT)
    build(tmp_path, images_txt)
    with pytest.raises(UsageError, match=rf"(?s)the {what} does not fit in NOR.*USB stick"):
        build(tmp_path, images_txt, **sizes)
    assert not (tmp_path / juno.ENTRIES).exists()
    assert not (tmp_path / juno.RAMDISK).exists()


def test_an_image_whose_file_is_absent_keeps_all_up_to_the_next(tmp_path, capsys):
    lines = build(tmp_path, card(tmp_path, FIRMWARE, files=False))
    assert lines["NOR7ADDRESS"] == "0x02EC0000"
    assumption = r"\SOFTWARE\selftest was not found; assumed to reach 0x03E40000"
    assert assumption in capsys.readouterr().err
    assert assumption in (tmp_path / juno.ENTRIES).read_text()


def test_an_entry_with_no_name_goes_by_its_file(tmp_path):
    layout = [(address, file, None, size) for address, file, _, size in FIRMWARE]
    lines = build(tmp_path, card(tmp_path, layout))
    assert (lines["NOR2NAME"], lines["NOR3NAME"], lines["TOTALIMAGES"]) == ("Image", "juno", "8")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text[text.index("TOTAL") :].encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace(";what", ";Größe").encode("cp1252"),
        lambda text: text.lower().encode(),
        lambda text: text.upper().encode(),
        lambda text: text.replace(": ", "\t:").replace("\n", " \n ").replace("0x", "").encode(),
        lambda text: f"{text}NOR8ADDRESS: 0x02800000\nNOR8FILE: uncounted\n".encode(),
    ],
)
def test_the_file_reads_the_same_however_it_was_saved(tmp_path, capsys, save):
    images_txt = card(tmp_path, WITH_SLOT)
    clean = build(tmp_path, images_txt)
    images_txt.write_bytes(save(images_txt.read_text()))
    saved = build(tmp_path, images_txt)
    for lines in (clean, saved):
        lines.update({key: value.lower() for key, value in lines.items() if key.endswith("FILE")})
    assert (saved, capsys.readouterr().err) == (clean, "")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("TOTALIMAGES", ";", "has no TOTALIMAGES"),
        ("TOTALIMAGES: 7", "TOTALIMAGES: 8", "has no NOR7ADDRESS"),
        ("TOTALIMAGES: 7", "TOTALIMAGES: all", "not a number"),
        ("0x03100000", "0x0310000O", "NOR4ADDRESS .* not a hexadecimal address"),
        ("0x03100000", "0x04000000", "NOR4ADDRESS .* outside the flash"),
        (";NOR0ADDRESS", "NOR0ADDRESS", "sets NOR0ADDRESS twice"),
        ("selftest", "ramdisk.img", "overwrite .*ramdisk.img, which NOR4FILE"),
        ("selftest", "IMAGE", "overwrite .*Image, which NOR4FILE"),
        pytest.param("TITLE", " " * MIB, "over 1 MiB", id="huge"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, old, new, message):
    images_txt = card(tmp_path, FIRMWARE)
    images_txt.write_text(images_txt.read_text().replace(old, new))
    with pytest.raises(UsageError, match=message):
        build(tmp_path, images_txt)


def test_a_missing_file_a_full_table_and_our_own_output_are_refused(tmp_path):
    with pytest.raises(UsageError, match="No such file"):
        build(tmp_path, tmp_path / "absent.txt")
    more = [(0x03200000 + n * 256 * KIB, f"{n}.bin", None, 1) for n in range(25)]
    with pytest.raises(UsageError, match="over 32 entries"):
        build(tmp_path, card(tmp_path, FIRMWARE + more))
    build(tmp_path, None)
    with pytest.raises(UsageError, match="the card's own"):
        build(tmp_path, tmp_path / juno.ENTRIES)
    assert (tmp_path / juno.ENTRIES).exists()


def test_a_stock_kernel_is_refused_with_the_room_that_there_is(tmp_path):
    size = kernel.fetch("6.12").image.stat().st_size
    # The addresses are from a release of meta-arm's images-r2.txt.
    layout = [
        (0x00000000, "fip.bin", None, MIB),
        (0x00500000, "Image", "norkern", MIB),
        (0x02900000, "juno-r2.dtb", "board.dtb", KIB),
        (0x029C0000, "hdlcdclk.dat", None, KIB),
        (0x02A00000, "selftest", None, KIB),
    ]
    room = (0x029C0000 - MIB - 256 * KIB) // KIB
    with pytest.raises(UsageError, match=rf"(?s)kernel does not fit in NOR.* is {room} KiB.*USB"):
        build(tmp_path, card(tmp_path, layout), kernel=size)


@pytest.fixture(scope="module")
def newest(tmp_path_factory) -> Path:
    """The images, with a kernel that reaches the address at which LAVA would put the tree."""
    files = (f"KERNEL_IMAGE={backports.image()}", f"MODULES={backports.root()}")
    assert backports.image().stat().st_size > 0x8300_0000 - 0x8008_0000
    # QEMU has none of the tracers that a Juno's profile expects. With no recordings it is quick.
    made = on_host(
        *("image", "BOARD=juno", *files, "PROFILE=juno-r2"),
        program=Path("make"),
        PERF_TEST_AUXTRACE_DECODER=str(tmp_path_factory.mktemp("none")),
    )
    assert made.status == 0, made.stderr
    return ROOT / "build/images/juno"


def in_lava(job, images) -> dispatcher.Outcome:
    try:
        return uboot.run(job, images)
    except dispatcher.Unavailable as error:
        pytest.skip(str(error))


@pytest.mark.soak
def test_doctor_runs_although_lava_appends_to_the_command_line(newest):
    job = dispatcher.load("juno")
    job["context"]["extra_kernel_args"] = "sightline.command=doctor sightline.end=wait"
    done = {"name": "doctor", "start": "Run /init", "end": r"# exit status \d", "pattern": "(?!)"}
    dispatcher.action(job, "test")["monitors"] = [done]
    outcome = in_lava(job, newest)
    assert re.search(r"Kernel command line: .*sightline.command=doctor .*ip=dhcp", outcome.console)
    said = outcome.console.partition("Run /init")[2]
    assert "# exit status 1" in said and "TAP version" not in said, outcome.console


@pytest.mark.soak
def test_the_lava_job_runs_to_its_end_on_u_boot(newest, tmp_path):
    outcome = in_lava(dispatcher.load("juno"), newest)
    assert outcome.error == "", outcome.console

    *results, summary = outcome.cases
    recorded = [(case["case"], case["result"]) for case in results]
    failures = sum(result == "fail" for _, result in recorded)
    assert (summary["case"], float(summary["measurement"])) == ("sightline_failures", failures)
    ran = dict.fromkeys(re.findall(r"# running: (\w+)", outcome.console))
    assert [name for name, _ in recorded] == list(ran)
    (tmp_path / "console.log").write_text(outcome.console)
    cases = on_host("collect", tmp_path / "console.log").cases
    assert recorded == [(name, case.outcome) for name, case in cases.items()]
    known = {("etm_present", "fail"), ("spe_memory", "skip"), ("unwind_attr", "pass")}
    assert known <= set(recorded), outcome.console
