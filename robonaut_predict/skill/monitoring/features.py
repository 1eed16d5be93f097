"""The features of a perceptual keyframe. Each is a 2-vector (a number has 0 beside it), NaN while hidden."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from ...core.types import Array, TextEnum
from ...perception.interface import Perception, Sighting
from .outlines import overhang


class Kind(TextEnum):
    PLACE = "place"
    SIZE = "size"
    FIRST_SIZE = "first size"
    SHAPE = "shape"
    ORIENTATION = "orientation"
    COLOUR = "colour"
    TRAVEL = "travel"
    """An object's place less where the run first saw another object, or itself."""
    OFFSET = "offset"
    DISTANCE = "distance"
    OVERHANG = "overhang"
    """How far the smaller of two objects sticks out of the larger one's outline."""
    SPILLED = "spilled"
    CORNERS = "corners"
    CREASES = "creases"
    TOUCHED = "touched"


OWN = (Kind.PLACE, Kind.SIZE, Kind.FIRST_SIZE, Kind.SHAPE, Kind.ORIENTATION, Kind.COLOUR)
DETAILS = (Kind.SPILLED, Kind.CORNERS, Kind.CREASES, Kind.TOUCHED)
"""Only an ending is judged by these. `outlines.py` says what the last three are."""


class Feature(NamedTuple):
    kind: Kind
    objects: tuple[int, ...]


class FeatureIndex:
    """Which feature stands where, for the objects of one skill."""

    def __init__(self, perception: Perception) -> None:
        self.names, self.width = list(perception.sizes), perception.view.size[0]
        self.sizes = np.array(list(perception.sizes.values()))
        objects = range(len(self.names))
        pairs = list(combinations(objects, 2))
        self._pairs = np.array(pairs, int).reshape(-1, 2).T
        self._nested = [(i, j) if self.sizes[i] <= self.sizes[j] else (j, i) for i, j in pairs]
        self.features = [
            *(Feature(kind, (i,)) for i in objects for kind in OWN),
            *(Feature(Kind.TRAVEL, pair) for pair in product(objects, objects)),
            *(Feature(kind, pair) for kind in (Kind.OFFSET, Kind.DISTANCE) for pair in pairs),
            *(Feature(Kind.OVERHANG, pair) for pair in self._nested),
            *(Feature(kind, (i,)) for i in objects for kind in DETAILS),
        ]
        self._of = {kind: np.array([feature.kind == kind for feature in self.features]) for kind in Kind}
        self.is_size, self.is_first_size = self.of(Kind.SIZE), self.of(Kind.FIRST_SIZE)
        self.is_position = self.of(Kind.PLACE, Kind.TRAVEL, Kind.OFFSET, Kind.DISTANCE)
        self.is_outline = self.of(Kind.SHAPE, Kind.ORIENTATION, Kind.CORNERS, Kind.CREASES)
        self.has_upper_bound_only = self.of(Kind.OVERHANG, Kind.SPILLED, Kind.CREASES, Kind.TOUCHED)
        self.measures = np.array(
            [[i in (f.objects[:1] if f.kind == Kind.TRAVEL else f.objects) for f in self.features] for i in objects]
        )
        """(objects, features): which objects each feature measures in this keyframe."""
        self.measures_first = np.array(
            [[f.kind == Kind.TRAVEL and f.objects[1] == i for f in self.features] for i in objects]
        )
        """And which as they were first seen."""
        self.is_own_travel = (self.measures & self.measures_first).any(0)
        self.scale = np.where(self.measures, self.sizes[:, None], np.inf).min(0)
        """The size of each feature's (smaller) object."""

    def of(self, *kinds: Kind) -> Array:
        return np.logical_or.reduce([self._of[kind] for kind in kinds])

    def about(self, objects: Array) -> Array:
        """(..., objects) booleans to (..., features): which features measure any of these objects."""
        return objects @ self.measures

    def travelled(self, frames: Array) -> Array:
        """(..., features, 2) to (..., objects): how far each object is from its start, in its own sizes."""
        return np.linalg.norm(frames[..., self.is_own_travel, :], axis=-1) / self.sizes

    def describe(self, sightings: Sequence[Sighting | None], firsts: Mapping[int, Sighting]) -> Array:
        """(features, 2), without the DETAILS. `firsts` holds each object as the run first saw it."""
        own, origins = np.full((len(sightings), len(OWN), 2), np.nan), np.full((len(sightings), 2), np.nan)
        for i, seen in enumerate(sightings):
            if seen:
                shape = np.hypot(*seen.stretch)
                own[i] = seen.place, (seen.size, 0), (0, 0), (shape, 0), seen.stretch, (seen.hue_error, 0)
            if i in firsts:
                origins[i], own[i, OWN.index(Kind.FIRST_SIZE)] = firsts[i].place, (firsts[i].size, 0)
        places = own[:, 0]
        offsets = places[self._pairs[0]] - places[self._pairs[1]]
        overhangs = [_overhang(sightings[i], sightings[j], firsts.get(j)) for i, j in self._nested]
        numbers = np.r_[np.hypot(*offsets.T), overhangs, np.full(len(DETAILS) * len(sightings), np.nan)]
        travels = (places[:, None] - origins).reshape(-1, 2)
        return np.concatenate([own.reshape(-1, 2), travels, offsets, numbers[:, None] * [1, 0]])


def _overhang(inner: Sighting | None, outer: Sighting | None, first: Sighting | None) -> float:
    """What lies in a container may hide a corner of it. So its first outline counts while it stays within that."""
    if not (inner and outer and first):
        return np.nan
    stayed = overhang(outer.outline, first.outline) < 3 and outer.size > 0.7 * first.size
    return overhang(inner.outline, (first if stayed else outer).outline)
