"""The name of one run among several at a path: `PATH:120-245` for frames of footage, or `BAG:RUN_ID`."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ..core.errors import InputError
from ..skill.footage.frames import Span


def part_name(path: Path, part: Span | str | None) -> str:
    return f"{path}:{part}" if part else str(path)


def split_name(name: Path) -> tuple[Path, str]:
    """The longest path that exists, and what follows its colon."""
    text = path = str(name)
    while path and not os.path.exists(path):
        path = path.rpartition(":")[0]
    return (Path(path), text[len(path) + 1 :]) if path else (name, "")


def parse_span(part: str) -> Span | None:
    if match := re.fullmatch(r"([0-9]{1,9})-([0-9]{1,9})", part):
        return Span(int(match[1]), int(match[2]))
    if part:
        raise InputError(f"has no part '{part}'; name an episode by its first and last frame, such as :120-245")
    return None
