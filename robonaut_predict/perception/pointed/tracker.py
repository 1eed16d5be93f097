"""Finds each object by its patch features and its colours."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from ...core.types import Array
from ..appearance import encoder
from ..blobs import BlobConstants
from ..images import unpack
from ..interface import Perception, Sighting
from ..tracker import BlobTracker, Look
from ..view import View
from .colours import bins


@dataclass(frozen=True, eq=False)
class Detector:
    """An object is where its colours are, on patches whose features respond."""

    weights: Array
    """(DIMENSIONS,). With `bias`, they give 1 for the object's usual patch, and 0 for the scene's."""
    bias: float
    colours: bytes
    """A PNG that is white for each bin of `colours.py` which is the object's."""
    min_response: float = 0.1
    """Of each of its pixels."""
    min_peak: float = 0.3
    """Of each connected piece of it."""

    @cached_property
    def _table(self) -> Array:
        return unpack(self.colours, cv2.IMREAD_GRAYSCALE).ravel()

    def mask(self, binned: Array, features: Array) -> Array:
        """From an image's colour bins, and its patch features."""
        response, size = features @ self.weights.astype(np.float32) + np.float32(self.bias), binned.shape[::-1]
        mask = np.zeros(binned.shape, np.uint8)
        near = cv2.dilate((response > self.min_response).astype(np.uint8), np.ones((3, 3), np.uint8))
        x, y, width, height = cv2.boundingRect(cv2.resize(near, size, interpolation=cv2.INTER_NEAREST))
        if width:
            window = slice(y, y + height), slice(x, x + width)
            response = cv2.resize(response, size)[window]
            found = cv2.medianBlur(self._table.take(binned[window]), 3) * (response > self.min_response)
            count, pieces = cv2.connectedComponents(cv2.morphologyEx(found, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)))
            kept = np.zeros(count, np.uint8)
            kept[pieces[response > self.min_peak]], kept[0] = 255, 0
            mask[window] = kept.take(pieces)
        return mask


@dataclass(frozen=True, eq=False)
class PointedObject(Look):
    detector: Detector


@dataclass(frozen=True, eq=False)
class PointedPerception(Perception):
    method = "pointed"

    view: View
    grid: tuple[int, ...]
    """The rows and columns of patches."""
    objects: dict[str, PointedObject]
    constants: BlobConstants = field(default_factory=BlobConstants)

    @property
    def sizes(self) -> dict[str, float]:
        return {name: look.seen_size for name, look in self.objects.items()}

    def tracker(self) -> PointedTracker:
        return PointedTracker(self)


class PointedTracker(BlobTracker):
    def __init__(self, perception: PointedPerception) -> None:
        super().__init__(list(perception.objects.values()), perception.constants)
        self._grid, self._detectors = perception.grid, [look.detector for look in perception.objects.values()]

    def see(self, image: Array) -> list[Sighting | None]:
        return self.follow(detect(self._detectors, image, encoder.encode(image, self._grid)))


def detect(detectors: Sequence[Detector], image: Array, features: Array) -> list[Array]:
    """A mask of what looks like each object."""
    binned = bins(image)
    return [detector.mask(binned, features) for detector in detectors]
