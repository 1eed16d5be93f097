"""YAML as mappings, lists and text. A value stays text until its reader says otherwise, so `no` and `007` survive."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ..core.errors import InputError
from .files import check_input

MAX_MEGABYTES = 50
MAX_DEPTH, MAX_VALUES = 40, 2_000_000
MAX_REPEATED = 1_000_000
"""Characters that aliases may add. A few lines of them can stand for billions."""


class _Node(NamedTuple):
    value: Any
    size: int
    depth: int


def read_yaml(path: Path) -> dict[str, Any]:
    check_input(path, MAX_MEGABYTES)
    try:
        events = yaml.parse(path.read_text(encoding="utf-8-sig"), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        documents = _Builder(events).children(0)
    except yaml.YAMLError as error:
        raise InputError(f"not valid YAML: {' '.join(str(error).split())}") from error
    if len(documents) != 1 or not isinstance(documents[0].value, dict):
        raise InputError("not a YAML mapping")
    return documents[0].value


class _Builder:
    """PyYAML's own has no limits, and its C version crashes on deep nesting."""

    def __init__(self, events: Iterator[Any]) -> None:
        self._events, self._anchors = events, dict[str, _Node]()
        self._values = self._repeated = 0

    def children(self, level: int) -> list[_Node]:
        nodes = []
        for event in self._events:
            if isinstance(event, yaml.CollectionEndEvent):
                break
            if isinstance(event, yaml.NodeEvent):
                nodes.append(self._node(event, level))
        return nodes

    def _node(self, event: Any, level: int) -> _Node:
        self._values += 1
        if level > MAX_DEPTH or self._values > MAX_VALUES:
            raise InputError(f"is over the limits of {MAX_DEPTH} levels of nesting and {MAX_VALUES:,} values")
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), level)
        if isinstance(event, yaml.ScalarEvent):
            node = _Node(event.value, len(event.value) + 1, 0)
        else:
            nodes = self.children(level + 1)
            values = [node.value for node in nodes]
            node = _Node(
                _mapping(values) if isinstance(event, yaml.MappingStartEvent) else values,
                1 + sum(node.size for node in nodes),
                1 + max((node.depth for node in nodes), default=0),
            )
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _alias(self, name: str, level: int) -> _Node:
        if (node := self._anchors.get(name)) is None:
            raise InputError(f"the alias *{name} has no anchor before it")
        self._repeated += node.size
        if self._repeated > MAX_REPEATED or level + node.depth > MAX_DEPTH:
            raise InputError(
                f"its aliases expand beyond the limits of {MAX_REPEATED:,} characters and {MAX_DEPTH} levels"
            )
        return node


def _mapping(values: list[Any]) -> dict[str, Any]:
    mapping = {}
    for key, value in zip(values[::2], values[1::2]):
        if not isinstance(key, str):
            raise InputError("has a list or a mapping as a key")
        if key in mapping:
            raise InputError(f"'{key}' is given twice")
        mapping[key] = value
    merged = mapping.pop("<<") if isinstance(mapping.get("<<"), dict) else {}
    return merged | mapping
