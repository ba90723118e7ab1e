# SPDX-License-Identifier: MIT
"""Which drivers an image needs, which of them the kernel lacks, and the modules for the rest."""

from typing import Any

import yaml

from board.host import UsageError, say
from board.images import boards
from board.images.boards import Board, Drivers
from board.images.linux import Linux, check_module
from board.kernel import module_name


def _lowered(mapping: Any) -> dict[str, Any]:
    return {str(key).lower().replace("-", "_"): value for key, value in (mapping or {}).items()}


def _words(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [] if value is None else [value]
    return [word.strip().lower() for item in items for word in str(item).split(",")]


def of_profile(profile: bytes) -> Drivers:
    """The drivers for the hardware that the profile expects. The agent has checked the profile."""
    try:
        expect = _lowered(_lowered(yaml.load(profile, yaml.CSafeLoader)).get("expect"))
    except (yaml.YAMLError, ValueError) as error:
        raise UsageError(f"PROFILE: {error}") from None
    needs: Drivers = {}
    if set(_words(expect.get("etm_cpus"))) - {"none"}:
        needs |= boards.ETM
    for sink in _words(expect.get("sinks")):
        kinds = {"trbe": boards.TRBE, "etb": boards.ETB}
        needs |= kinds.get(sink.rstrip("0123456789"), boards.TMC)
    if set(_words(expect.get("spe"))) & {"true", "yes", "on", "y"}:
        needs |= boards.SPE
    return needs


def _fat(linux: Linux) -> Drivers:
    """Mounting FAT needs a code page and a character set, and the image has no modprobe."""
    page = linux.config.get("FAT_DEFAULT_CODEPAGE", "437")
    # With no config, take the choices of Linux's defconfig and of the distributions.
    charsets = linux.config.get("FAT_DEFAULT_IOCHARSET", "iso8859-1 ascii utf8").split()
    needs = {"MSDOS_PARTITION": "", "VFAT_FS": "vfat", f"NLS_CODEPAGE_{page}": f"nls_cp{page}"}
    for charset in map(module_name, charsets):
        needs[f"NLS_{charset.upper().replace('CP', 'CODEPAGE_')}"] = f"nls_{charset}"
    return needs


def _missing(linux: Linux, symbol: str, modules: str) -> str:
    have = linux.modules.files.keys() | linux.modules.built_in
    absent = [f"{name}.ko" for name in modules.split() if name not in have | boards.OPTIONAL]
    setting = linux.config.get(symbol)
    if setting == "y" or (modules and not absent):
        return ""
    if setting == "m" and absent:
        return f"CONFIG_{symbol}=m, but MODULES has no {' or '.join(absent)}"
    return f"CONFIG_{symbol} is {'a module, and must be built in' if setting else 'not set'}"


def report(linux: Linux, board: Board, expected: Drivers) -> None:
    """Warn of each missing driver. The image is still built."""
    if not linux.config:
        say(
            "warning: no kernel config could be read, so none was checked; set CONFIG_IKCONFIG=y, "
            "or put the kernel's .config beside KERNEL_IMAGE"
        )
        return
    # An unknown board needs only one of the ANY_DISK drivers, so none is required.
    storage = {} if board.storage is boards.ANY_DISK else board.storage
    purposes = {
        "every run": boards.BASE,
        "the board": board.platform,
        "the profile": expected,
        "disk.img": storage | _fat(linux),
    }
    warnings = [
        f"warning: {missing}; {purpose} needs it"
        for purpose, drivers in purposes.items()
        for symbol, modules in drivers.items()
        if (missing := _missing(linux, symbol, modules))
    ]
    for line in warnings:
        say(line)
    verdict = (
        "the fragments in board/config/ add what it lacks" if warnings else "nothing is missing"
    )
    say(f"checked {linux.config_source}: {verdict}")


def modules(linux: Linux, board: Board, expected: Drivers, extra: str) -> dict[str, bytes]:
    """The image's modules in load order, with the power and clock drivers first."""
    drivers = board.platform | board.trace | expected | board.storage | _fat(linux)
    names = [
        name
        for symbol, built in drivers.items()
        for name in built.split()
        if name in linux.modules.files and linux.config.get(symbol) != "y"
    ]
    ordered = linux.modules.in_order([*names, *extra.replace(",", " ").split()])
    for name, code in ordered.items():
        check_module(linux.modules.files[name], code, linux.modules.release)
    return ordered
