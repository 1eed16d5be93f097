"""What one image shows of an object, and the cheap checks on that place in later images."""

from __future__ import annotations

import cv2
import numpy as np

from ..core.types import Array
from ..perception.blobs import Blob

CHANGED = 14
"""Grey levels by which a pixel must differ to show something else."""
_AROUND = 6
"""Pixels."""


class Patch:
    """The part of an image around an object."""

    def __init__(self, image: Array, blob: Blob) -> None:
        x, y, width, height = cv2.boundingRect(blob.outline)
        left, top = max(x - _AROUND, 0), max(y - _AROUND, 0)
        self._window = slice(top, y + height + _AROUND), slice(left, x + width + _AROUND)
        self._pixels = self._cut(image)
        inside = cv2.fillConvexPoly(np.zeros(self._pixels.shape[:2], np.uint8), blob.outline - (left, top), 1)
        self._near = cv2.dilate(inside, np.ones((5, 5), np.uint8)) > 0
        self._rim = cv2.erode(inside, np.ones((11, 11), np.uint8)) == 0
        self._table = np.median(self._pixels[~self._near] if not self._near.all() else self._pixels[0], 0)
        self._own = (cv2.erode(inside, np.ones((5, 5), np.uint8)) > 0) & ~self._like_table(self._pixels, 2 * CHANGED)

    def _cut(self, image: Array) -> Array:
        return cv2.blur(image[self._window], (3, 3))

    def _like_table(self, pixels: Array, within: float) -> Array:
        return np.abs(pixels - self._table).max(2) < within

    def unchanged(self, image: Array) -> bool:
        return bool((cv2.absdiff(self._cut(image), self._pixels).max(2)[self._near] > CHANGED).mean() < 0.03)

    def vacated(self, image: Array) -> bool:
        """Whether the table shows where a part of the object was."""
        return bool(self._like_table(self._cut(image), CHANGED)[self._own].sum() > 0.25 * self._own.sum())

    def sticks_out(self, image: Array, blobs: list[Blob]) -> bool:
        """Whether the object has come to show beside its outline. The detector's `blobs` may take in a part of the
        hand, and a shadow may have the object's colour, so it takes both."""
        own = self._pixels[self._own & self._rim].astype(int)
        samples = own[:: len(own) // 24 + 1]
        usual = samples[(np.abs(samples[:, None] - samples).max(2) < CHANGED).mean(1) > 0.12] if len(own) else samples
        found = np.zeros(image.shape[:2], np.uint8)
        for blob in blobs:
            cv2.fillConvexPoly(found, blob.outline, 1)
        now = self._cut(image)
        new = now[(found[self._window] > 0) & ~self._near & (cv2.absdiff(now, self._pixels).max(2) > CHANGED)]
        return bool((np.abs(new[:, None] - usual).max(2) < CHANGED).any(1).sum() > 0.5 * self._own.sum() ** 0.5)


def thumbnail(image: Array) -> Array:
    return cv2.pyrDown(cv2.pyrDown(image))


def differ(a: Array, b: Array) -> bool:
    """Of two thumbnails."""
    return int((cv2.absdiff(a, b) > CHANGED).any(2).sum()) > 3
