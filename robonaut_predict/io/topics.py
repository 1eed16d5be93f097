"""Serialized messages by topic, from a bag or heard live."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from ..core.errors import InputError, listing


class Topics(ABC):
    """`types` and `counts` say what each topic holds."""

    def __init__(self, name: Path | str) -> None:
        self.name = name
        self.types: dict[str, str] = {}
        self.counts: Counter[str] = Counter()

    @abstractmethod
    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, float, bytes]]:
        """(topic, time of receipt, bytes), in recorded order."""

    @abstractmethod
    def decode(self, raw: bytes, kind: str) -> Any:
        """The message of these bytes."""

    def first(self, topic: str) -> Any:
        return self.decode(next(self.messages([topic]))[2], self.types[topic])

    def contents(self) -> str:
        return listing((f"{topic} ({kind}, {self.counts[topic]})" for topic, kind in sorted(self.types.items())), 40)

    def topics(self, kinds: Collection[str]) -> list[str]:
        return sorted(topic for topic, kind in self.types.items() if kind in kinds and self.counts[topic])

    def given(self, name: str, kinds: Collection[str]) -> str:
        """The topic that the user named, which must hold messages of one of these kinds."""
        topic = next((topic for topic in self.types if topic.lstrip("/") == name.lstrip("/")), "")
        if topic and self.types[topic] not in kinds:
            raise InputError(f"{self.name}: {wrong_type(topic, self.types[topic], kinds)}")
        if not self.counts[topic]:
            raise InputError(f"{self.name}: has nothing on {name}; it holds {self.contents()}")
        return topic

    def only(self, found: Sequence[str], option: str) -> str | None:
        if len(found) > 1:
            raise InputError(f"{self.name}: choose among {listing(found)} with {option}")
        return found[0] if found else None


def named(topics: Sequence[str], last: str) -> list[str]:
    """Those whose name is `last`, in any namespace."""
    return [topic for topic in topics if topic.split("/")[-1] == last]


def words(name: str) -> set[str]:
    """Of a topic's, a joint's or a frame's name."""
    return set(re.findall(r"[a-z0-9]+", name.lower()))


def wrong_type(topic: str, kind: str, wanted: Collection[str]) -> str:
    names = listing([name.split("/")[-1] for name in wanted], 20)
    return f"{topic} has the wrong type: it is a {kind}, and must be {'one of' if len(wanted) > 1 else 'a'} {names}"
