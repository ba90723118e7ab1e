# SPDX-License-Identifier: MIT
"""Process 1 on a board whose devices are late or absent, and whose loader adds words."""

import io
import re
import socket

import pytest

from board.virtual import agent, network
from board.virtual.devicetree import BUS
from board.virtual.machine import Machine
from tests.support import name_server
from tests.support.harness import ARM64_AGENT, Run, assert_passes, on_board

SMALL = {"cpus": 1, "mem": 256}


def with_supplier(supplier: str, use: str) -> str:
    """Device tree source in which each TMC uses a device that no driver takes."""
    devices = Machine(**SMALL).topology.devices
    consumers = [f"{d.kind.name}@{d.address:x}" for d in devices if d.name.startswith("tmc_")]
    assert consumers
    nodes = "".join(f"{consumer} {{ {use} }};" for consumer in consumers)
    late = f'late: late {{ compatible = "example,no-driver"; {supplier} }};'
    return f"/ {{ {BUS} {{ {late} {nodes} }}; }};"


@pytest.mark.parametrize("timeout", ["", pytest.param("30", marks=pytest.mark.soak)])
def test_a_trace_device_whose_probe_is_deferred_is_waited_for(timeout, capsys):
    """Linux probes the TMCs when it gives up on their mailbox, 10 s after the last driver came."""
    nodes = with_supplier("#mbox-cells = <0>;", "mboxes = <&late>;")
    append = f"deferred_probe_timeout={timeout}" if timeout else ""
    run = on_board("--only etm_calls", "virtual", nodes=nodes, append=append, **SMALL)
    assert_passes(run, ["etm_present", "etm_calls"])
    assert re.search(r"waiting up to .* for the probe of .*late", capsys.readouterr().err)


@pytest.mark.soak
def test_a_trace_device_that_never_probes_fails_once_the_limit_has_passed(capsys):
    """With no clock, the AMBA bus defers the device before any driver sees it, and for good."""
    nodes = with_supplier("#clock-cells = <0>;", "clocks = <&late>;")
    run = on_board("--only etm_calls", "generic", nodes=nodes, **SMALL)
    assert run.status == 1
    assert "etm_present" in run.named("fail"), run.tap
    assert "the probe is deferred" in run.tap
    assert "waiting up to 20" in capsys.readouterr().err


@pytest.mark.soak
def test_a_network_card_whose_probe_is_deferred_is_waited_for():
    """QEMU gives its first virtio device the last address."""
    late = 'late: late { compatible = "example,no-driver"; #mbox-cells = <0>; };'
    nodes = f"/ {{ {late} virtio_mmio@a003e00 {{ mboxes = <&late>; }}; }};"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        append = f"{network.KERNEL_ARGUMENT} deferred_probe_timeout=20"
        append += f" sightline.to=tcp://{network.HOST}:{port} sightline.link_timeout=3s"
        on_board("--only unwind_attr", forward=port, append=append, nodes=nodes, **SMALL)
        listener.settimeout(0)
        with listener.accept()[0] as connection:
            assert b"ok 1 unwind_attr" in connection.makefile("rb").read()


def test_the_command_is_chosen_though_the_loader_appends_words():
    machine, lines = Machine(**SMALL), []
    image = machine.image()
    image.file("/init", ARM64_AGENT.read_bytes(), 0o755)
    ours = ["sightline.command=doctor", "sightline.to=kmsg", "sightline.format=lava"]
    line = machine.command_line([*ours, "--", "androidboot.emmc=true"])
    assert machine.boot(image, line, lines.append) == 0, lines
    assert any("tmc_etr0" in line for line in lines), lines
    assert not any("for the probe of" in line for line in lines)


def test_a_link_reaches_its_host_by_name(tmp_path, monkeypatch):
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        name_server.serving(tmp_path, "lab.example", network.HOST) as names,
    ):
        port = listener.getsockname()[1]
        slirp = network.options(port)[:2]
        hub = [f"-netdev hubport,id=to-{end},hubid=0,netdev={end}" for end in ("card", "names")]
        hub += ["-netdev hubport,id=hub,hubid=0", "-device virtio-net-device,netdev=hub"]
        monkeypatch.setattr(network, "options", lambda _: [*slirp, *names, *" ".join(hub).split()])
        append = f"{network.KERNEL_ARGUMENT}:{name_server.ADDRESS}"
        append += f" sightline.to=tcp://lab.example:{port} sightline.link_timeout=3s"
        on_board("--only unwind_attr", forward=port, append=append, **SMALL)
        listener.settimeout(0)
        with listener.accept()[0] as connection:
            assert b"ok 1 unwind_attr" in connection.makefile("rb").read()


@pytest.mark.soak
def test_without_its_disk_the_board_runs_the_images_profile_and_fails_one_case():
    machine = Machine(
        **SMALL,
        append="sightline.disk=SIGHTLINE sightline.profile=/disk/sightline.yaml",
        files={agent.PROFILE: b"board: in-the-image\n"},
    )
    out = io.StringIO()
    run = Run(agent.run(ARM64_AGENT, machine, args="--only etm_calls", out=out), out.getvalue())
    assert (run.status, run.named("fail")) == (1, {"boot_disk"}), run.tap
    assert run.named("pass") == {"etm_present", "etm_calls"}
    assert "no FAT partition is labelled SIGHTLINE" in run.tap
    assert "in-the-image" in run.tap
