"""Reads one node's values from a ROS 2 parameter file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...core.errors import naming
from ...io.yaml_text import read_yaml


def node_parameters(path: Path, name: str) -> dict[str, Any]:
    """Those that apply to the node with this full name, such as /left/handover, as text. Later sections win."""
    found: dict[str, Any] = {}
    with naming(path):
        document = read_yaml(path)
    for pattern, values in _sections(document, ""):
        parts = (
            {"**": "(/[^/]+)*", "*": "/[^/]+"}.get(part, "/" + re.escape(part)) for part in pattern.split("/") if part
        )
        if re.fullmatch("".join(parts), name):
            found |= values
    return found


def _sections(document: Any, pattern: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, value in document.items() if isinstance(document, dict) else ():
        if key == "ros__parameters":
            yield pattern, value or {}
        else:
            yield from _sections(value, f"{pattern}/{key}")
