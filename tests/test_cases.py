# SPDX-License-Identifier: MIT
"""The cases on a healthy virtual board, through the kernel's own drivers."""

import pytest

from tests.harness import have_recordings, make_run, on_board, on_host, prove


@pytest.fixture(scope="module")
def default_run():
    return make_run()


def test_make_run_is_green_and_prints_tap_alone(default_run, tmp_path):
    assert not default_run.named("fail"), default_run.tap
    assert default_run.status == 0
    assert prove(default_run.tap, tmp_path)
    starts = ("TAP version 13", "1..", "ok ", "# ")
    assert all(line.startswith(starts) for line in default_run.tap.splitlines())
    assert list(default_run.cases) == [line.split()[0] for line in on_host("list").tap.splitlines()]


def test_nothing_is_skipped(default_run):
    if not have_recordings():
        assert all(name.startswith("decode_") for name in default_run.named("skip"))
        pytest.skip("the recordings are absent; `sightline fetch` downloads them")
    assert not default_run.named("skip")


@pytest.mark.parametrize("threads", [2, 10, 250])
def test_every_instruction_of_every_thread_is_counted(default_run, threads):
    measured = default_run.cases[f"etm_threads_{threads}"].measured
    assert measured["threads"] == threads
    assert measured["instructions"] == sum(17 + i.bit_count() for i in range(threads))


def test_make_run_fails_when_a_case_does(tmp_path):
    run = make_run("CPUS=1", "ARGS=--only etm_threads_250 --case-timeout 1ms")
    assert run.named("fail") == {"etm_threads_250"}
    assert run.status != 0
    assert not prove(run.tap, tmp_path)


def test_options_come_from_the_kernels_command_line(tmp_path):
    profile = tmp_path / "board.yaml"
    profile.write_text("budget: {threads: [40], aux_per_cpu: 1MiB}\n")
    append = "sightline.only=etm_threads_* sightline.aux_per_cpu=16K"
    run = on_board(profile=profile, append=append, cpus=1)
    assert (run.status, list(run.cases)) == (0, ["etm_threads_40"])


def test_tracers_with_no_route_fail_and_isolated_cpus_are_tested():
    append = "module_blacklist=coresight_funnel isolcpus=1"
    run = on_board("--only etm_threads_2", append=append)
    assert "no route" in run.cases["etm_threads_2"].details["cause"]
    assert run.status == 1
    assert "# cpus: 0-1" in run.tap
