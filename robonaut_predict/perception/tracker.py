"""Follows each object through a run's masks, among its twins and other things that look like it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import cv2
import numpy as np

from ..core.errors import InputError
from ..core.types import Array
from .blobs import Blob, BlobConstants, find_blobs
from .images import pack, unpack
from .interface import Sighting

_MARGIN = np.ones((7, 7), np.uint8)


@dataclass(frozen=True, eq=False)
class Look:
    """How large an object was, and where it lay, when the demonstrations began."""

    size: float
    """Of its outline."""
    length: float
    seen_size: float
    """Of its pixels."""
    starts: Array
    """(N, 2)."""
    clutter: bytes
    """A PNG mask of what else looked like it."""

    @cached_property
    def free(self) -> Array:
        return ~unpack(self.clutter, cv2.IMREAD_GRAYSCALE)


class BlobTracker:
    """Whatever else looks like an object when that object is first seen is clutter for the rest of the run.

    Its state is replaced and never changed in place, so that a shallow copy can look ahead.
    """

    def __init__(self, looks: Sequence[Look], constants: BlobConstants) -> None:
        self._looks, self._constants = looks, constants
        self._free = [look.free for look in looks]
        self._images: tuple[Array, ...] = ()
        self._first: dict[int, Blob] = {}
        self._last: dict[int, Blob] = {}
        self._last_whole: dict[int, Blob] = {}

    def follow(self, image: Array, masks: Sequence[Array]) -> list[Sighting | None]:
        """Takes a mask of what looks like each object in an image. None is a hidden object."""
        self._images = (self._images[0] if self._images else image.copy(), image)
        masks = [mask & free for mask, free in zip(masks, self._free)]
        found = share_out(masks, self._choose, self._constants)
        new = [i for i in found if i not in self._first]
        _sort_twins(found, masks, {i: self._looks[i].starts.mean(0) for i in new})
        self._free = [free & ~_clutter(i, found, masks) if i in new else free for i, free in enumerate(self._free)]
        self._first, self._last = found | self._first, self._last | found
        self._last_whole = self._last_whole | {
            i: blob for i, blob in found.items() if 0.93 < blob.size / self._looks[i].size < self._constants.max_size
        }
        return [self._sighting(i, found, masks) if i in found else None for i in range(len(masks))]

    def _choose(self, i: int, mask: Array, blobs: list[Blob]) -> tuple[float, Blob] | None:
        """The blob most like the object and nearest to where it was, with the pieces that belong to it."""
        look, constants, last = self._looks[i], self._constants, self._last.get(i)
        places = look.starts if last is None else np.array([last.place, self._first[i].place])
        blobs = [_without_neighbour(blob, self._last_whole.get(i), mask, constants) for blob in blobs]
        fitting = [
            (abs(np.log(blob.size / look.size)) + _distance(blob, places, mask), blob)
            for blob in blobs
            if _large_enough(blob, look, places, constants) and not (last and self._was_there_all_along(blob, mask))
        ]
        if not fitting:
            return None
        cost, best = min(fitting, key=lambda pair: pair[0])
        for piece in blobs:
            if piece is not best and np.linalg.norm(piece.place - best.place) < look.length:
                joined = Blob.around([best.outline, piece.outline])
                if joined.size < constants.max_size * look.size and joined.length < constants.max_length * look.length:
                    best = joined
        return cost, best

    def _was_there_all_along(self, blob: Blob, mask: Array) -> bool:
        """Whether most of it looks as in the run's first image, where no object lay."""
        if any(first.covers(blob.place) for first in self._first.values()):
            return False
        change = cv2.absdiff(*(blob.crop(image)[0] for image in self._images)).max(2)
        return bool((change[np.bitwise_and(*blob.crop(mask)) > 0] < self._constants.unchanged).mean() > 0.7)

    def _sighting(self, i: int, found: Mapping[int, Blob], masks: Sequence[Array]) -> Sighting:
        blob, rest = found[i], _rest(i, found, masks) & self._free[i]
        spilled = find_blobs(rest, self._constants) if cv2.countNonZero(rest) else []
        return Sighting(*blob.seen(masks[i]), blob.outline, blob.stretch, spilled=spilled[0].size if spilled else 0.0)


def share_out(
    masks: Sequence[Array],
    choose: Callable[[int, Array, list[Blob]], tuple[float, Blob] | None],
    constants: BlobConstants,
) -> dict[int, Blob]:
    """Gives no blob to two objects: the surest object takes its blob first, and its twins choose from the rest.

    `choose` takes an object's index, its mask and the blobs in that, and gives the cost of the best one, and that one.
    """
    left, found = list(masks), dict[int, Blob]()
    choices = {i: choose(i, mask, find_blobs(mask, constants)) for i, mask in enumerate(masks)}
    while waiting := {i: choice for i, choice in choices.items() if choice and i not in found}:
        i = min(waiting, key=lambda i: waiting[i][0])
        found[i] = blob = waiting.pop(i)[1]
        for j in waiting:
            if _alike(blob, masks[i], masks[j]):
                left[j] = blob.erased_from(left[j], 1)
                choices[j] = choose(j, left[j], find_blobs(left[j], constants))
    return found


def _alike(blob: Blob, own: Array, other: Array) -> bool:
    """Whether most of an object's pixels are in another object's mask too."""
    pixels = np.bitwise_and(*blob.crop(own))
    return 2 * cv2.countNonZero(pixels & blob.crop(other)[0]) > cv2.countNonZero(pixels)


def _distance(blob: Blob, places: Array, mask: Array) -> float:
    """To the nearest place, in half widths of the image."""
    return float(2 * np.linalg.norm(places - blob.place, axis=1).min() / mask.shape[1])


def _large_enough(blob: Blob, look: Look, places: Array, constants: BlobConstants) -> bool:
    near = np.linalg.norm(places - blob.place, axis=1).min() < look.length
    return blob.size > look.size * (constants.min_seen if near else constants.min_seen_afar)


def _without_neighbour(blob: Blob, before: Blob | None, mask: Array, constants: BlobConstants) -> Blob:
    """If something like the object has come to lie against it, the object is the part that was there before."""
    if before and blob.size > constants.merged * before.size and blob.covers(before.place):
        still_there = before.seen(mask)[1] > 0.85 * before.size
        # Something that has grown on all sides, as a pool does, has no neighbour.
        if still_there and np.linalg.norm(blob.place - before.place) > 0.25 * before.size:
            return before
    return blob


def _sort_twins(found: dict[int, Blob], masks: Sequence[Array], starts: Mapping[int, Array]) -> None:
    """Twins that are seen for the first time are named so that they lie to each other as they did in teaching."""
    for _ in starts:
        for i, j in combinations(starts, 2):
            one, other = found[i], found[j]
            crossed = (one.place - other.place) @ (starts[i] - starts[j]) < 0
            same_size = abs(np.log(one.size / other.size)) < 0.2
            if crossed and same_size and _alike(one, masks[i], masks[j]) and _alike(other, masks[j], masks[i]):
                found[i], found[j] = other, one


def _rest(i: int, found: Mapping[int, Blob], masks: Sequence[Array]) -> Array:
    """What looks like an object, and is neither it nor one of its twins."""
    rest = masks[i]
    for j, blob in found.items():
        if j == i or _alike(blob, masks[j], masks[i]):
            rest = blob.erased_from(rest, 3)
    return rest


def _clutter(i: int, found: Mapping[int, Blob], masks: Sequence[Array]) -> Array:
    grown = cv2.dilate(cv2.erode(_rest(i, found, masks), np.ones((3, 3), np.uint8)), _MARGIN, iterations=2)
    return found[i].erased_from(grown, 3)


def learn_looks(runs: Sequence[Sequence[Sequence[Array]]], points: Mapping[str, Array | None]) -> dict[str, Look]:
    """From each object's mask in each keyframe of each demonstration, and a pixel near where it starts, if known."""
    sights = [_first_sights(run, list(points.values())) for run in runs]
    looks = {}
    for i, name in enumerate(points):
        firsts = [sight[i] for sight in sights if i in sight]
        if not firsts:
            raise InputError(f"'{name}' is in no demonstration's images; check it with `skill scene`")
        clutter = np.mean([_clutter(i, found, masks) > 0 for found, masks in firsts], 0) > 0.5
        blobs = [found[i] for found, _ in firsts]
        for blob in blobs:  # in one demonstration or more, the object itself was here
            clutter &= cv2.fillConvexPoly(np.zeros(clutter.shape, np.uint8), blob.outline, 1) == 0
        measures = [(found[i].size, found[i].length, found[i].seen(masks[i])[1]) for found, masks in firsts]
        size, length, seen_size = np.percentile(measures, 75, axis=0).tolist()
        starts = np.array([blob.place for blob in blobs])
        looks[name] = Look(size, length, seen_size, starts, pack(clutter * np.uint8(255), ".png"))
    return looks


def _first_sights(
    run: Sequence[Sequence[Array]], points: Sequence[Array | None]
) -> dict[int, tuple[dict[int, Blob], Sequence[Array]]]:
    """For each object, the blobs and the masks of the first keyframe that shows it.

    Of several things that look like an object, it is the one at its point. Failing that it is a large one near the
    point, where one that the demonstration moves or covers counts four times.
    """

    def choose(i: int, mask: Array, blobs: list[Blob]) -> tuple[float, Blob] | None:
        def cost(blob: Blob) -> float:
            pixels = np.bitwise_and(*blob.crop(mask))
            area, gone = cv2.countNonZero(pixels), cv2.countNonZero(pixels & ~blob.crop(run[-1][i])[0])
            small = -0.5 * float(np.log((area + 3 * gone) * area / blob.size**2 + 1))
            if (point := points[i]) is None:
                return small
            return small + _distance(blob, point[None], mask) - 10 * blob.covers(point)

        return min(((cost(blob), blob) for blob in blobs), key=lambda pair: pair[0], default=None)

    sights: dict[int, tuple[dict[int, Blob], Sequence[Array]]] = {}
    for masks in run:
        found = share_out(masks, choose, BlobConstants())
        _sort_twins(
            found, masks, {i: at for i, at in enumerate(points) if at is not None and i in found.keys() - sights}
        )
        sights = dict.fromkeys(found, (found, masks)) | sights
        if len(sights) == len(points):
            break
    return sights
