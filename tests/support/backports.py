# SPDX-License-Identifier: MIT
"""The stock arm64 kernel of Debian's newest backports, which is larger than some loaders expect."""

from pathlib import Path

from board import debian
from board.host import cached, say


def root() -> Path:
    """The kernel's packages, unpacked. This serves as MODULES."""

    def download(directory: Path) -> None:
        say("downloading Debian's newest arm64 Linux (once)")
        with debian.archive("arm64", debian.NEWER_RELEASE) as archive:
            newest = f"linux-image-arm64={archive.versions('linux-image-arm64')[0]}"
            (image,) = (x for x in archive.dependencies(newest) if x.startswith("linux-image-"))
            parts = ("base", "binary", "modules")
            archive.unpack([image.replace("image", part) for part in parts], directory)

    return cached("linux-backports", [debian.NEWER_RELEASE], download)


def image() -> Path:
    return next(root().glob("usr/lib/modules/*/vmlinuz"))
