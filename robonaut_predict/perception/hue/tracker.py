"""Finds each object by its hue."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from ...core.types import Array
from ..blobs import Blob, BlobConstants
from ..images import unpack
from ..interface import Perception, Sighting
from ..tracker import BlobTracker, Look
from ..view import View
from .colour import Colour

_HUES = np.exp(2j * np.pi * np.arange(256) / 180)


@dataclass(frozen=True, eq=False)
class HueObject(Look):
    colour: Colour


@dataclass(frozen=True, eq=False)
class HuePerception(Perception):
    method = "hue"

    view: View
    objects: dict[str, HueObject]
    background: bytes | None = None
    background_change: float = 25.0
    """Grey levels by which a pixel must differ from the empty table."""
    constants: BlobConstants = field(default_factory=BlobConstants)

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
        # Shadows count as changed too, but their hue is the table's, so they match no object.
        same = cv2.inRange(cv2.absdiff(image, self._background), np.zeros(3), np.full(3, self.background_change))
        return hsv, [mask & ~same for mask in masks]


class HueTracker(BlobTracker):
    def __init__(self, perception: HuePerception) -> None:
        super().__init__(list(perception.objects.values()), perception.constants)
        self._perception = perception

    def see(self, image: Array) -> list[Sighting | None]:
        colours = [look.colour for look in self._perception.objects.values()]
        hsv, masks = self._perception.masks(image, colours)
        return [
            seen
            and seen._replace(hue_error=(_mean_hue(Blob(seen.outline), hsv, mask) - colour.middle + 180) % 360 - 180)
            for seen, colour, mask in zip(self.follow(image, masks), colours, masks)
        ]


def _mean_hue(blob: Blob, hsv: Array, mask: Array) -> float:
    """The circular mean, in degrees."""
    counts = cv2.calcHist([blob.crop(hsv)[0]], [0], np.bitwise_and(*blob.crop(mask)), [256], [0, 256])
    return float(np.degrees(np.angle(counts.ravel() @ _HUES)))
