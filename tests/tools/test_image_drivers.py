# SPDX-License-Identifier: MIT
"""
`make image` with Linux's own device trees and Debian's kernel. What each board needs was read in
those trees' sources and in Debian's config.
"""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from board import kernel
from board.host import UsageError
from board.images import boards, drivers, linux, needs
from board.images.devicetree import Tree
from board.images.expected import Expected, dead_ends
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

    def find(board, tree, arguments="", found=stock, extra="", **changes):
        path = boards.BUILT_IN[board]
        tree = tree and Tree(tree if isinstance(tree, Path) else upstream(tree))
        described = replace(boards.read(path), **changes)
        needed = needs.find(found, described, tree, path.read_bytes(), arguments, extra)
        needed.report()
        return list(needed.modules()), capsys.readouterr().err

    return find


@pytest.fixture
def edited(upstream, tmp_path):
    """An upstream tree, with changes in the form of its source."""

    def edit(name, changes):
        source = output("dtc", "-q", "-I", "dtb", "-O", "dts", upstream(name)) + changes.encode()
        (tmp_path / "edited.dtb").write_bytes(output("dtc", "-q", "-O", "dtb", input=source))
        return tmp_path / "edited.dtb"

    return edit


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


@pytest.mark.parametrize(
    ("node", "problem"),
    [
        ("/scpi/power-controller", "/scpi/power-controller is disabled, but /etm@22040000 uses it"),
        ("/funnel@220c0000", "has no enabled path to a sink from /etm@22040000 and 1 more"),
    ],
)
def test_a_disabled_device_that_trace_needs_is_named(plan, edited, node, problem):
    said = plan("juno-r2", edited("juno-r2", f'&{{{node}}} {{ status = "disabled"; }};'))[1]
    assert problem in said and "nothing is missing" not in said


def test_a_vendors_link_with_no_driver_is_named(plan, edited):
    tree = edited("juno-r2", '&{/funnel@220c0000} { compatible = "example,funnel"; };')
    assert "(example,funnel); trace needs it" in plan("juno-r2", tree)[1]


@pytest.mark.parametrize(
    ("tree", "disk", "arguments", "wanted"),
    [
        # The USB ports are on PCIe, and the firmware resets their controller.
        ("bcm2711-rpi-4-b", "usb", "", "reset_raspberrypi xhci_pci uas"),
        # The node's own driver only makes the watchdog's device.
        ("bcm2711-rpi-4-b", "mmc", "sightline.watchdog", "sdhci_iproc bcm2835_wdt"),
        ("bcm2837-rpi-3-b", "mmc", NETWORK, "smsc95xx"),
        # The SD slot's pins follow its supply to 1.8 V only with this driver.
        ("rk3399-rockpro64", "mmc", "", "io_domain dw_mmc_rockchip"),
    ],
)
def test_a_driver_that_no_phandle_leads_to_is_taken(plan, tree, disk, arguments, wanted):
    assert set(wanted.split()) <= set(plan("generic", tree, arguments, disk=(disk,))[0])


def test_a_vendors_name_for_an_sd_controller_is_known(plan, edited):
    tree = edited("juno-r2", '/ { usdhc@0 { compatible = "fsl,imx8mm-usdhc"; }; };')
    assert "sdhci_esdhc_imx" in plan("generic", tree)[0]


def test_a_driver_that_the_board_lists_is_taken_though_the_tree_does_not_show_it(plan):
    assert "sp805_wdt" in plan("generic", "juno-r2", drivers={"ARM_SP805_WATCHDOG": "sp805_wdt"})[0]


@pytest.mark.parametrize("tree", ["tegra210-p3450-0000", "mt8183-kukui-krane-sku176"])
def test_a_built_in_driver_that_matches_by_name_draws_no_warning(plan, stock, tree):
    assert stock.config["MFD_MAX77620"] == stock.config["REGULATOR_MT6358"] == "y"
    assert "warning" not in plan("generic", tree)[1]


def test_firmware_files_and_an_unnamed_console_are_not_vouched_for(plan, edited):
    assert "not checked: whether xhci_tegra.ko needs" in plan("generic", "tegra210-p3450-0000")[1]
    tree = edited("juno-r2", "&{/chosen} { /delete-property/ stdout-path; };")
    assert "not checked: the console" in plan("juno-r2", tree)[1]


def test_a_network_and_a_watchdog_get_drivers_when_args_asks(plan):
    wanted = {"smsc911x", "sky2", "sp805_wdt"}
    assert not wanted & set(plan("juno-r2", "juno-r2", "ip=off sightline.watchdog=no")[0])
    modules, said = plan("juno-r2", "juno-r2", f"{NETWORK} sightline.watchdog")
    assert wanted <= set(modules)
    assert "warning" not in said and "not checked: Ethernet PHYs" in said
    assert "qcom_wdt" in plan("db845c", "sdm845-db845c", "sightline.watchdog=/dev/watchdog0")[0]


def test_a_network_that_cannot_come_up_draws_a_warning(plan):
    assert "no card is known" in plan("db410c", "apq8016-sbc", NETWORK)[1]
    assert "warning" not in plan("db410c", "apq8016-sbc", NETWORK, extra="asix")[1]
    assert "but no ip=" in plan("juno-r2", "juno-r2", NETWORK.split()[1])[1]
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
    described = Tree(upstream(tree))
    assert [*expected.mismatches(described), *dead_ends(described)] == []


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


def test_an_overlay_is_refused(tmp_path):
    source = b'/dts-v1/; /plugin/; &{/soc} { status = "okay"; };'
    (tmp_path / "a.dtbo").write_bytes(output("dtc", "-q", "-O", "dtb", input=source))
    with pytest.raises(UsageError, match="is an overlay"):
        Tree(tmp_path / "a.dtbo")


def test_the_module_names_are_those_of_a_real_kernel(stock):
    tables = [*drivers.BY_COMPATIBLE.values(), *drivers.BY_SCMI_PROTOCOL.values()]
    tables += [table for _, *both in drivers.DISKS.values() for table in both]
    for board in map(boards.read, boards.BUILT_IN.values()):
        tables += [board.drivers, board.network_drivers]
    have = stock.modules.files.keys() | stock.modules.built_in
    assert "CORESIGHT" in stock.config
    for symbol, names in (item for table in tables for item in table.items()):
        assert symbol not in stock.config or set(names.split()) <= have, symbol
