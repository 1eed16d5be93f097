"""Finds each object by its patch features and its colours."""

from __future__ import annotations

from dataclasses import dataclass

from ...core.types import Array
from ..appearance import encoder
from ..blobs import BlobConstants
from ..interface import Perception, Sighting
from ..tracker import BlobTracker, Look
from ..view import View
from .detector import Detector

_CONSTANTS = BlobConstants(min_seen_afar=0.55)
"""Fingers and marks often look like a small piece of something grey or black."""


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
        return self.follow(image, self._perception.detector.masks(image, encoder.encode(image, self._perception.grid)))
