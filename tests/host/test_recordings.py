# SPDX-License-Identifier: MIT
"""sightline fetch, with a stand-in for curl, and the cases that read what it fetched."""

import shutil
import signal
import subprocess
import tarfile
import time
from hashlib import sha256
from pathlib import Path

import pytest

from board.recordings import VARIABLE, cache
from tests.support.harness import SANITISED_AGENT

FILES = [
    f"coresight/{name}/{file}"
    for name in ("sort_single_thread", "sort_multi_thread")
    for file in ("perf.data", "perf.data.inject", "perf.data.tar.bz2")
]
ADDRESS = (
    "https://raw.githubusercontent.com/germangb/data-1/"
    "984cde8fb0bb22591e284826a80b338bb79c3655/perf/"
)
SERVE = f'cp "$SOURCE/${{address#{ADDRESS}}}" "$output"'

Result = subprocess.CompletedProcess[str]


@pytest.fixture
def source() -> Path:
    if not all((cache() / file).exists() for file in FILES):
        pytest.skip("the recordings are not downloaded: run `sightline fetch`")
    return cache()


@pytest.fixture
def copy(source: Path, tmp_path: Path) -> Path:
    for file in FILES:
        (tmp_path / "kept" / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / file, tmp_path / "kept" / file)
    return tmp_path / "kept"


def fake_curl(tmp_path: Path, action: str) -> dict[str, str]:
    """An environment in which the only curl logs its arguments and then runs the action."""
    curl = tmp_path / "bin/curl"
    curl.parent.mkdir(exist_ok=True)
    curl.write_text(
        f'#!/bin/sh\nPATH=/usr/bin:/bin\necho "$*" >>"{tmp_path}/log"\n'
        'for address; do [ "$last" != --output ] || output=$address; last=$address; done\n'
        f"{action}\n"
    )
    curl.chmod(0o755)
    return {"PATH": str(curl.parent), VARIABLE: str(tmp_path / "kept")}


def agent(env: dict[str, str], *args: str) -> Result:
    return subprocess.run(
        [SANITISED_AGENT, *args], env=env, capture_output=True, text=True, timeout=120
    )


def contents(directory: Path) -> dict[str, bytes]:
    return {
        str(p.relative_to(directory)): p.read_bytes() for p in directory.rglob("*") if p.is_file()
    }


def wanted(source: Path) -> dict[str, bytes]:
    return {file: (source / file).read_bytes() for file in FILES}


def fetched(source: Path) -> dict[str, bytes]:
    """The downloads, and the programs in their archives."""
    files = wanted(source)
    for file in FILES[2::3]:
        with tarfile.open(source / file) as archive:
            for member in archive:
                if member.name.endswith(("/elf", "/vdso")):
                    code = archive.extractfile(member).read()
                    files[f"{Path(file).parent}/programs/{sha256(code).hexdigest()}"] = code
    return files


@pytest.mark.parametrize(
    ("variables", "directory"),
    [
        ([VARIABLE, "XDG_CACHE_HOME", "HOME"], VARIABLE),
        (["XDG_CACHE_HOME", "HOME"], "XDG_CACHE_HOME/sightline"),
        (["HOME"], "HOME/.cache/sightline"),
    ],
)
def test_fetch_fills_the_first_folder_named(
    source: Path, tmp_path: Path, variables: list[str], directory: str
) -> None:
    root = tmp_path / "a $(folder)"
    env = fake_curl(tmp_path, SERVE) | {"SOURCE": str(source), VARIABLE: ""}
    result = agent(env | {name: str(root / name) for name in variables}, "fetch")
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
    assert contents(root) == {f"{directory}/{file}": data for file, data in fetched(source).items()}
    assert (tmp_path / "log").read_text().count("--max-time 30 ") == len(FILES)


def test_fetch_replaces_only_what_is_missing_or_damaged(
    source: Path, copy: Path, tmp_path: Path
) -> None:
    (copy / FILES[1]).unlink()
    (copy / FILES[5]).write_text("damaged")
    assert agent(fake_curl(tmp_path, SERVE) | {"SOURCE": str(source)}, "fetch").returncode == 0
    assert contents(copy) == fetched(source)
    asked = [line.split()[-1] for line in (tmp_path / "log").read_text().splitlines()]
    assert asked == [ADDRESS + FILES[1], ADDRESS + FILES[5]]


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ('echo half >"$output"; exit 28', "curl ended with status 28"),
        ('echo "<html>" >"$output"', "its sha256 is"),
    ],
)
def test_a_failed_download_changes_nothing(tmp_path: Path, action: str, message: str) -> None:
    old = tmp_path / "kept" / FILES[0]
    old.parent.mkdir(parents=True)
    old.write_text("old")
    result = agent(fake_curl(tmp_path, action), "fetch")
    assert result.returncode == 1
    assert message in result.stderr
    assert ADDRESS + FILES[0] in result.stderr
    assert contents(tmp_path / "kept") == {FILES[0]: b"old"}


def test_an_interrupted_download_leaves_nothing(tmp_path: Path) -> None:
    env = fake_curl(tmp_path, 'echo half >"$output"; exec sleep 60')
    with subprocess.Popen([SANITISED_AGENT, "fetch"], env=env, stderr=subprocess.DEVNULL) as fetch:
        while not contents(tmp_path / "kept") and fetch.poll() is None:
            time.sleep(0.01)
        fetch.terminate()
        assert fetch.wait(timeout=30) == -signal.SIGTERM
    assert not contents(tmp_path / "kept")


def test_fetch_says_when_curl_is_missing(tmp_path: Path) -> None:
    result = agent({"PATH": str(tmp_path), VARIABLE: str(tmp_path)}, "fetch")
    assert result.returncode == 1
    assert "install curl" in result.stderr


def run_cases(tmp_path: Path) -> Result:
    env = fake_curl(tmp_path, "exit 1") | {"HOME": str(tmp_path / "home")}
    result = agent(env, "run", "--only", "decode_*")
    assert not (tmp_path / "log").exists(), "run must never go online"
    assert not (tmp_path / "home").exists()
    return result


def test_the_cases_pass_and_write_nothing(source: Path, copy: Path, tmp_path: Path) -> None:
    result = run_cases(tmp_path)
    assert result.returncode == 0, result.stdout
    assert result.stdout.count("\nok ") == 2
    assert "SKIP" not in result.stdout
    assert contents(copy) == wanted(source)


def test_unpacked_programs_replace_the_archive_and_are_checked(copy: Path, tmp_path: Path) -> None:
    offline = fake_curl(tmp_path, "exit 1")
    assert agent(offline, "fetch").returncode == 0
    program = max(copy.glob("*/*/programs/*"), key=lambda path: path.stat().st_size)
    program.write_bytes(program.read_bytes() + b"\0")
    result = run_cases(tmp_path)
    assert (result.returncode, f"{program.name} is damaged" in result.stdout) == (1, True)
    assert agent(offline, "fetch").returncode == 0
    for file in FILES[2::3]:
        (copy / file).unlink()
    result = run_cases(tmp_path)
    assert (result.returncode, result.stdout.count("\nok ")) == (0, 2), result.stdout


def test_an_absent_recording_skips_with_the_way_to_get_it(tmp_path: Path) -> None:
    result = run_cases(tmp_path)
    assert result.returncode == 4
    assert "recording not downloaded" in result.stdout
    assert "sightline fetch" in result.stdout


@pytest.mark.parametrize("file", FILES[:3])
@pytest.mark.parametrize("missing", [False, True])
def test_a_bad_file_fails_and_is_named(
    copy: Path, tmp_path: Path, file: str, missing: bool
) -> None:
    shutil.rmtree((copy / FILES[3]).parent)
    if missing:
        (copy / file).unlink()
    else:
        (copy / file).write_bytes((copy / file).read_bytes()[:-1])
    result = run_cases(tmp_path)
    assert result.returncode == 1
    assert file + (": No such file" if missing else " is damaged") in result.stdout
