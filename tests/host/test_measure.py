# SPDX-License-Identifier: MIT
"""`measure` where it cannot measure."""

import pytest

from tests.support import trees
from tests.support.harness import HOST_AGENT, SANITISED_AGENT, on_host, with_sysfs


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--event", "cycles"], "neither cs_etm nor arm_spe"),
        (["--event", "cs_etm/" + "a" * 200], "longer than"),
        (["--event", "arm_spe//u", "--sink", "etr"], "SPE has no sink"),
        (["--event", "cs_etm/@tmc_etr0/u", "--sink", "etf"], "names a sink already"),
        (["--format", "tap"], "text or json"),
        (["--rounds", "0"], "not between"),
        (["--memory", "lots"], "not a size"),
    ],
)
def test_bad_usage_runs_nothing(options, message, tmp_path):
    run = on_host("measure", *options, "--", "touch", tmp_path / "ran", program=SANITISED_AGENT)
    assert (run.status, run.tap, list(tmp_path.iterdir())) == (2, "", [])
    assert message in run.stderr


@pytest.mark.usefixtures("mount_namespace")
@pytest.mark.parametrize(("profile", "status"), [("generic", 4), ("virtual", 1)])
def test_absent_hardware_fails_if_the_profile_expects_it(profile, status, tmp_path):
    tree = trees.Tree(tmp_path)
    run = with_sysfs(tree.root, HOST_AGENT, "measure", "--profile", profile, "--", "true")
    assert (run.status, run.tap) == (status, "")
    assert run.stderr.startswith("sightline: ")


def test_the_usage_line_has_the_options_before_the_program():
    usage = on_host("measure", "--help").tap.splitlines()[0]
    assert usage == "usage: sightline measure [OPTION]... [-- PROGRAM...]"
