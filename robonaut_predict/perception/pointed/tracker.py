"""Finds each object by its patch features and its colours."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from ...core.types import Array
from ..appearance import encoder
from ..blobs import Blob, BlobConstants
from ..interface import Perception, Sighting
from ..tracker import BlobTracker, Look
from ..view import View
from .detector import Detector

_CONSTANTS = BlobConstants(min_seen_afar=0.55)
"""Fingers and marks often look like a small piece of something grey or black."""
SEAM = 0.08
"""A seam is darker than both its sides by this share."""
MIN_SEAMED = 60
"""Pixels of size. A smaller object's own sides are as thin as a seam."""
_ACROSS = np.ones((7, 7), np.uint8)


@dataclass(frozen=True, eq=False)
class PointedPerception(Perception):
    method = "pointed"

    view: View
    grid: tuple[int, ...]
    """The rows and columns of patches."""
    detector: Detector
    objects: dict[str, Look]
    constants: BlobConstants = _CONSTANTS

    @property
    def sizes(self) -> dict[str, float]:
        return {name: look.seen_size for name, look in self.objects.items()}

    def tracker(self) -> PointedTracker:
        return PointedTracker(self)


class PointedTracker(BlobTracker):
    def __init__(self, perception: PointedPerception) -> None:
        super().__init__(list(perception.objects.values()), perception.constants)
        self._perception = perception

    def see(self, image: Array) -> list[Sighting | None]:
        masks = self._perception.detector.masks(image, encoder.encode(image, self._perception.grid))
        found = self.follow(image, masks)
        return [seen and seen._replace(stretch=main_part(image, Blob(seen.outline)).stretch) for seen in found]


def main_part(image: Array, whole: Blob) -> Blob:
    """The piece between seams that fills most of a large outline, or else all of it.

    A grey lid's mask takes in the wall under it, so its outline is the same shut and ajar. A seam is a thin dark line,
    which the edge of a shadow is not.
    """
    if whole.size < MIN_SEAMED:
        return whole
    picture, inside = whole.crop(image)
    grey = cv2.GaussianBlur(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY).astype(np.float32), (0, 0), 0.7)
    seams = grey < (1 - SEAM) * cv2.morphologyEx(grey, cv2.MORPH_CLOSE, _ACROSS)
    pieces = inside & ~cv2.morphologyEx(seams * np.uint8(255), cv2.MORPH_CLOSE, _ACROSS)
    pieces = cv2.morphologyEx(pieces, cv2.MORPH_OPEN, _ACROSS, borderValue=0)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(pieces, connectivity=4)
    areas = stats[1:, cv2.CC_STAT_AREA]
    if not areas.any() or areas.max() < whole.size**2 / 2:
        return whole
    return Blob.around([cv2.findNonZero((labels == areas.argmax() + 1).view(np.uint8))])
