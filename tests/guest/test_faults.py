# SPDX-License-Identifier: MIT
"""Broken hardware and broken drivers turn the right cases red."""

import os
import re
import subprocess
from dataclasses import replace

import pytest

from board import kernel, sources
from board.faults import runner
from board.faults.fixes import FIXES
from board.faults.rows import ROWS
from board.faults.runner import Outcome
from board.tap import cases
from tests.support.harness import ARM64_AGENT, ROOT, on_board, on_host


@pytest.mark.parametrize(
    ("name", "case"),
    [
        ("dead_sink", "etm_sinks"),
        ("etm-kernel-leak", "etm_user_only"),
        ("etr-unflagged", "etm_overflow"),
        ("spe-double-period", "spe_period"),
        ("perf-filter-refused", "etm_start_stop"),
        ("perf-root-refused", "etm_calls"),
        ("etf-sysfs-short", "etm_sysfs"),
        ("spe-takes-freq", "spe_bad_attributes"),
        ("spe-ignores-paranoid", "spe_unprivileged"),
        ("etm-absent-register", "etm_idle"),
    ],
)
def test_a_fault_turns_its_case_red(name, case, tmp_path):
    outcome = runner.run(replace(ROWS[name], only=case), ARM64_AGENT, tmp_path)
    assert outcome == Outcome(passed=(f"{case[:3]}_present",), red=(case,))


def test_make_faults_prints_only_the_table():
    run = on_host("faults", "FAULT=spe_collisions", program="make")
    assert run.status == 0, run.tap + run.stderr
    assert run.tap.splitlines()[2:4] == [
        "| `healthy-virtual-2-spe` | control | green |  |",
        "| `spe_collisions` | harmless | green |  |",
    ]


def test_only_harmless_faults_go_beneath_the_rows():
    run = on_host("faults", "FAULT=dead_cpu", "TRAITS=no_sync", program="make")
    assert run.status
    assert "no_sync is no trait" in run.stderr


@pytest.mark.soak
@pytest.mark.parametrize("traits", ["", "silicon"])
def test_every_fault_is_caught(traits):
    command = ["make", "faults", f"TRAITS={traits}"]
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.soak
def test_a_race_never_passes_on_cpus_that_take_turns():
    """On one host core, a driver with the race often comes through unharmed."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        case = on_board("--only etm_link_race").cases["etm_link_race"]
    finally:
        os.sched_setaffinity(0, cores)
    assert case.outcome == "fail"
    assert "the two CPUs hardly met" in case.details["cause"]


def tree_of(name):
    return sources.tree(name) if name == "latest" else kernel.fetch(name).source()


def test_every_patch_fits_and_each_of_our_own_bugs_changes_one_line():
    for row in (row for row in ROWS.values() if row.patch):
        tree = tree_of(row.guest.kernel)
        for name, text in row.patch.apply(
            lambda name, tree=tree: (tree / name).read_text()
        ).items():
            pairs = zip((tree / name).read_text().splitlines(), text.splitlines(), strict=False)
            changed = sum(before != after for before, after in pairs)
            assert changed == 1 if row.kind == "driver" else changed, row.name


@pytest.mark.parametrize("name", FIXES)
def test_a_printed_fix_applies_to_the_kernels_that_have_the_bug(name):
    for series in {FIXES[name].guest.kernel, "latest"}:
        patch = subprocess.check_output([ROOT / "scripts/kernel-fix", name, series])
        subprocess.run(["git", "apply", "--check"], input=patch, cwd=tree_of(series), check=True)
        assert b"\n+++ b/drivers/" in patch


def test_a_known_bug_shows_and_its_fix_turns_the_case_green(tmp_path):
    fixed = ROWS["trbe-snapshot"]
    assert runner.run(fixed.control, ARM64_AGENT, tmp_path).red == ("etm_snapshot",)
    case = cases((tmp_path / f"{fixed.control.name}.tap").read_text())["etm_snapshot"]
    assert case.details["cause"].startswith("the kernel logged a warning")
    assert runner.run(fixed, ARM64_AGENT, tmp_path) == Outcome(("etm_present", "etm_snapshot"))


def test_a_failure_names_the_commit_that_fixed_the_bug(tmp_path):
    row = ROWS["sysfs_res_idx_range"]
    assert runner.run(row, ARM64_AGENT, tmp_path).red == (row.only,)
    note = "may lack this commit: coresight: etm4x: Fix mis-usage of nr_resource"
    assert note in (tmp_path / f"{row.name}.tap").read_text()


def test_a_shuffle_that_fails_gives_its_seed_and_the_fewest_steps(tmp_path):
    """To miss a thread on cpu1 takes an open, a map, an enable, a job and a disable."""
    row = replace(ROWS["perf-first-cpu-only"], only="etm_shuffle --case-timeout 120s")
    assert runner.run(row, ARM64_AGENT, tmp_path).red == ("etm_shuffle",)
    tap = (tmp_path / f"{row.name}.tap").read_text()
    assert re.search(r"(?m)^# cause: seed \d: ", tap)
    steps = re.search(r"shortest steps that fail: (.*)", tap)[1].split("; ")
    assert [step.split()[0] for step in steps] == ["open", "map", "enable", "run", "disable"]
    assert " thread " in steps[0]
    assert steps[3].endswith("cpu1")
