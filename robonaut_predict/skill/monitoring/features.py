"""The features of a perceptual keyframe. Each is a 2-vector (a number has 0 beside it), NaN while hidden."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from ...core.types import Array
from ...perception.interface import Perception, Sighting

OBJECT_FEATURES = ("place", "size", "first size", "shape", "orientation", "colour")
"""For each object. Then come `travel`, its place less where the run first saw each object, itself included;
and for each pair of objects their `offset` and `distance`."""
POSITION_SLACK = 0.45
"""However alike the demonstrations are, an object may lie this share of its size from where they put it."""
MAX_SLACK_SIZE = 0.045
"""The share of the image's width beyond which a larger object gets no more slack."""


@dataclass(frozen=True)
class ToleranceRules:
    """How stored tolerances are widened while a run is judged. Stored in each model."""

    bend: float = 0.25
    """Between two states, an object may stray from the straight line by this share of its length."""
    wrongly_seen: float = 3.0
    """The deviation of an object that is hidden where it should be seen, or the reverse."""
    whole: float = 0.9
    """An object counts as partly covered under this share of its size."""
    max_first_size: float = 1.5
    """An object's size at the start counts up to this many times the taught one."""
    covered_at_goal: float = 0.5
    covered_at_first: float = 1.5
    """Pixels of tolerance for each pixel of size that was covered at the taught goal, and at the run's start."""


class Feature(NamedTuple):
    kind: str
    objects: tuple[int, ...]


class FeatureIndex:
    """Which feature stands where, for the objects of one skill."""

    def __init__(self, perception: Perception, rules: ToleranceRules | None = None) -> None:
        self.rules = rules or ToleranceRules()
        self.names = list(perception.sizes)
        self.sizes = np.array(list(perception.sizes.values()))
        objects = range(len(self.names))
        self._pairs = np.array(list(combinations(objects, 2)), int).reshape(-1, 2).T
        self.features = [Feature(kind, (i,)) for i in objects for kind in OBJECT_FEATURES]
        self.features += [Feature("travel", pair) for pair in product(objects, objects)]
        self.features += [Feature(kind, pair) for kind in ("offset", "distance") for pair in combinations(objects, 2)]
        self.kinds = np.array([feature.kind for feature in self.features])
        self.in_pixels, self.is_size = self.of("place", "travel", "offset", "distance"), self.of("size")
        self.is_first_size, self.of_outline = self.of("first size"), self.of("shape", "orientation")
        self.measures = np.array(
            [[i in (f.objects[:1] if f.kind == "travel" else f.objects) for f in self.features] for i in objects]
        )
        """(objects, features): which objects each feature measures in this keyframe."""
        self.measures_first = np.array(
            [[f.kind == "travel" and f.objects[1] == i for f in self.features] for i in objects]
        )
        """And which as they were first seen."""
        self.scale = np.where(self.measures, self.sizes[:, None], np.inf).min(0)
        """The size of each feature's (smaller) object."""
        self.slack = POSITION_SLACK * np.minimum(self.scale, MAX_SLACK_SIZE * perception.view.size[0]) + 1
        """The least tolerance of each feature."""
        self.slack[self.is_size] = 0.2 * self.sizes + 1
        self.least_size_slack = 0.3 * MAX_SLACK_SIZE * perception.view.size[0] + 1
        for kind, slack in (("first size", np.inf), ("shape", 0.25), ("orientation", 0.3), ("colour", 12)):
            self.slack[self.of(kind)] = slack

    def of(self, *kinds: str) -> Array:
        return np.isin(self.kinds, kinds)

    def describe(self, sightings: Sequence[Sighting | None], firsts: dict[int, Sighting]) -> Array:
        """(features, 2). `firsts` holds each object as the run first saw it, and is added to."""
        own, origins = np.full((len(sightings), len(OBJECT_FEATURES), 2), np.nan), np.full((len(sightings), 2), np.nan)
        for i, sighting in enumerate(sightings):
            if sighting:
                firsts.setdefault(i, sighting)
                stretch = sighting.stretch
                own[i] = (
                    sighting.place,
                    (sighting.size, 0),
                    (0, 0),
                    (np.hypot(*stretch), 0),
                    stretch,
                    (sighting.hue_error, 0),
                )
            if i in firsts:
                origins[i], own[i, OBJECT_FEATURES.index("first size")] = firsts[i].place, (firsts[i].size, 0)
        places = own[:, 0]
        offsets = places[self._pairs[0]] - places[self._pairs[1]]
        return np.concatenate(
            [
                own.reshape(-1, 2),
                (places[:, None] - origins).reshape(-1, 2),
                offsets,
                np.hypot(*offsets.T)[:, None] * [1, 0],
            ]
        )
