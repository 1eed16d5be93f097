"""What is known of one object."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.types import Array, TextEnum
from ..perception.blobs import Blob
from .model import KnownObject
from .patches import Patch
from .shapes import Footprint

BLINK = 1.0
"""Seconds for which an object may be out of sight, as in the hand's shadow, and still count as followed."""


class ObjectState(TextEnum):
    """What the locator knows of an object."""

    SEEN = "seen"
    COVERED = "covered"
    """By the hand, which has not touched it. It keeps its place."""
    HIDDEN = "hidden"
    """By something else. Its last place may still be right."""
    TOUCHED = "touched"
    """The hand is at it, and may have moved it."""
    CARRIED = "carried"
    UNCERTAIN = "uncertain"
    """It is not at its last place, or has not been seen yet."""


IN_PLACE = ObjectState.SEEN, ObjectState.COVERED
GONE = ObjectState.CARRIED, ObjectState.UNCERTAIN


class Located(NamedTuple):
    """One object. Its place counts only while it is `known`."""

    state: ObjectState
    pose: Array
    """(7,) of its middle, when it was last seen; NaN before that."""

    @property
    def known(self) -> bool:
        """Whether `pose` is where it is now."""
        return self.state in IN_PLACE

    @property
    def gone(self) -> bool:
        """Whether it has left that place."""
        return self.state in GONE


class Candidate(NamedTuple):
    blob: Blob
    seen: Footprint
    misfit: float
    turn: float


@dataclass(eq=False)
class Track:
    known: KnownObject
    state: ObjectState = ObjectState.UNCERTAIN
    found: Candidate | None = None
    patch: Patch | None = None
    touched: bool = False
    shifted: bool = False
    """A part of it shows outside its last outline."""
    known_at: float = -np.inf
    """When it was last known to be in its place, or with the hand."""

    @property
    def place(self) -> Array:
        return self.found.seen.centre if self.found else self.known.start[:2]

    def holds(self, found: Candidate) -> bool:
        """Whether the middle of that is within this one's last footprint."""
        return bool(self.found and self.found.seen.covers(found.seen.centre))

    def has_left(self, image: Array) -> bool:
        return self.touched or not self.patch or self.patch.vacated(image)

    def take(self, found: Candidate, image: Array) -> None:
        """A worse view of the same place, such as with a finger before it, does not move it."""
        same = np.linalg.norm(found.seen.centre - self.place) < 1.5 * self.known.shape.tolerance
        turned = self.found and abs(found.turn - self.found.turn) > 0.15
        if not (self.found and same and found.misfit > self.found.misfit) or self.touched or turned:
            self.found = found
        self.patch = Patch(image, found.blob)
