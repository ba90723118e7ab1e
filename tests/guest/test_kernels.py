# SPDX-License-Identifier: MIT
"""The boards are green on kernels built from source, and `git bisect run` finds a bug in one."""

import os
import re
import subprocess

import pytest

from board import kconfig, sources
from board.kbuild import CROSS_COMPILE
from board.virtual.machine import Machine
from tests.support import history
from tests.support.harness import (
    ARM64_AGENT,
    ROOT,
    Run,
    absent_recordings,
    assert_passes,
    default_cases,
    lacking,
    on_board,
)
from tests.support.launcher import launch

BOARDS = ("virtual", "virtual-v9")
LIVE = "--skip=decode_*"
BUILT_IN = str(ROOT / "board/config/trace.config")
# One build of the history serves every test that edits a tree.
HISTORY = ("--kconfig=16k", "--cpus=1")


@pytest.mark.parametrize("board", BOARDS)
def test_the_latest_kernel_is_green_in_40_mib(board):
    command = ["make", "run", "KERNEL=latest", f"BOARD={board}", "MEM=40"]
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)
    skipped = lacking(board, "latest") | absent_recordings()
    assert_passes(Run(done.returncode, done.stdout), default_cases(), but=skipped)


@pytest.mark.soak
@pytest.mark.parametrize("board", BOARDS)
def test_the_live_cases_are_green_in_32_mib(board):
    run = on_board(LIVE, board=board, kernel="latest", mem=32)
    assert_passes(run, default_cases(LIVE), but=lacking(board, "latest"))


@pytest.mark.soak
@pytest.mark.parametrize("mem", range(20, 32, 2))
def test_too_little_memory_is_never_a_riddle(mem):
    done = launch(f"--agent={ARM64_AGENT}", "--kernel=latest", f"--mem={mem}")
    assert done.returncode
    assert re.search(f"MEM={mem} is too little|too little memory", done.stdout), done.stderr


@pytest.mark.soak
def test_the_oldest_kernel_is_green():
    run = on_board(LIVE, profile="virtual", kernel="5.10")
    assert_passes(run, default_cases(LIVE), but=lacking("virtual", "5.10"))


@pytest.mark.soak
@pytest.mark.parametrize("board", BOARDS)
def test_a_source_tree_with_16k_pages_is_green_and_is_only_read(board):
    with history.checked_out() as tree:
        run = on_board(LIVE, profile=board, board=board, kernel=str(tree), kconfig=("16k",))
        assert history.git(tree, "status", "--porcelain", "--ignored") == ""
    assert_passes(run, default_cases(LIVE), but=lacking(board))


@pytest.mark.soak
@pytest.mark.parametrize("board", BOARDS)
def test_a_finished_clang_build_with_built_in_drivers_and_64k_pages_is_green(board):
    build = Machine(kernel="6.12", kconfig=(BUILT_IN, "64k"), llvm="1").linux
    assert build.config["CC_IS_CLANG"] == build.config["CORESIGHT"] == "y"
    run = on_board(LIVE, profile=board, board=board, kernel=str(build.root))
    assert_passes(run, default_cases(LIVE), but=lacking(board))


@pytest.mark.soak
@pytest.mark.parametrize("board", BOARDS)
def test_a_debug_kernel_with_39_bit_addresses_is_green(board):
    run = on_board(LIVE, profile=board, board=board, kernel="latest", kconfig=("debug", "va39"))
    assert_passes(run, default_cases(LIVE), but=lacking(board, "latest"))


@pytest.mark.soak
@pytest.mark.parametrize("fragment", ["16k", "64k", "va39"])
def test_the_default_budget_serves_every_size_of_page_and_address(fragment):
    run = on_board(LIVE, board="virtual-v9", kernel="latest", kconfig=(fragment,))
    assert_passes(run, default_cases(LIVE), but=lacking("virtual-v9", "latest"))


@pytest.mark.soak
def test_defconfig_takes_every_fragment_for_real_boards(tmp_path):
    make = ["make", "-s", "-C", sources.tree("6.12"), f"O={tmp_path}", "ARCH=arm64"]
    make.append(f"CROSS_COMPILE={CROSS_COMPILE}")
    wanted = kconfig.merged(sorted(ROOT.glob("board/config/*.config")))
    subprocess.run([*make, "defconfig"], check=True)
    with (tmp_path / ".config").open("a") as config:
        config.write(kconfig.text(wanted))
    subprocess.run([*make, "olddefconfig"], check=True, capture_output=True)
    assert kconfig.unmet(wanted, kconfig.read(tmp_path / ".config")) == []


@pytest.mark.soak
def test_bisection_finds_a_bug_in_the_perf_core_past_a_commit_that_does_not_build():
    with history.checked_out() as tree:
        history.git(tree, "bisect", "start", "bad", "good")
        script = (ROOT / "scripts/bisect", *HISTORY, "ARGS=--only etm_overflow")
        history.git(tree, "bisect", "run", *script)
        log = history.git(tree, "bisect", "log")
    assert re.search(r"(?m)^# skip: \[\w+\] coresight: break the build$", log), log
    assert re.search(rf"(?m)^# first bad commit: \[\w+\] {history.BUG}$", log), log


@pytest.mark.soak
def test_an_oops_has_the_file_and_line_of_each_frame():
    name, call = "drivers/hwtracing/coresight/coresight-etm-perf.c", "event->destroy = "
    with history.checked_out() as tree:
        line = (tree / name).read_text().partition(call)[0].count("\n") + 1
        history.edit(tree / name, call, f"*(volatile int *)8 = 0; {call}")
        # As after tar or rsync, the file is older than its object.
        os.utime(tree / name, (1, 1))
        options = (f"--kernel={tree}", *HISTORY, "--args=--only etm_calls")
        done = launch(f"--agent={ARM64_AGENT}", *options)
        core = (tree / "kernel/events/core.c").read_text().splitlines()
    assert done.returncode == 1
    assert re.search(rf"pc : etm_event_init\S+ \[coresight\] at {name}:{line}\n", done.stderr)
    caller = re.search(r"\]  perf_try_init_event\S+ at kernel/events/core.c:(\d+)", done.stderr)
    assert "pmu->event_init(event)" in core[int(caller[1]) - 1]
