# SPDX-License-Identifier: MIT
"""`measure` on the virtual board, beside unmodified perf."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from board import perf
from board.virtual import perf_guest
from board.virtual.machine import Machine

KIB = 1024
ETF_SIZE = 64 * KIB
TOLERANCE = 0.02
TRUNCATED, COLLISION = 1, 8
# Some 170 KiB of trace, which is over twice the ETF, and twice a quarter of the advised ring.
WALK = "sightline workload walk --count 24000"
SHORT_WALK = "sightline workload walk --count 6500"

PRELUDE = """
try() {
	name=$1
	shift
	status=0
	"$@" >/out/$name 2>/out/$name.err || status=$?
	echo $status >/out/$name.status
}
echo user:x:1000:1000::/:/bin/sh >>/etc/passwd
perf_line() { sed -n 's/^ "perf_command": "\\(.*\\)"}$/\\1/p' /out/$1; }
# Runs the line that "measure" advised, with the ring divided by $2.
advised() {
	line=$(perf_line $1)
	ring=$(echo "$line" | sed 's/.* -m ,\\([0-9]*\\)K .*/\\1/')
	options="-q --no-bpf-event -N -B -o /out/$1.$2.data -m ,$((ring / $2))K"
	sh -c "$(echo "$line" | sed "s|-m ,[0-9]*K|$options|")" >/dev/null
}
"""


@dataclass
class Results:
    files: dict[str, bytes]
    directory: Path

    def status(self, name: str) -> int:
        return int(self.files[f"{name}.status"])

    def text(self, name: str) -> str:
        return self.files[name].decode()

    def json(self, name: str) -> dict:
        assert self.files[name], self.text(f"{name}.err")
        return json.loads(self.files[name])

    def perf_saw(self, name: str, divisor: int) -> tuple[int, int]:
        """The bytes and the flags of the AUX records, as perf itself prints them."""
        path = self.directory / f"{name}.{divisor}.data"
        path.write_bytes(self.files[path.name])
        command = [perf.host_perf(), "script", "-f", "-D", "--no-itrace", "-i", path]
        dump = subprocess.run(command, capture_output=True, text=True, check=False).stdout
        records = re.findall(r"PERF_RECORD_AUX offset: \w+ size: (\w+) flags: (\w+)", dump)
        assert records
        flags = 0
        for _, more in records:
            flags |= int(more, 16)
        return sum(int(size, 16) for size, _ in records), flags & (TRUNCATED | COLLISION)

    def assert_advice_holds(self, name: str) -> None:
        found = self.json(name)
        assert (self.status(name), found["lossless"]) == (0, True), found
        assert found["lost"] == {"fifo": 0, "sink": 0, "ring": 0}
        size, flags = self.perf_saw(name, 1)
        assert not flags
        assert found["trace_bytes"]["median"] == pytest.approx(size, rel=TOLERANCE)


def on_board(script: str, directory: Path, **machine) -> Results:
    return Results(perf_guest.run(PRELUDE + script, machine=Machine(**machine)).files, directory)


def beside_perf(name: str, options: str = "", program: str = WALK) -> str:
    return f"""
    try {name} sightline measure --format json --rounds 2 {options} -- {program}
    advised {name} 1
    advised {name} 4
    """


@pytest.fixture(scope="module")
def virtual(tmp_path_factory) -> Results:
    script = f"""
    {beside_perf("etr")}
    try etf sightline measure --rounds 1 --sink ETF -- {WALK}
    try small sightline measure --rounds 1 --memory 5M --format json -- {WALK}0
    try ceilings sightline measure --memory 5M --format json --sink tmc_etf0
    try fails sightline measure -- sh -c 'echo why >&2; exit 7'
    try crashes sightline measure -- sh -c 'kill -SEGV $$'
    try absent sightline measure -- no-such-program
    try no_sink sightline measure --sink tmc_etf1 -- true
    try no_term sightline measure --event cs_etm/cycac/u -- true
    echo 'avoid_sinks: [etr]' >profile.yaml
    try avoided sightline measure --profile profile.yaml --sink etr -- true
    echo input >input
    try rereads sightline measure --rounds 1 -- sh -c 'read -r w && echo $w >>/out/read' <input

    sightline measure -- sh -c 'sleep 600 & echo >/started; wait' >/out/stopped 2>&1 &
    until [ -e /started ]; do sleep 0.1; done
    kill -TERM $!
    try interrupted wait $!
    try left pidof sleep
    """
    return on_board(script, tmp_path_factory.mktemp("measure"))


def test_the_bytes_are_perfs_and_perf_loses_nothing_with_the_advised_ring(virtual):
    virtual.assert_advice_holds("etr")
    found = virtual.json("etr")
    assert found["fifo_searched_bytes"] > 0.8 * found["trace_bytes"]["median"]
    assert found["peak_bytes_per_s"] >= found["mean_bytes_per_s"] > 0


def test_perf_loses_trace_with_a_quarter_of_the_advised_ring(virtual):
    assert virtual.perf_saw("etr", 4)[1] == TRUNCATED


def test_a_small_sink_is_blamed_and_not_the_ring(virtual):
    text = virtual.text("etf")
    assert virtual.status("etf") == 1
    assert re.search(r"(?m)^lost in sink +[1-9]", text), text
    assert re.search(r"(?m)^lost in ring +0 ", text)
    assert re.search(r"(?m)^trace +at least ", text)
    assert re.fullmatch(rf"perf record -e cs_etm/\S*@tmc_etf0/u .* {WALK}", text.splitlines()[-1])


def test_no_ring_is_advised_where_memory_has_none_that_is_large_enough(virtual):
    found = virtual.json("small")
    assert (virtual.status("small"), found["aux_per_cpu"], found["lossless"]) == (1, None, False)
    assert found["lost"]["ring"] and not found["lost"]["sink"]
    # A ring for each of two CPUs, the ETR's buffer twice, and the agent's own 2 MiB.
    assert 4 * found["largest_ring"] <= 3 * KIB * KIB


def test_an_etfs_ceiling_is_its_size(virtual):
    (ceiling,) = virtual.json("ceilings")["ceilings"]
    assert (ceiling["sink"], ceiling["lost_in"]) == ("tmc_etf0", "sink")
    assert ETF_SIZE / 2 < ceiling["burst_bytes"] <= ETF_SIZE


@pytest.mark.parametrize(
    ("name", "status", "message"),
    [
        ("fails", 7, "why\nsightline: the program ended with status 7"),
        ("crashes", 128 + 11, "killed by signal 11"),
        ("absent", 127, "cannot run no-such-program"),
        ("no_sink", 2, "choose from tmc_et"),
        ("no_term", 2, "cs_etm/format/cycac"),
        ("avoided", 2, "the profile avoids tmc_etr0"),
    ],
)
def test_a_failure_gives_its_status_and_no_figures(virtual, name, status, message):
    assert (virtual.status(name), virtual.text(name)) == (status, "")
    assert message in virtual.text(f"{name}.err")


def test_each_run_reads_the_input_file_from_its_start(virtual):
    runs = virtual.text("rereads.err").count("measure: ")
    assert (virtual.status("rereads"), virtual.text("read")) == (0, "input\n" * runs)


def test_an_interrupt_leaves_no_process(virtual):
    assert (virtual.status("interrupted"), virtual.text("left")) == (128 + 15, "")


@pytest.mark.soak
def test_the_advice_holds_for_a_trbe_and_for_spe(tmp_path):
    script = beside_perf("trbe") + beside_perf("spe", "--event arm_spe//u", f"{SHORT_WALK}0")
    script += "try ceilings sightline measure --memory 4M --format json"
    script += f"""
    echo 2 >/proc/sys/kernel/perf_event_paranoid
    mkdir -m 777 /home
    as_user() {{ su user -c "cd /home; ulimit -l 64; $*"; }}
    try user as_user sightline measure --format json --rounds 1 -- {SHORT_WALK}
    largest=$(sed -n 's/.*"largest_ring": \\(.*\\),/\\1/p' /out/user)
    try users_perf as_user "$(perf_line user | sed "s/,[0-9]*K/,$((largest / 1024))K -N -B/")"
    """
    found = on_board(script, tmp_path, board="virtual-v9")
    assert found.json("user")["largest_ring"] > 64 * KIB
    assert found.status("users_perf") == 0, found.text("users_perf.err")
    found.assert_advice_holds("trbe")
    assert found.perf_saw("trbe", 4)[1] & COLLISION
    found.assert_advice_holds("spe")
    assert found.json("spe")["period"] == 256  # the board's caps/min_interval
    (ceiling,) = found.json("ceilings")["ceilings"]
    assert ceiling["lost_in"] == "sink"
    assert ceiling["burst_bytes"] <= ceiling["ring"] / 2


@pytest.mark.soak
def test_losses_that_no_ring_mends_are_placed(tmp_path):
    script = f"""
    try fifo sightline measure --format json --rounds 1 -- {WALK}
    try ceilings sightline measure --format json --sink etr
    try spe sightline measure --format json --rounds 1 --event arm_spe -- {WALK}
    """
    found = on_board(script, tmp_path, fault="fifo_overflow,spe_collisions")
    assert (found.status("fifo"), found.json("fifo")["lossless"]) == (1, False)
    assert found.json("fifo")["lost"]["fifo"]
    assert found.json("ceilings")["ceilings"][0]["lost_in"] == "fifo"
    assert found.json("spe")["lost"]["sink"]
    assert (found.status("spe"), found.json("spe")["period"]) == (1, None)


@pytest.mark.soak
@pytest.mark.parametrize("fault", ["dead_sink", "claimed_funnel", "no_sync"])
def test_a_broken_board_gets_no_advice(fault, tmp_path):
    script = f"try program sightline measure -- {WALK}; try sinks sightline measure --memory 5M"
    found = on_board(script, tmp_path, fault=fault, cpus=1)
    for name in "program", "sinks":
        assert (found.status(name), found.text(name)) == (1, ""), found.text(f"{name}.err")


@pytest.fixture(scope="module")
def uneven(tmp_path_factory) -> Results:
    """cpu0 works, cpu1 has no tracer, and cpu2's tracer and SPE are dead."""
    script = f"""
    measure() {{ taskset -c 0 sightline measure --rounds 1 "$@"; }}
    try dead_etm sightline measure -- taskset -c 0 {WALK}
    try dead_spe sightline measure --event arm_spe -- taskset -c 0 {WALK}
    try pinned measure -- taskset -c 1 {WALK}
    cp /bin/sightline /in/sightline
    chown 1000 /in/sightline
    chmod u+s /in/sightline
    try set_uid measure -- ./{WALK}
    try set_uid_child measure -- sh -c './{SHORT_WALK}000; true'
    try short_children measure --format json -- sh -c 'for i in $(seq 20); do /bin/true; done'
    try whole_cpus measure --format json -- {WALK}
    advised whole_cpus 1
    try per_thread taskset -c 0 perf record --per-thread -e cs_etm//u -o /dev/null true
    """
    machine = {"cpus": 3, "without": ("etm1",), "fault": "dead_cpu,spe_dead_cpu"}
    return on_board(script, tmp_path_factory.mktemp("uneven"), **machine)


@pytest.mark.soak
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("dead_etm", "cpu2 gives no trace"),
        ("dead_spe", "cpu2 gives no samples"),
        ("pinned", "moved itself off cpu0"),
        ("set_uid", "set-user-ID"),
        ("set_uid_child", "set-user-ID"),
    ],
)
def test_a_loss_that_the_kernel_does_not_flag_gets_no_advice(uneven, name, message):
    assert (uneven.status(name), uneven.text(name)) == (1, "")
    assert message in uneven.text(f"{name}.err")


@pytest.mark.soak
def test_the_time_that_children_take_to_exit_is_no_loss(uneven):
    assert uneven.json("short_children")["aux_per_cpu"]


@pytest.mark.soak
def test_perf_takes_the_line_for_a_board_with_a_cpu_that_has_no_tracer(uneven):
    assert "Not found on CPU 1" in uneven.text("per_thread.err")
    assert uneven.perf_saw("whole_cpus", 1)[0] >= uneven.json("whole_cpus")["trace_bytes"]["min"]
    assert uneven.status("whole_cpus") == 1


@pytest.mark.soak
def test_memory_does_not_grow_with_the_programs_length(tmp_path):
    script = f"""
    for count in 2 150; do
        try $count time -o /out/$count.rss -f %M sightline measure --rounds 1 --memory 6M \\
            --format json -- sh -c "for i in \\$(seq $count); do {SHORT_WALK}; done"
    done
    """
    found = on_board(script, tmp_path)
    assert found.json("150")["trace_bytes"]["median"] > 6 * KIB * KIB
    short, long = (int(found.text(f"{count}.rss").split()[-1]) for count in (2, 150))
    assert long <= 1.5 * short
