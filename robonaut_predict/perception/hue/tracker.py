"""Follows each object through a run's keyframes, among other things of its colour."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from ...core.types import Array
from ..images import unpack
from ..interface import Perception, Sighting
from ..view import View
from .blobs import Blob, HueConstants, find_blobs, foreground
from .colour import Colour

_MARGIN = np.ones((7, 7), np.uint8)


@dataclass(frozen=True, eq=False)
class HueObject:
    """How an object looked, and where it lay, when the demonstrations began."""

    colour: Colour
    size: float
    """Of its outline."""
    length: float
    seen_size: float
    """Of its pixels."""
    starts: Array
    """(N, 2)."""
    clutter: bytes
    """A PNG mask of what else had its colour."""

    @cached_property
    def clutter_mask(self) -> Array:
        return unpack(self.clutter, cv2.IMREAD_GRAYSCALE)


@dataclass(frozen=True, eq=False)
class HuePerception(Perception):
    method = "hue"

    view: View
    objects: dict[str, HueObject]
    background: bytes | None = None
    constants: HueConstants = field(default_factory=HueConstants)

    @property
    def sizes(self) -> dict[str, float]:
        return {name: look.seen_size for name, look in self.objects.items()}

    def tracker(self) -> HueTracker:
        return HueTracker(self)

    @cached_property
    def _background(self) -> Array | None:
        return unpack(self.background) if self.background else None

    def masks(self, image: Array, colours: Sequence[Colour]) -> tuple[Array, list[Array]]:
        """A normalised image's HSV, and a mask for each colour."""
        hsv = cv2.cvtColor(image, cv2.COLOR_BGR2HSV)
        masks = [colour.mask(hsv) for colour in colours]
        if self._background is None:
            return hsv, masks
        changed = foreground(image, self._background, self.constants)
        return hsv, [mask & changed for mask in masks]


class HueTracker:
    """Whatever else has an object's colour when that object is first seen is clutter for the rest of the run."""

    def __init__(self, perception: HuePerception) -> None:
        self._perception = perception
        self._free = {name: ~look.clutter_mask for name, look in perception.objects.items()}
        self._last: dict[str, Blob] = {}

    def see(self, image: Array) -> list[Sighting | None]:
        """Takes a normalised image. None is a hidden object."""
        objects, constants = self._perception.objects, self._perception.constants
        hsv, masks = self._perception.masks(image, [look.colour for look in objects.values()])
        sightings: list[Sighting | None] = []
        for (name, look), mask in zip(objects.items(), masks):
            mask &= self._free[name]
            blob = _choose(find_blobs(mask, constants), look, self._last.get(name), image.shape[1], constants)
            if blob:
                if name not in self._last:
                    self._free[name] &= ~clutter_around(mask, blob)
                self._last[name] = blob
            sightings.append(_sighting(blob, look, hsv, mask) if blob else None)
        return sightings


def _sighting(blob: Blob, look: HueObject, hsv: Array, mask: Array) -> Sighting:
    place, size, hue = blob.look(hsv, mask)
    return Sighting(place, size, blob.outline, blob.stretch, (hue - look.colour.middle + 180) % 360 - 180)


def _choose(blobs: list[Blob], look: HueObject, last: Blob | None, width: int, constants: HueConstants) -> Blob | None:
    """The blob most like the object and nearest to where it was, with the pieces that belong to it."""

    def unlike(blob: Blob) -> float:
        places = look.starts if last is None else last.place[None]
        return float(abs(np.log(blob.size / look.size)) + 2 * np.linalg.norm(places - blob.place, axis=1).min() / width)

    best = min((blob for blob in blobs if blob.size > constants.min_seen * look.size), key=unlike, default=None)
    for piece in blobs:
        if best and piece is not best and np.linalg.norm(piece.place - best.place) < look.length:
            joined = Blob.around([best.outline, piece.outline])
            if joined.size < constants.max_size * look.size and joined.length < constants.max_length * look.length:
                best = joined
    return best


def clutter_around(mask: Array, blob: Blob) -> Array:
    own = cv2.dilate(cv2.fillConvexPoly(np.zeros_like(mask), blob.outline, 255), _MARGIN)
    return cv2.dilate(cv2.erode(mask & ~own, np.ones((3, 3), np.uint8)), _MARGIN, iterations=2) & ~own
