# SPDX-License-Identifier: MIT
"""
`make image` with Linux's own device trees and Debian's kernel. What each board needs was read in
those trees' sources and in Debian's config.
"""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from board import kernel
from board.host import UsageError
from board.images import boards, drivers, linux, needs
from board.images.devicetree import Tree
from board.images.expected import Expected
from tests.support.images import image, modules_in, output

FOUR_TRACERS = "expect: {etm_cpus: 0-3, sinks: [etf, etr]}\n"
NETWORK = "ip=10.0.0.2::10.0.0.1:255.0.0.0::eth0:off sightline.to=tcp://10.0.0.1:4000"


@pytest.fixture(scope="module")
def debian():
    return kernel.fetch("6.12")


@pytest.fixture(scope="module")
def stock(debian):
    return linux.read(debian.image, debian.module_dir)


@pytest.fixture
def upstream(debian):
    return lambda name: next(debian.root.glob(f"usr/lib/linux-image-*/*/{name}.dtb"))


@pytest.fixture
def plan(stock, upstream, capsys):
    """The modules that a build takes, and what it says."""

    def find(board, tree, arguments="", found=stock):
        path = boards.BUILT_IN[board]
        described = boards.read(path), tree and Tree(upstream(tree)), path.read_bytes()
        needed = needs.find(found, *described, arguments)
        needed.report()
        return list(needed.modules()), capsys.readouterr().err

    return find


@pytest.fixture
def build(debian, upstream, tmp_path):
    def own_board(name, tree):
        (tmp_path / f"{name}.yaml").write_text(FOUR_TRACERS)
        files = (f"KERNEL_IMAGE={debian.image}", f"MODULES={debian.root}", f"DTB={upstream(tree)}")
        settings = (f"BOARD={tmp_path}/{name}.yaml", *files)
        return image(tmp_path / "out", *settings, PERF_TEST_AUXTRACE_DECODER=str(tmp_path))

    return own_board


def test_an_imx8mp_needs_only_its_profile_and_gets_its_sd_driver(build, tmp_path):
    run = build("imx8mp", "imx8mp-evk")
    assert run.status == 0 and "nothing is missing" in run.stderr, run.stderr
    order = modules_in(tmp_path / "out/imx8mp")
    assert {"coresight_tmc", "dwc3_imx8mp", "dwc3", "phy_fsl_imx8mq_usb"} <= set(order)
    assert order.index("fixed") < order.index("sdhci_esdhc_imx")
    assert not {"fec", "imx2_wdt", "drm"} & set(order)


def test_an_rk3588_is_told_that_it_has_no_coresight(build, tmp_path):
    run = build("rock5b", "rk3588-rock-5b")
    assert run.status == 0 and "nothing is missing" not in run.stderr
    assert re.search(r"warning: no CoreSight is described in .*, but the profile exp", run.stderr)
    # The SD slot's supply is in a power chip whose driver is built in, but not its regulators'.
    assert {"dw_mmc_rockchip", "rk808_regulator"} <= set(modules_in(tmp_path / "out/rock5b"))


def test_no_coresight_is_worth_a_word_under_any_profile(plan):
    assert "no CoreSight is described" in plan("generic", "rk3588-rock-5b")[1]


@pytest.mark.parametrize(
    ("board", "tree", "chain"),
    [
        ("db410c", "apq8016-sbc", "a53_pll qcom_apcs_ipc_mailbox qcom_smd smd_rpm clk_smd_rpm"),
        ("db410c", "apq8016-sbc", "qcom_hwspinlock smem qcom_smd_regulator sdhci_msm"),
        ("db845c", "sdm845-db845c", "fixed qcom_rpmh_regulator sdhci_msm"),
        ("juno-r2", "juno-r2", "arm_mhu arm_scpi scpi_pm_domain"),
        ("juno-r2", "juno-r2-scmi", "arm_mhu_db"),
    ],
)
def test_the_suppliers_of_suppliers_are_followed(plan, board, tree, chain):
    modules, said = plan(board, tree)
    assert [name for name in modules if name in chain.split()] == chain.split()
    # A Qualcomm clock controller lists the display's PHY among its parents.
    assert "msm" not in modules
    assert "nothing is missing" in said, said


def test_a_supplier_with_no_driver_is_named(plan, stock):
    said = plan("db410c", "apq8016-sbc", found=replace(stock, modules=kernel.Modules("")))[1]
    assert "found for /soc@0/clock@b016000 (qcom,msm8916-a53pll); trace needs it" in said
    # Debian builds this clock controller in.
    assert "qcom,gcc-msm8916" not in said and "nothing is missing" not in said


def test_a_supplier_that_is_disabled_is_named(stock, upstream, tmp_path):
    path = shutil.copy(upstream("juno-r2"), tmp_path)
    output("fdtput", "-t", "s", path, "/scpi/power-controller", "status", "disabled")
    warnings = needs.find(stock, boards.Board(), Tree(Path(path)), b"", "").warnings
    assert "/scpi/power-controller is disabled, but /etm@22040000 uses it" in warnings


def test_a_network_and_a_watchdog_get_drivers_when_args_asks(plan):
    wanted = {"smsc911x", "sky2", "sp805_wdt"}
    assert not wanted & set(plan("juno-r2", "juno-r2", "ip=off sightline.watchdog=no")[0])
    modules, said = plan("juno-r2", "juno-r2", f"{NETWORK} sightline.watchdog")
    assert wanted <= set(modules)
    assert "warning" not in said and "not checked: Ethernet PHYs" in said
    assert "qcom_wdt" in plan("db845c", "sdm845-db845c", "sightline.watchdog=/dev/watchdog0")[0]


def test_a_network_that_cannot_come_up_draws_a_warning(plan):
    assert "no card is known" in plan("db410c", "apq8016-sbc", NETWORK)[1]
    said = plan("juno-r2", "juno-r2", "ip=dhcp")[1]
    assert "CONFIG_IP_PNP_DHCP is not set" in said
    assert re.search(r"DHCP runs before the modules .*smsc911x", said)


def test_with_no_tree_the_build_says_what_it_did_not_check(plan):
    modules, said = plan("juno", None, "sightline.watchdog")
    assert {"scpi_pm_domain", "ehci_platform", "coresight_tmc"} <= set(modules)
    assert "give DTB=" in said and "not checked: the watchdog's" in said
    assert "nothing is missing" not in said


@pytest.mark.parametrize(
    ("board", "tree"),
    [
        *(("db410c", "apq8016-sbc"), ("db845c", "sdm845-db845c"), ("fvp", "fvp-base-revc")),
        *(("juno-r0", "juno"), ("juno-r1", "juno-r1"), ("juno-r2", "juno-r2-scmi")),
        ("hikey960", "hi3660-hikey960"),
    ],
)
def test_each_built_in_profile_agrees_with_its_tree(upstream, board, tree):
    expected = Expected.of(boards.BUILT_IN[board].read_bytes())
    assert list(expected.mismatches(Tree(upstream(tree)))) == []


@pytest.mark.parametrize(
    ("profile", "problem"),
    [
        ("expect: {etm_cpus: all, sinks: [28c06000.etr, 0x28c04000, tmc_etf0]}", None),
        ("expect: {etm_cpus: '0-3,6'}", "expects tracers on 5 CPUs, but .* has 4"),
        ("expect: {sinks: [0x28c05000]}", "expects the sink 0x28c05000"),
        ("Expect: {Sinks: TRBE}", "expects the sink trbe"),
        ("expect: {spe: yes}", "no SPE is described"),
        ("compatible: arm,juno", "is for fsl,imx8mp-evk, but the profile is for arm,juno"),
    ],
)
def test_a_tree_is_held_to_the_profile(upstream, profile, problem):
    found = list(Expected.of(profile.encode()).mismatches(Tree(upstream("imx8mp-evk"))))
    assert [bool(re.search(problem or "$^", each)) for each in found] == [True] * bool(problem)


def test_the_reader_agrees_with_libfdt(upstream):
    path = upstream("juno-r2")
    tree = Tree(path)
    source = output("dtc", "-q", "-I", "dtb", "-O", "dts", path).decode()
    assert [node.name for node in tree.nodes[1:]] == re.findall(r"(?m)^\t+(\S+) \{$", source)
    # Behind three buses. Arm's manual of the board puts the watchdog there.
    (watchdog,) = (node for node in tree.nodes if "arm,sp805" in node.compatible)
    assert watchdog.address == 0x1C0F_0000
    listed = output("fdtget", "-t", "u", path, watchdog.path, "clocks")
    assert watchdog.cells("clocks") == list(map(int, listed.split()))


def test_a_damaged_tree_is_refused(upstream, tmp_path):
    blob = bytearray(upstream("juno").read_bytes())
    blob[200:400] = b"\xff" * 200
    (tmp_path / "bad.dtb").write_bytes(blob)
    with pytest.raises(UsageError, match="is damaged"):
        Tree(tmp_path / "bad.dtb")


def test_the_module_names_are_those_of_a_real_kernel(stock):
    tables = [*drivers.BY_COMPATIBLE.values(), *drivers.BY_SCMI_PROTOCOL.values()]
    tables += [table for _, *both in drivers.DISKS.values() for table in both]
    for board in map(boards.read, boards.BUILT_IN.values()):
        tables += [board.drivers, board.network_drivers]
    have = stock.modules.files.keys() | stock.modules.built_in
    assert "CORESIGHT" in stock.config
    for symbol, names in (item for table in tables for item in table.items()):
        assert symbol not in stock.config or set(names.split()) <= have, symbol
