"""When each live target was last seen, so that one that is long gone makes way for the object now in its place."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping

from ..core.targets import TargetKind
from ..core.types import Array

GONE_AFTER = 2.0
"""Seconds without a reading, while the other has had them."""
SAME_PLACE, MOVED = 0.06, 0.02
"""Metres."""


class Sightings:
    def __init__(self) -> None:
        self._seen: dict[str, float] = {}
        self._arrived: dict[str, tuple[float, list[float]]] = {}

    def note(self, labels: Iterable[str], poses: Mapping[str, Array], time: float) -> None:
        for label in labels:
            if label not in poses:
                self._seen.pop(label, None)
                self._arrived.pop(label, None)
                continue
            self._seen[label], at = time, poses[label][:3].tolist()
            if label not in self._arrived or math.dist(at, self._arrived[label][1]) > MOVED:
                self._arrived[label] = time, at

    def replaced(self, kinds: Mapping[str, TargetKind]) -> set[str]:
        """The targets whose place another of their kind has come to since they were last seen.

        One that is only hidden, beside a neighbour that was there before, is not among them.
        """
        newest = max(self._seen.values(), default=0.0)
        return {
            old
            for old, seen in self._seen.items()
            if seen < newest - GONE_AFTER
            for new, (arrived, at) in self._arrived.items()
            if kinds.get(old, TargetKind.PICK) == kinds.get(new, TargetKind.PICK)
            and arrived > seen
            and self._seen[new] > seen + GONE_AFTER
            and math.dist(at, self._arrived[old][1]) < SAME_PLACE
        }
