"""An object's footprint on the table, from its outline in an image."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from ..core.types import Array
from .camera import Camera

STEPS, _CELLS = 180, 400
_ANGLES = np.arange(STEPS) * 2 * np.pi / STEPS
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])
_TURNED = (np.arange(STEPS) - np.arange(STEPS)[:, None]) % STEPS
"""Row k indexes a support function that is turned by k steps."""


class Footprint(NamedTuple):
    centre: Array
    """(2,) metres."""
    support: Array
    """(STEPS,) how far it reaches from its centre in each direction."""

    def covers(self, point: Array) -> bool:
        return bool(((point - self.centre) @ _DIRECTIONS <= self.support).all())


def footprint(outline: Array, camera: Camera, height: float) -> Footprint | None:
    """A camera that looks from the side also sees the object's walls. The footprint of an upright prism is what its
    outline covers both at its foot and at its top. None for an outline that cannot be so high."""
    foot, top = (camera.points(outline, level)[:, :2] for level in (0, height))
    if len(outline) < 3 or np.isnan([foot, top]).any():
        return None
    # Drawn, since OpenCV's intersection of polygons fails where they share an edge, as these do.
    origin, scale = foot.min(0), (_CELLS - 1) / max(np.ptp(foot, axis=0).max(), 1e-6)
    drawn = [
        cv2.fillConvexPoly(np.zeros((_CELLS, _CELLS), np.uint8), ((part - origin) * scale).round().astype(np.int32), 1)
        for part in (foot, top)
    ]
    contours = cv2.findContours(drawn[0] & drawn[1], cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not contours or not (moments := cv2.moments(corners := cv2.convexHull(np.concatenate(contours))))["m00"]:
        return None
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    return Footprint(origin + centre / scale, ((corners[:, 0] - centre) @ _DIRECTIONS).max(0) / scale)


@dataclass(frozen=True, eq=False)
class Shape:
    """An object's own frame has its origin in its middle, and x along its length."""

    height: float
    support: Array
    """(STEPS,) of its footprint, in its own frame."""
    tolerance: float
    """Metres by which a footprint may differ from it, as a root mean square, and still be the whole object's."""

    @property
    def radius(self) -> float:
        return float(self.support.max())

    @property
    def size(self) -> Array:
        """(2,) its length and width."""
        return self.support[[0, STEPS // 4]] + self.support[[STEPS // 2, 3 * STEPS // 4]]

    def match(self, seen: Footprint, near: float) -> tuple[float, list[float]]:
        """The misfit, in tolerances, and the turns that fit alike, the nearest to `near` first."""
        misfits = np.sqrt(((seen.support - self.support[_TURNED]) ** 2).mean(1)) / self.tolerance
        if np.ptp(self.support) < self.tolerance:  # it is round
            return float(misfits.min()), [near]
        alike = misfits < misfits.min() + 0.35
        dips = np.flatnonzero(alike & (misfits <= np.roll(misfits, 1)) & (misfits <= np.roll(misfits, -1)))
        turns = (_ANGLES[dips] - near + np.pi) % (2 * np.pi) - np.pi
        return float(misfits.min()), (near + turns[np.abs(turns).argsort()]).tolist()


def shape_of(seen: Footprint, height: float, pixel: float) -> tuple[Shape, float]:
    """With its turn in that footprint, within a quarter turn of zero. `pixel` is the metres that one covers."""
    widths = seen.support + np.roll(seen.support, STEPS // 2)
    step = int((widths * np.roll(widths, STEPS // 4) + 0.1 * widths.min() * np.roll(widths, STEPS // 4)).argmin())
    step = (step + STEPS // 4) % (STEPS // 2) - STEPS // 4
    tolerance = 1.5 * pixel + 0.04 * float(seen.support.mean())
    return Shape(height, np.roll(seen.support, -step).round(5), tolerance), step * 2 * np.pi / STEPS
