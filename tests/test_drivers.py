# SPDX-License-Identifier: MIT
"""A developer's patch reaches the virtual board, and Debian's 6.1 gets its missing driver."""

import pytest

from board import kernel
from board.kernel import CORESIGHT, SPE
from tests.harness import ROOT, on_board, on_host


def build_drivers(*args):
    return on_host(*args, program=ROOT / "scripts/build-drivers")


def patch(path, old, new):
    text = path.read_text()
    assert text.count(old) == 1
    path.write_text(text.replace(old, new))


def contents(tree):
    return {path: path.read_bytes() for path in tree.rglob("*") if path.is_file()}


@pytest.fixture
def tree(tmp_path):
    assert build_drivers("--unpack", tmp_path / "my linux").status == 0
    return tmp_path / "my linux"


def test_a_patch_to_a_shared_header_runs_on_the_board(tree, tmp_path, capfd):
    device = "struct coresight_device {"
    patch(tree / "include/linux/coresight.h", device, f"{device} char added[24];")
    register = "ret = cscfg_init();"
    message = 'pr_err("patched: %zu\\n", sizeof_field(struct coresight_device, added));'
    patch(tree / CORESIGHT / "coresight-core.c", register, message + register)
    before = contents(tree)

    built = build_drivers(tree, tmp_path / "out")
    assert built.status == 0, built.stderr
    assert contents(tree) == before

    run = on_board("--only etm_sinks,spe_period", drivers=tmp_path / "out")
    assert run.named("pass") == {"etm_sinks", "spe_period"}
    assert "patched: 24" in capfd.readouterr().err


def test_a_failed_build_names_the_line_and_leaves_no_stale_module(tree, tmp_path):
    (tmp_path / "arm_spe_pmu.ko").touch()
    (tree / SPE).write_text("#error unfinished\n")
    run = build_drivers(tree, tmp_path)
    assert run.status == 1
    assert f"\n{SPE}:1:2: error: #error unfinished" in run.stderr
    assert list(tmp_path.glob("*.ko")) == []


def test_a_folder_that_is_no_kernel_tree_is_refused(tmp_path):
    run = build_drivers(tmp_path, tmp_path / "out")
    assert run.status == 2
    assert "is not the top of a kernel tree" in run.stderr


def test_unpacking_overwrites_nothing(tree):
    (tree / SPE).write_text("mine")
    assert build_drivers("--unpack", tree).status == 2
    assert (tree / SPE).read_text() == "mine"


def test_linux_6_1_has_a_tmc_driver_of_its_own_release():
    linux = kernel.fetch("6.1")
    modules = linux.modules(["coresight-tmc"])
    assert list(modules)[-2:] == ["coresight", "coresight_tmc"]
    assert f"vermagic={linux.release} ".encode() in modules["coresight_tmc"]
