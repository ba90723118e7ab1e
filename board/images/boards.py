# SPDX-License-Identifier: MIT
"""A board, as the `image:` section of its profile describes it."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from board.host import UsageError
from board.images.drivers import DISKS, Drivers
from board.images.linux import read_file
from board.kernel import module_name

HERE = Path(__file__).resolve().parent
BUILT_IN = {
    path.stem: path for path in [*HERE.parents[1].glob("configs/*.yaml"), HERE / "juno.yaml"]
}
SUFFIXES = (".yaml", ".yml")


@dataclass(frozen=True)
class Board:
    """The fields are the keys of the section. docs/flashing.md describes them."""

    console: str = ""
    ram: int | None = None
    load_address: int | None = None
    disk: tuple[str, ...] = ()
    drivers: Drivers = field(default_factory=dict)
    network_drivers: Drivers = field(default_factory=dict)
    fastboot_page: int = 0
    fastboot_tree: int = 0
    juno_flash: bool = False


def keyed(mapping: Any) -> dict[str, Any]:
    """As the agent reads keys: letter case does not matter, and `-` is `_`."""
    return {str(key).lower().replace("-", "_"): value for key, value in (mapping or {}).items()}


def words(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [] if value is None else [value]
    return [word.lower() for item in items for word in re.findall(r"[^\s,]+", str(item))]


def section(profile: bytes, name: str) -> Any:
    """The agent has checked the profile, but for what `image` holds."""
    try:
        return keyed(yaml.load(profile, yaml.CSafeLoader)).get(name)
    except (yaml.YAMLError, ValueError) as error:
        raise UsageError(f"PROFILE: {error}") from None


def _console(value: Any) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"[\w,]+", value, re.ASCII):
        raise ValueError
    return value


def _number(value: Any) -> int:
    number = int(str(value), 0)
    if number < 0:
        raise ValueError
    return number


def _boolean(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError
    return value


def _disks(value: Any) -> tuple[str, ...]:
    if not set(words(value)) <= DISKS.keys():
        raise ValueError
    return tuple(words(value))


def _drivers(value: Any) -> Drivers:
    if not isinstance(value, dict):
        raise ValueError
    return {
        symbol.upper().removeprefix("CONFIG_"): " ".join(map(module_name, words(modules)))
        for symbol, modules in keyed(value).items()
    }


_KEYS: dict[str, tuple[Callable[[Any], object], str]] = {
    "console": (_console, "a console, such as ttyAMA0,115200n8"),
    "ram": (_number, "an address, such as 0x80000000"),
    "load_address": (_number, "an address, such as 0x90000000"),
    "disk": (_disks, f"some of {', '.join(DISKS)}"),
    "drivers": (_drivers, "symbols and their modules, such as {ARM_MHU: arm_mhu}"),
    "network_drivers": (_drivers, "symbols and their modules, such as {SKY2: sky2}"),
    "fastboot_page": (_number, "a number of bytes, such as 2048"),
    "fastboot_tree": (_number, "an address, such as 0x81e00000"),
    "juno_flash": (_boolean, "true or false"),
}


def read(path: Path) -> Board:
    image = section(read_file("BOARD", path), "image")
    if isinstance(image, str) and image.lower() in BUILT_IN:
        return read(BUILT_IN[image.lower()])
    if not isinstance(image, dict | None):
        raise UsageError(f"{path}: image: expected a section, or the name of a built-in board")
    values: dict[str, Any] = {}
    for key, value in keyed(image).items():
        if key not in _KEYS:
            raise UsageError(f"{path}: image.{key}: unknown key; the keys are {', '.join(_KEYS)}")
        parse, expected = _KEYS[key]
        try:
            values[key] = parse(value)
        except ValueError:
            raise UsageError(f"{path}: image.{key}: expected {expected}") from None
    if "fastboot_page" in values and "ram" not in values:
        raise UsageError(f"{path}: image.fastboot_page needs image.ram")
    return Board(**values)


def profile_path(name: str) -> Path:
    """The file of a built-in name, or else the name as a path."""
    return BUILT_IN.get(name.lower(), Path(os.path.expanduser(name)))


def folder_name(board: str) -> str:
    """What the images of `BOARD=board` are filed under."""
    path = profile_path(board)
    if path.suffix.lower() not in SUFFIXES or path.stem.startswith("."):
        problem = f"no board is called {board!r}" if board else "BOARD= is missing"
        raise UsageError(
            f"{problem}; choose from {', '.join(sorted(BUILT_IN))}, or give your own board's "
            "profile, as in BOARD=my-board.yaml"
        )
    return path.stem
