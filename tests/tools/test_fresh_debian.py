# SPDX-License-Identifier: MIT
"""On a minimal Debian, the README's first two commands work, and so does the Debian package."""

import os
import re
import subprocess

import pytest

from tests.support.harness import DECODE_CASES, ROOT, Run, absent_recordings

pytestmark = [
    pytest.mark.soak,
    pytest.mark.skipif(
        os.geteuid() != 0 or not (ROOT / ".git").exists(),
        reason="debootstrap needs root, and the clone needs a git checkout",
    ),
]

APT = "DEBIAN_FRONTEND=noninteractive apt-get --yes --no-install-recommends"
UNWIND_CASES = {"unwind_fp_leaf", "unwind_attr", "unwind_deep", "unwind_threads"}
LIBRARIES = {"libbz2", "libmbedtls", "libopencsd_c_api", "libyaml-0", "libzstd"}


@pytest.mark.parametrize("release", ["12", "13"])
def test_the_two_commands_work_on_a_minimal_debian(tmp_path, release):
    fresh = [ROOT / "scripts/fresh-debian", "--release", release, tmp_path / "debian", "make"]
    done = subprocess.run([*fresh, "run"], stdout=subprocess.PIPE, text=True, check=True)
    assert done.stdout.startswith("TAP version 13\n")
    assert "etm_threads_250" in Run(0, done.stdout).named("pass")
    subprocess.run([*fresh, "test"], check=True)


def test_the_debian_package_builds_offline_and_its_agent_runs(tmp_path, sampling):
    def fresh(script: str) -> str:
        command = [ROOT / "scripts/fresh-debian", "--release", "13", tmp_path, "sh", "-ec", script]
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        assert done.returncode == 0, done.stdout
        return done.stdout

    fresh(f"cp -r release/debian . && apt-get update && {APT} build-dep .")
    fresh("unshare --net dpkg-buildpackage --no-sign")
    fresh(f"{APT} install lintian ../sightline_*.deb")
    fresh("lintian --fail-on error,warning ../sightline_*.changes")

    run = Run(0, fresh("cd / && sightline run"))
    assert run.named("pass") >= (UNWIND_CASES | DECODE_CASES) - absent_recordings(), run.tap

    needed = re.findall(r"(\S+)\.so\S* =>", fresh("ldd /usr/bin/sightline"))
    assert set(needed) >= LIBRARIES

    # This agent is stripped, and a PIE. In its bundles, perf still names the routines.
    fresh("sightline run --only unwind_fp_leaf --keep /kept --keep-all")
    (bundle,) = tmp_path.glob("kept/unwind_fp_leaf-*/")
    frames = subprocess.check_output(["perf", "script", "--symfs", "."], cwd=bundle, text=True)
    assert re.search(r"_leaf\+.*\n.* sl_unwind_parent\+.*\n.* sl_unwind_main\+", frames), frames
