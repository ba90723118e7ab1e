# SPDX-License-Identifier: MIT
"""How bundles are kept, sent and replayed, with the cases that run on this machine."""

import itertools
import json
import re
import shlex
import shutil
import stat
import subprocess
import xml.etree.ElementTree as ET
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import yaml

from tests.support.bundles import (
    MAGIC,
    NOT_JUDGED_AGAIN,
    STORED,
    as_prose,
    bundle_archive,
    bundles_in,
    replay,
    replayed,
    rows,
    verdict,
)
from tests.support.harness import HOST_AGENT, SANITISED_AGENT, Run, on_host
from tests.support.lab import KEY, connect, finish, listener, read_all, send

ONE = ("run", "--only", "unwind_attr")
TIMES_OUT = ("--case-timeout", "1ms")
SEND = "--send-evidence"
FILES = {"bundle.yaml", "perf.data", "evidence.yaml", "routines.bin", "sightline"}
FILES |= {"profile.yaml", "board.txt", "dmesg.txt"}


def copy_of(name: str, directory: Path) -> Path:
    return shutil.copytree(STORED / "format-1" / name, directory / name)


def edit(path: Path, pattern: str, replacement) -> None:
    text, count = re.subn(pattern, replacement, path.read_text(), count=1)
    assert count
    path.write_text(text)


@pytest.mark.usefixtures("sampling")
def test_a_bundle_is_private_and_holds_what_the_manual_says(tmp_path):
    profile = tmp_path / "it's #1: é.yaml"
    profile.write_text("board: mine\n")
    args = (*ONE, "--profile", profile, "--keep", tmp_path / "new", "--keep-all")
    run = on_host(*args, program=SANITISED_AGENT)
    (bundle,) = (tmp_path / "new").iterdir()
    assert (run.status, run.cases["unwind_attr"].details["bundle"]) == (0, str(bundle))
    assert stat.S_IMODE(bundle.stat().st_mode) == 0o700
    assert {path.name: path.lstat().st_mode for path in bundle.iterdir()} == dict.fromkeys(
        FILES, stat.S_IFREG | 0o600
    )
    assert (bundle / "profile.yaml").read_text() == "board: mine\n"
    assert (bundle / "sightline").read_bytes() == SANITISED_AGENT.read_bytes()
    manifest = yaml.safe_load((bundle / "bundle.yaml").read_text())
    assert (manifest["format"], manifest["case"]) == (2, "unwind_attr")
    assert manifest["profile"] == f"{tmp_path}/it's #1: \\xc3\\xa9.yaml (file)"
    samples = run.cases["unwind_attr"].measured["leaf_samples"]
    assert replayed(bundle).measured["leaf_samples"] == samples


@pytest.mark.usefixtures("sampling")
def test_only_failures_are_kept_unless_all_are_asked_for(tmp_path):
    profile, keep = tmp_path / "profile.yaml", tmp_path / "keep"
    profile.write_text(
        "expect: {spe: true}\ncases:\n  unwind_deep: {timeout: 1ms}\n"
        "  spe_present: {known_failure: absent}\n"
    )
    only = "unwind_attr,unwind_deep,spe_present,etm_calls"
    run = on_host("run", "--only", only, "--profile", profile, "--keep", keep)
    assert set(bundles_in(keep)) == {"unwind_deep"}
    assert f"next: sightline replay {keep}\n" in run.tap
    case = replayed(bundles_in(keep)["unwind_deep"])
    assert verdict(case) == verdict(run.cases["unwind_deep"])
    assert case.outcome == "fail"
    assert NOT_JUDGED_AGAIN in case.details["note"]

    shutil.rmtree(keep)
    run = on_host("run", "--only", only, "--profile", profile, "--keep", keep, "--keep-all")
    told = {name: replayed(bundle) for name, bundle in bundles_in(keep).items()}
    assert {name: (verdict(case), case.reason) for name, case in told.items()} == {
        name: (verdict(case), case.reason) for name, case in run.cases.items()
    }


@pytest.mark.usefixtures("sampling")
def test_rounds_give_one_bundle(tmp_path):
    run = on_host(*ONE, "--repeat", "3", "--keep", tmp_path, "--keep-all")
    (bundle,) = tmp_path.iterdir()
    assert (run.status, replayed(bundle).outcome) == (0, "pass")


@pytest.mark.usefixtures("sampling")
def test_a_failed_write_costs_the_bundle_and_not_the_verdict(tmp_path):
    run = on_host(
        "--fsize=500000", HOST_AGENT, *ONE, "--keep", tmp_path, "--keep-all", program="prlimit"
    )
    assert (run.status, run.named("pass")) == (0, {"unwind_attr"})
    assert run.cases["unwind_attr"].details["bundle"] == f"not kept: {tmp_path}: File too large"
    assert not list(tmp_path.iterdir())


def test_an_earlier_recording_never_stands_in_for_one_that_was_lost(lab):
    """The size limit holds for the agent's memory file too, and only the first recording fits."""
    args = ("run", "--only", "unwind_deep", "--keep-all")
    on_host(*args, "--keep", lab.directory / "whole")
    sizes = [path.stat().st_size for path in lab.directory.glob("whole/*/perf*.data")]
    assert len(sizes) == 2
    collector, link = lab.collector("tcp://:0", "--keep", lab.keep, "--runs", "1")
    limit = f"--fsize={sum(sizes) * 3 // 4}"
    on_host(limit, HOST_AGENT, *args, "--to", link, SEND, program="prlimit")
    assert finish(collector).status == 0
    manifest = yaml.safe_load((bundles_in(lab.keep)["unwind_deep"] / "bundle.yaml").read_text())
    assert manifest.get("recordings", 0) + manifest.get("left_out", 0) in (0, 2)


@pytest.mark.usefixtures("sampling")
def test_a_small_disk_is_left_with_room_for_the_results(tmp_path):
    if subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        pytest.skip("this user may not make a mount namespace")
    script = (
        'mount -t tmpfs -o size=$1 none "$2" && cd "$2" && shift 2 && "$@" && cat tap && ls -A k'
    )
    args = (HOST_AGENT, *ONE, "--keep", "k", "--keep-all", "--to", "file:tap")
    size = str(HOST_AGENT.stat().st_size + 100_000)
    run = on_host("-rm", "sh", "-c", script, "sh", size, tmp_path, *args, program="unshare")
    assert run.cases["unwind_attr"].details["bundle"] == "not kept: k: No space left on device"
    assert run.status == 0
    assert run.tap.splitlines()[-1].startswith("#~ end")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ((*ONE, "--keep", "/dev/null"), "--keep: /dev/null: Not a directory"),
        ((*ONE, "--keep", ""), "--keep: the value is empty"),
        ((*ONE, "--keep-all"), "--keep-all needs --keep DIR"),
        (("replay",), "needs a bundle, or a directory of bundles"),
        (("replay", STORED), "name a bundle's directory"),
        (("replay", STORED / "console.log"), "name a bundle's directory"),
    ],
)
def test_bad_usage_is_refused(args, message):
    run = on_host(*args)
    assert (run.status, run.tap) == (2, "")
    assert message in run.stderr


@pytest.mark.parametrize("scheme", ["tcp", "tls"])
def test_a_collector_that_keeps_gets_the_failures(lab, scheme):
    key = ["--tls-psk", lab.file("key", KEY)] if scheme == "tls" else []
    collector, link = lab.collector(f"{scheme}://:0", "--keep", lab.keep, "--runs", "1", *key)
    run = finish(lab.board("--to", link, "--to", "stdout", *TIMES_OUT, *(key or [SEND])))
    assert (run.status, finish(collector).status) == (1, 1)
    assert run.cases["unwind_attr"].details["bundle"] == link
    ((name, bundle),) = bundles_in(lab.keep).items()
    assert verdict(replayed(bundle)) == verdict(run.cases[name])
    assert {stat.S_IMODE(path.stat().st_mode) for path in bundle.iterdir()} == {0o600}


def test_a_collector_that_starts_late_still_gets_the_first_failure(lab):
    server, port = listener()
    server.close()
    link = f"tcp://127.0.0.1:{port}"
    board = lab.board("--to", link, "--to", "stdout", SEND, *TIMES_OUT)
    while not board.stdout.readline().startswith("not ok"):
        assert board.poll() is None
    collector, _ = lab.collector(link, "--keep", lab.keep, "--runs", "1")
    assert (finish(board).status, finish(collector).status) == (1, 1)
    assert set(bundles_in(lab.keep)) == {"unwind_attr"}


def test_a_signal_ends_the_wait_for_a_collector(lab):
    server, port = listener()
    server.close()
    link = f"tcp://127.0.0.1:{port}"
    board = lab.board("--to", link, "--to", "stdout", "--link-timeout", "1h", SEND, *TIMES_OUT)
    while not board.stdout.readline().startswith("not ok"):
        assert board.poll() is None
    board.terminate()
    lines = itertools.takewhile(lambda line: not line.startswith("# totals"), board.stdout)
    assert f"# bundle: not kept: {link}: Connection refused\n" in list(lines)


@pytest.mark.parametrize("options", [TIMES_OUT, ["--keep-all"]])
def test_a_collector_on_tcp_gets_no_bundle_by_default_and_says_why(lab, options):
    collector, link = lab.collector("tcp://:0", "--keep", lab.keep, "--runs", "1")
    run = finish(lab.board("--to", link, "--to", "stdout", *options))
    assert SEND in finish(collector).stderr
    assert [path.suffix for path in lab.keep.iterdir()] == [".tap"]
    assert f"# bundles: withheld from tcp:// without {SEND}\n" in run.tap
    assert (run.status, SEND in run.stderr) == ((1, False) if options == TIMES_OUT else (0, True))


def test_a_tcp_peer_that_asks_gets_none_of_the_bundles_that_go_elsewhere(lab):
    key = ["--tls-psk", lab.file("key", KEY)]
    _, link = lab.collector("tls://:0", "--keep", lab.keep, *key)
    server, port = listener()
    with server:
        board = lab.board("--to", link, "--to", f"tcp://127.0.0.1:{port}", *key, *TIMES_OUT)
        with server.accept()[0] as peer:
            peer.sendall(b"\nsightline: send bundles\n")
            read_all(peer)
        finish(board)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert set(bundles_in(lab.keep)) == {"unwind_attr"}


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_the_request_is_one_line(lab, end):
    server, port = listener()
    with server:
        lab.board("--to", f"tcp://127.0.0.1:{port}", SEND, *TIMES_OUT)
        with server.accept()[0] as peer:
            peer.sendall(b"sightline: send bundles" + end)
            with server.accept()[0] as second:
                assert read_all(second).startswith(MAGIC)


@pytest.mark.slow
def test_the_run_stays_alive_while_a_bundle_waits_for_its_receipt(lab):
    server, port = listener()
    with server:
        board = lab.board("--to", f"tcp://127.0.0.1:{port}", SEND, *TIMES_OUT)
        with server.accept()[0] as peer, peer.makefile() as run:
            peer.sendall(b"\nsightline: send bundles\n")
            with server.accept()[0] as second:
                assert read_all(second).startswith(MAGIC)
                assert any(line.startswith("# sending: ") for line in run)
            assert f"# bundle: tcp://127.0.0.1:{port}\n" in list(run)
    assert finish(board).status == 1


def test_a_plain_listener_gets_text_alone_on_one_connection(lab):
    server, port = listener()
    with server:
        board = lab.board("--to", f"tcp://127.0.0.1:{port}", "--keep-all", SEND, *TIMES_OUT)
        with server.accept()[0] as peer:
            tap = read_all(peer).decode("ascii")
        assert finish(board).status == 1
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert Run(1, tap).named("fail") == {"unwind_attr"}
    assert "# bundle:" not in tap


def test_a_collector_asks_only_when_it_keeps_and_there_is_an_offer(lab):
    offer = b"TAP version 13\n# bundles: on request\n"
    for keep, sent, answer in [
        (["--keep", lab.keep], offer, b"\nsightline: send bundles\n"),
        (["--keep", lab.directory / "other"], b"TAP version 13\n", None),
        ([], offer, None),
    ]:
        with connect(lab.collector("tcp://:0", *keep)[1]) as peer:
            peer.sendall(sent)
            peer.settimeout(60 if answer else 0.5)
            try:
                assert peer.recv(100) == answer
            except TimeoutError:
                assert not answer


def test_a_collector_that_cannot_store_costs_only_the_bundle(lab):
    command = ("prlimit", "--fsize=500000", HOST_AGENT, "collect", "tcp://:0", "--runs", "1")
    collector = lab.start(*command, "--keep", lab.keep)
    link = collector.stderr.readline().split()[-1]
    run = finish(lab.board("--to", link, "--to", "stdout", "--keep-all", SEND))
    assert (run.status, finish(collector).status) == (0, 0)
    assert run.cases["unwind_attr"].details["bundle"].startswith(f"not kept: {link}: ")
    assert set(bundles_in(lab.keep)) == {"etm_present", "etm_calls"}


def test_a_bundle_never_replaces_another(lab):
    _, link = lab.collector("tcp://:0", "--keep", lab.keep)
    assert all(send(link, bundle_archive("case-1", {"a.txt": text})) for text in (b"one", b"two"))
    found = {str(path.relative_to(lab.keep)): path.read_text() for path in lab.keep.glob("*/*")}
    assert found == {"case-1/a.txt": "one", "case-1-2/a.txt": "two"}


def test_an_archive_with_a_bad_name_or_a_cut_leaves_nothing(lab):
    collector, link = lab.collector("tcp://:0", "--keep", lab.keep)
    whole = bundle_archive("case-1", {"a": b"text"})
    bad = [bundle_archive(name, {"a": b""}) for name in ("..", "../out", "", "run_1.tap", "-x")]
    bad += [bundle_archive("case-1", {name: b""}) for name in ("..", "../out", "a/b", ".hidden")]
    bad += [whole[:-1], whole[:-96], whole + b"x", bundle_archive("case-1", {})]
    assert not any(send(link, data) for data in bad)
    collector.terminate()
    assert finish(collector).stderr.count("a bundle was not kept") == len(bad)
    assert list(lab.directory.rglob("*")) == [lab.keep]


@pytest.mark.parametrize(
    "bundle", sorted(STORED.glob("*/*/")), ids=lambda path: "/".join(path.parts[-2:])
)
def test_a_stored_bundle_gives_its_boards_verdict(bundle):
    boards = yaml.safe_load((bundle / "bundle.yaml").read_text())["verdict"]
    case = replayed(bundle)
    assert (case.outcome, case.details.get("cause")) == (boards["outcome"], boards.get("cause"))
    assert (NOT_JUDGED_AGAIN in case.details.get("note", "")) == (bundle.name == "etm_oops")
    if case.outcome == "pass":
        figures = {item["name"]: item.get("value", 0) for item in boards["measured"]}
        assert case.measured
        assert case.measured.items() <= figures.items()


def test_each_kind_is_stored():
    names = {path.name for path in STORED.glob("format-1/*/")}
    assert names >= {"etm_pass", "etm_fail", "etm_oops", "spe_pass", "spe_fail", "unwind_pass"}


def test_a_failure_across_recordings_is_judged_again_only_if_all_were_kept(tmp_path):
    bundle = shutil.copytree(STORED / "format-2/etm_never_slept", tmp_path / "bundle")
    edit(bundle / "evidence.yaml", "name: 'sleeps'", "name: 'sleeps'\n    value: 1")
    assert "the board said otherwise" in replayed(bundle).details["note"]
    edit(bundle / "bundle.yaml", "verdict:", "left_out: 1\nverdict:")
    case = replayed(bundle)
    assert case.outcome == "fail"
    assert NOT_JUDGED_AGAIN in case.details["note"]


@pytest.mark.parametrize(("name", "part"), [("etm_sysfs", "sink.bin"), ("spe_pass", "perf.data")])
def test_a_part_that_the_evidence_lists_must_be_there(tmp_path, name, part):
    bundle = shutil.copytree(STORED / "format-2" / name, tmp_path / name)
    (bundle / part).unlink()
    run = replay(bundle)
    assert (run.status, part in run.stderr) == (2, True)


def test_the_verdict_comes_from_the_evidence_and_not_from_the_manifest(tmp_path):
    bundle = copy_of("etm_fail", tmp_path)
    edit(bundle / "bundle.yaml", "outcome: fail", "outcome: pass")
    case = replayed(bundle)
    assert case.outcome == "fail"
    assert "the board said otherwise: it passed" in case.details["note"]


def test_the_boards_fix_and_notes_are_kept_only_if_its_verdict_stands(tmp_path):
    bundle = copy_of("etm_fail", tmp_path)
    added = r"\g<0>\n  fix: 'try seed 7'\n  notes:\n    - text: 'open; map'"
    edit(bundle / "bundle.yaml", "outcome: fail", added)
    details = replayed(bundle).details
    assert (details["fix"], "open; map" in details["note"]) == ("try seed 7", True)
    edit(bundle / "bundle.yaml", "outcome: fail", "outcome: pass")
    assert not re.search("seed 7|open; map", replay(bundle).tap)


def test_one_turn_more_than_the_trace_has_is_shown(tmp_path):
    bundle = copy_of("etm_pass", tmp_path)
    edit(bundle / "evidence.yaml", r" count: (\d+)", lambda n: f" count: {int(n[1]) + 1}")
    (first,) = (row for row in rows(replayed(bundle)) if row[0] == ">")
    # The loop's head is the fifth instruction of the routine, and its exit the eighth.
    assert first[2:] == ("calls+0x10", "calls+0x1c")


def test_a_wrong_caller_is_shown_by_name(tmp_path):
    bundle = copy_of("unwind_pass", tmp_path)
    pattern = r"(unwind_main_return: )(\w+)"
    edit(bundle / "evidence.yaml", pattern, lambda n: f"{n[1]}{int(n[2], 16) - 4}")
    table = rows(replayed(bundle))
    assert table[1] == ("|", "2", "unwind_parent_return+0x0", "unwind_parent_return+0x0")
    assert table[2] == (">", "3", "unwind_main_return+0x0", "unwind_main_return+0x4")


def test_a_bundle_that_went_through_windows_is_the_same(tmp_path):
    bundle = copy_of("etm_fail", tmp_path)
    before = replay(bundle)
    for path in bundle.glob("*.yaml"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert replay(bundle) == before


@pytest.mark.parametrize(
    ("name", "pattern", "replacement", "message"),
    [
        ("bundle.yaml", "format: 1", "format: 3\nnew: key", "format is newer than this sightline"),
        ("bundle.yaml", "format: 1\n", "", "format is missing"),
        ("bundle.yaml", "recordings: 1\n", "", "the bundle holds no recording"),
        ("bundle.yaml", "recordings: 1", "recordings: 2", "evidence.1.yaml: No such file"),
        ("bundle.yaml", "judge: .*", "judge: etm_new", "no judge for the case"),
        ("bundle.yaml", "judge: .*", "judge: spe_memory", "not of the kind"),
        ("evidence.yaml", "complete: true\n", "", "the file is cut short"),
        ("evidence.yaml", "context:", "contxet:", "contxet is not a key"),
        ("evidence.yaml", r"aux_size: \d+", "aux_size: 0", "no case records with such a config"),
        ("evidence.yaml", r" count: \d+", " count: 99999999999", "no workload runs such jobs"),
        ("evidence.yaml", r"traced_end: \w+", "traced_end: 0x7fffffff", "the labels do not fit"),
    ],
)
def test_a_damaged_bundle_is_refused(tmp_path, name, pattern, replacement, message):
    bundle = copy_of("etm_pass", tmp_path)
    edit(bundle / name, pattern, replacement)
    run = replay(bundle)
    assert (run.status, run.tap) == (2, "")
    assert message in run.stderr


@pytest.mark.parametrize("name", ["bundle.yaml", "evidence.yaml", "perf.data", "routines.bin"])
def test_a_cut_file_never_gives_a_verdict(tmp_path, name):
    bundle = copy_of("etm_pass", tmp_path)
    whole = (bundle / name).read_bytes()
    for size in range(0, len(whole) - 2, len(whole) // 12):
        (bundle / name).write_bytes(whole[:size])
        run = replay(bundle)
        assert (run.status, run.tap) == (2, ""), size
        assert name in run.stderr


@pytest.mark.parametrize("name", ["etm_fail", "etm_oops", "etm_pass", "spe_fail"])
def test_an_old_bundle_makes_a_report_for_a_mailing_list(name):
    bundle = STORED / "format-1" / name
    case, report = replayed(bundle), as_prose(bundle)
    verb = "passes" if case.outcome == "pass" else "fails"
    stored = re.search(r"(?m)^case: '(\w+)", (bundle / "bundle.yaml").read_text())[1]
    assert report.startswith(f"Subject: {stored} {verb} on Linux 6.")
    assert case.details.get("cause", "The case passed") in report
    assert "config: not recorded taint: not recorded" in report
    assert f"sightline run --only {stored}" in report


def test_the_kernels_log_stays_text_in_a_report(tmp_path):
    bundle = copy_of("etm_oops", tmp_path)
    (bundle / "dmesg.txt").write_bytes(b"\x1b[2Jcleared\rSubject: forged\n")
    assert "\\x1b[2Jcleared\\x0dSubject: forged" in as_prose(bundle)


def test_replay_names_its_formats():
    run = on_host("replay", "--format=html", STORED / "format-1/etm_pass")
    assert run.status == 2
    assert re.search("there are tap, .*junit.* and text", run.stderr)


def test_a_directory_of_bundles_gives_one_report(tmp_path):
    names = ["etm_fail", "etm_pass", "spe_fail", "unwind_pass"]
    bundles = [copy_of(name, tmp_path) for name in names]
    alone = [verdict(replayed(bundle)) for bundle in bundles]
    (tmp_path / "board_1a2b3c4d.tap").write_text("a collector's report\n")
    (tmp_path / "lost+found").mkdir()
    copy_of("spe_pass", tmp_path).rename(tmp_path / ".bundle-unfinished")
    for operands in ([tmp_path], [f"{tmp_path}/"], [*bundles, *tmp_path.glob("*.tap")]):
        run = on_host("replay", *operands, program=SANITISED_AGENT)
        assert (run.status, run.stderr) == (1, "")
        assert [verdict(case) for case in run.cases.values()] == alone
        assert [case.details["bundle"] for case in run.cases.values()] == list(map(str, bundles))
        assert f"next: sightline replay --format text {bundles[0]}\n" in run.tap
    assert on_host("replay", bundles[1], "--format=tap", bundles[3]).status == 0
    assert on_host("replay", "--format=text", tmp_path).tap.count("Subject: ") == len(names)


@pytest.mark.parametrize("part", ["bundle.yaml", "perf.data"])
def test_a_damaged_bundle_among_many_is_named_and_the_rest_are_judged(tmp_path, part):
    (copy_of("etm_fail", tmp_path) / part).unlink()
    copy_of("etm_pass", tmp_path)
    run = replay(tmp_path)
    assert (run.status, list(run.cases)) == (2, ["etm_calls", "replay_complete"])
    assert (run.named("pass"), run.named("fail")) == ({"etm_calls"}, {"replay_complete"})
    assert f"{tmp_path}/etm_fail: {part}" in run.cases["replay_complete"].details["cause"]
    assert f"{tmp_path}/etm_fail: {part}" in run.stderr


@pytest.mark.parametrize(("form", "before"), [("ktap", True), ("kselftest", False)])
def test_a_bundle_is_named_where_the_formats_parser_looks(form, before):
    tap = on_host("replay", "--format", form, STORED / "format-1").tap
    assert (tap.index("# bundle: ") < tap.index("not ok 1 ")) == before


def test_the_header_holds_only_what_the_bundles_share(tmp_path):
    copy_of("etm_pass", tmp_path)
    edit(copy_of("spe_pass", tmp_path) / "bundle.yaml", "kernel: .*", "kernel: '7.3'")
    tap = replay(tmp_path).tap
    assert ("# board: linux,dummy-virt" in tap, "# kernel:" in tap) == (True, False)


@pytest.mark.parametrize(
    ("form", "failures"),
    [
        ("junit", lambda text: len(ET.fromstring(text).findall(".//failure"))),
        ("json", lambda text: json.loads(text)["totals"]["fail"]),
        ("ktap", lambda text: len(re.findall(r"(?m)^ *not ok \d+ (?:etm|spe)_", text))),
    ],
)
def test_replay_writes_the_formats_of_run(form, failures):
    run = on_host("replay", "--format", form, STORED / "format-1")
    assert (run.status, failures(run.tap)) == (1, 3)


def test_a_terminal_gets_the_short_form_and_the_summary():
    def shown(*options: str) -> str:
        command = shlex.join([str(HOST_AGENT), "replay", *options, str(STORED / "format-1")])
        return on_host("-qec", command, "/dev/null", program="script", NO_COLOR="1").tap

    short = shown()
    assert ("#~" in short, "# format: short" in short) == (False, True)
    assert re.search(r"(?s)ok 6 .*CoreSight.*broken", short)
    assert ("instructions=358" in short, "instructions=358" in shown("-v")) == (False, True)
    assert "#~ end" in shown("--format=tap")


def test_a_collector_dates_the_bundle_of_a_board_with_no_clock(lab):
    stored = STORED / "format-2/etm_pass"
    _, link = lab.collector("tcp://:0", "--keep", lab.keep)
    # time() reads the coarse clock, which can be a tick behind.
    before = datetime.now(UTC).replace(microsecond=0) - timedelta(seconds=1)
    files = {path.name: path.read_bytes() for path in stored.iterdir()}
    assert send(link, bundle_archive("case-1", files))
    (bundle,) = bundles_in(lab.keep).values()
    manifest = yaml.safe_load((bundle / "bundle.yaml").read_text())
    date = datetime.fromisoformat(manifest.pop("date"))
    assert before <= date <= datetime.now(UTC)
    assert manifest == yaml.safe_load(files["bundle.yaml"])
    assert bundle.name == f"etm_calls-linux-dummy-virt_{date:%Y%m%dT%H%M%SZ}_{manifest['run']}"
