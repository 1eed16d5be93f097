"""The features of a perceptual keyframe. Each is a 2-vector (a number has 0 beside it), NaN while hidden."""
from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..base import Array
from ..perception.tracker import Perception, Sighting

OWN = ("place", "travel", "size", "shape", "orientation", "colour")
"""For each object. `travel` is its place less where the run first saw it."""
SHARED = ("offset", "distance")
"""For each pair of objects."""
PIXELS = ("place", "travel", *SHARED)
POSITION_SLACK = 0.4
"""However alike the demonstrations are, an object may lie this share of its size from where they put it."""


class Feature(NamedTuple):
    kind: str
    objects: tuple[int, ...]


class Layout:
    """Which feature stands where, for the objects of one skill."""

    def __init__(self, perception: Perception) -> None:
        self.names = list(perception.objects)
        self.sizes = np.array([look.size for look in perception.objects.values()])
        self._hues = [look.colour.middle for look in perception.objects.values()]
        self._pairs = list(combinations(range(len(self.names)), 2))
        self.features = [Feature(kind, (i,)) for i in range(len(self.names)) for kind in OWN]
        self.features += [Feature(kind, pair) for pair in self._pairs for kind in SHARED]
        self.kinds = np.array([feature.kind for feature in self.features])
        self.involves = np.array([[i in feature.objects for feature in self.features] for i in range(len(self.names))])
        """(objects, features)."""
        self.in_pixels, self.is_size = np.isin(self.kinds, PIXELS), self.kinds == "size"
        self.of_outline = np.isin(self.kinds, ("shape", "orientation"))
        self.scale = np.array([self.sizes[list(feature.objects)].min() for feature in self.features])
        """The size of each feature's (smaller) object."""
        slack = {"shape": 0.25, "orientation": 0.4, "colour": 12.0}
        self.slack = np.array([slack.get(kind, (0.2 if kind == "size" else POSITION_SLACK) * scale + 1)
                               for kind, scale in zip(self.kinds, self.scale)])
        """The least tolerance of each feature."""

    def describe(self, sightings: Sequence[Sighting | None], origins: dict[int, Array]) -> Array:
        """(features, 2). `origins` holds where the run first saw each object, and is added to."""
        own = np.full((len(sightings), len(OWN), 2), np.nan)
        for i, sighting in enumerate(sightings):
            if sighting:
                blob, stretch = sighting.blob, sighting.blob.stretch
                own[i] = (blob.place, blob.place - origins.setdefault(i, blob.place), (blob.size, 0),
                          (np.hypot(*stretch), 0), stretch, ((sighting.hue - self._hues[i] + 180) % 360 - 180, 0))
        offsets = [own[a, 0] - own[b, 0] for a, b in self._pairs]
        shared = [row for offset in offsets for row in (offset, (np.hypot(*offset), 0 * offset[0]))]
        return np.concatenate([own.reshape(-1, 2), np.reshape(shared, (-1, 2))])
