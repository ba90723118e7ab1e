# SPDX-License-Identifier: MIT
"""The Buildroot, Yocto and Debian files agree with the source that they package."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.harness import ROOT, on_host

RELEASE = ROOT / "release"
(RECIPE,) = RELEASE.glob("yocto/recipes-*/sightline/*.bb")
# Those of OpenEmbedded's HOSTTOOLS that a build might want. A task finds only HOSTTOOLS.
HOSTTOOLS = """as awk basename cat chmod cmp cp cut dirname echo env expr find gcc grep head
    install ld ln ls make mkdir mktemp mv od printf readlink realpath rm rmdir sed sh sort tail
    test touch tr uname uniq wc xargs"""


def found(pattern: str, file: Path) -> str:
    match = re.search(pattern, file.read_text())
    assert match, f"{file} lacks {pattern}"
    return match[1]


def test_the_packages_have_the_version_of_the_source():
    version = found(r"(?m)^VERSION := (.+)", ROOT / "Makefile")
    assert RECIPE.name == f"sightline_{version}.bb"
    assert found(r"^sightline \((.+?)\)", RELEASE / "debian/changelog") == version


def test_the_packages_have_the_licence_of_the_source():
    licence = (ROOT / "LICENSE").read_text()
    assert found(r"LICENSE;md5=(\w+)", RECIPE) == hashlib.md5(licence.encode()).hexdigest()
    terms = found(r"(?s)License: Expat\n(.*)", RELEASE / "debian/copyright")
    assert [word for word in terms.split() if word != "."] == licence.split("\n\n", 2)[2].split()


@pytest.mark.parametrize(("package", "name"), [("opencsd", "OpenCSD"), ("mbedtls", "mbedTLS")])
def test_debian_asks_for_the_versions_that_the_build_needs(package, name):
    needed = found(rf"{name} is too old: (\S+) or later", ROOT / "mk/library_versions.h")
    assert found(rf"lib{package}-dev \(>= (.+?)\)", RELEASE / "debian/control") == needed


def test_the_recipe_has_the_files_and_programs_that_the_build_needs(tmp_path):
    (tmp_path / "hosttools").mkdir()
    for name in HOSTTOOLS.split():
        (tmp_path / "hosttools" / name).symlink_to(shutil.which(name))
    for name in found(r'SIGHTLINE_FILES = "(.+)"', RECIPE).split():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).symlink_to((ROOT / name).resolve(strict=True))

    def make(*words: str | Path) -> str:
        options = ("--jobs=1", "-C", tmp_path, "CC=gcc", "LIBS=system", "O=out")
        done = on_host(*options, *words, program=Path("make"), PATH=f"{tmp_path}/hosttools")
        assert (done.status, done.stderr) == (0, "")
        return done.tap

    compiled = set(re.findall(r" -c (\S+\.c) ", make("--dry-run")))
    assert {"agent/cli/main.c", "workloads/worker.c"} <= compiled

    (tmp_path / "out").mkdir(exist_ok=True)
    (tmp_path / "out/sightline").write_text("the agent")
    make("--old-file=out/sightline", "install", "DESTDIR=image", "PREFIX=/usr")
    assert (tmp_path / "image/usr/bin/sightline").read_text() == "the agent"


@pytest.mark.soak
def test_the_buildroot_tree_passes_check_package():
    if not (buildroot := os.environ.get("SIGHTLINE_BUILDROOT")):
        pytest.skip("SIGHTLINE_BUILDROOT does not name a Buildroot tree")
    files = [path for path in (RELEASE / "buildroot").rglob("*") if path.is_file()]
    check = [sys.executable, Path(buildroot, "utils/check-package"), "--br2-external", *files]
    done = subprocess.run(check, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"(?m)^[1-9]\d* lines processed", done.stderr)
