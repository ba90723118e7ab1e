# SPDX-License-Identifier: MIT
"""The virtual board tells the truth, by unmodified perf's decode, and its launcher is strict."""

import io
import re
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import pytest

from board import perf
from board.cpio import Cpio
from board.host import BoardError
from board.virtual import agent, console, faults, referee
from board.virtual.machine import Machine
from tests.harness import HOST_AGENT, on_host

ROOT = Path(__file__).resolve().parent.parent
KIB = 1024
LINE = 64

# Its path spells its own TID, through a shift register. On the way it calls near and far,
# faults on fresh pages and makes system calls. `spin` gives interrupts a branch to land on.
TURNS = 1500
SPINS = 60
TAPS = 0xB400
BRANCHES = f"""
_start: mov x8, #178            // gettid
        svc #0
        mov x19, x0
        mov x20, #{TURNS}
        mov x21, #{TAPS}
        adr x22, fresh
        adr x23, after_leaf
turn:   tbz x19, #0, even
odd:    eor x19, x19, x21, lsl #1
        bl leaf
even:   lsr x19, x19, #1
        tbz x19, #3, bit_2
bit_3:  nop
bit_2:  tbnz x19, #2, bit_4
        nop
bit_4:  tbz x19, #4, bit_5
        nop
bit_5:  tbnz x19, #5, rarely
        nop
rarely: tst x20, #63
        b.ne wait
rare:   str x19, [x22]
        add x22, x22, #4096
        svc #0
        isb
        blr x23
near:   bl middle
long:   bl far
wait:   mov x1, #{SPINS}
spin:   subs x1, x1, #1
        b.ne spin
again:  subs x20, x20, #1
        b.ne turn
exit:   b tail
        .type leaf, %function
leaf:   nop
        ret
        .size leaf, . - leaf
after_leaf: ret
        .skip 0x1000
middle: ret
        .skip 0x20000
far:    ret
tail:   mov x0, #1000           // perf can drop a trace's last frame, so fill that with this
1:      subs x0, x0, #1
        b.ne 1b
        mov x8, #93
        svc #0
        .bss
        .balign 4096
fresh:  .skip {TURNS // 64 * 4096}
"""

# Each sweep reads an array of its own, a line at a time: once to warm the caches, and then
# again and again. With true LRU, the nearest level that can hold the whole array serves it.
SWEEP_LOADS = 40_000
SWEEPS = {"l1": 16 * KIB, "l2": 128 * KIB, "llc": 512 * KIB, "dram": 2048 * KIB}
MIX_TURNS = 20_000
MIX = {
    "ldr x3, [x0, #8]": ("LD GP-REG", 8),
    "ldrsw x3, [x0, #20]": ("LD GP-REG", 20),
    "strb w3, [x0, #33]": ("ST GP-REG", 33),
    "ldp x3, x4, [x0, #56]": ("LD GP-REG", 56),
    "stp x3, x4, [x0, #80]": ("ST GP-REG", 80),
    "ldp q0, q1, [x0, #96]": ("LD SIMD-FP", 96),
    "str q0, [x0, #128]": ("ST SIMD-FP", 128),
    "ldar x3, [x0]": ("LD AR", 0),
    "prfm pldl1keep, [x0]": ("OTHER INSN-OTHER", None),
}


def sweep(label: str, array: str, loads: int) -> str:
    return f"""
        adrp x0, {array}_data
        mov x1, #0
        mov x2, #{loads}
{label}: ldr x3, [x0, x1]
        add x1, x1, #{LINE}
        and x1, x1, #{SWEEPS[array] - 1}
        subs x2, x2, #1
        b.ne {label}
    """


MEMORY = "\n".join(
    [
        "_start:",
        *(
            sweep(f"warm_{name}", name, size // LINE) + sweep(name, name, SWEEP_LOADS)
            for name, size in SWEEPS.items()
        ),
        f"adrp x0, l1_data; mov x2, #{MIX_TURNS}; mix:",
        *MIX,
        "subs x2, x2, #1; mix_branch: b.ne mix; mov x0, #0; mov x8, #93; svc #0",
        ".bss; .balign 4096",
        *(f"{name}_data: .skip {size}" for name, size in SWEEPS.items()),
    ]
)

# Eight returns, each too far from the last for a short address, make trace quickly.
FLOOD_TURNS = 66_000
FLOOD_CALLS = 8
FLOOD_STRIDE = 0x40000
FLOOD = f"""
_start: ldr x20, ={FLOOD_TURNS}
        ldr x19, =targets
turn:   .rept {FLOOD_CALLS}
        blr x19
        add x19, x19, #{FLOOD_STRIDE}
        .endr
        sub x19, x19, #{FLOOD_CALLS * FLOOD_STRIDE}
        subs x20, x20, #1
        b.ne turn
        mov x0, #0; mov x8, #93; svc #0
        .ltorg
targets: .rept {FLOOD_CALLS}
        .skip {FLOOD_STRIDE - 4}
        ret
        .endr
""".replace("=targets", f"=targets + {FLOOD_STRIDE - 4}")

# Stores to one word, then prints its page's entry in /proc/self/pagemap.
PHYSICAL = """
_start: adrp x19, page
        mov x2, #50000
store:  str x2, [x19, #72]
        subs x2, x2, #1
        b.ne store
        mov x0, #-100; adr x1, pagemap; mov x2, #0; mov x8, #56; svc #0     // openat
        mov x1, x19; mov x2, #8; lsr x3, x19, #9; mov x8, #67; svc #0       // pread
        mov x0, #1; mov x8, #64; svc #0                                     // write
        mov x0, #0; mov x8, #93; svc #0
pagemap: .asciz "/proc/self/pagemap"
        .bss
        .balign 4096
page:   .skip 4096
"""

PRELUDE = """
record="perf record -q --no-bpf-event -N -B"
spe() { taskset 2 $record -o /out/$1 -e $2 -c 256 -m ,${4:-1024} -- ./${3:-memory}; }
"""

SCRIPT = """
both='taskset $1 ./branches & a=$!; taskset $2 ./branches & echo $a $! >/out/$0.tids; wait'
one='echo $$ >/out/$0.tids; exec $1'
$record -o /out/etr -e cs_etm/@tmc_etr0/u -a -- sh -c "$both" etr 1 2
taskset 2 $record -o /out/etf -e cs_etm/@tmc_etf0/u --per-thread -- sh -c "$one" etf ./branches
$record -o /out/filtered -e cs_etm//u --filter 'filter leaf @ /in/branches' --per-thread \\
    -- sh -c "$one" filtered ./branches
taskset 1 $record -o /out/linked -e cs_etm/@tmc_etr0,timestamp=0/u -C 1 -m ,8M -- taskset 2 ./flood
echo 0x40000 >/sys/bus/coresight/devices/tmc_etr0/buffer_size
taskset 2 $record -o /out/flat -e cs_etm/@tmc_etr0/u --per-thread -m ,128K \\
    -- sh -c "$one" flat ./branches
spe spe arm_spe/jitter=0/u memory 64
grep arm_spe /proc/interrupts >/out/interrupts
spe stores_and_branches arm_spe/jitter=0,store_filter=1,branch_filter=1/u
spe slow_loads arm_spe/jitter=0,load_filter=1,min_latency=200/u
spe l1_misses arm_spe/jitter=0,event_filter=8/u
spe l1_hits arm_spe/jitter=0,load_filter=1,inv_event_filter=8/u
spe physical arm_spe/pa_enable=1/u physical >/out/pagemap
spe kernel arm_spe//k physical >/dev/null
cd /sys/bus/coresight/devices
for link in */connections/out:*; do echo ${link%%/*} $(basename $(readlink $link)); done >/out/links
"""


def assemble(source: str, program: Path) -> dict[str, int]:
    """Link it away from busybox's addresses, and return its labels."""
    flags = ["-nostdlib", "-static", "-Wl,-Ttext=0x10000000", "-x", "assembler", "-"]
    subprocess.run(
        ["aarch64-linux-gnu-gcc", *flags, "-o", program],
        input=f".globl _start\n{source}\n".encode(),
        check=True,
    )
    symbols = subprocess.check_output(["aarch64-linux-gnu-nm", program], text=True)
    return {name: int(at, 16) for at, _, name in map(str.split, symbols.splitlines())}


def mended(perfs: list[int], own: list[int]) -> list[int]:
    """
    Now and then perf 6.12 skips one stretch of a sound trace, about as long as its queue of 1024
    packets. Our decode may fill in one such gap, if the two agree on all else. What comes of it
    is still held to the workload's arithmetic.
    """
    gap = len(own) - len(perfs)
    start = next((at for at, (a, b) in enumerate(zip(perfs, own, strict=False)) if a != b), None)
    if start is not None and 0 < gap <= 4096 and own[start + gap :] == perfs[start:]:
        return own
    return perfs


@dataclass
class Recordings:
    folder: Path
    branches: dict[str, int]
    memory: dict[str, int]
    flood: dict[str, int]
    physical: dict[str, int]

    def perf(self, name: str, *command: str) -> str:
        files = ["-i", self.folder / name, "--symfs", self.folder]
        return subprocess.check_output([perf.host_perf(), *command, *files], text=True, timeout=300)

    def tids(self, name: str) -> list[int]:
        return [int(tid) for tid in (self.folder / f"{name}.tids").read_text().split()]

    def paths(self, name: str) -> dict[int, list[int]]:
        """The workload's instructions that perf finds, by TID."""
        # In time order perf can drop a trace's last frame; without, it mixes up threads.
        itrace = "--itrace=Zi1i" if len(self.tids(name)) == 1 else "--itrace=i1i"
        text = self.perf(name, "script", itrace, "-F", "tid,ip")
        found = self.by_thread(map(str.split, text.splitlines()))
        command = [HOST_AGENT, "decode", self.folder / name, itrace, "--symfs", self.folder]
        text = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout
        own = self.by_thread(re.findall(r"/(\d+) .* instructions\S* +\w+ +(\w+) \(", text))
        return {tid: mended(path, own.get(tid, [])) for tid, path in found.items()}

    def by_thread(self, samples: Iterable[Sequence[str]]) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {}
        for tid, ip in samples:
            if self.branches["_start"] <= int(ip, 16) <= self.branches["far"]:
                found.setdefault(int(tid), []).append(int(ip, 16))
        return found

    def samples(self, name: str) -> list[tuple[int, list[str]]]:
        """Each SPE record's PC and its packets, in perf's words."""
        found: list[tuple[int, list[str]]] = []
        dump = self.perf(name, "report", "-D")
        for text in re.findall(r"^\.  [0-9a-f]{8}:  (?:[0-9a-f]{2} )+ +([A-Z].*?) *$", dump, re.M):
            if text.startswith("PC "):
                found.append((int(text.split()[1], 16), []))
            if found:
                found[-1][1].append(text)
        return found

    def aux_records(self, name: str) -> list[tuple[int, int]]:
        """The size and flags of each."""
        dump = self.perf(name, "script", "--no-itrace", "-D")
        found = re.findall(r"PERF_RECORD_AUX offset: \w+ size: (\w+) flags: (\w+)", dump)
        return [(int(size, 16), int(flags, 16)) for size, flags in found]


def record(script: str, folder: Path, cpus: int = 2, **machine: object) -> Recordings:
    programs = folder / "in"
    programs.mkdir()
    sources = {"branches": BRANCHES, "memory": MEMORY, "flood": FLOOD, "physical": PHYSICAL}
    labels = [assemble(source, programs / name) for name, source in sources.items()]
    files = {path.name: path for path in programs.iterdir()}
    result = referee.run(PRELUDE + script, files, machine=Machine(cpus=cpus, **machine), agent=None)
    for name, content in result.files.items():
        (folder / name).write_bytes(content)
    return Recordings(folder, *labels)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory: pytest.TempPathFactory) -> Recordings:
    return record(SCRIPT, tmp_path_factory.mktemp("board"))


def true_path(labels: dict[str, int], tid: int) -> list[int]:
    def steps() -> Iterator[tuple[str, int]]:
        state = tid
        yield "_start", 7
        for turn in range(TURNS, 0, -1):
            yield "turn", 1
            if state & 1:
                state ^= TAPS << 1
                yield from (("odd", 2), ("leaf", 2))
            state >>= 1
            yield "even", 2 + (state >> 3 & 1)
            yield "bit_2", 2 - (state >> 2 & 1)
            yield "bit_4", 1 + (state >> 4 & 1)
            yield "bit_5", 2 - (state >> 5 & 1)
            yield "rarely", 2
            if turn % 64 == 0:
                yield "rare", 5
                yield from ((name, 1) for name in ("after_leaf", "near", "middle", "long", "far"))
            yield "wait", 1
            yield from [("spin", 2)] * SPINS
            yield "again", 2
        yield "exit", 1

    return [labels[name] + 4 * i for name, count in steps() for i in range(count)]


def assert_paths(found: dict[int, list[int]], wanted: dict[int, list[int]]) -> None:
    assert found.keys() == wanted.keys()
    for tid, path in wanted.items():
        pairs = enumerate(zip(found[tid], path, strict=False))
        first_difference = next((index for index, (a, b) in pairs if a != b), None)
        assert (first_difference, len(found[tid])) == (None, len(path))


@pytest.mark.parametrize("sink", ["etr", "flat", "etf"])
def test_trace_is_exactly_what_each_thread_ran(recorded: Recordings, sink: str) -> None:
    wanted = {tid: true_path(recorded.branches, tid) for tid in recorded.tids(sink)}
    assert_paths(recorded.paths(sink), wanted)


def test_trace_runs_on_through_a_link_in_the_etrs_table(recorded: Recordings) -> None:
    first_table = 1023 * 4 * KIB
    assert max(recorded.aux_records("linked"))[0] > first_table + 64 * KIB

    # The whole path is too long to list. Any loss would shift every later sample of it.
    period = 1009
    labels = recorded.flood
    turn = []
    for call in range(FLOOD_CALLS):
        at = labels["turn"] + 8 * call
        turn += [at, labels["targets"] + FLOOD_STRIDE * (call + 1) - 4, at + 4]
    turn += range(turn[-1] + 4, turn[-1] + 16, 4)
    output = recorded.perf("linked", "script", f"--itrace=Zi{period}i", "-F", "ip")
    found = [pc for text in output.split() if (pc := int(text, 16)) in turn]
    start = turn.index(found[0])
    assert abs(len(found) - FLOOD_TURNS * len(turn) / period) <= 1
    assert_paths(
        {0: found}, {0: [turn[(start + period * n) % len(turn)] for n in range(len(found))]}
    )


def test_the_kernel_finds_junos_shape(recorded: Recordings) -> None:
    assert set((recorded.folder / "links").read_text().splitlines()) == {
        *("etm0 funnel1", "etm1 funnel2", "funnel1 funnel0", "funnel2 funnel0"),
        *("tmc_etf1 funnel0", "funnel0 tmc_etf0", "tmc_etf0 replicator0", "replicator0 tmc_etr0"),
    }


@pytest.mark.soak
def test_trace_stays_exact_in_a_storm_of_interrupts_and_migrations(tmp_path: Path) -> None:
    script = """
    many='for i in $(seq 40); do ./branches & echo $! >>/out/storm.tids; done; wait'
    echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
    $record -o /dev/null -e cpu-clock/period=300000/ -a -- \\
        $record -o /out/storm -e cs_etm//u -a -- sh -c "$many"
    """
    storm = record(script, tmp_path, cpus=4)
    assert storm.perf("storm", "report", "-D", "--itrace=Z").count("Exception.;  IRQ") > 200
    found = storm.paths("storm")
    assert_paths(found, {tid: true_path(storm.branches, tid) for tid in storm.tids("storm")})


def test_an_address_range_includes_its_end(recorded: Recordings) -> None:
    """The driver programs start + size as the end, so the next function's first word is in."""
    labels = recorded.branches
    (tid,) = recorded.tids("filtered")
    inside = [pc for pc in true_path(labels, tid) if labels["leaf"] <= pc <= labels["after_leaf"]]
    assert labels["after_leaf"] in inside
    assert_paths(recorded.paths("filtered"), {tid: inside})


def test_trace_uses_the_packets_that_silicon_does(recorded: Recordings) -> None:
    dump = recorded.perf("etr", "report", "-D", "--itrace=Z")
    packets = set(re.findall(r"\tI_(\w+) :", dump))
    assert packets >= {f"ATOM_F{number}" for number in range(1, 7)}
    assert packets >= {"ADDR_MATCH", "ADDR_S_IS0", "ADDR_L_32IS0", "ADDR_CTXT_L_64IS0", "TIMESTAMP"}
    assert not {name for name in packets if re.match("BAD|RESERVED", name)}
    assert set(re.findall(r"Exception\.; +([\w ]+);", dump)) >= {"Call", "Data Fault", "IRQ"}


@pytest.fixture(scope="module")
def samples(recorded: Recordings) -> list[tuple[int, list[str]]]:
    return recorded.samples("spe")


def packet(packets: list[str], pattern: str) -> str | None:
    return next((found[1] for text in packets if (found := re.fullmatch(pattern, text))), None)


def test_spe_samples_every_257th_instruction_across_an_interrupt(recorded, samples) -> None:
    labels = recorded.memory

    def loop(label: str, setup: int, length: int, turns: int) -> list[int]:
        start = labels[label]
        body = [*range(start, start + 4 * length, 4)]
        return [*range(start - 4 * setup, start, 4), *body * turns]

    path = []
    for name, size in SWEEPS.items():
        path += loop(f"warm_{name}", 3, 5, size // LINE) + loop(name, 3, 5, SWEEP_LOADS)
    path += loop("mix", 2, len(MIX) + 2, MIX_TURNS)

    # The driver starts the counter at the period, and the hardware reloads it with one more.
    assert_paths({0: [pc for pc, _ in samples]}, {0: path[255::257]})
    assert int((recorded.folder / "interrupts").read_text().split()[2]) > 0


def test_spe_gives_each_operation_its_kind_and_address(recorded, samples) -> None:
    labels = recorded.memory
    for index, (kind, offset) in enumerate(MIX.values()):
        records = [packets for pc, packets in samples if pc == labels["mix"] + 4 * index]
        address = None if offset is None else hex(labels["l1_data"] + offset)
        assert all(kind in packets for packets in records)
        assert {packet(packets, r"VA (\w+)") for packets in records} == {address}
        sourced = {packet(packets, r"DATA-SOURCE (\d+)") is not None for packets in records}
        assert sourced == {kind.startswith("LD")}
    targets = {packet(p, r"TGT (\w+) .*") for pc, p in samples if pc == labels["mix_branch"]}
    assert targets == {hex(labels["mix"])}


def test_spe_misses_where_an_array_outgrows_a_cache(recorded, samples) -> None:
    wanted = {
        "l1": ("0", set()),
        "l2": ("8", {"L1D-REFILL"}),
        "llc": ("11", {"L1D-REFILL", "LLC-ACCESS"}),
        "dram": ("14", {"L1D-REFILL", "LLC-ACCESS", "LLC-REFILL"}),
    }
    latencies = []
    for name, (source, misses) in wanted.items():
        records = [packets for pc, packets in samples if pc == recorded.memory[name]]
        for packets in records:
            assert f"DATA-SOURCE {source}" in packets
            events = set(packet(packets, "EV (.*)").split()) - {"TLB-REFILL"}
            assert events == {"RETIRED", "L1D-ACCESS", "TLB-ACCESS"} | misses
            offset = int(packet(packets, r"VA (\w+)"), 16) - recorded.memory[f"{name}_data"]
            assert offset in range(0, SWEEPS[name], LINE)
        latencies.append(min(int(packet(packets, r"LAT (\d+) TOT")) for packets in records))
    assert latencies == sorted(set(latencies))


def test_spe_filters_by_type_and_latency(recorded, samples) -> None:
    wanted = [pc for pc, packets in samples if packet(packets, r"(ST|B) .*")]
    assert_paths({0: [pc for pc, _ in recorded.samples("stores_and_branches")]}, {0: wanted})

    slow = recorded.samples("slow_loads")
    assert all(int(packet(packets, r"LAT (\d+) TOT")) >= 200 for _, packets in slow)
    assert sweeps_in(recorded, slow) == {"dram": sweeps_in(recorded, samples)["dram"]}


def sweeps_in(recorded: Recordings, samples: list[tuple[int, list[str]]]) -> dict[str, int]:
    pcs = [pc for pc, _ in samples]
    return {name: count for name in SWEEPS if (count := pcs.count(recorded.memory[name]))}


def test_spe_filters_by_an_event_and_by_its_absence(recorded, samples) -> None:
    misses = sweeps_in(recorded, samples)
    hits = {"l1": misses.pop("l1")}
    assert sweeps_in(recorded, recorded.samples("l1_misses")) == misses
    assert sweeps_in(recorded, recorded.samples("l1_hits")) == hits


def test_spe_physical_addresses_agree_with_pagemap(recorded: Recordings) -> None:
    entry = int.from_bytes((recorded.folder / "pagemap").read_bytes(), "little")
    stores = [p for pc, p in recorded.samples("physical") if pc == recorded.physical["store"]]
    assert {packet(p, r"PA (\w+) .*") for p in stores} == {hex(entry % 2**55 * 4 * KIB + 72)}


def test_spe_samples_only_the_levels_asked_for(recorded, samples) -> None:
    for found, level in ((samples, "el0"), (recorded.samples("kernel"), "el1")):
        assert {packet(packets, r"PC \w+ (el\d) .*") for _, packets in found} == {level}


def test_each_of_two_pmus_samples_its_cluster_and_flags_collisions(tmp_path, samples) -> None:
    script = """
    cat /sys/bus/event_source/devices/arm_spe_?/cpumask >/out/masks
    for n in 0 1; do
        taskset $((n + 1)) $record -o /out/spe$n -e arm_spe_$n/jitter=0/u -c 256 -m ,64 -- ./memory
    done
    """
    split = record(script, tmp_path, split_spe=True, fault="spe_collisions")
    assert (tmp_path / "masks").read_text().split() == ["0", "1"]
    collision = 8
    for name in ("spe0", "spe1"):
        assert len(split.samples(name)) / len(samples) == pytest.approx(15 / 16, abs=0.02)
        assert collision in {flags for _, flags in split.aux_records(name)}


def symptoms(run: Recordings) -> set[str]:
    """All that perf finds amiss in the recordings of SYMPTOMS_SCRIPT."""
    records = [packets for pc, packets in run.samples("spe") if pc == run.memory["l2"]]
    retired = [packets for packets in records if "RETIRED" in (packet(packets, "EV (.*)") or "")]
    tid = hex(*run.tids("spe"))

    def strays(packets: list[str]) -> bool:
        offset = int(packet(packets, r"VA (\w+)"), 16) - run.memory["l2_data"]
        return offset not in range(0, SWEEPS["l2"], LINE)

    found = {
        "no etr": not any(size for size, _ in run.aux_records("etr")),
        "no etf": not any(size for size, _ in run.aux_records("etf")),
        "no samples": not records,
        "unretired": len(retired) < len(records),
        "wild": any(strays(packets) for packets in records if packets not in retired),
        "address": any(map(strays, retired)),
        "context": any(packet(packets, r"CONTEXT (\w+) .*") != tid for packets in records),
        "no source": any("DATA-SOURCE 8" not in packets for packets in retired),
        "no events": any("L1D" not in packet(packets, "EV (.*)") for packets in retired),
    }
    return {name for name, present in found.items() if present}


SYMPTOMS_SCRIPT = """
for sink in etr etf; do
    $record -o /out/$sink -e cs_etm/@tmc_${sink}0/u --per-thread ./branches
done
taskset 2 $record -o /out/spe -e arm_spe/jitter=0/u -c 256 -- \\
    sh -c 'echo $$ >/out/spe.tids; exec ./memory'
"""
SYMPTOMS = {
    "": set(),
    "dead_sink": {"no etr"},
    "dead_etf": {"no etf"},
    "claimed_funnel": {"no etr", "no etf"},
    "spe_wrong_address": {"address"},
    "spe_no_level": {"no source", "no events"},
    "spe_wrong_context": {"context"},
    "spe_dead_cpu": {"no samples"},
    "spe_no_source": {"no source"},
    "spe_speculation": {"unretired", "wild"},
}


@pytest.mark.soak
@pytest.mark.parametrize("fault", SYMPTOMS)
def test_a_fault_does_what_it_says_and_no_more(tmp_path: Path, fault: str) -> None:
    assert symptoms(record(SYMPTOMS_SCRIPT, tmp_path, fault=fault)) == SYMPTOMS[fault]


def test_the_plugin_knows_every_fault_in_the_table() -> None:
    source = (ROOT / "board/virtual/plugin/fault.c").read_text()
    assert set(re.findall(r'\] = "(\w+)"', source)) == set(faults.FAULTS)


# A process 1 that prints its arguments, and has the kernel interrupt its "not ok".
INIT = r"""
        .macro call number, a=#0, b=#0, c=#0, d=#0
        mov x0, \a; mov x1, \b; mov x2, \c; mov x3, \d; mov x8, #\number; svc #0
        .endm
        .macro print fd, text
        adr x9, 1f; adr x10, 2f; sub x10, x10, x9
        call 64, \fd, x9, x10
        b 3f
1:      .ascii "\text"
2:      .balign 4
3:
        .endm
_start: add x19, sp, #16
word:   ldr x20, [x19], #8
        cbz x20, tap
byte:   ldrb w9, [x20]
        cbz w9, next
        call 64, #1, x20, #1
        add x20, x20, #1
        b byte
next:   print #1, "|"
        b word
tap:    adr x20, kmsg
        call 33, #-100, x20, #0x2000, #0x10b    // mknodat
        call 56, #-100, x20, #1                 // openat
        mov x21, x0
        print #1, "\nTAP version 13\n1..1\nnot "
        print x21, "<3>interruption\n"
        print #1, "ok 1 case\n# exit status 4\n"
        ldr x9, =0xfee1dead; ldr x10, =0x28121969; ldr x11, =0x4321fedc
        call 142, x9, x10, x11                  // power off
kmsg:   .asciz "/kmsg"
"""


@pytest.fixture
def init(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    monkeypatch.setenv("PERF_TEST_AUXTRACE_DECODER", str(tmp_path))
    assemble(INIT, tmp_path / "init")
    return tmp_path / "init"


def launch(*options: str) -> subprocess.CompletedProcess[str]:
    command = ["/usr/bin/python3", "-m", "board.virtual", *options]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, timeout=1200)
    # Not text=True, which would hide a stray CR.
    return subprocess.CompletedProcess(
        command, done.returncode, done.stdout.decode(), done.stderr.decode()
    )


def test_launcher_prints_tap_alone_and_exits_with_the_agents_status(init: Path) -> None:
    done = launch(f"--agent={init}", "--cpus=1", "--args=--only 'a b' --skip='à *'")
    assert done.stdout == "TAP version 13\n1..1\nnot ok 1 case\n# exit status 4\n"
    assert done.returncode == 4
    assert "\nrun|--only|a b|--skip=à *|\n" in done.stderr
    assert "] interruption\n" in done.stderr


def test_launcher_bails_out_on_a_panic(init: Path) -> None:
    assemble("_start: mov x8, #93; svc #0", init)
    done = launch(f"--agent={init}", "--cpus=1")
    assert done.returncode == 1
    assert done.stdout.startswith("Bail out! Kernel panic - not syncing: Attempted to kill init")


def test_a_silent_board_is_stopped(init: Path) -> None:
    with pytest.raises(BoardError, match="silent for 0.01 seconds"):
        agent.run(init, Machine(cpus=1, silence=0.01))


@pytest.mark.soak
def test_a_missing_status_line_fails_the_run(init: Path) -> None:
    assemble(INIT.replace("# exit status 4", "# goodbye"), init)
    with pytest.raises(BoardError, match="did not end with its exit status"):
        agent.run(init, Machine(cpus=1), out=io.StringIO())


@pytest.mark.soak
def test_a_self_check_names_itself() -> None:
    with pytest.raises(BoardError, match="self-check failed: (lost the flow|.*vector)"):
        referee.run("true", machine=Machine(cpus=1, append="kpti=on", silence=90), agent=None)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--cpus=9", "1 to 8 CPUs"),
        ("--cpus=two", "--cpus"),
        ("--mem=8", "MiB, not 8"),
        ("--board=juno", "choose from virtual"),
        ("--kernel=2.6", "choose from 6.12"),
        ("--fault=gremlins", "dead_sink          the ETR captures nothing"),
        ("--without=tmc_etr1", "no device called 'tmc_etr1'; it has tmc_etf0"),
        ("--drivers=absent", "cannot read the drivers: absent: No such file"),
        ("--drivers=docs", "no .ko file in docs"),
        ("--agent=/bin/absent", "cannot read /bin/absent"),
        ("--agent=LICENSE", "not an aarch64 program"),
        ("--profile=absent.yaml", "cannot read the profile"),
        ("--args=--only 'a", "no closing quotation"),
        ("--args=--only 'a\"b'", "cannot carry"),
        ("--args=" + "a " * 40, "at most 31 arguments"),
        ("--append=" + "a" * 3000, "at most 2047 bytes"),
        ("--append=a -- b", "cannot hold `--`"),
    ],
    ids=lambda value: value[:20],
)
def test_launcher_refuses_a_bad_option(init: Path, option: str, message: str) -> None:
    done = launch(f"--agent={init}", option)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("names", "message"),
    [(["ext4"], "would replace nothing"), (["coresight-tmc", "coresight_tmc"], "twice")],
)
def test_launcher_refuses_drivers_that_it_would_not_use(init: Path, names, message: str) -> None:
    for name in names:
        (init.parent / f"{name}.ko").touch()
    done = launch(f"--agent={init}", f"--drivers={init.parent}")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_a_replacement_that_does_not_load_ends_the_run(tmp_path: Path) -> None:
    (tmp_path / "coresight-tmc.ko").write_text("no module")
    done = launch(f"--agent={referee.BUILT_AGENT}", f"--drivers={tmp_path}", "--cpus=1")
    assert done.returncode == 1
    assert re.fullmatch(r"Bail out! .* cannot load \S+coresight_tmc.ko: .*\n", done.stdout)


@pytest.mark.soak
@pytest.mark.parametrize(
    ("machine", "sinks"),
    [({"board": "virtual-bare"}, []), ({"without": ("tmc_etr0",)}, ["tmc_etf0", "tmc_etf1"])],
)
def test_hardware_can_be_left_out(tmp_path: Path, machine, sinks: list[str]) -> None:
    record("ls /sys/bus/coresight/devices >/out/devices", tmp_path, **machine)
    assert re.findall(r"tmc_\w+", (tmp_path / "devices").read_text()) == sinks


def test_a_kernel_message_at_any_point_leaves_the_output_whole() -> None:
    output = "not ok 1 café\r\n# <4> [1.5] stays\r\n".encode()
    for cut in range(len(output)):
        serial = output[:cut] + b"<4>[   12.000345] ok 1 x\r\n" + output[cut:]
        lines = list(console.separate(io.BytesIO(serial)))
        assert [line.text for line in lines if line.from_kernel] == ["[   12.000345] ok 1 x"]
        assert [line.text for line in lines if not line.from_kernel] == output.decode().splitlines()


def test_junit_comes_on_stdout_as_one_document() -> None:
    args = "--args=--only unwind_attr --format junit"
    done = launch(f"--agent={referee.BUILT_AGENT}", "--board=virtual-bare", "--cpus=1", args)
    cases = ElementTree.fromstring(done.stdout).findall("testsuite/testcase")
    assert (done.returncode, [case.get("name") for case in cases]) == (0, ["unwind_attr"])


@pytest.mark.parametrize("form", ["tap", "lava", "junit"])
def test_a_report_in_any_format_is_told_from_what_came_before(form: str, capsys) -> None:
    report, out = on_host("run", "--only=etm_calls", f"--format={form}").tap, io.StringIO()
    stream = agent.ReportStream(out)
    for line in ["sightline: a warning", *report.splitlines()]:
        stream.write(line)
    assert "etm_calls" in report
    assert (out.getvalue(), capsys.readouterr().err) == (report, "sightline: a warning\n")


def test_a_lost_result_fails_the_run() -> None:
    stream = agent.ReportStream(io.StringIO())
    stream.write("TAP version 13")
    with pytest.raises(BoardError, match="result 1 was lost"):
        stream.write("ok 2 case")


def test_an_archive_does_not_depend_on_the_order_of_its_making() -> None:
    def archive(*paths: str) -> bytes:
        image = Cpio()
        for path in paths:
            image.file(path, path.encode())
        return bytes(image)

    assert archive("/a/b/c", "/a-b", "/d") == archive("/d", "/a-b", "/a/b/c")
