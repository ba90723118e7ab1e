# SPDX-License-Identifier: MIT
"""Bundles from the virtual board replay to its verdicts, and perf reads them as we do."""

import re
from collections.abc import Iterator
from pathlib import Path

import pytest
import yaml

from board.faults import edit
from board.faults.rows import ROWS
from tests.support.bundles import (
    NOT_JUDGED_AGAIN,
    as_prose,
    bundles_in,
    check_with_perf,
    replayed,
    rows,
    run_perf,
    verdict,
)
from tests.support.harness import PRESENCE, Run, on_board, on_host

FEW = "etm_threads_10,etm_calls,etm_sink_busy,etm_sparse_cpus,etm_sysfs,spe_memory,spe_unprivileged"
FEW += ",unwind_fp_leaf"
# Of the board and its run, and not of the recordings.
UNJUDGED = {"trace_bytes", "peak_rss_kib", "peak_kib", "time_ms", "retries", "shrunk"}
UNJUDGED |= {"switches", "overlaps", "sysfs_wins", "modules", "unloads", "seeds"}
# Kernel code is not decoded.
NO_SAMPLES = {"etm_kernel_only"}
# The kernel then leaves out the marker that says where user space begins.
UNMARKED = "sysctl.kernel.perf_event_max_contexts_per_stack=0"


def open_to_perf(bundle: Path) -> Iterator[str]:
    """perf refuses one thread's trace from several TRBEs, whoever recorded it."""
    for evidence in bundle.glob("evidence*.yaml"):
        stored = yaml.safe_load(evidence.read_text())
        config = stored["config"]
        migrates = config["scope"] == "thread" and "," in str(config["cpus"])
        trbe = config.get("sink", {}).get("kind") == "trbe"
        if stored.get("perf_data") and not (migrates and trbe):
            yield evidence.stem.replace("evidence", "perf") + ".data"


def check_run(run: Run, directory: Path, outcomes: set[str]) -> set[str]:
    """Returns the cases whose verdict a judge reached again."""
    bundles = bundles_in(directory)
    assert set(bundles) == {name for name, case in run.cases.items() if case.outcome in outcomes}
    judged = set()
    for name, bundle in bundles.items():
        boards, ours = run.cases[name], replayed(bundle)
        assert verdict(ours) == verdict(boards), name
        counts = [check_with_perf(bundle, data) for data in open_to_perf(bundle)]
        if NOT_JUDGED_AGAIN not in ours.details.get("note", ""):
            judged.add(name)
        if name in PRESENCE:
            assert ours.measured == boards.measured
        elif boards.outcome == "pass":
            assert ours.measured == {k: v for k, v in boards.measured.items() if k not in UNJUDGED}
            perfs, own = (sum(count[side] for count in counts) for side in (0, 1))
            assert name in NO_SAMPLES or not counts or perfs > own / 2, name
    return judged


@pytest.fixture(scope="module")
def kept(tmp_path_factory) -> tuple[Run, Path]:
    directory = tmp_path_factory.mktemp("kept")
    return on_board(f"--only {FEW} --keep {directory} --keep-all"), directory


def test_passes_replay_with_the_boards_figures(kept):
    assert check_run(*kept, {"pass"}) == set(FEW.split(","))


def test_the_report_names_the_folder_and_not_the_link(kept):
    run, directory = kept
    assert {case.details["bundle"] for case in run.cases.values()} == {str(directory)}


def test_perf_names_the_functions_of_a_trace(kept):
    run, directory = kept
    bundle = bundles_in(directory)["etm_calls"]
    names = run_perf(bundle, "script", "--itrace=i1i", "-F", "ip,sym").split()[1::2]
    assert len(names) == run.cases["etm_calls"].measured["instructions"]
    assert {"sl_calls", "sl_calls_middle", "sl_calls_inner", "sl_marker"} <= set(names)
    assert "sl_marker" in run_perf(bundle, "report", "--stdio", "--itrace=i1i")
    assert re.match(r"cs_etm: .*exclude_kernel: 1", run_perf(bundle, "evlist", "-v"))


def test_perf_reports_memory_accesses(kept):
    bundle = bundles_in(kept[1])["spe_memory"]
    assert re.search(r"L1 hit .* sl_shifted_touch ", run_perf(bundle, "mem", "report", "--stdio"))
    assert re.match(r"arm_spe_0: .*DATA_SRC", run_perf(bundle, "evlist", "-v"))


def test_perf_follows_callchains(kept):
    bundle = bundles_in(kept[1])["unwind_fp_leaf"]
    names = " ".join(run_perf(bundle, "script", "-F", "ip,sym").split()[1::2])
    assert names.count("sl_framed_leaf sl_unwind_parent sl_unwind_main") >= 20
    assert "sl_unwind_parent" in run_perf(bundle, "report", "--stdio")
    assert "sample_regs_user: 0x40000000" in run_perf(bundle, "evlist", "-v")


def test_perf_decodes_trace_whose_timestamps_are_from_the_kernels_counter(tmp_path):
    """perf converts such timestamps by the TIME_CONV record, and decodes nothing without it."""
    run = on_board(
        f"--only etm_timestamps --keep {tmp_path} --keep-all", board="virtual-v9", cpus=1
    )
    assert check_run(run, tmp_path, {"pass"}) == {"etm_timestamps"}
    perfs, own = check_with_perf(bundles_in(tmp_path)["etm_timestamps"], "perf.data")
    assert perfs == own > 0


def test_a_flipped_branch_is_shown_where_it_happened(tmp_path):
    run = on_board(
        f"--only etm_threads_10,unwind_attr --keep={tmp_path}", cpus=1, fault="flipped_atom"
    )
    assert check_run(run, tmp_path, {"fail"}) == {"etm_threads_10"}
    assert f"next: sightline replay {tmp_path}\n" in run.tap
    table = rows(replayed(bundles_in(tmp_path)["etm_threads_10"]))
    at = [row[0] for row in table].index(">")
    assert at > 0
    assert all(wanted == found for *_, wanted, found in table[:at])
    # Each of the marker's branches skips one instruction, or does not.
    before, wanted, found = (
        int(place.removeprefix("marker+"), 16) for place in (table[at - 1][2], *table[at][2:])
    )
    assert {wanted, found} == {before + 4, before + 8}
    # A flipped branch runs a nop that was skipped, or the reverse.
    report = as_prose(bundles_in(tmp_path)["etm_threads_10"])
    assert re.search(r"ran \d+ instructions. (The trace lacks 1 of|The trace shows 1 that)", report)
    assert "perf record -e 'cs_etm/" in report


@pytest.mark.soak
def test_the_collector_gets_tap_whatever_the_consoles_format(tmp_path):
    run = on_board(f"--only unwind_attr --format junit --keep-all --keep {tmp_path}", cpus=1)
    assert (run.status, set(bundles_in(tmp_path))) == (0, {"unwind_attr"})
    assert [path.suffix for path in tmp_path.iterdir() if path.is_file()] == [".tap"]


def test_an_oops_comes_home_with_the_kernels_log(tmp_path):
    drivers = edit.modules(ROWS["etr-warning"].patch)
    run = on_board(f"--only etm_threads_2 --keep {tmp_path}", drivers=drivers)
    assert check_run(run, tmp_path, {"fail"}) == set()
    bundle = bundles_in(tmp_path)["etm_threads_2"]
    assert replayed(bundle).details["dmesg"] == run.cases["etm_threads_2"].details["dmesg"]
    assert re.search(r"(?m)^\[ *\d+\.\d{6}\] Call trace:$", (bundle / "dmesg.txt").read_text())
    assert "tmc_etr0: etr" in (bundle / "board.txt").read_text()
    assert yaml.safe_load((bundle / "bundle.yaml").read_text())["recordings"] == 1
    report = as_prose(bundle)
    # The shim is an unsigned module from outside the tree, and the driver has warned.
    assert re.search(r"taint: \d+ W O( E)? ", report)
    assert re.search(r"kernel: Linux version 6\.12.* config: pages of 4KiB, ETM driver", report)
    assert re.search(r"log during the case: .*WARNING: .*tmc_disable_etr_sink", report)


@pytest.mark.soak
@pytest.mark.parametrize("board", ["virtual", "virtual-v9"])
def test_every_case_replays(board, tmp_path):
    run = on_board(f"--skip decode_* --disturb --keep {tmp_path} --keep-all", board=board)
    assert check_run(run, tmp_path, {"pass", "fail", "skip"}) >= run.named("pass") - PRESENCE
    assert run.named("fail") <= {"etm_sink_race"}


@pytest.mark.soak
def test_every_case_replays_a_failure(tmp_path):
    listed = on_host("list", "--disturb", "--skip", "decode_*").tap
    # A case that runs only by name can wedge the kernel, and the later cases then record nothing.
    left = {line.split()[0] for line in listed.splitlines() if "by name" not in line} - PRESENCE
    # No driver that we can boot has discard mode.
    left.remove("spe_discard")
    assert len(left) > 60
    faults = ["flipped_atom", "no_sync", "dead_sink", "spe_wrong_address", "spe_wrong_context"]
    tries = [
        *(("spe" if "spe" in fault else "etm", {"fault": fault}) for fault in faults),
        ("spe", {"fault": "spe_dead_cpu", "cpus": 1}),
        ("etm", {"fault": "no_sync", "board": "virtual-v9", "kernel": "latest"}),
        ("spe", {"fault": "spe_wrong_address", "board": "virtual-v9", "kernel": "latest"}),
        ("etm", {"fault": "no_sync", "kconfig": ("debug",)}),
        ("spe", {"fault": "spe_wrong_context", "kconfig": ("debug",)}),
        ("etm", {"drivers": edit.modules(ROWS["etm-user-leak"].patch)}),
        ("spe", {"drivers": edit.modules(ROWS["spe-kernel-leak"].patch)}),
        ("spe", {"drivers": edit.modules(ROWS["spe-takes-freq"].patch)}),
        ("spe", {"drivers": edit.modules(ROWS["spe-user-leak"].patch)}),
        ("unwind", {"board": "virtual-v9", "append": UNMARKED}),
    ]
    for number, (prefix, machine) in enumerate(tries):
        if only := ",".join(name for name in left if name.startswith(prefix)):
            directory = tmp_path / str(number)
            run = on_board(f"--only {only} --keep {directory}", **machine)
            left -= check_run(run, directory, {"fail"})
    assert not left
