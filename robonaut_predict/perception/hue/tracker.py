"""Follows each object through a run's keyframes, among other things of its colour."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from ...core.errors import InputError
from ...core.types import Array
from ..scene import Colour, Scene, fit, pack, unpack, working_size
from ..view import View, learn_view
from .blobs import Blob, find_blobs, foreground

_MARGIN = np.ones((7, 7), np.uint8)
_LEAST_SEEN = 0.25  # of an object's size; less of it is hidden


@dataclass(frozen=True, eq=False)
class Appearance:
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
class Perception:
    view: View
    objects: dict[str, Appearance]
    background: bytes | None = None

    @cached_property
    def _background(self) -> Array | None:
        return unpack(self.background) if self.background else None

    def masks(self, image: Array, colours: Sequence[Colour]) -> tuple[Array, list[Array]]:
        """A normalised image's HSV, and a mask for each colour."""
        hsv = cv2.cvtColor(image, cv2.COLOR_BGR2HSV)
        masks = [colour.mask(hsv) for colour in colours]
        if self._background is None:
            return hsv, masks
        changed = foreground(image, self._background)
        return hsv, [mask & changed for mask in masks]


class Sighting(NamedTuple):
    blob: Blob
    place: Array
    size: float
    """The side of a square with as many pixels as are in sight."""
    hue: float


class Tracker:
    """Whatever else has an object's colour when that object is first seen is clutter for the rest of the run."""

    def __init__(self, perception: Perception) -> None:
        self._perception = perception
        self._free = {name: ~look.clutter_mask for name, look in perception.objects.items()}
        self._last: dict[str, Blob] = {}

    def see(self, image: Array) -> list[Sighting | None]:
        """Takes a normalised image. None is a hidden object."""
        objects = self._perception.objects
        hsv, masks = self._perception.masks(image, [look.colour for look in objects.values()])
        sightings: list[Sighting | None] = []
        for (name, look), mask in zip(objects.items(), masks):
            mask &= self._free[name]
            blob = _choose(find_blobs(mask), look, self._last.get(name), image.shape[1])
            if blob:
                if name not in self._last:
                    self._free[name] &= ~_clutter(mask, blob)
                self._last[name] = blob
            sightings.append(Sighting(blob, *blob.look(hsv, mask)) if blob else None)
        return sightings


def _choose(blobs: list[Blob], look: Appearance, last: Blob | None, width: int) -> Blob | None:
    """The blob most like the object and nearest to where it was, with the pieces that belong to it."""

    def unlike(blob: Blob) -> float:
        places = look.starts if last is None else last.place[None]
        return float(abs(np.log(blob.size / look.size)) + 2 * np.linalg.norm(places - blob.place, axis=1).min() / width)

    best = min((blob for blob in blobs if blob.size > _LEAST_SEEN * look.size), key=unlike, default=None)
    for piece in blobs:
        if best and piece is not best and np.linalg.norm(piece.place - best.place) < look.length:
            joined = Blob.around([best.outline, piece.outline])
            if joined.size < 1.15 * look.size and _length(joined) < 1.25 * look.length:
                best = joined
    return best


def _length(blob: Blob) -> float:
    return 2 * cv2.minEnclosingCircle(blob.outline)[1]


def _clutter(mask: Array, blob: Blob) -> Array:
    own = cv2.dilate(cv2.fillConvexPoly(np.zeros_like(mask), blob.outline, 255), _MARGIN)
    return cv2.dilate(cv2.erode(mask & ~own, np.ones((3, 3), np.uint8)), _MARGIN, iterations=2) & ~own


def learn_perception(scene: Scene, runs: Sequence[Sequence[Array]]) -> Perception:
    """Of several things with an object's colour, the object is the one at the scene's `at`; failing that, the
    largest, where one that the demonstration moves or covers counts four times."""
    size = working_size(runs[0][0])
    perception = Perception(learn_view(size, [image for run in runs for image in run]), {})
    if scene.background is not None:
        perception = replace(perception, background=pack(perception.view.balance(fit(scene.background, size))))
    masks = [
        [perception.masks(perception.view.balance(image), list(scene.objects.values()))[1] for image in run]
        for run in runs
    ]
    objects = {}
    for i, (name, colour) in enumerate(scene.objects.items()):
        firsts = [found for run in masks if (found := _first_sight([frame[i] for frame in run], colour, size))]
        if not firsts:
            raise InputError(f"'{name}' is in no demonstration's images; check its colour with `skill scene`")
        clutter = np.mean([_clutter(mask, blob) > 0 for mask, blob in firsts], 0) > 0.5
        for _, blob in firsts:  # in one demonstration or more, the object itself was here
            clutter &= cv2.fillConvexPoly(np.zeros(clutter.shape, np.uint8), blob.outline, 1) == 0
        objects[name] = Appearance(
            colour,
            float(np.percentile([blob.size for _, blob in firsts], 75)),
            float(np.percentile([_length(blob) for _, blob in firsts], 75)),
            float(np.percentile([blob.look(mask, mask)[1] for mask, blob in firsts], 75)),
            np.array([blob.place for _, blob in firsts]),
            pack(clutter * np.uint8(255), ".png"),
        )
    return replace(perception, objects=objects)


def _first_sight(masks: list[Array], colour: Colour, size: tuple[int, int]) -> tuple[Array, Blob] | None:
    def weight(blob: Blob) -> tuple[bool, float]:
        now, inside = blob.crop(mask)
        area = cv2.countNonZero(now & inside)
        gone = cv2.countNonZero(now & inside & ~blob.crop(masks[-1])[0])
        return bool(colour.at) and blob.covers(np.multiply(colour.at, size)), (area + 3 * gone) * area / blob.size**2

    for mask in masks:
        if blobs := find_blobs(mask):
            return mask, max(blobs, key=weight)
    return None
