# SPDX-License-Identifier: MIT
"""Installing, the release archives, the man page, completion, kselftest and a full distribution."""

import os
import platform
import pty
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from board.virtual.machine import Machine
from tests.support import distribution
from tests.support.harness import HOST_AGENT, ROOT, Run, on_host

HOST = platform.machine()
PROFILES = {path.stem for path in ROOT.glob("configs/*.yaml")}
INSTALLED = {
    "bin/sightline",
    "share/man/man1/sightline.1",
    "share/bash-completion/completions/sightline",
    "share/sightline/profiles/profile.schema.json",
    "share/sightline/report.schema.json",
    *(f"share/sightline/profiles/{name}.yaml" for name in PROFILES),
    *(f"share/sightline/kselftest/{name}" for name in ("Makefile", "settings", "sightline.sh")),
}
FORMATS = {"tap", "short", "lava", "junit", "json", "ktap", "kselftest"}
# A phrase that only the right text has, for each thing that the linker is given.
LICENCES = {
    "opencsd": "ARM Limited",
    "libyaml": "Kirill Simonov",
    "mbedtls": "Mbed TLS",
    "bzip2": "Julian R Seward",
    "zstd": "Zstandard",
    "musl": "Rich Felker",
    "libc++": "The libc++ library",
    "libc++abi": "The libc++abi library",
    "libunwind": "The libunwind library",
    "zig": "Zig contributors",
}
NOBODY = 65534
PASSES = "unwind_attr"


def shell(script: str, *args: str | Path, cwd: Path = ROOT, **env: str) -> Run:
    command = ("-c", f'cd "$0" && {script}', cwd, *args)
    return on_host(*command, program=Path("bash"), **env)


def make(*words: str, cwd: Path = ROOT, **env: str) -> None:
    done = shell('make "$@"', *words, cwd=cwd, **env)
    assert done.status == 0, done.stderr


def files_in(directory: Path) -> set[str]:
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if path.is_file()}


def assert_runs_its_cases(prefix: Path) -> None:
    script = 'bin/sightline run --only "unwind_*" --profile share/sightline/profiles/generic.yaml'
    run = shell(script, cwd=prefix)
    assert run.status == 0, run.tap + run.stderr
    assert run.named("pass") >= {PASSES, "unwind_fp_leaf", "unwind_deep"}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    directory = tmp_path_factory.mktemp("installed") / "a prefix"
    make("install", f"PREFIX={directory}")
    return directory


def test_install_stages_below_destdir_and_uninstall_leaves_the_users_files(tmp_path: Path) -> None:
    stage = tmp_path / "it's a $(stage) `here`"
    assert shell('umask 077; make install "$1"', f"DESTDIR={stage}").status == 0
    local = stage / "usr/local"
    assert files_in(stage) == {f"usr/local/{name}" for name in INSTALLED}
    assert all(path.stat().st_mode & 0o066 == 0o044 for path in local.rglob("*"))

    (local / "share/sightline/profiles/mine.yaml").touch()
    make("uninstall", f"DESTDIR={stage}")
    assert files_in(local) == {"share/sightline/profiles/mine.yaml"}


def test_install_takes_another_architecture(tmp_path: Path) -> None:
    make("install", "ARCH=aarch64", "PREFIX=/usr", f"DESTDIR={tmp_path}")
    built = ROOT / "build/aarch64/sightline"
    assert (tmp_path / "usr/bin/sightline").read_bytes() == built.read_bytes()


@pytest.fixture(scope="module")
def clone(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A clone that has been installed, to the folder "prefix" beside it."""
    if not (ROOT / ".git").exists():
        pytest.skip("this tree is not a git checkout")
    directory = tmp_path_factory.mktemp("cloned") / "a clone"
    subprocess.run(["git", "clone", "--quiet", ROOT.as_uri(), directory], check=True)
    make("install", f"PREFIX={directory.with_name('prefix')}", cwd=directory)
    return directory


@pytest.mark.usefixtures("sampling")
def test_an_installed_clone_runs_its_cases_without_the_checkout(clone: Path) -> None:
    hidden = clone.rename(clone.with_name("hidden"))
    try:
        assert_runs_its_cases(clone.with_name("prefix"))
    finally:
        hidden.rename(clone)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can do as sudo does")
def test_root_never_builds_in_anothers_checkout(clone: Path, tmp_path: Path) -> None:
    def sudo_make_install() -> Run:
        script = 'env -i HOME="$1/home" PATH="$PATH" make install PREFIX="$1/prefix"'
        return shell(script, tmp_path, cwd=clone)

    def dates() -> dict[Path, int]:
        return {path: path.stat().st_mtime_ns for path in clone.rglob("*")}

    subprocess.run(["chown", "-R", str(NOBODY), clone], check=True)
    before = dates()
    assert sudo_make_install().status == 0
    assert files_in(tmp_path) == {f"prefix/{name}" for name in INSTALLED}
    assert dates() == before

    (clone / "agent/base/version.h").touch()
    stale = sudo_make_install()
    shutil.rmtree(clone / "build")
    for refused in (stale, sudo_make_install()):
        assert refused.status != 0
        assert 'first run "make", without sudo' in refused.stderr
    assert not (clone / "build").exists()
    assert not (tmp_path / "home").exists()


def dist(directory: Path, arch: str) -> Path:
    make("dist", f"ARCH={arch}", f"DIST_DIR={directory}")
    (archive,) = directory.glob("*.tar.gz")
    return archive


@pytest.fixture(scope="module")
def archive(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return dist(tmp_path_factory.mktemp("dist") / "a folder", HOST)


@pytest.fixture(scope="module")
def unpacked(archive: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    directory = tmp_path_factory.mktemp("unpacked")
    subprocess.run(["tar", "-xf", archive, "-C", directory], check=True)
    (top,) = directory.iterdir()
    return top


@pytest.mark.usefixtures("sampling")
def test_an_archive_runs_its_cases(archive: Path, unpacked: Path) -> None:
    assert shell("sha256sum --check SHA256SUMS", cwd=archive.parent).status == 0
    manual = {f"share/doc/sightline/docs/{path.name}" for path in ROOT.glob("docs/*")}
    assert files_in(unpacked) >= INSTALLED | manual | {"share/doc/sightline/LICENSE"}
    assert_runs_its_cases(unpacked)


def test_an_archive_is_the_same_whoever_packs_it(archive: Path, tmp_path: Path) -> None:
    again = shell('umask 077; TZ=Asia/Tokyo make dist "$@"', f"ARCH={HOST}", f"DIST_DIR={tmp_path}")
    assert again.status == 0, again.stderr
    assert (tmp_path / archive.name).read_bytes() == archive.read_bytes()
    with tarfile.open(archive) as members:
        assert len({(m.mtime, m.uid, m.gid, m.uname) for m in members}) == 1


def test_an_archive_has_a_licence_for_all_that_the_linker_is_given(unpacked: Path) -> None:
    inputs = f"$(call objects_of,{HOST},$(MAIN_SOURCE)) $({HOST}.objects) $({HOST}.archives)"
    rule = f'relink: ; ZIG_VERBOSE_LINK=1 $({HOST}.link) {inputs} -o "$$OUT"'
    link = shell('make --eval "$1" relink', rule, OUT=str(unpacked.parent / "linked"))
    linked = set(re.findall(r"/([\w+]+)(?:-[\w.-]+)?\.a\b", link.stderr))
    origins = {"libc": "musl", "libzigc": "zig", "libcompiler_rt": "zig"}
    assert {origins.get(name, name) for name in linked} == set(LICENCES)

    directory = unpacked / "share/doc/sightline/licences"
    texts = {path.stem.split("-")[0]: path.read_text() for path in directory.iterdir()}
    assert [name for name, phrase in LICENCES.items() if phrase not in texts[name]] == []


def test_no_archive_is_made_without_a_licence(tmp_path: Path) -> None:
    done = shell('make dist zstd.licence=GONE "$@"', f"ARCH={HOST}", f"DIST_DIR={tmp_path}")
    assert done.status != 0
    assert "the licence of zstd" in done.stderr
    assert not files_in(tmp_path)


@pytest.mark.soak
def test_dist_packs_every_architecture(tmp_path: Path) -> None:
    make("dist", f"DIST_DIR={tmp_path}")
    assert shell("sha256sum --check SHA256SUMS", cwd=tmp_path).tap.count(": OK") == 4
    for arch, elf_machine in {"x86_64": 62, "aarch64": 183, "armhf": 40}.items():
        (path,) = tmp_path.glob(f"*-{arch}.tar.gz")
        with tarfile.open(path) as members:
            program = members.extractfile(f"{path.name.removesuffix('.tar.gz')}/bin/sightline")
            assert program.read()[18] == elf_machine


def commands() -> list[str]:
    return re.findall(r"^  ([a-z]+)  ", on_host("--help").tap, re.MULTILINE)


def options_of(command: str) -> set[str]:
    """Those of the options that any help text names which the command does not call unknown."""
    named = set(re.findall(r"--[a-z][a-z-]+", on_host(command, "--help").tap))
    # The second option stops the command before it does anything.
    errors = {name: on_host(command, name, "--none", "--none").stderr for name in named}
    return {
        name for name in named if not re.search(f"unknown option {name}(?![a-z-])", errors[name])
    }


def test_the_man_page_has_the_commands_and_options_of_the_agent(prefix: Path) -> None:
    page = prefix / "share/man/man1/sightline.1"
    assert shell('mandoc -T lint -W error "$1"', page).status == 0
    text = re.sub(".\b", "", shell('mandoc -T ascii -O width=500 "$1"', page).tap)
    assert on_host("--version").tap.strip().partition("+")[0] in text
    assert set(text.replace(".", " ").split()) >= PROFILES

    def section(name: str) -> str:
        return re.search(rf"^{name}\n(.*?)^\S", text, re.MULTILINE | re.DOTALL)[1]

    _, *parts = re.split(r"^   (\w+).*", section("COMMANDS"), flags=re.MULTILINE)
    documented = {
        command: set(re.findall(r"^ {7}(--[a-z-]+)", body, re.MULTILINE))
        for command, body in zip(parts[::2], parts[1::2], strict=True)
    }
    assert documented == {command: options_of(command) for command in commands()}
    for command, body in zip(parts[::2], parts[1::2], strict=True):
        _usage, _, described = on_host(command, "--help").tap.partition("\n")
        assert body.split() == described.split()


def after_typing(keys: str, prefix: Path, directory: Path) -> str:
    """The command line that an interactive bash holds after these keys."""
    keyboard, terminal = pty.openpty()
    start = directory / ".bashrc"
    start.write_text(f"""
        . '{prefix}/share/bash-completion/completions/sightline'
        bind '"\\C-a": insert-completions'
        bind -x '"\\C-b": printf %s "$READLINE_LINE"; exit'
    """)
    env = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "HOME": str(directory), "TERM": "xterm"}
    with subprocess.Popen(
        ["bash", "-i"],
        stdin=terminal,
        stdout=subprocess.PIPE,
        stderr=terminal,
        cwd=directory,
        env=env,
        text=True,
        start_new_session=True,
    ) as bash:
        try:
            os.write(keyboard, f"{keys}\x02".encode())
            return bash.communicate(timeout=60)[0]
        finally:
            bash.kill()
            os.close(keyboard)
            os.close(terminal)


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("doc", "doctor "),
        ("run --start", "run --start-after "),
        ("run --disturb --form", "run --disturb --format "),
        ("run --only etm_pure", "run --only etm_pure_loop "),
        ("run --only=etm_pure", "run --only=etm_pure_loop "),
        ("run --skip etm_calls,spe_jit", "run --skip etm_calls,spe_jitter "),
        ("run --start-after etm_relo", "run --start-after etm_reload "),
        ("plan --profile n1", "plan --profile n1sdp "),
        ("tune --profile my", r"tune --profile my\ board.yaml "),
        ("run --format l", "run --format lava "),
        ("collect --format l", "collect --format l"),
        ("collect --format ju", "collect --format junit "),
        ("run --to fi", "run --to file:"),
        ("run --to file:my", r"run --to file:my\ board.yaml "),
        ("run --tls-ca my", r"run --tls-ca my\ board.yaml "),
        ("run --keep ", "run --keep kept/"),
        ("run --repeat my", "run --repeat my"),
        ("decode my", r"decode my\ board.yaml "),
        ("measure -- my", r"measure -- my\ board.yaml "),
        ("replay k", "replay kept/"),
        ("workload fra", "workload framed_leaf "),
    ],
)
def test_completion(prefix: Path, tmp_path: Path, typed: str, completed: str) -> None:
    (tmp_path / "my board.yaml").touch()
    (tmp_path / "kept").mkdir()
    assert after_typing(f"sightline {typed}\t", prefix, tmp_path) == f"sightline {completed}"


def test_completion_offers_all_that_the_agent_takes(prefix: Path, tmp_path: Path) -> None:
    def offered(before: str, start: str = "") -> set[str]:
        line = after_typing(f"sightline {before} {start}\x01", prefix, tmp_path)
        return set(line.removeprefix(f"sightline {before}").split())

    assert offered("") == {*commands(), "--help", "--version"}
    assert offered("run --profile") - {".bashrc", ".bash_history"} == PROFILES
    for command in commands():
        assert offered(command, "-") == {*options_of(command), "--help"}
    for command in ("run", "collect"):
        described = re.search(r"^  --format .*", on_host(command, "--help").tap, re.MULTILINE)[0]
        words = set(re.findall(r"[a-z]+", described))
        assert offered(f"{command} --format") == words & FORMATS


def unprefixed(output: str) -> Run:
    """The agent's own TAP, out of the runner's."""
    return Run(0, "\n".join(re.findall(r"^# (.*)", output, re.MULTILINE)))


@pytest.fixture
def selftests(prefix: Path, tmp_path: Path) -> Path:
    directory = shutil.copytree(distribution.kselftest_runner(), tmp_path / "kselftest")
    shutil.copytree(prefix / "share/sightline/kselftest", directory / "sightline")
    (directory / "kselftest-list.txt").write_text("sightline:sightline.sh\n")
    return directory


@pytest.mark.parametrize(
    ("args", "outcome", "verdict"),
    [
        (f"--only {PASSES}", "pass", "ok 1 selftests: sightline: sightline.sh"),
        (
            "--only unwind_deep --case-timeout 1ms",
            "fail",
            "not ok 1 selftests: sightline: sightline.sh # exit=1",
        ),
        ("--only decode_*", "skip", "ok 1 selftests: sightline: sightline.sh # SKIP"),
    ],
)
@pytest.mark.usefixtures("sampling")
def test_kselftest_gives_the_agents_verdict(
    selftests: Path, prefix: Path, args: str, outcome: str, verdict: str
) -> None:
    output = shell(
        "./run_kselftest.sh",
        cwd=selftests,
        PATH=f"{prefix}/bin:{os.environ['PATH']}",
        KSELFTEST_SIGHTLINE_SH_ARGS=args,
        PERF_TEST_AUXTRACE_DECODER=str(selftests),
    ).tap
    assert output.splitlines()[-1] == verdict
    assert {case.outcome for case in unprefixed(output).cases.values()} == {outcome}


@pytest.mark.usefixtures("sampling")
def test_kselftest_runs_an_agent_beside_it_with_no_arguments(selftests: Path) -> None:
    shutil.copy(HOST_AGENT, selftests / "sightline")
    output = shell("./run_kselftest.sh", cwd=selftests, PERF_TEST_AUXTRACE_DECODER="/none").tap
    assert PASSES in unprefixed(output).named("pass")

    seconds = {"s": 1, "min": 60, "h": 3600}
    profiles = "".join(path.read_text() for path in ROOT.glob("configs/*.yaml"))
    limits = re.findall(r"run_timeout: (\d+)(\w+)", profiles)
    timeout = int(re.search(r"^# timeout set to (\d+)", output, re.MULTILINE)[1])
    assert timeout > max(int(count) * seconds[unit] for count, unit in limits)


@pytest.mark.skipif(bool(shutil.which("sightline")), reason="an agent is installed here")
def test_kselftest_skips_without_an_agent(selftests: Path) -> None:
    output = shell("./run_kselftest.sh", cwd=selftests).tap
    assert "nor on PATH" in output
    assert output.endswith("sightline.sh # SKIP\n")


@pytest.mark.soak
def test_debian_runs_the_archive_as_root_as_a_user_and_under_kselftest(tmp_path: Path) -> None:
    archive = dist(tmp_path, "aarch64")
    runner = distribution.kselftest_runner()
    files = {name: runner / name for name in distribution.RUNNER_FILES}
    files |= {archive.name: archive, "SHA256SUMS": tmp_path / "SHA256SUMS"}
    as_user = "setpriv --reuid=user --regid=user --init-groups --reset-env"
    results = distribution.run(
        {
            "system": "cat /proc/1/comm; systemctl is-active systemd-udevd",
            "unpack": """
                sha256sum --check --ignore-missing SHA256SUMS
                tar -xf sightline-*-aarch64.tar.gz -C /usr/local \
                    --strip-components=1 --no-overwrite-dir""",
            "doctor": "sightline doctor",
            "root": "sightline run",
            "user's doctor": f"{as_user} sightline doctor",
            "user": f"{as_user} sightline run",
            "allowed user": f"sysctl kernel.perf_event_paranoid=0; {as_user} sightline run",
            "kselftest": """
                cp -r /usr/local/share/sightline/kselftest sightline
                echo sightline:sightline.sh >>kselftest-list.txt
                KSELFTEST_SIGHTLINE_SH_ARGS='--only etm_calls' ./run_kselftest.sh -c sightline""",
        },
        files,
        Machine(mem=1024),
    )
    for name, result in results.items():
        print(f"== {name}: status {result.status}\n{result.output}")
    root, user, allowed = (Run(*results[name]) for name in ("root", "user", "allowed user"))

    assert results["system"] == (0, "systemd\nactive\n")
    assert (results["unpack"].status, results["doctor"].status) == (0, 0)
    live = {"etm_calls", "etm_sinks", "etm_cpu_wide", "etm_kernel_only", "unwind_fp_leaf"}
    assert root.status == 0
    assert root.named("pass") >= live

    # Debian's kernel lets an ordinary user open no event at all.
    fix = "sysctl kernel.perf_event_paranoid="
    assert fix in results["user's doctor"].output
    assert user.status == 4
    assert [name for name in live if fix not in user.cases[name].details["fix"]] == []

    assert allowed.status == 0
    assert allowed.named("pass") >= live

    assert results["kselftest"].output.endswith("\nok 1 selftests: sightline: sightline.sh\n")
    assert unprefixed(results["kselftest"].output).named("pass") == {"etm_present", "etm_calls"}
