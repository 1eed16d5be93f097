"""Turns one run's images into features."""

from __future__ import annotations

from copy import copy

import numpy as np

from ...core.types import Array
from ...perception.interface import Perception, Sighting
from . import outlines
from .features import DETAILS, FeatureIndex


class Observer:
    """Attributes:
    sightings: each object in the latest image; None where it is hidden.
    firsts: each object as the run first saw it.
    """

    def __init__(self, perception: Perception, index: FeatureIndex) -> None:
        self._index, self._view, self._tracker = index, perception.view, perception.tracker()
        self.sightings: list[Sighting | None] = []
        self.firsts: dict[int, Sighting] = {}
        self._lasts: dict[int, Sighting] = {}
        self._tables: list[Array] = []

    def see(self, image: Array) -> Array:
        """The (features, 2) of the next normalised image, without the DETAILS."""
        self._image, self.sightings = image, self._tracker.see(image)
        self._tables = self._tables or [image.copy(), self._view.table]
        seen = {i: sighting for i, sighting in enumerate(self.sightings) if sighting}
        self.firsts, self._lasts = seen | self.firsts, self._lasts | seen
        self._frame = self._index.describe(self.sightings, self.firsts)
        return self._frame

    def in_detail(self) -> Array:
        """The latest image's features, with the DETAILS."""
        seen = {i: sighting for i, sighting in enumerate(self.sightings) if sighting}
        moved = [
            sighting.outline
            for i, first in self.firsts.items()
            if i not in seen or np.linalg.norm(seen[i].place - first.place) > outlines.RING * first.size
            for sighting in (first, seen.get(i, first))
        ]
        details = np.full((len(self.sightings), len(DETAILS)), np.nan)
        for i, (_, size, outline, *_, spilled) in seen.items():
            touched = outlines.touched(self._image, outline, size, self._tables, [*moved, self.firsts[i].outline])
            details[i] = spilled, outlines.corners(outline), outlines.creases(self._image, outline), touched
        frame = self._frame.copy()
        frame[self._index.of(*DETAILS)] = details.reshape(-1, 1) * [1, 0]
        return frame

    def lies_on_the_table(self, seen: Sighting) -> bool:
        """Whether most around a sighting is as it was. That rules out a grey arm, which `in_detail` takes for shade."""
        return outlines.touched(self._image, seen.outline, seen.size, self._tables, [], outlines.FLICKER) < 0.4

    def bared(self, i: int) -> float:
        """The share of an object's first place that now shows the table."""
        return outlines.bared(self._image, self._tables[0], self.firsts[i].outline, self.firsts[i].size)

    def last_seen(self) -> Array:
        """The features with each hidden object where it was last seen."""
        return self._index.describe([self._lasts.get(i) for i in range(len(self._index.names))], self.firsts)

    def branch(self) -> Observer:
        """A copy that can look at an image without changing this one."""
        other = copy(self)
        other._tracker = copy(self._tracker)
        return other
