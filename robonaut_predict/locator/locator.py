"""Follows the objects from image to image. The node and the benchmark drive this one object."""

from __future__ import annotations

import numpy as np

from ..core import geometry
from ..core.errors import InputError
from ..core.types import Array
from .hand import Hand
from .model import LocatorModel
from .patches import differ, thumbnail
from .search import Search
from .tracks import BLINK, IN_PLACE, Located, ObjectState, Track

SEARCH_EVERY = 0.4
"""Seconds between two uses of the costly features, at least."""
LOOK_AROUND = 2.0
"""The same while no object is lost, or nothing changes."""


class Locator:
    """Says where each object of a model lies on the table. Give it the hand with `move_hand`, and images with `see`.

    An object counts as seen only if its whole footprint is. While its part of the image stays the same, nothing costly
    is computed.

    Args:
        model: from `load_locator`.
        finger_length: metres by which the fingers reach below the hand's measured point.

    Attributes:
        problem: why the last image could not be used, if it could not.
        searches: how often the costly features have been computed.
    """

    def __init__(self, model: LocatorModel, finger_length: float = 0.02) -> None:
        self.model, self._hand = model, Hand(model.camera, finger_length)
        self.problem, self.searches = "", 0
        self._tracks = {name: Track(known) for name, known in model.objects.items()}
        self._search = Search(model, list(self._tracks.values()), self._hand)
        self._searched: tuple[float, Array] | None = None

    def move_hand(self, places: Array | None, closed: bool = False) -> None:
        """Takes the (N, 3) places that the hand has passed since the last call, or None if it is not known."""
        if places is None or len(places):
            self._hand.place, self._hand.closed = None if places is None else places[-1, :3], closed
        for track in self._tracks.values():
            track.touched |= self._hand.touches(track, places)

    def see(self, time: float, image: Array) -> dict[str, Located]:
        """Takes a BGR image, and its time in seconds."""
        try:
            image, self.problem = self.model.finder.view.normalise(image), ""
        except InputError as error:
            return self.blind(str(error))
        lost = [track for track in self._tracks.values() if not (track.patch and track.patch.unchanged(image))]
        if self._due(time, small := thumbnail(image), bool(lost)):
            self._searched, self.searches = (time, small), self.searches + 1
            lost = self._search.find(time, image, lost)
        for track in self._tracks.values():
            if track in lost:
                track.state = self._state_unseen(track, image, time)
            else:
                track.state, track.touched = ObjectState.SEEN, False
                track.shifted = False
            if track.state not in (ObjectState.HIDDEN, ObjectState.UNCERTAIN):
                track.known_at = time
        return self.objects()

    def blind(self, why: str) -> dict[str, Located]:
        """For when there is no image to trust."""
        self.problem, self._searched = why, None
        for track in self._tracks.values():
            track.state = ObjectState.HIDDEN if track.state in IN_PLACE else track.state
        return self.objects()

    def objects(self) -> dict[str, Located]:
        return {name: Located(track.state, self._pose(track)) for name, track in self._tracks.items()}

    def outlines(self) -> dict[str, Array]:
        """Where each was last seen, in the pixels of the model's view."""
        return {name: track.found.blob.outline for name, track in self._tracks.items() if track.found}

    def _pose(self, track: Track) -> Array:
        if not track.found:
            return np.full(7, np.nan)
        middle = self.model.camera.table + track.known.shape.height / 2
        return geometry.make_pose((*track.place, middle), (0, 0, track.found.turn))

    def _due(self, time: float, small: Array, any_lost: bool) -> bool:
        if not self._searched:
            return True
        waited, changed = abs(time - self._searched[0]), differ(small, self._searched[1])
        return waited >= SEARCH_EVERY if any_lost and changed else (any_lost or changed) and waited >= LOOK_AROUND

    def _state_unseen(self, track: Track, image: Array, time: float) -> ObjectState:
        if track.touched and self._hand.touches(track):
            return ObjectState.TOUCHED
        if track.touched:
            carried = self._hand.closed and track.state in (ObjectState.TOUCHED, ObjectState.CARRIED)
            return ObjectState.CARRIED if carried else ObjectState.UNCERTAIN
        if not track.patch or track.state == ObjectState.UNCERTAIN or track.patch.vacated(image):
            return ObjectState.UNCERTAIN
        recent = track.state in IN_PLACE or abs(time - track.known_at) <= BLINK
        return ObjectState.COVERED if recent and not track.shifted and self._hand.covers(track) else ObjectState.HIDDEN
