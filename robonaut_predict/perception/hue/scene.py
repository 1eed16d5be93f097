"""A scene of objects that differ in hue, and what is learned about them from demonstrations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ...core.errors import InputError
from ...core.types import Array
from ..images import fit, pack, working_size
from ..view import learn_view
from .blobs import Blob, find_blobs
from .colour import Colour
from .tracker import HueObject, HuePerception, clutter_around

MAX_OBJECTS = 16


@dataclass(frozen=True, eq=False)
class HueScene:
    """The objects that show whether a skill worked, by their colours. `read_scene` makes one from a file."""

    objects: dict[str, Colour]
    background: Array | None = None
    """A BGR image of the empty table."""

    def learn(self, runs: Sequence[Sequence[Array]]) -> HuePerception:
        return _learn(self, runs)


def _learn(scene: HueScene, runs: Sequence[Sequence[Array]]) -> HuePerception:
    """Of several things with an object's colour, the object is the one at the scene's `at`; failing that, the
    largest, where one that the demonstration moves or covers counts four times."""
    size = working_size(runs[0][0])
    perception = HuePerception(learn_view(size, [image for run in runs for image in run]), {})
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
        clutter = np.mean([clutter_around(mask, blob) > 0 for mask, blob in firsts], 0) > 0.5
        for _, blob in firsts:  # in one demonstration or more, the object itself was here
            clutter &= cv2.fillConvexPoly(np.zeros(clutter.shape, np.uint8), blob.outline, 1) == 0
        objects[name] = HueObject(
            colour,
            float(np.percentile([blob.size for _, blob in firsts], 75)),
            float(np.percentile([blob.length for _, blob in firsts], 75)),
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
