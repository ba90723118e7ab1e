# SPDX-License-Identifier: MIT
"""The build with the user's compiler, flags and libraries, and the archive of the source."""

import io
import os
import re
import shlex
import subprocess
import tarfile
from pathlib import Path

import pytest

from board.virtual import agent
from board.virtual.machine import Machine
from tests.support.harness import (
    ARM64_AGENT,
    HOST_AGENT,
    ROOT,
    Run,
    absent_recordings,
    assert_passes,
    default_cases,
    lacking,
    on_host,
)

CROSS = "aarch64-linux-gnu-"
HOST = HOST_AGENT.parent.name
TOOL_VARIABLES = ("CC", "CXX", "CROSS_COMPILE", "CPPFLAGS", "CFLAGS", "CXXFLAGS", "LDFLAGS")
FORBIDDEN = ("apt", "apt-get", "dpkg-query", "sudo", "zig", "micromamba", "curl", "python3")
# The oldest versions that the manual promises, in the libraries' own macros.
HEADERS = {
    "bzlib.h": "",
    "yaml.h": "",
    "zstd.h": "#define ZSTD_VERSION_NUMBER 10400",
    "opencsd/ocsd_if_version.h": "#define OCSD_VER_NUM 0x010505",
    "mbedtls/version.h": "#define MBEDTLS_VERSION_NUMBER 0x03060000\n"
    "#define MBEDTLS_SSL_PROTO_TLS1_3",
}


def make(*words: str | Path, before: tuple[str, ...] = (), **env: str) -> Run:
    unset = [f"--unset={name}" for name in TOOL_VARIABLES if name not in env]
    done = subprocess.run(
        ["env", *unset, *before, "make", *words],
        cwd=ROOT,
        env=os.environ | env,
        capture_output=True,
        text=True,
        timeout=3600,
        check=False,
    )
    return Run(done.returncode, done.stdout, done.stderr)


def made(*words: str | Path, **options) -> str:
    done = make(*words, **options)
    assert done.status == 0, done.stderr
    return done.tap


def commands(directory: Path, *words: str, **env: str) -> dict[str, list[str]]:
    """What a dry run would compile main.c and link with."""
    lines = made("-n", f"O={directory}", "LIBS=system", *words, **env).splitlines()
    marks = {"compile": " -c agent/cli/main.c ", "link": f" -o {directory}/sightline "}
    return {
        step: shlex.split(next(line for line in lines if mark in line))
        for step, mark in marks.items()
    }


@pytest.mark.parametrize(
    ("words", "env", "compiler", "linker", "arch"),
    [
        (["CC=gcc"], {}, "gcc", "g++", HOST),
        ([f"CC={CROSS}gcc -mcpu=cortex-a53"], {}, f"{CROSS}gcc", f"{CROSS}g++", "aarch64"),
        (["CC=gcc", "CXX=mine"], {}, "gcc", "mine", HOST),
        (
            [f"CROSS_COMPILE={CROSS}"],
            {"CC": "a", "CXX": "b"},
            f"{CROSS}gcc",
            f"{CROSS}g++",
            "aarch64",
        ),
        (["TOOLCHAIN=system"], {}, "cc", "c++", HOST),
        (["TOOLCHAIN=system"], {"CC": f"{CROSS}gcc", "CXX": "b"}, f"{CROSS}gcc", "b", "aarch64"),
        (
            [],
            {"TOOLCHAIN": "system", "CROSS_COMPILE": CROSS},
            f"{CROSS}gcc",
            f"{CROSS}g++",
            "aarch64",
        ),
    ],
)
def test_the_users_tools_and_flags_are_used(tmp_path, words, env, compiler, linker, arch):
    run = commands(tmp_path, *words, "CFLAGS=-Og", CPPFLAGS="-DMINE", LDFLAGS="-Lmine", **env)
    assert (run["compile"][0], run["link"][0]) == (compiler, linker)
    assert {"-Og", "-DMINE"} <= set(run["compile"])
    assert not {"-O2", "-Werror"} & set(run["compile"])
    assert {"-Lmine", "-lopencsd", "-lmbedtls"} <= set(run["link"])
    assert any(word.endswith(f"workloads/{arch}/unwind.S.o") for word in run["link"])


def test_only_a_dynamic_link_exports_the_routines(tmp_path):
    export = "-Wl,--export-dynamic-symbol=sl_*"
    assert export in commands(tmp_path, "CC=gcc")["link"]
    assert export not in commands(tmp_path, "CC=gcc", "LDFLAGS=-static")["link"]


def test_compilers_in_the_environment_alone_change_nothing():
    words = ("-n", "--always-make", "build/aarch64/obj/agent/cli/main.c.o")
    exported = {"CC": "a", "CROSS_COMPILE": "b", "CFLAGS": "c", "TOOLCHAIN": "clang", "TLS": "0"}
    assert made(*words, **exported) == made(*words)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("CFLAGS=-O0 O=out", "the pinned toolchain does not take CFLAGS= O="),
        ("LIBS=system", "the pinned toolchain does not take LIBS="),
        ("TOOLCHAIN=gcc", "TOOLCHAIN=gcc is unknown"),
        ("CC=gcc LIBS=-lm", "LIBS=-lm is unknown"),
        ("TLS=no", "TLS=no is unknown"),
        ("run CC=gcc", "make run uses the pinned toolchain"),
        ("clean all CC=gcc", "run it on its own"),
        ("CC=false", "the C compiler does not run: false"),
        (f"CROSS_COMPILE={CROSS} ARCH=arm", "builds for aarch64, not for ARCH=arm"),
        (f"CROSS_COMPILE={CROSS} CFLAGS=-mbig-endian", "none of little-endian arm64"),
        (f"CROSS_COMPILE={CROSS} LDFLAGS=-Wl,-z,force-bti", "no BTI landing pads"),
    ],
)
def test_what_cannot_be_honoured_is_refused(words, message):
    refused = make("-n", *words.split())
    assert refused.status == 2
    assert message in refused.stderr


@pytest.mark.parametrize("character", " \"#$%&'()*:;<=>?[\\]`|")
def test_a_directory_that_make_or_the_shell_would_misread_is_refused(character):
    refused = make("-n", "clean", "CC=gcc", f"O=kept{character}out")
    assert (refused.status, refused.tap) == (2, "")
    assert f"set O to a path without {character.strip() or 'spaces'}" in refused.stderr


def test_a_cache_that_make_or_the_shell_would_misread_is_refused():
    refused = make("-n", SIGHTLINE_CACHE="/kept&cache")
    assert refused.status == 2
    assert "set SIGHTLINE_CACHE to a path without &" in refused.stderr


def test_other_paths_are_taken_as_typed(tmp_path):
    sources = "SOURCES=~/it's $(error expanded) & more"
    made("source-bzip2", sources, HOME=str(tmp_path), SIGHTLINE_CACHE=os.environ["SIGHTLINE_CACHE"])
    assert list(tmp_path.glob("it's $(error expanded) & more/bzip2*"))

    words = ("CC=gcc", "O=~/a,b+c@\u00e9/", sources, *only_the_routines(tmp_path))
    made(*words, "AGENT_LIBRARIES=bzip2", "CFLAGS=-O0", HOME=str(tmp_path))
    out = tmp_path / "a,b+c@\u00e9"
    assert (out / "sightline").exists()

    (out / "mine").touch()
    made("clean", *words, HOME=str(tmp_path))
    assert os.listdir(out) == ["mine"]


def test_a_changed_flag_repeats_the_steps_that_take_it(tmp_path):
    words = ("CC=gcc", f"O={tmp_path}/out", *only_the_routines(tmp_path))

    def steps(*flags: str) -> set[str]:
        done = make(*words, "CFLAGS=-O0", *flags)
        assert done.status == 0, done.stderr
        return set(re.findall(r"(?m)^  (CC|LINK) ", done.stderr))

    assert steps() == {"CC", "LINK"}
    assert steps() == set()
    assert steps("LDFLAGS=-Wl,-z,now") == {"LINK"}
    assert steps("CPPFLAGS=-DMINE='a b'") == {"CC", "LINK"}
    assert steps("CPPFLAGS=-DMINE='a b'") == set()


def test_a_build_without_the_sources_says_how_to_get_them(tmp_path):
    (tmp_path / "libyaml_0.2.5.orig.tar.gz").write_text("not the pinned archive")
    refused = make("--keep-going", "CC=gcc", f"O={tmp_path}/out", f"SOURCES={tmp_path}")
    assert refused.status == 2
    assert (
        'libyaml_0.2.5.orig.tar.gz is missing or damaged: first run "make sources"'
        in refused.stderr
    )


@pytest.mark.parametrize(
    ("header", "text", "tls", "message"),
    [
        ("yaml.h", "", 1, None),
        ("opencsd/ocsd_if_version.h", "#define OCSD_VER_NUM 0x010303", 1, "OpenCSD is too old"),
        ("opencsd/ocsd_if_version.h", "#define OCSD_VER_NUM 0x010504", 0, "OpenCSD is too old"),
        ("zstd.h", "#define ZSTD_VERSION_NUMBER 10308", 1, "zstd is too old"),
        ("mbedtls/version.h", "#define MBEDTLS_VERSION_NUMBER 0x021C0300", 1, "mbedTLS is too old"),
        ("mbedtls/version.h", "#define MBEDTLS_VERSION_NUMBER 0x04010000", 1, "without TLS 1.3"),
        ("mbedtls/version.h", "#error", 0, None),
    ],
)
def test_a_system_library_that_is_too_old_stops_the_build(tmp_path, header, text, tls, message):
    for name, content in (HEADERS | {header: text}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    done = make(
        *("CC=gcc", "LIBS=system", f"TLS={tls}", f"CPPFLAGS=-I{tmp_path}", f"O={tmp_path}/out"),
        *only_the_routines(tmp_path),
    )
    assert done.status == (2 if message else 0), done.stderr
    assert (message or "LINK") in done.stderr
    assert bool(list(tmp_path.rglob("main.c.o"))) != bool(message)


def only_the_routines(directory: Path) -> list[str]:
    """Has make link the routines and their table alone, which takes a second."""
    (directory / "main.c").write_text(
        """
        #include <unistd.h>
        #include "workloads/routine.h"
        int main(void)
        {
            u64 labels[LABEL_COUNT];
            labels_read(labels);
            return labels[getpid() % LABEL_COUNT] & 64;
        }
    """
    )
    sources = [f"MAIN_SOURCE={directory}/main.c", "AGENT_SOURCES=workloads/routine.c"]
    return [*sources, "AGENT_LIBRARIES=", "CXX=$(CC)"]


def routines_of(program: Path, tools: str) -> dict[str, tuple[int, list[str]]]:
    """For each block of routines, the alignment and every byte and label."""
    table = subprocess.check_output([f"{tools}nm", program], text=True)
    labels = {name: int(at, 16) for at, name in re.findall(r"(?m)^(\w+) [tT] sl_(\w+)$", table)}
    first_unwind = "unwind_bare" if "unwind_bare" in labels else "unwind_deep"
    spans = [("traced_start", "traced_end", 64), (first_unwind, "framed_leaf_end", 1)]
    blocks = {}
    for first, last, alignment in (span for span in spans if span[0] in labels):
        start, end = labels[first], labels[last]
        span = (f"--start-address={start}", f"--stop-address={end}")
        code = subprocess.check_output([f"{tools}objdump", "-dzw", *span, program], text=True)
        content = re.findall(r"(?m)^ *\w+:\t([0-9a-f ]+)", code)
        assert len("".join(content).replace(" ", "")) == 2 * (end - start) > 0
        content += sorted(
            f"{name}+{at - start}" for name, at in labels.items() if start <= at < end
        )
        blocks[first] = (start % alignment, content)
    assert blocks
    return blocks


HARDENING = "-fstack-protector-all -fstack-clash-protection -D_FORTIFY_SOURCE=2"


@pytest.mark.parametrize(
    ("tools", "cflags", "ldflags"),
    [
        (CROSS, "-O0 -g3 -fno-pie", "-no-pie -Wl,--no-gc-sections,--unresolved-symbols=ignore-all"),
        (CROSS, "-Os -fomit-frame-pointer -fno-asynchronous-unwind-tables", "-static"),
        (CROSS, "-O3 -flto -fPIE -funroll-loops -falign-functions=128", "-pie -Wl,--gc-sections"),
        (CROSS, f"-O2 {HARDENING} -mbranch-protection=standard -fPIE", "-static-pie"),
        (CROSS, "-O2 -mcpu=cortex-a53 -mharden-sls=all -pg", "-Wl,--fix-cortex-a53-843419"),
        (CROSS, "-O2 -march=armv9-a -fpatchable-function-entry=2", "-fuse-ld=gold -Wl,--icf=all"),
        ("", f"-O2 -flto -fomit-frame-pointer {HARDENING}", "-Wl,-z,now"),
    ],
)
def test_the_routines_are_the_same_under_any_flags(tmp_path, tools, cflags, ldflags):
    flags = (f"CROSS_COMPILE={tools}", f"CFLAGS={cflags}", f"LDFLAGS={ldflags}")
    made(*flags, f"O={tmp_path}/out", *only_the_routines(tmp_path))
    program = tmp_path / "out/sightline"
    assert routines_of(program, tools) == routines_of(ARM64_AGENT if tools else HOST_AGENT, tools)
    # The loader would enforce BTI, and an indirect call to a routine would fault.
    assert "BTI" not in subprocess.check_output([f"{tools}readelf", "-n", program], text=True)


def test_an_agent_without_tls_says_so_and_still_checks_recordings(tmp_path):
    (tmp_path / "relink.mk").write_text(
        "include Makefile\n"
        f"relink: $(call objects_of,{HOST},$(MAIN_SOURCE)) $({HOST}.objects)\n"
        f'\t$({HOST}.link) $^ $({HOST}.archives) -o "$$TO"\n'
    )
    program = tmp_path / "sightline"
    made("--file", tmp_path / "relink.mk", "TLS=0", "relink", TO=str(program))
    assert b"mbedtls" not in program.read_bytes()

    for words in (("run", "--to", "tls://127.0.0.1:1"), ("collect", "tls://127.0.0.1:0")):
        refused = on_host(*words, program=program)
        assert refused.status == 2
        assert "built without TLS" in refused.stderr

    selection = ("run", "--only", "decode_sort_single_thread")
    assert on_host(*selection, program=program).named("pass") == on_host(*selection).named("pass")


@pytest.fixture(scope="module")
def source_archive(tmp_path_factory: pytest.TempPathFactory) -> Path:
    directory = tmp_path_factory.mktemp("source")
    made("source-dist", f"DIST_DIR={directory}")
    (archive,) = directory.glob("*.tar.gz")
    return archive


def test_the_source_archive_holds_the_checkout_and_the_libraries(source_archive, tmp_path):
    with tarfile.open(source_archive) as archive:
        files = {member.name.partition("/")[2] for member in archive if not member.isdir()}
    if (ROOT / ".git").exists():
        tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
        assert files >= set(tracked.split("\0")[:-1])

    made("sources", f"SOURCES={tmp_path}")
    libraries = {f"sources/{path.name}" for path in tmp_path.iterdir()}
    assert len(libraries) == 5
    assert {name for name in files if name.startswith(("sources/", "build/"))} == libraries


@pytest.mark.soak
def test_gcc_builds_the_source_archive_offline_and_its_agent_passes(source_archive, tmp_path):
    tree, home, traps = (tmp_path / name for name in ("tree", "home", "traps"))
    for directory in (tree, home, traps):
        directory.mkdir()
    subprocess.run(["tar", "-xf", source_archive, "--strip-components=1", "-C", tree], check=True)
    for name in FORBIDDEN:
        (traps / name).write_text('#!/bin/sh\necho "$0" >>"$HOME/called"; exit 1\n')
        (traps / name).chmod(0o755)
    unpacked = set(tree.rglob("*"))

    made(
        *("-C", tree, "install", f"CROSS_COMPILE={CROSS}", "O=../out", f"DESTDIR={tmp_path}/root"),
        f"CFLAGS=-O2 -fPIE -fomit-frame-pointer -mbranch-protection=standard {HARDENING}",
        *("LDFLAGS=-static-pie", f"--jobs={os.cpu_count()}"),
        before=("--unset=SIGHTLINE_CACHE", "--unset=XDG_CACHE_HOME", "unshare", "-rn"),
        HOME=str(home),
        PATH=f"{traps}:{os.environ['PATH']}",
    )
    assert not list(home.iterdir())
    assert set(tree.rglob("*")) == unpacked
    program = tmp_path / "root/usr/local/bin/sightline"
    assert program.read_bytes() == (tmp_path / "out/sightline").read_bytes()
    assert routines_of(program, CROSS) == routines_of(ARM64_AGENT, CROSS)

    out = io.StringIO()
    run = Run(agent.run(program, Machine(), profile="virtual", out=out), out.getvalue())
    print(run.tap)
    assert_passes(run, default_cases(), but=lacking("virtual") | absent_recordings())
