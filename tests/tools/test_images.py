# SPDX-License-Identifier: MIT
"""`make image`: what it builds boots through Debian's U-Boot, and bad input gets a clear error."""

import dataclasses
import gzip
import hashlib
import json
import lzma
import os
import re
import shutil
import struct
import tempfile
from pathlib import Path

import pytest
import yaml

from board import kernel
from board.host import UsageError
from board.images import boards
from tests.support.harness import ARM64_AGENT, ROOT, have_recordings, on_host, prove
from tests.support.images import (
    MARKED_CONSOLE,
    boot,
    image,
    modules_in,
    on_disk,
    output,
    unpack,
    with_only_the_fit,
)

RELEASE = "6.9.0-test"
FRAGMENTS = "".join(path.read_text() for path in sorted(ROOT.glob("board/config/*.config")))
CONFIG = f"# Linux/arm64 6.9.0 Kernel Configuration\nCONFIG_ARM64=y\n{FRAGMENTS}"
DECODE_CASE = "decode_sort_single_thread"


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def fake_image(config: str = "", mib: int = 1) -> bytes:
    header = struct.pack("<8xQQ32x4s4x", 0, mib << 20, b"ARM\x64")
    embedded = b"IKCFG_ST" + gzip.compress(config.encode()) + b"IKCFG_ED" if config else b""
    return header + f"Linux version {RELEASE} (a@b)\0".encode() + embedded


def fake_module(path: Path, depends: str = "", release: str = RELEASE, softdep: str = "") -> None:
    """It exports a symbol of its own name, and uses those of the modules that it depends on."""
    source = f"""
        .data; .quad {depends or 0}
        .section __ksymtab_strings; .asciz "{kernel.module_name(path.name)}"
        .section .modinfo; .asciz "", "depends={depends}", "vermagic={release} SMP aarch64"
        .asciz "softdep={softdep}"
    """
    with tempfile.NamedTemporaryFile() as built:
        output("aarch64-linux-gnu-as", "-o", built.name, input=source.encode())
        code = Path(built.name).read_bytes()
    packers = {".xz": lzma.compress, ".gz": gzip.compress}
    # kmod 34 reads only frames that state their size, as those of a kernel's build do.
    packers[".zst"] = lambda plain: output("zstd", f"--stream-size={len(plain)}", input=plain)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(packers.get(path.suffix, bytes)(code))


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Builds in a folder that holds a fake kernel and a device tree, with no recordings."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PERF_TEST_AUXTRACE_DECODER", str(tmp_path / "none"))
    Path("Image").write_bytes(fake_image())
    Path("a.dtb").write_bytes(output("dtc", "-O", "dtb", input=b"/dts-v1/; / {};"))
    return lambda *settings, **env: image(
        Path("out"), "BOARD=juno", "KERNEL_IMAGE=Image", *settings, **env
    )


@pytest.fixture(scope="module")
def bare(tmp_path_factory) -> Path:
    out = tmp_path_factory.mktemp("images")
    args = f"ARGS={MARKED_CONSOLE} sightline.only=unwind_attr,{DECODE_CASE}"
    run = image(out, "BOARD=virtual-bare", args)
    assert run.status == 0 and "warning" not in run.stderr, run.stderr
    return out / "virtual-bare"


def test_the_disk_boots_and_obeys_an_edited_profile(bare, tmp_path):
    disk = Path(shutil.copy(bare / "disk.img", tmp_path))
    first = boot(disk)
    assert first.status == 0 and prove(first.tap, tmp_path)
    assert first.cases["unwind_attr"].outcome == "pass"
    assert re.search(r"^# profile: .*/disk/profile.yaml", first.tap, re.MULTILINE)
    assert sha256(disk) == sha256(bare / "disk.img")

    edit = "cases:\n  unwind_attr:\n    skip: edited on the stick\n"
    text = on_disk(disk, "mtype", "::profile.yaml").decode() + edit
    (tmp_path / "profile.yaml").write_text(text, newline="\r\n")
    on_disk(disk, "mcopy", "-o", tmp_path / "profile.yaml", "::")
    edited = sha256(disk)
    assert boot(disk).cases["unwind_attr"].reason == "edited on the stick"
    assert sha256(disk) == edited


def test_the_fit_boots_with_its_own_profile_and_recordings(bare, tmp_path):
    disk = Path(shutil.copy(bare / "disk.img", tmp_path))
    with_only_the_fit(disk, bare)
    run = boot(disk)
    assert run.status == 0 and prove(run.tap, tmp_path)
    assert re.search(r"^# profile: .*/etc/sightline/profile.yaml", run.tap, re.MULTILINE)
    assert run.cases["unwind_attr"].outcome == "pass"
    if have_recordings():
        assert len(run.cases) > 1 and run.named("pass") == set(run.cases)


@pytest.mark.parametrize("board", ["juno", "db410c"])
def test_two_builds_are_the_same(build, board):
    settings = (f"BOARD={board}", "DTB=a.dtb")
    assert build(*settings).status == 0
    first = Path("out", board, "SHA256SUMS").read_text()
    os.utime("Image", (1, 1))
    Path("out").rename("elsewhere")
    output("sleep", "2")  # FAT counts in twos
    assert build(*settings, TZ="Asia/Tokyo", SOURCE_DATE_EPOCH="1234567890").status == 0
    assert Path("out", board, "SHA256SUMS").read_text() == first


@pytest.mark.parametrize("board", ["juno", *sorted(p.stem for p in ROOT.glob("configs/*.yaml"))])
def test_every_board_builds_and_the_fragments_satisfy_it(build, board):
    Path("Image").write_bytes(gzip.compress(fake_image(CONFIG)))
    run = build(f"BOARD={board}", "DTB=a.dtb")
    assert run.status == 0 and "CONFIG_" not in run.stderr, run.stderr
    assert "checked the config inside Image" in run.stderr
    assert ("plugin" in run.stderr) == (board.startswith("virtual") and board != "virtual-bare")
    out = Path("out", board)
    checked = output("sha256sum", "--check", "SHA256SUMS", cwd=out).decode()
    names = {path.name for path in out.iterdir()} - {"SHA256SUMS"}
    assert set(re.findall(r"(.*): OK", checked)) == names
    assert names >= {"initramfs.cpio.gz", "sightline.itb", "disk.img"}
    assert ("ramdisk.img" in names) == board.startswith("juno")
    assert ("boot.img" in names) == board.startswith("db")
    files = unpack(out / "initramfs.cpio.gz")
    assert files["init"] == ARM64_AGENT.read_bytes()
    profile = None if board == "juno" else (ROOT / f"configs/{board}.yaml").read_bytes()
    assert files.get("etc/sightline/profile.yaml") == profile
    assert on_disk(out / "disk.img", "mtype", "::board.dtb") == Path("a.dtb").read_bytes()


def test_the_juno_disk_suits_every_revision(build):
    assert build().status == 0
    ours = yaml.safe_load(on_disk(Path("out/juno/disk.img"), "mtype", "::profile.yaml"))
    for path in ROOT.glob("configs/juno-r*.yaml"):
        assert yaml.safe_load(path.read_text())["expect"] == ours["expect"]


def test_a_dragonboard_has_an_image_for_lava_and_one_for_a_person(build):
    assert build("BOARD=db845c", "DTB=a.dtb", "ARGS=sightline.only=etm_*").status == 0
    lava = b"sightline.format=lava sightline.to=kmsg sightline.end=wait"
    for name in ("boot.img", "boot-tap.img"):
        data = Path("out/db845c", name).read_bytes()
        magic, size, _, ramdisk_size, _, _, _, _, page, version = struct.unpack_from("<8s9I", data)
        assert (magic, page, version) == (b"ANDROID!", 4096, 0)
        line = data[64:576].rstrip(b"\0")
        assert line.startswith(b"console=ttyMSM0") and line.endswith(b" sightline.only=etm_*")
        assert (lava in line) == (name == "boot.img")
        packed, tree = data[page : page + size], Path("a.dtb").read_bytes()
        assert packed.endswith(tree) and gzip.decompress(packed[: -len(tree)]) == fake_image()
        ramdisk = data[page + size + -size % page :][:ramdisk_size]
        assert ramdisk == Path("out/db845c/initramfs.cpio.gz").read_bytes()


@pytest.mark.parametrize("given", ["root", f"root/lib/modules/{RELEASE}"])
def test_just_the_modules_needed_go_in_unpacked_and_in_order(build, given):
    directory = Path(f"root/lib/modules/{RELEASE}/kernel")
    fake_module(directory / "coresight-etm4x.ko.zst", "coresight,helper")
    fake_module(directory / "coresight.ko.xz")
    fake_module(directory / "helper.ko.gz")
    fake_module(directory / "coresight-tmc.ko", "coresight", softdep="pre: soft")
    fake_module(directory / "soft.ko")
    fake_module(directory / "arm_spe_pmu.ko")
    fake_module(directory / "my-phy.ko", "helper")
    assert build(f"MODULES={given}", "DTB=a.dtb", "EXTRA_MODULES=my-phy.ko,soft").status == 0
    files = unpack(Path("out/juno/initramfs.cpio.gz"))
    names = modules_in(Path("out/juno"))
    assert sorted(names[:2]) == ["coresight", "helper"]
    assert names[2:] == ["coresight_etm4x", "soft", "coresight_tmc", "my_phy"]
    assert all(files[f"lib/modules/{name}.ko"].startswith(b"\x7fELF") for name in names)


@pytest.mark.parametrize(
    "place", ["", ".config", "config", f"config-{RELEASE}", "root/boot/config-x"]
)
def test_each_missing_symbol_is_named(build, place):
    config = CONFIG.replace("CONFIG_CORESIGHT_SOURCE_ETM4X=y", "").replace("TMC=y", "TMC=m")
    config = config.replace("CONFIG_ARM_SPE_PMU=y", "").replace("VFAT_FS=y", "VFAT_FS=m")
    fake_module(Path(f"root/lib/modules/{RELEASE}/vfat.ko"))
    Path("root/boot").mkdir()
    if place:
        Path(place).write_text(config, newline="\r\n")
    else:
        Path("Image").write_bytes(fake_image(config))
    run = build("MODULES=root")
    assert run.status == 0
    assert re.findall(r"warning: (.*);", run.stderr) == [
        "CONFIG_CORESIGHT_SOURCE_ETM4X is not set",
        "CONFIG_CORESIGHT_LINK_AND_SINK_TMC=m, but MODULES has no coresight_tmc.ko",
    ]


def test_the_users_profile_decides_what_is_needed(build):
    Path(".config").write_text(CONFIG.replace("CONFIG_ARM_SPE_PMU=y", ""))
    Path("my $(board).yaml").write_text("Expect:\n  SPE: Y\n", encoding="utf-16", newline="\r\n")
    run = build("PROFILE=my $(board).yaml")
    assert "CONFIG_ARM_SPE_PMU is not set; the profile needs it" in run.stderr
    files = unpack(Path("out/juno/initramfs.cpio.gz"))
    assert files["etc/sightline/profile.yaml"] == Path("my $(board).yaml").read_bytes()


def test_the_profiles_recordings_go_where_both_copies_of_it_say(build):
    Path("lab/boot").mkdir(parents=True)
    for name in ("perf.data", "perf.data.inject", "notes.txt"):
        Path("lab/boot", name).write_text(f"boot's {name}")
    Path("lab/board.yaml").write_text("recordings: {boot: boot}")
    assert build("PROFILE=lab/board.yaml").status == 0
    files = unpack(Path("out/juno/initramfs.cpio.gz"))
    profile = on_disk(Path("out/juno/disk.img"), "mtype", "::profile.yaml")
    assert files["etc/sightline/profile.yaml"] == profile
    directory = Path(yaml.safe_load(profile)["recordings"]["boot"])
    carried = {Path(x).name: data for x, data in files.items() if Path("/", x).parent == directory}
    assert carried == {
        name: f"boot's {name}".encode() for name in ("perf.data", "perf.data.inject")
    }

    Path("lab/boot").rename("out/juno/boot")
    Path("lab/board.yaml").write_text("recordings: {boot: ../out/juno/boot}")
    assert "move it out" in build("PROFILE=lab/board.yaml").stderr
    assert Path("out/juno/boot/perf.data").exists()


def test_another_kernels_config_is_not_believed(build):
    Path(".config").write_text(CONFIG.replace("6.9.0", "6.1.0"))
    Path("config-6.9.0-other").write_text(CONFIG)
    run = build()
    assert run.status == 0 and "no kernel config could be read" in run.stderr


ERRORS = {
    "KERNEL_IMAGE=": "juno needs KERNEL_IMAGE=",
    "KERNEL_IMAGE=absent": "cannot read absent: No such file",
    "KERNEL_IMAGE=bzImage": "is an x86 kernel, not an arm64 Image",
    "KERNEL_IMAGE=a.dtb": "is not an arm64 Image",
    "KERNEL_IMAGE=cut.gz": "cut.gz is damaged",
    "KERNEL=Image": "give either that or KERNEL_IMAGE",
    "DTB=absent": "DTB: cannot read absent",
    "DTB=Image": "not a compiled device tree",
    "MODULES=absent": "absent is not a directory",
    "MODULES=empty": "holds no modules",
    "MODULES=old": f"is for Linux 6.1.0, but the kernel is {RELEASE}",
    "MODULES=old/lib/modules/6.1.0": f"is for Linux 6.1.0, but the kernel is {RELEASE}",
    "MODULES=mixed": "vfat.ko is for Linux 6.1.0",
    "MODULES=partial": "has no module fat, which vfat needs",
    "MODULES=damaged": "vfat.ko.xz is damaged",
    "EXTRA_MODULES=sky2": "give MODULES= too, to find sky2.ko",
    "PROFILE=absent": "PROFILE: cannot read absent",
    "PROFILE=typo.yaml": "did you mean aux_per_cpu?",
    "IMAGES_TXT=absent": "absent: No such file",
    "ARGS=a\nb": "only ASCII",
    "ARGS='; reset; '": "only ASCII",
    'ARGS=a="b': "not closed",
    "ARGS=--only etm_*": "write sightline.KEY=VALUE",
    f"ARGS={'x' * 500}": "would pass 490 bytes",
}


@pytest.mark.parametrize("setting", ERRORS, ids=lambda setting: setting[:30])
def test_bad_input_is_named_and_loses_nothing(build, setting):
    Path("bzImage").write_bytes(bytes(0x202) + b"HdrS")
    Path("cut.gz").write_bytes(gzip.compress(fake_image())[:-9])
    Path("typo.yaml").write_text("budget: {aux_per_cup: 16K}")
    fake_module(Path("old/lib/modules/6.1.0/unused.ko"), release="6.1.0")
    fake_module(Path("mixed/coresight.ko"))
    fake_module(Path("mixed/vfat.ko"), release="6.1.0")
    fake_module(Path("partial/vfat.ko"), "fat")
    for directory in ("empty", "damaged", "out/juno"):
        Path(directory).mkdir(parents=True)
    Path("damaged/vfat.ko.xz").write_text("not xz")
    Path("out/juno/disk.img").write_text("from an earlier build")
    run = build(setting)
    assert run.status and ERRORS[setting] in run.stderr and "Traceback" not in run.stderr
    assert [path.name for path in Path("out").rglob("*")] == ["juno", "disk.img"]
    assert Path("out/juno/disk.img").read_text() == "from an earlier build"


def test_a_board_is_checked_for_what_it_takes(build):
    assert "needs DTB=" in build("BOARD=db410c").stderr
    assert "IMAGES_TXT is for a Juno" in build("BOARD=fvp", "IMAGES_TXT=Image").stderr
    assert "choose from db410c" in build("BOARD=..").stderr
    assert "BOARD=my-board.yaml" in build("BOARD=...yaml").stderr


def test_a_kernel_too_large_for_the_410cs_fastboot_draws_a_warning(build):
    """Qualcomm's LK puts the tree 30 MiB into RAM."""
    for mib in (29, 31):
        Path("Image").write_bytes(fake_image(mib=mib))
        said = build("BOARD=db410c", "DTB=a.dtb").stderr
        assert ("takes 31.0 MiB, and this board's fastboot loader leaves it 30" in said) == (
            mib > 30
        )
        assert ("may not boot" in said) == (mib > 30)


def test_a_board_of_the_users_is_one_file_with_a_folder_of_its_own(build):
    text = "Image:\n  Console: ttymxc1,115200\n  load-address: 0x48000000\n"
    Path("My Board.YAML").write_text(text, encoding="utf-8-sig", newline="\r\n")
    Path("other.yml").write_text("image: juno-r2")
    assert build("BOARD=My Board.YAML").status == build("BOARD=other.yml").status == 0
    assert sorted(path.name for path in Path("out").iterdir()) == ["My Board", "other"]
    script = Path("out/My Board/boot.scr").read_bytes()
    assert b"console=ttymxc1,115200 " in script and b"bootm 0x48000000" in script
    assert Path("out/other/ramdisk.img").exists()
    assert "counts only if that is BOARD=" in build("BOARD=generic", "PROFILE=other.yml").stderr


def test_an_odd_name_stays_text_and_ram_may_start_above_4_gib(build):
    name = "-a:b @@1M $(c) 'é'*"
    Path(f"{name}.yaml").write_text("image: {ram: 0x880000000, juno_flash: true}")
    run = build(f"BOARD={name}.yaml")
    assert run.status == 0, run.stderr
    fit = Path("out", name, "sightline.itb")
    assert output("fdtget", "-t", "x", fit, "/images/kernel", "load").split() == [b"8", b"80400000"]


@pytest.mark.parametrize(
    ("section", "problem"),
    [
        ("{consol: ttyS0}", "image.consol: unknown key; the keys are console, ram"),
        ('{console: "a\'; reset"}', "image.console: expected a console"),
        ("{ram: 2G}", "image.ram: expected an address"),
        ("{disk: floppy}", "image.disk: expected some of mmc, usb"),
        ("{drivers: [sky2]}", "image.drivers: expected symbols"),
        ("{fastboot_page: 2048}", "needs image.ram"),
        ("juno-r9", "or the name of a built-in board"),
    ],
)
def test_a_bad_image_section_is_named(tmp_path, section, problem):
    (tmp_path / "mine.yaml").write_text(f"image: {section}")
    with pytest.raises(UsageError, match=problem):
        boards.read(tmp_path / "mine.yaml")


def test_the_schema_and_the_page_have_the_keys_of_the_image_section():
    schema = json.loads((ROOT / "configs/profile.schema.json").read_text())["properties"]["image"]
    page = (ROOT / "docs/flashing.md").read_text()
    keys = [field.name for field in dataclasses.fields(boards.Board)]
    assert list(schema["properties"]) == re.findall(r"(?m)^\| `image\.(\w+)`", page) == keys


def test_an_input_in_the_output_folder_is_not_lost(build):
    Path("out/juno").mkdir(parents=True)
    Path("out/juno/mine.yaml").write_text("board: mine")
    assert "move it out" in build("PROFILE=out/juno/mine.yaml").stderr
    assert Path("out/juno/mine.yaml").exists()


def test_make_passes_values_on_as_text():
    name = "$(shell echo a) `echo b` $HOME 'c\""
    run = on_host("-C", ROOT, "image", f"BOARD={name}", program=Path("make"))
    assert run.status and f"no board is called {name!r}" in run.stderr
