"""Follows the objects from image to image. The node and the benchmark drive this one object."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core import geometry
from ..core.errors import InputError
from ..core.types import Array, TextEnum
from ..perception.blobs import Blob
from .faces import face, likeliest
from .model import KnownObject, LocatorModel
from .patches import Patch, differ, thumbnail
from .shapes import Footprint, footprint

SEARCH_EVERY = 0.4
"""Seconds between two uses of the costly features, at least."""
BLINK = 1.0
"""Seconds for which an object may have been hidden, as by the hand's shadow, before the hand covers it."""
HALF_HAND = 0.06
"""Metres from the hand's middle to the outside of an open finger."""
HAND_HEIGHTS = np.linspace(0, 0.25, 6)
"""Above the measured point, where the hand and the wrist may hide something."""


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


_IN_PLACE = ObjectState.SEEN, ObjectState.COVERED
_GONE = ObjectState.CARRIED, ObjectState.UNCERTAIN


class Located(NamedTuple):
    """One object. Its place counts only while it is `known`."""

    state: ObjectState
    pose: Array
    """(7,) of its middle, when it was last seen; NaN before that."""

    @property
    def known(self) -> bool:
        """Whether `pose` is where it is now."""
        return self.state in _IN_PLACE

    @property
    def gone(self) -> bool:
        """Whether it has left that place."""
        return self.state in _GONE


class _Candidate(NamedTuple):
    blob: Blob
    seen: Footprint
    misfit: float
    turn: float


@dataclass(eq=False)
class _Track:
    known: KnownObject
    state: ObjectState = ObjectState.UNCERTAIN
    found: _Candidate | None = None
    patch: Patch | None = None
    touched: bool = False
    in_place_at: float = -np.inf

    @property
    def place(self) -> Array:
        return self.found.seen.centre if self.found else self.known.start[:2]

    def holds(self, found: _Candidate) -> bool:
        """Whether the middle of that is within this one's last footprint."""
        return bool(self.found and self.found.seen.covers(found.seen.centre))

    def take(self, found: _Candidate, image: Array) -> None:
        """A worse view of the same place, such as with a finger before it, does not move it."""
        same = np.linalg.norm(found.seen.centre - self.place) < 1.5 * self.known.shape.tolerance
        turned = self.found and abs(found.turn - self.found.turn) > 0.15
        if not (self.found and same and found.misfit > self.found.misfit) or self.touched or turned:
            self.found = found
        self.patch = Patch(image, found.blob)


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
        self.model, self._finger_length = model, finger_length
        self.problem, self.searches = "", 0
        self._tracks = {name: _Track(known) for name, known in model.objects.items()}
        self._hand: Array | None = None
        self._closed = False
        self._searched: tuple[float, Array] | None = None
        self._others: list[Footprint] = []
        """What looked like an object in the last search, and was none of them."""

    def move_hand(self, places: Array | None, closed: bool = False) -> None:
        """Takes the (N, 3) places that the hand has passed since the last call, or None if it is not known."""
        if places is None or len(places):
            self._hand, self._closed = None if places is None else places[-1, :3], closed
        for track in self._tracks.values():
            track.touched |= places is not None and bool(self._touches(places, track).any())

    def see(self, time: float, image: Array) -> dict[str, Located]:
        """Takes a BGR image, and its time in seconds."""
        try:
            image, self.problem = self.model.finder.view.normalise(image), ""
        except InputError as error:
            return self.blind(str(error))
        lost = [track for track in self._tracks.values() if not (track.patch and track.patch.unchanged(image))]
        if lost and self._due(time, small := thumbnail(image)):
            self._searched, self.searches = (time, small), self.searches + 1
            lost = self._search(image, lost)
        for track in self._tracks.values():
            if track in lost:
                track.state = self._state_unseen(track, image, time)
            else:
                track.state, track.touched = ObjectState.SEEN, False
            track.in_place_at = time if track.state in _IN_PLACE else track.in_place_at
        return self.objects()

    def blind(self, why: str) -> dict[str, Located]:
        """For when there is no image to trust."""
        self.problem, self._searched = why, None
        for track in self._tracks.values():
            track.state = ObjectState.HIDDEN if track.state in _IN_PLACE else track.state
        return self.objects()

    def objects(self) -> dict[str, Located]:
        return {name: Located(track.state, self._pose(track)) for name, track in self._tracks.items()}

    def outlines(self) -> dict[str, Array]:
        """Where each was last seen, in the pixels of the model's view."""
        return {name: track.found.blob.outline for name, track in self._tracks.items() if track.found}

    def _pose(self, track: _Track) -> Array:
        if not track.found:
            return np.full(7, np.nan)
        middle = self.model.camera.table + track.known.shape.height / 2
        return geometry.make_pose((*track.place, middle), (0, 0, track.found.turn))

    def _due(self, time: float, small: Array) -> bool:
        return not self._searched or (
            abs(time - self._searched[0]) >= SEARCH_EVERY and differ(small, self._searched[1])
        )

    def _search(self, image: Array, lost: list[_Track]) -> list[_Track]:
        """Gives those that are still lost. Those near their last place are matched first, so that twins stay apart."""
        blobs = self.model.finder.blobs(image)
        candidates = {
            track: self._candidates(track, blobs[track.known.index], image) for track in self._tracks.values()
        }
        placed = [track for track in self._tracks.values() if track not in lost]

        def free(track: _Track) -> list[_Candidate]:
            return [found for found in candidates[track] if not any(other.holds(found) for other in placed)]

        pairs = [
            (cost, track, found)
            for track in lost
            for found in candidates[track]
            if (cost := self._cost(track, found, image))
        ]
        for (far, _, _), track, found in sorted(pairs, key=lambda pair: pair[0]):
            choices = [other for other in free(track) if not (far and self._is_another(other))]
            too_many = far and len(choices) > sum(twin not in placed for twin in self._twins(track))
            if track not in placed and any(other is found for other in choices) and not too_many:
                track.take(found, image)
                placed.append(track)
        complete = [track for track in placed if all(twin in placed for twin in self._twins(track))]
        self._others = [f.seen for track in candidates for f in free(track) if track in complete or self._is_another(f)]
        return [track for track in lost if track not in placed]

    def _cost(self, track: _Track, found: _Candidate, image: Array) -> tuple[bool, bool, float] | None:
        """Whether it is far from the last place, whether the object may still be there, and the metres between them.
        None if it cannot be the object."""
        apart = float(np.linalg.norm(found.seen.centre - track.place))
        far = apart > track.known.shape.radius
        stays = bool(far and track.patch and not (track.touched or track.patch.vacated(image)))
        held = track.found and apart > 2 * track.known.shape.tolerance and self._in_hand(found, track)
        if held or (stays and self._covers(track)) or self._on_top(found, track, image):
            return None
        return far, stays, apart

    def _candidates(self, track: _Track, blobs: list[Blob], image: Array) -> list[_Candidate]:
        """The blobs that have the object's whole footprint."""
        camera, shape, found = self.model.camera, track.known.shape, []
        for blob in blobs:
            if seen := footprint(blob.outline, camera, shape.height):
                stayed = track.found and track.found.seen.covers(seen.centre)
                misfit, turns = shape.match(seen, track.found.turn if track.found and stayed else track.known.start[2])
                if misfit < 1:
                    faces = [face(image, camera, shape, seen.centre, turn) for turn in turns]
                    found.append(_Candidate(blob, seen, misfit, turns[likeliest(track.known.face, faces)]))
        return found

    def _twins(self, track: _Track) -> list[_Track]:
        kinds = self.model.finder.detector.kinds
        return [other for other in self._tracks.values() if kinds[other.known.index] == kinds[track.known.index]]

    def _is_another(self, found: _Candidate) -> bool:
        return any(seen.covers(found.seen.centre) for seen in self._others)

    def _on_top(self, found: _Candidate, track: _Track, image: Array) -> bool:
        """Whether it lies on an object that it hides, and so is higher than it seems."""
        return any(
            other is not track
            and other.holds(found)
            and other.patch
            and other.state not in _GONE
            and other not in self._twins(track)
            and not other.patch.vacated(image)
            for other in self._tracks.values()
        )

    def _state_unseen(self, track: _Track, image: Array, time: float) -> ObjectState:
        at_it = self._hand is not None and bool(self._touches(self._hand[None], track)[0])
        if track.touched and at_it:
            return ObjectState.TOUCHED
        if track.touched:
            carried = self._closed and track.state in (ObjectState.TOUCHED, ObjectState.CARRIED)
            return ObjectState.CARRIED if carried else ObjectState.UNCERTAIN
        if not track.patch or track.state == ObjectState.UNCERTAIN or track.patch.vacated(image):
            return ObjectState.UNCERTAIN
        recent = track.state in _IN_PLACE or abs(time - track.in_place_at) <= BLINK
        return ObjectState.COVERED if recent and self._covers(track) else ObjectState.HIDDEN

    def _touches(self, places: Array, track: _Track) -> Array:
        shape = track.known.shape
        low = places[:, 2] - self._finger_length < self.model.camera.table + shape.height
        return low & (geometry.norm(places[:, :2] - track.place) < shape.radius + HALF_HAND)

    def _covers(self, track: _Track) -> bool:
        """Whether the hand or the wrist is on the line from the camera to the object."""
        return bool(
            track.found and self._off_sight(track.found.blob, HAND_HEIGHTS) < track.known.shape.radius + HALF_HAND
        )

    def _in_hand(self, found: _Candidate, track: _Track) -> bool:
        return self._off_sight(found.blob, HAND_HEIGHTS[:1] - self._finger_length / 2) < track.known.shape.radius

    def _off_sight(self, blob: Blob, above_hand: Array) -> float:
        """Metres from the hand to the line of sight of a blob, at these heights."""
        if self._hand is None:
            return np.inf
        camera = self.model.camera
        points = camera.points(np.tile(blob.place, (len(above_hand), 1)), self._hand[2] - camera.table + above_hand)
        return float(np.nan_to_num(geometry.norm(points[:, :2] - self._hand[:2]), nan=np.inf).min())
