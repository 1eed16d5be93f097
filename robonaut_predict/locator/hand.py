"""What the hand may touch or hide."""

from __future__ import annotations

import numpy as np

from ..core import geometry
from ..core.types import Array
from ..perception.blobs import Blob
from .camera import Camera
from .tracks import Candidate, Track

HALF_HAND = 0.06
"""Metres from the hand's middle to the outside of an open finger."""
HEIGHTS = np.linspace(0, 0.25, 6)
"""Above the measured point, where the hand and the wrist may hide something."""


class Hand:
    def __init__(self, camera: Camera, finger_length: float) -> None:
        self._camera, self._finger_length = camera, finger_length
        self.place: Array | None = None
        self.closed = False

    def touches(self, track: Track, places: Array | None = None) -> bool:
        """Now, or at any of (N, 3) places."""
        if places is None:
            return self.place is not None and self.touches(track, self.place[None])
        low = places[:, 2] - self._finger_length < self._camera.table + track.known.shape.height
        return bool((low & (geometry.norm(places[:, :2] - track.place) < track.known.shape.radius + HALF_HAND)).any())

    def covers(self, track: Track) -> bool:
        """Whether it or the wrist is on the line from the camera to the object."""
        return bool(track.found and self._off_sight(track.found.blob, HEIGHTS) < track.known.shape.radius + HALF_HAND)

    def may_hold(self, found: Candidate, track: Track) -> bool:
        return self._off_sight(found.blob, HEIGHTS[:1] - self._finger_length / 2) < track.known.shape.radius

    def _off_sight(self, blob: Blob, above: Array) -> float:
        """Metres from the hand to a blob's line of sight, at these heights above it."""
        if self.place is None:
            return np.inf
        points = self._camera.points(np.tile(blob.place, (len(above), 1)), self.place[2] - self._camera.table + above)
        return float(np.nan_to_num(geometry.norm(points[:, :2] - self.place[:2]), nan=np.inf).min())
