"""Looks for lost objects with the costly features, and decides which of several alike is which."""

from __future__ import annotations

from itertools import combinations

import numpy as np

from ..core.types import Array
from ..perception.blobs import Blob
from .faces import face, likeliest
from .hand import Hand
from .model import LocatorModel
from .shapes import Footprint, footprint
from .tracks import BLINK, GONE, Candidate, Track


class Search:
    def __init__(self, model: LocatorModel, tracks: list[Track], hand: Hand) -> None:
        self._model, self._tracks, self._hand = model, tracks, hand
        self._others: list[Footprint] = []
        """What looked like an object the last time, and was none of them."""

    def find(self, time: float, image: Array, lost: list[Track]) -> list[Track]:
        """Gives those that are still lost. Those near their last place are matched first, so that twins stay apart."""
        blobs = self._model.finder.blobs(image)
        candidates = {track: self._candidates(track, blobs[track.known.index], image) for track in self._tracks}
        matched = {track: track.found for track in self._tracks if track.found and track not in lost}

        def free(track: Track) -> list[Candidate]:
            taken = [found.seen for found in matched.values()]
            return [found for found in candidates[track] if not any(seen.covers(found.seen.centre) for seen in taken)]

        under = [track for track in lost if track.state not in GONE and not (free(track) or track.has_left(image))]
        pairs = [
            (cost, track, found)
            for track in lost
            for found in candidates[track]
            if (cost := self._cost(track, found, time, image)) and not any(other.holds(found) for other in under)
        ]
        for (far, *_), track, found in sorted(pairs, key=lambda pair: pair[0]):
            choices = [other for other in free(track) if not (far and self._is_another(other))]
            too_many = far and len(choices) > sum(twin not in matched for twin in self._twins(track))
            if track not in matched and any(other is found for other in choices) and not too_many:
                matched[track] = found
        self._uncross(matched, [track for track in lost if track in matched and not track.touched])
        complete = [track for track in matched if all(twin in matched for twin in self._twins(track))]
        self._others = [f.seen for track in candidates for f in free(track) if track in complete or self._is_another(f)]
        for track in lost:
            if track in matched:
                track.take(matched[track], image)
            elif track.patch:
                track.shifted = track.patch.sticks_out(image, blobs[track.known.index])
        return [track for track in lost if track not in matched]

    def _cost(self, track: Track, found: Candidate, time: float, image: Array) -> tuple[float, ...] | None:
        """For sorting: whether it is far from where the object may be, whether the object seems still to be there,
        how long ago that was known, and the metres between them. None if it cannot be the object."""
        apart = float(np.linalg.norm(found.seen.centre - track.place))
        stale = bool(track.found) and track.state in GONE and abs(time - track.known_at) > BLINK
        far = stale or apart > track.known.shape.radius
        stays = far and track.state not in GONE and not track.has_left(image)
        held = track.found and apart > 2 * track.known.shape.tolerance and self._hand.may_hold(found, track)
        if held or (stays and self._hand.covers(track)):
            return None
        return far, stays, -track.known_at if far else 0, apart

    def _uncross(self, matched: dict[Track, Candidate], tracks: list[Track]) -> None:
        """Twins that have moved at the same time take the places that need the least squared travel."""

        def travel(track: Track, found: Candidate) -> float:
            return float(np.square(found.seen.centre - track.place).sum())

        moved = [track for track in tracks if travel(track, matched[track]) > (2 * track.known.shape.tolerance) ** 2]
        for a, b in list(combinations(moved, 2)) * len(moved):
            crossed = travel(a, matched[b]) + travel(b, matched[a]) < travel(a, matched[a]) + travel(b, matched[b])
            if crossed and b in self._twins(a) and a.known_at == b.known_at:
                matched[a], matched[b] = matched[b], matched[a]

    def _candidates(self, track: Track, blobs: list[Blob], image: Array) -> list[Candidate]:
        """The blobs that have the object's whole footprint."""
        camera, shape, found = self._model.camera, track.known.shape, []
        for blob in blobs:
            if seen := footprint(blob.outline, camera, shape.height):
                stayed = track.found and track.found.seen.covers(seen.centre)
                misfit, turns = shape.match(seen, track.found.turn if track.found and stayed else track.known.start[2])
                if misfit < 1:
                    faces = [face(image, camera, shape, seen.centre, turn) for turn in turns]
                    found.append(Candidate(blob, seen, misfit, turns[likeliest(track.known.face, faces)]))
        return found

    def _twins(self, track: Track) -> list[Track]:
        kinds = self._model.finder.detector.kinds
        return [other for other in self._tracks if kinds[other.known.index] == kinds[track.known.index]]

    def _is_another(self, found: Candidate) -> bool:
        return any(seen.covers(found.seen.centre) for seen in self._others)
