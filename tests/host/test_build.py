# SPDX-License-Identifier: MIT
"""The shipped binaries are what a bare board needs, and the build's scripts keep their word."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from tests.support.harness import ROOT

SCRIPTS = ROOT / "scripts"
MIB = 1024 * 1024

# The instruction that points the frame register at a new frame record.
SETS_FRAME_POINTER = {
    "aarch64": r"\b(mov|add)\s+x29, sp\b",
    "x86_64": r"\bmov\s+%rsp,%rbp\b",
}
each_arch = pytest.mark.parametrize("arch", SETS_FRAME_POINTER)


def run(*command: str | Path, cwd: Path = ROOT, **env: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, cwd=cwd, env=os.environ | env, capture_output=True, text=True, timeout=1800
    )


def output(*command: str | Path, cwd: Path = ROOT, **env: str) -> str:
    result = run(*command, cwd=cwd, **env)
    assert result.returncode == 0, result.stderr
    return result.stdout


def agent(arch: str) -> Path:
    return ROOT / "build" / arch / "sightline"


def inspect(arch: str, tool: str, *options: str) -> str:
    return output(f"{arch}-linux-gnu-{tool}", "--wide", *options, agent(arch), LC_ALL="C")


@each_arch
def test_agent_is_static_at_a_fixed_address(arch: str) -> None:
    headers = inspect(arch, "readelf", "--file-header", "--program-headers")
    assert re.search(r"Type:\s+EXEC", headers)
    assert "LOAD" in headers
    assert "INTERP" not in headers
    assert "DYNAMIC" not in headers


@each_arch
def test_perf_can_identify_the_agent_and_name_its_functions(arch: str) -> None:
    assert re.search(r"Build ID: [0-9a-f]{40}", inspect(arch, "readelf", "--notes"))
    assert re.search(r"FUNC .* main$", inspect(arch, "readelf", "--symbols"), re.MULTILINE)
    assert ".debug_" not in inspect(arch, "readelf", "--sections")


def test_aarch64_agent_fits_in_two_mebibytes() -> None:
    assert agent("aarch64").stat().st_size <= 2 * MIB


@each_arch
@pytest.mark.parametrize(
    ("function", "has_frame"),
    [
        ("main", True),
        ("ocsd_create_dcd_tree", True),
        # zig builds these itself, and leaves the frames out unless it is overridden.
        ("vfprintf", True),
        ("__stdio_write", True),
        ("__libc_malloc_impl", True),
        ("__cxa_throw", True),
        # Assembly with no frame, which shows that the pattern can fail to match.
        ("_start", False),
    ],
)
def test_frame_pointers(arch: str, function: str, has_frame: bool) -> None:
    code = inspect(arch, "objdump", f"--disassemble={function}")
    assert f"<{function}>:" in code
    assert bool(re.search(SETS_FRAME_POINTER[arch], code)) == has_frame


def test_profiles_are_embedded_byte_for_byte(tmp_path: Path) -> None:
    texts = {"empty": b"", "odd-1": '\ufeffa: "\\n %s ??/ */ \u00e91"\r\n\tb: 2'.encode()}
    for name, text in texts.items():
        (tmp_path / f"{name}.yaml").write_bytes(text)
    (tmp_path / "dump.c").write_text(
        output(SCRIPTS / "embed-profiles", *sorted(tmp_path.glob("*.yaml")))
        + """
        #include <stdio.h>
        int main(void)
        {
            for (const struct builtin_profile *p = builtin_profiles; p->name; p++)
                fputs(p->text, fopen(p->name, "w"));
        }
        """
    )
    output("gcc", "-Wall", "-Werror", f"-I{ROOT}/agent", "dump.c", "-o", "dump", cwd=tmp_path)
    output(tmp_path / "dump", cwd=tmp_path)
    assert {name: (tmp_path / name).read_bytes() for name in texts} == texts


def test_run_hands_options_to_the_board_as_typed(tmp_path: Path) -> None:
    shutil.copy(ROOT / "Makefile", tmp_path)
    for directory in ("mk", "scripts"):
        shutil.copytree(ROOT / directory, tmp_path / directory)
    (tmp_path / "board").mkdir()
    (tmp_path / "board/virtual.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    args = """--only 'etm_*' * "a  b" $HOME $(shell touch expanded) `touch expanded` \\ # ; '"""
    already_made = ("--old-file=build/aarch64/sightline", "--old-file=run-packages")

    stdout = output(
        *("make", *already_made, "run", "CPUS=2", "DRIVERS=my drivers", f"ARGS={args}"),
        cwd=tmp_path,
        PERF_TEST_AUXTRACE_DECODER=str(tmp_path),
        **dict.fromkeys(("BOARD", "KERNEL", "MEM", "FAULT", "PROFILE"), ""),
    )

    assert json.loads(stdout) == [
        *("--agent", "build/aarch64/sightline"),
        *("--cpus=2", "--drivers=my drivers", f"--args={args}"),
    ]
    assert not (tmp_path / "expanded").exists()


def make_would(*words: str, **env: str) -> subprocess.CompletedProcess[str]:
    """Reads the makefiles, and leaves each goal alone."""
    goals = [f"--old-file={word}" for word in words if "=" not in word]
    return run("make", *goals, *words, **env)


@pytest.mark.parametrize(
    ("goal", "names"),
    [
        ("run", "DTB MODULES KERNEL_IMAGE IMAGES_TXT ROW FUZZ FUZZ_SECONDS PREFIX PYTEST_ADDOPTS"),
        ("image", "CPUS MEM FAULT DRIVERS ROW DESTDIR DIST_DIR"),
        ("faults", "BOARD KERNEL CPUS MEM DRIVERS PROFILE ARGS DTB ROW"),
    ],
)
def test_make_refuses_a_variable_that_its_goal_would_ignore(goal: str, names: str) -> None:
    for name in names.split():
        refused = make_would(goal, f"{name}=$(error expanded)")
        assert (refused.returncode, refused.stdout) == (2, "")
        assert f"make {goal} does not take {name}=; it takes " in refused.stderr


@pytest.mark.parametrize(
    "words",
    [
        "run BOARD=a KERNEL=a CPUS=a MEM=a FAULT=a DRIVERS=a PROFILE=a ARGS=a V=1 ARCH=arm64",
        "image BOARD=a KERNEL_IMAGE=a DTB=a MODULES=a PROFILE=a ARGS=a IMAGES_TXT=a KERNEL=a",
        "image EXTRA_MODULES=a TLS=0",
        "faults FAULT=a",
        "run DTB=",
        "image run DTB=a CPUS=a",
        "all PREFIX=a",
    ],
)
def test_make_takes_a_goals_own_variables_and_any_environment(words: str) -> None:
    done = make_would(*words.split(), MODULES="ext4", ROW="1", PREFIX="/opt", CPUS="64")
    assert (done.returncode, done.stderr) == (0, "")


def test_a_dry_run_leaves_an_empty_cache_alone(tmp_path: Path) -> None:
    done = run("make", "-n", "ARCH=aarch64", SIGHTLINE_CACHE=str(tmp_path / "cache"))
    assert done.returncode == 0, done.stderr
    assert "mk/archive.mk" in done.stdout
    assert not (tmp_path / "cache").exists()


def cache_entry(entry: Path, script: str) -> list[str | Path]:
    return [SCRIPTS / "cache-entry", entry, "testing", "sh", "-c", script, f"{entry}.part"]


def test_concurrent_makes_build_a_cache_entry_once(tmp_path: Path) -> None:
    entry = tmp_path / "entry"
    command = cache_entry(entry, 'echo built >>log; sleep 0.2; echo whole >"$0"')
    makes = [subprocess.Popen(command, cwd=tmp_path) for _ in range(4)]
    assert [make.wait(timeout=60) for make in makes] == [0] * 4
    assert (tmp_path / "log").read_text() == "built\n"
    assert entry.read_text() == "whole\n"


def test_a_killed_build_leaves_nothing_for_the_next_to_trust(tmp_path: Path) -> None:
    entry = tmp_path / "entry"
    assert run(*cache_entry(entry, 'echo half >"$0"; kill -KILL $$')).returncode != 0
    assert not entry.exists()
    output(*cache_entry(entry, 'echo whole >>"$0"'))
    assert entry.read_text() == "whole\n"


def test_only_an_archive_with_the_pinned_hash_is_unpacked(tmp_path: Path) -> None:
    genuine, altered, tree = tmp_path / "genuine.tar", tmp_path / "altered.tar", tmp_path / "tree"
    for archive in (genuine, altered):
        with tarfile.open(archive, "w") as tar:
            tar.addfile(tarfile.TarInfo(f"top/{archive.stem}"))
    pin = hashlib.sha256(genuine.read_bytes()).hexdigest()
    command = (SCRIPTS / "unpack", tree, altered.as_uri(), pin)
    cache = str(tmp_path / "cache")

    refused = run(*command, SIGHTLINE_CACHE=cache)
    assert refused.returncode != 0
    assert "does not have the pinned sha256" in refused.stderr
    assert not tree.exists()

    output(*command, genuine.as_uri(), pin, SIGHTLINE_CACHE=cache)
    assert os.listdir(tree) == ["genuine"]


def test_sudo_is_announced_and_installs_only_what_is_missing(tmp_path: Path) -> None:
    for name, script in {"id": "echo 1000", "sudo": 'echo "sudo $*"'}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "SIGHTLINE_CACHE": str(tmp_path)}

    result = run(SCRIPTS / "install-packages", "dpkg", **env)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")

    result = run(SCRIPTS / "install-packages", "dpkg", "sightline-absent", **env)
    assert (result.returncode, result.stdout) == (0, "")
    notice, update, install = result.stderr.splitlines()
    assert "using sudo" in notice
    assert re.fullmatch(r"sudo .*apt-get .* update", update)
    assert re.fullmatch(r"sudo .*apt-get .* install( --\S+)* sightline-absent", install)


@pytest.mark.soak
def test_a_new_checkout_builds_from_an_empty_cache(tmp_path: Path) -> None:
    checkout, cache = tmp_path / "a checkout", tmp_path / "cache"
    shutil.copytree(ROOT, checkout, ignore=shutil.ignore_patterns("build", ".*"))
    # Tests stay offline, so zig and the archives come from the real cache.
    for downloaded in ("bin", "downloads"):
        warm = Path(os.environ["SIGHTLINE_CACHE"], downloaded)
        shutil.copytree(warm, cache / downloaded, symlinks=True)

    assert output("make", cwd=checkout, SIGHTLINE_CACHE=str(cache)) == ""

    for arch, pattern in SETS_FRAME_POINTER.items():
        built = checkout / "build" / arch / "sightline"
        code = output(f"{arch}-linux-gnu-objdump", "--disassemble=vfprintf", built)
        assert re.search(pattern, code)
