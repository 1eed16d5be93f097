"""The frames of footage: which to look at, and how much two of them differ."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from ...core.errors import InputError
from ...core.types import Array

MAX_FRAMES = 1_000_000
MIN_INTERVAL = 0.024
"""Seconds between the frames that are looked at. Up to 40 Hz, that is all of them."""
THUMBNAIL = (64, 48)
CHANGED_LEVELS = 18
"""Of 255. A thumbnail's pixel has changed if a channel differs by more; noise and compression stay under it."""

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Frame:
    number: int
    """Its place in the footage, from 0."""
    time: float
    """Seconds, which always rise."""
    image: Array
    """BGR, at the working size."""
    stamp: float | None = None
    """The camera's own time for it, if it has one."""
    fault: str = ""
    """Why the image must not be judged, if it must not."""

    @cached_property
    def thumbnail(self) -> Array:
        # OpenCV averages much faster by a whole factor.
        larger = cv2.resize(self.image, (4 * THUMBNAIL[0], 4 * THUMBNAIL[1]), interpolation=cv2.INTER_LINEAR)
        return cv2.resize(larger, THUMBNAIL, interpolation=cv2.INTER_AREA).astype(np.float32)

    @cached_property
    def brightness(self) -> float:
        return float(self.thumbnail.mean())


class Span(NamedTuple):
    """Frame numbers, both included."""

    first: int
    last: int

    def __str__(self) -> str:
        return f"{self.first}-{self.last}"


class Sampler:
    """Tells a reader which of its `count` frames to decode: those in the span, thinned if they come fast."""

    def __init__(self, count: int, span: Span | None, thin: bool) -> None:
        if count > MAX_FRAMES:
            raise InputError(f"has {count} frames, over the limit of {MAX_FRAMES}")
        if span and (span.first >= span.last or 0 < count <= span.last):
            raise InputError(f"has no frames {span}; give FIRST-LAST" + f" within 0-{count - 1}" * (count > 0))
        self._span, self._thin = span, thin
        self._first, self._last = span or (0, count - 1)
        self._time, self._unreadable = -math.inf, -math.inf

    def wants(self, number: int, time: float) -> bool:
        if number >= MAX_FRAMES:
            raise InputError(f"has more frames than the limit of {MAX_FRAMES}")
        if number < self._first or (self._thin and number < self._last and time - self._time < MIN_INTERVAL):
            return False
        self._time = time
        return True

    def can_spare(self, number: int) -> bool:
        """Whether a frame that cannot be decoded may count as lost: a lone one, and not the first or the last."""
        lone, self._unreadable = number - self._unreadable > 10, number
        return self._thin and lone and self._first < number < self._last

    def done(self, number: int) -> bool:
        """Whether no frame after this one is wanted."""
        return self._span is not None and number >= self._span.last


def change(a: Frame, b: Frame) -> float:
    """The share of the picture that differs, apart from exposure and white balance."""
    return np.count_nonzero(mask := changed(a.thumbnail, b.thumbnail)) / mask.size


def changed(a: Array, b: Array) -> Array:
    """Which pixels of two thumbnails differ."""
    ratios = np.sort(((b[2::4, 2::4] + 1) / (a[2::4, 2::4] + 1)).reshape(-1, 3), axis=0)
    gains = ratios[len(ratios) // 2]
    if gains[1] < 1:  # the darker is brightened, so that it clips as the other did
        a, b, gains = b, a, 1 / gains
    blue, green, red = cv2.split(cv2.absdiff(np.minimum(cv2.transform(a, np.diag(gains)), 255), b))
    return np.maximum(np.maximum(blue, green), red) > CHANGED_LEVELS


def with_neighbours(items: Iterable[T], count: int) -> Iterator[tuple[list[T], T, list[T]]]:
    """Each item, between up to `count` items before it and after it."""
    rest = iter(items)
    before: deque[T] = deque(maxlen=count)
    after = deque(islice(rest, count))
    while after:
        after.extend(islice(rest, 1))
        item = after.popleft()
        yield list(before), item, list(after)
        before.append(item)
