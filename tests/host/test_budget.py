# SPDX-License-Identifier: MIT
"""`plan`, `tune` and the rules of a profile, on this machine and on saved boards."""

import re
import shutil

import pytest
import yaml

from tests.support import trees
from tests.support.harness import (
    ARM64_AGENT,
    DECODE_CASES,
    HOST_AGENT,
    assert_passes,
    have_recordings,
    on_host,
    prove,
    with_sysfs,
)
from tests.support.plans import profile, read_plan


def plan(*args, status=0) -> dict[str, dict]:
    run = on_host("plan", *args)
    assert run.status == status, run.stderr
    return read_plan(run.tap)


def test_plan_lists_every_case_with_no_trace_hardware():
    rows = plan()
    assert list(rows) == [line.split()[0] for line in on_host("list").tap.splitlines()]
    assert rows["etm_pure_loop"]["outlook"].startswith("skip: ")


def test_plan_follows_a_saved_boards_cpus_and_pages(tmp_path):
    many = plan("--root", trees.board(tmp_path / "many", cpus=128), "--memory=16MiB")
    assert all(row["total"] <= 16 * 1024 for row in many.values())
    skips = {name: row["outlook"].partition("skip: ")[2] for name, row in many.items()}
    assert all(skips[name] or "run" in row["outlook"] for name, row in many.items())
    assert all(skips[name] for name in ("etm_idle", "etm_hotplug", "spe_discard", "unwind_signed"))
    # The tree has the PMUs and the sinks, and nothing optional.
    assert set(skips.values()) == {
        "",
        "driver built in",
        "every sink reachable",
        "no AUX pause",
        "no CPU hotplug",
        "no PID namespaces",
        "no autofdo",
        "no configfs",
        "no data source filter",
        "no discard mode",
        "no fault injection",
        "no idle state",
        "no inverted filter",
        "no kmemleak",
        "no pointer authentication",
    }
    assert re.search(r"\d+ CPUs at a time", many["etm_threads_250"]["outlook"])
    assert many["etm_pure_loop"]["etr"] >= 1024
    large = trees.board(tmp_path / "large", page_size=64 * 1024)
    assert plan("--root", large)["etm_threads_250"]["threads"] >= 250 * 2 * 64
    small = plan("--root", large, "--memory=16MiB", "--aux-per-cpu=128KiB", status=1)
    assert "raise --memory to at least" in small["etm_threads_250"]["outlook"]
    assert "raise --aux-per-cpu to at least 256KiB" in small["spe_buffer_full"]["outlook"]


@pytest.mark.parametrize("page", [4, 16, 64])
@pytest.mark.parametrize("sinks", [["trbe"], ["etf", "etr"]], ids=str)
@pytest.mark.parametrize("cpus", [2, 8, 12, 128])
def test_under_the_default_budget_no_case_shrinks(tmp_path, page, sinks, cpus):
    tree = trees.board(tmp_path, cpus, page << 10, sinks)
    assert plan("--root", tree) == plan("--root", tree, "--memory=512MiB")


@pytest.mark.parametrize("page", [4, 64])
def test_the_default_budget_has_room_for_a_large_etr_buffer(tmp_path, page):
    tree = trees.board(tmp_path, page_size=page << 10)
    tree.write(f"{trees.CORESIGHT}/tmc_etr0/buffer_size", hex(32 << 20))
    rows = plan("--root", tree)
    assert rows == plan("--root", tree, "--memory=512MiB")
    assert rows["etm_pure_loop"]["etr"] >= 32 * 1024


@pytest.mark.usefixtures("sampling")
def test_a_case_that_cannot_fit_names_the_smallest_value_that_works():
    only = "--only=unwind_attr"
    case = on_host("run", only, "--memory=1MiB").cases["unwind_attr"]
    assert "not started" in case.details["cause"]
    assert "peak_kib" not in case.measured
    least = int(re.fullmatch(r"raise --memory to at least (\d+)KiB", case.details["fix"])[1])
    assert on_host("run", only, f"--memory={least - 1}KiB").named("fail")
    assert_passes(on_host("run", only, f"--memory={least}KiB"), ["unwind_attr"])


@pytest.mark.usefixtures("sampling")
def test_skips_and_known_failures(tmp_path):
    rules = """
    expect: {spe: true}
    cases:
      spe_present: {known_failure: not fitted}
      unwind_attr: {skip: "no PMU\\nok 9 forged"}
      unwind_threads: {known_failure: once broken}
    """
    only = "--only=spe_present,unwind_attr,unwind_fp_leaf,unwind_threads"
    run = on_host("run", only, "--profile", profile(tmp_path, rules.replace("\\n", " ")))
    assert "ok 3 unwind_attr # SKIP no PMU ok_9 forged\n" in run.tap
    assert "not ok 1 spe_present # TODO not fitted\n" in run.tap
    assert "ok 4 unwind_threads # TODO once broken\n# note: unexpected pass" in run.tap
    assert run.status == 0
    assert prove(run.tap, tmp_path)


@pytest.mark.usefixtures("sampling")
def test_a_known_failure_does_not_excuse_a_timeout(tmp_path):
    rules = profile(tmp_path, "cases: {unwind_deep: {known_failure: too slow, timeout: 1ms}}")
    run = on_host("run", "--only=unwind_deep", "--profile", rules)
    assert "not ok 1 unwind_deep\n" in run.tap
    assert "cases.unwind_deep.timeout is 1ms" in run.tap
    assert run.status == 1


def test_what_is_expected_and_lacking_fails(tmp_path):
    expects = profile(tmp_path, "expect: {spe: true}\ncases: {spe_memory: {known_failure: a bug}}")
    run = on_host("run", "--only=spe_memory,etm_calls", "--profile", expects)
    assert (run.named("fail"), run.status) == ({"spe_present"}, 1)
    assert run.named("skip") == {"etm_present", "etm_calls", "spe_memory"}


def test_plan_foresees_an_unmet_expectation_and_a_mistyped_sink(tmp_path):
    text = "expect: {sinks: [etr]}\navoid_sinks: [tmc_etr9]"
    tree = trees.board(tmp_path / "tree", sinks=["etf"])
    run = on_host("plan", "--root", tree, "--profile", profile(tmp_path, text))
    assert read_plan(run.tap)["etm_present"]["outlook"].startswith("fail: ")
    assert "tmc_etr9" in run.stderr


@pytest.mark.usefixtures("sampling")
def test_tune_leaves_alone_what_the_profile_does(tmp_path):
    text = "cases: {unwind_deep: {enable: no}, unwind_threads: {skip: défaut}}"
    run = on_host("tune", "--only=unwind_*", "--profile", profile(tmp_path, text))
    assert run.status == 0, run.stderr
    assert "unwind_attr" in run.stderr
    assert "unwind_deep" not in run.stderr
    assert "unwind_deep:\n    enable: false" in run.tap
    assert 'skip: "défaut"' in run.tap
    assert "unwind_deep" not in plan("--profile", profile(tmp_path, run.tap))


@pytest.mark.usefixtures("mount_namespace")
@pytest.mark.parametrize(("present", "wanted"), [("900-903", "all"), ("900-904", "900-903")])
def test_tune_expects_all_cpus_only_if_none_is_offline(tmp_path, present, wanted):
    tree = trees.board(tmp_path / "tree", cpus=905, tracers=range(900, 904))
    tree.write(f"{trees.CPU}/online", "900-903")
    tree.write(f"{trees.CPU}/present", present)
    tune = (HOST_AGENT, "tune", "--only=decode_*")
    run = with_sysfs(tree.root, *tune, PERF_TEST_AUXTRACE_DECODER=str(tmp_path))
    assert yaml.safe_load(run.tap)["expect"]["etm_cpus"] == wanted
    assert ("# Warning: cpu904 cannot be traced" in run.tap) == (wanted != "all")


@pytest.mark.usefixtures("mount_namespace")
def test_tune_does_not_take_a_fault_for_what_the_board_should_have(tmp_path):
    tree = trees.board(tmp_path / "tree", cpus=904, tracers=[900, 901], spe=False)
    for name in "online", "present":
        tree.write(f"{trees.CPU}/{name}", "900-903")
    tree.describe("etm", trees.etm_address(902), bound=False)
    tree.describe("spe", bound=False)
    # The agent looks for faults only on arm64.
    tune = ("qemu-aarch64", ARM64_AGENT, "tune", "--only=decode_*")
    run = with_sysfs(tree.root, *tune, PERF_TEST_AUXTRACE_DECODER=str(tmp_path))
    expect = yaml.safe_load(run.tap)["expect"]
    assert (expect["etm_cpus"], expect["spe"]) == ("all", True)
    assert "cpu902-903 should have a tracer" in run.stderr


def test_tune_keeps_what_the_profile_expects_and_how_the_board_boots(tmp_path):
    text = """
    expect: {etm_cpus: 900-901, sinks: [etr, "0x20010000"], spe: true}
    image: {console: "ttyS0,115200", ram: 0x80000000, drivers: {A: , B: [b, "c: d"], C: []}}
    """
    run = on_host("tune", "--only=decode_*", "--profile", profile(tmp_path, text))
    tuned, wanted = yaml.safe_load(run.tap), yaml.safe_load(text)
    assert (tuned["expect"], tuned["image"]) == (wanted["expect"], wanted["image"])
    assert "sightline measure" in run.tap


@pytest.mark.usefixtures("mount_namespace")
def test_tune_prints_a_long_list_of_cpus_whole(tmp_path):
    """This machine has none of these CPUs, so its affinity leaves none of them out."""
    single = range(900, 1000, 2)
    tree = trees.board(tmp_path / "tree", cpus=1024, tracers=[*single, 1021, 1022, 1023])
    tree.write(f"{trees.CPU}/online", "900-1023")
    tune = (HOST_AGENT, "tune", "--only=decode_*")
    run = with_sysfs(tree.root, *tune, PERF_TEST_AUXTRACE_DECODER=str(tmp_path))
    wanted = ",".join([*map(str, single), "1021-1023"])
    assert yaml.safe_load(run.tap)["expect"]["etm_cpus"] == wanted
    assert on_host("list", "--profile", profile(tmp_path, run.tap)).status == 0


@pytest.mark.skipif(not have_recordings(), reason="run `sightline fetch` first")
def test_the_decode_cases_stay_within_their_plan():
    run, rows = on_host("run", "--only=decode_*"), plan()
    assert_passes(run, DECODE_CASES)
    assert all(case.measured["peak_kib"] <= rows[name]["total"] for name, case in run.cases.items())


def test_a_full_name_outranks_globs_and_a_later_glob_an_earlier_key_by_key(tmp_path):
    rules = """
    cases:
      etm_calls: {timeout: 7s}
      ETM-*: {timeout: 8s, memory: 1MiB}
      etm_threads_[1-2]?: {timeout: 9s}
    """
    tree, path = trees.board(tmp_path / "tree"), profile(tmp_path, rules)
    rows = plan("--root", tree, "--profile", path, status=1)
    names = ("etm_calls", "etm_threads_2", "etm_threads_10", "spe_memory")
    assert [rows[name]["time"] for name in names] == ["7s", "8s", "9s", "30s"]
    assert all("raise cases.etm_*.memory" in rows[name]["outlook"] for name in names[:3])
    rows = plan("--root", tree, "--profile", path, "--memory=1GiB", "--case-timeout=3s")
    assert {row["time"] for row in rows.values()} == {"3s"}


@pytest.mark.parametrize("rule", ["skip: broken", "enable: false", "known_failure: broken"])
def test_no_glob_hides_missing_hardware(tmp_path, rule):
    path = profile(tmp_path, f"expect: {{spe: true}}\ncases: {{spe_*: {{{rule}}}}}")
    run = on_host("run", "--only=spe_*", "--profile", path)
    assert (run.named("fail"), run.status) == ({"spe_present"}, 1)
    assert ("spe_memory" in run.cases) == ("enable" not in rule)


def test_a_glob_starts_no_opt_in_case(tmp_path):
    rules = "cases: {etm_*: {enable: no}, etm_hot*: {enable: yes}, etm_call?: {enable: yes}}"
    run = on_host("run", "--only=etm_*", "--profile", profile(tmp_path, rules))
    assert list(run.cases) == ["etm_present", "etm_calls"]


def test_require_makes_a_skip_a_failure(tmp_path):
    rules = """
    cases:
      spe_f*: {skip: hangs}
      spe_p*: {skip: hangs}
      spe_*: {require: true}
      spe_memory: {known_failure: a bug}
      spe_overflow: {require: false}
      spe_period: {require: true}
    """
    only = "--only=spe_memory,spe_overflow,spe_fields,spe_period"
    options = (only, "--profile", profile(tmp_path, rules))
    run, failing = on_host("run", *options), {"spe_present", "spe_memory", "spe_period"}
    assert (run.named("fail"), run.status) == (failing, 1)
    assert run.named("skip") == {"spe_overflow", "spe_fields"}
    assert "cases.spe_*.require forbids the skip" in run.cases["spe_memory"].details["cause"]
    rows = plan(*options, status=1)
    assert {name for name, row in rows.items() if row["outlook"].startswith("fail: ")} == failing
    rows = plan(*options, "--root", trees.board(tmp_path / "tree"))
    assert rows["spe_period"]["outlook"] == "run"


def test_require_fails_a_case_whose_recording_is_absent(tmp_path):
    options = ("--only=decode_*", "--profile", profile(tmp_path, "cases: {'*': {require: true}}"))
    run = on_host("run", *options, PERF_TEST_AUXTRACE_DECODER=str(tmp_path))
    assert (run.named("fail"), run.status) == (set(DECODE_CASES), 1)
    assert on_host("plan", *options, PERF_TEST_AUXTRACE_DECODER=str(tmp_path)).status == 1


def test_plan_says_once_that_expected_cpus_are_absent(tmp_path):
    tree, path = (
        trees.board(tmp_path / "tree", cpus=2),
        profile(tmp_path, "expect: {etm_cpus: 0-3}"),
    )
    rows = plan("--root", tree, "--profile", path, status=1)
    assert [name for name, row in rows.items() if "fail" in row["outlook"]] == ["etm_present"]


def test_a_missing_route_is_said_once(tmp_path):
    tree = trees.board(tmp_path, tracers=[0, 1])
    tree.tracer(2)
    tree.tracer(3)
    rows = plan("--root", tree, status=1)
    assert rows["etm_present"]["outlook"].count("no route") == 1
    assert rows["etm_sinks"]["outlook"] == "run"


@pytest.mark.parametrize("command", ["plan", "doctor"])
def test_the_archive_of_a_tree_is_to_be_unpacked(tmp_path, command):
    trees.board(tmp_path / "tree")
    run = on_host(
        command, "--root", shutil.make_archive(f"{tmp_path}/t", "gztar", tmp_path, "tree")
    )
    assert run.status == 2
    assert "fix: unpack the archive" in run.stderr


@pytest.mark.usefixtures("sampling")
def test_tune_keeps_the_boards_name_and_says_what_was_not_measured(tmp_path):
    text = "board: 'acme: evk'\ncases: {'*_attr': {require: true}}"
    run = on_host("tune", "--only=unwind_attr", "--profile", profile(tmp_path, text))
    tuned = yaml.safe_load(run.tap)
    assert (tuned["board"], tuned["cases"]) == ("acme: evk", {"*_attr": {"require": True}})
    for words in ("is partial", "aux_per_cpu was not measured", "threads was not measured"):
        assert words in run.tap
        assert words in run.stderr
    assert yaml.safe_load(on_host("tune", "--only=unwind_attr").tap)["board"] == "tuned"


@pytest.mark.usefixtures("sampling")
def test_masks_are_noted_in_hex_and_are_no_measures():
    run = on_host("run", "--only=unwind_attr")
    assert re.search(r"# note: sample_type 0x1?127, sample_regs_user 0x(40000000|0)\n", run.tap)
    assert "sample_type" not in run.cases["unwind_attr"].measured
