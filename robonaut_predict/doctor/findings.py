"""What the doctor has found, and the settings that follow from it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..core.types import TextEnum


class Level(TextEnum):
    OK = "ok"
    NOTE = "note"
    PROBLEM = "PROBLEM"


class Finding(NamedTuple):
    level: Level
    text: str


@dataclass
class Findings:
    by_subject: dict[str, list[Finding]] = field(default_factory=dict)
    parameters: dict[str, Any] = field(default_factory=dict)
    arguments: dict[str, str] = field(default_factory=dict)
    """For the launch files."""

    def about(self, subject: str) -> None:
        """What is said from now on is about this."""
        self.by_subject[subject] = []

    def say(self, level: Level, text: str) -> None:
        """An empty text says nothing."""
        if text:
            next(reversed(self.by_subject.values())).append(Finding(level, text))

    @property
    def problems(self) -> int:
        return sum(finding.level == Level.PROBLEM for found in self.by_subject.values() for finding in found)
