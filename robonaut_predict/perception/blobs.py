"""Patches of a mask, and what can be measured on them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..core.types import Array

_SPECK = np.ones((3, 3), np.uint8)
_MAX_BLOBS = 12


@dataclass(frozen=True)
class BlobConstants:
    """Stored in each model."""

    min_area: float = 4e-5
    """Of a patch, as a share of the image's."""
    thin: float = 0.3
    """A part is thin, and cut off, under this share of its patch's thickness."""
    min_seen: float = 0.25
    """An object is hidden when less than this share of its size is in sight."""
    min_seen_afar: float = 0.25
    """The same, further than its length from where it was."""
    max_size: float = 1.15
    max_length: float = 1.25
    """Pieces are joined while together they are within these multiples of the object's size and length."""
    unchanged: float = 15.0
    """Grey levels within which a pixel shows the same thing as before."""
    merged: float = 1.25
    """A patch over this multiple of the object's size may be two things that touch."""


_DEFAULTS = BlobConstants()


@dataclass(frozen=True, eq=False)
class Blob:
    outline: Array
    """(N, 2) pixels. It is convex, which bridges a finger or a cable across the object."""

    @staticmethod
    def around(outlines: Sequence[Array]) -> Blob:
        return Blob(cv2.convexHull(np.concatenate(outlines).astype(np.int32)).reshape(-1, 2))

    @cached_property
    def _moments(self) -> dict[str, float]:
        return cv2.moments(self.outline)

    @cached_property
    def size(self) -> float:
        """The side of a square of the same area."""
        return max(self._moments["m00"], 1) ** 0.5

    @property
    def length(self) -> float:
        return 2 * cv2.minEnclosingCircle(self.outline)[1]

    @cached_property
    def place(self) -> Array:
        m = self._moments
        return np.array([m["m10"], m["m01"]]) / m["m00"] if m["m00"] else self.outline.mean(0)

    @property
    def stretch(self) -> Array:
        m = self._moments
        return np.array([m["mu20"] - m["mu02"], 2 * m["mu11"]]) / max(m["mu20"] + m["mu02"], 1e-9)

    def covers(self, point: Array) -> bool:
        return cv2.pointPolygonTest(self.outline, (float(point[0]), float(point[1])), False) >= 0

    def crop(self, image: Array) -> tuple[Array, Array]:
        """The image's part around the blob, and a mask of the blob in it."""
        x, y, width, height = cv2.boundingRect(self.outline)
        inside = np.zeros((height, width), np.uint8)
        cv2.fillConvexPoly(inside, self.outline - (x, y), 255)
        return image[y : y + height, x : x + width], inside

    def seen(self, mask: Array) -> tuple[Array, float]:
        """The centre and size of what the mask shows of it."""
        m = cv2.moments(np.bitwise_and(*self.crop(mask)), True)
        return self.outline.min(0) + np.array([m["m10"], m["m01"]]) / max(m["m00"], 1), m["m00"] ** 0.5

    def erased_from(self, mask: Array, margin: int) -> Array:
        return cv2.polylines(cv2.fillConvexPoly(mask.copy(), self.outline, 0), [self.outline], True, 0, 2 * margin + 1)


def find_blobs(mask: Array, constants: BlobConstants = _DEFAULTS) -> list[Blob]:
    """The largest first, without specks, and without thin things such as tape and cables that touch them."""
    mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, _SPECK)
    contours = sorted(cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    # A hole's contour runs the other way round.
    contours = [contour for contour in contours if cv2.contourArea(contour, True) < -constants.min_area * mask.size]
    blobs = []
    for contour in contours[-_MAX_BLOBS:]:
        if cv2.contourArea(contour) > 0.8 * (whole := Blob.around([contour])).size ** 2:
            blobs.append(whole)
        else:
            blobs += _thick_parts(mask, contour, constants.thin)
    return sorted(blobs, key=lambda blob: -blob.size)


def _thick_parts(mask: Array, contour: Array, thin: float) -> list[Blob]:
    x, y, width, height = cv2.boundingRect(contour)
    patch = np.zeros((height + 2, width + 2), np.uint8)
    cv2.drawContours(patch, [contour], -1, 255, cv2.FILLED, offset=(1 - x, 1 - y))
    patch[1:-1, 1:-1] &= mask[y : y + height, x : x + width]
    depth = cv2.distanceTransform(patch, cv2.DIST_L2, 3)
    radius = int(thin * depth.max())
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))
    thick = cv2.dilate((depth > radius).astype(np.uint8), disc)
    return [
        Blob.around([part])
        for part in cv2.findContours(thick, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=(x - 1, y - 1))[0]
    ]
