# SPDX-License-Identifier: MIT
"""Build the images that boot the agent on a board. `make image` runs this."""

import argparse
import os
import signal
import sys
from dataclasses import fields
from pathlib import Path
from typing import Any

from board.host import BoardError, UsageError, say
from board.images.build import Request, build


def _request(settings: list[str]) -> Request:
    """An empty value counts as unset, because make passes every variable."""
    kinds = {field.name: field.type for field in fields(Request)}
    values: dict[str, Any] = {}
    for name, value in dict(setting.partition("=")[::2] for setting in settings).items():
        if name.lower() not in kinds:
            raise UsageError(f"{name} is none of {', '.join(kinds).upper()}")
        if value:
            is_text = kinds[name.lower()] is str
            values[name.lower()] = value if is_text else Path(os.path.expanduser(value))
    return Request(**values)


def main() -> int:
    # Leave by way of an exception, which clears the half-written directory away.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda caught, _: sys.exit(128 + caught))
    parser = argparse.ArgumentParser(prog="python3 -m board.images", description=__doc__)
    add = parser.add_argument
    add("--agent", required=True, type=Path, metavar="FILE", help="the aarch64 agent")
    add("--host-agent", required=True, type=Path, metavar="FILE", help="checks the profile")
    add("--out", required=True, type=Path, metavar="DIR", help="gets a directory for the board")
    add("settings", nargs="*", metavar="NAME=VALUE", help="the variables of `make image`")
    options = parser.parse_args()
    try:
        out = build(_request(options.settings), options.agent, options.host_agent, options.out)
    except (BoardError, OSError) as error:
        say(str(error))
        return 2 if isinstance(error, UsageError) else 1
    for path in sorted(out.iterdir()):
        print(options.out / out.name / path.name)
    return 0


if __name__ == "__main__":
    sys.exit(main())
