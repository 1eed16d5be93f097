"""Notices that something new lies still while the arm moves on. It looks at few pixels, so it can run all the time."""

from __future__ import annotations

from collections import deque

import cv2
import numpy as np

from ..core.types import Array

WIDTH = 160
STILL_FOR = 0.15
"""Seconds."""
EVERY = 0.25
"""Seconds from one report to the next, since looking closer takes time."""
MIN_CHANGE = 18
"""Grey levels."""
MIN_AREA = 8
"""Pixels at WIDTH."""
_BESIDE = np.ones((5, 5), np.uint8)


class RestFinder:
    """What the gripper holds cannot lie still while the arm moves, so what this finds has been let go of."""

    def __init__(self) -> None:
        self._known: list[Array] = []
        """The first keyframe and the latest."""
        self._recent: deque[tuple[float, Array]] = deque(maxlen=30)
        self._reported = -np.inf

    def keyframe(self, image: Array) -> None:
        self._known = [*self._known[:1], _small(image)]
        self._recent.clear()

    def add(self, stamp: float, image: Array) -> Array | None:
        """A mask of the image's size, of what lies still and was in neither keyframe; None if there is nothing."""
        now, recent = _small(image), self._recent
        recent.append((stamp, now))
        while len(recent) > 1 and stamp - recent[1][0] >= STILL_FOR:
            recent.popleft()
        if not self._known or stamp - recent[0][0] < STILL_FOR or abs(stamp - self._reported) < EVERY:
            return None
        moving = np.any([_differs(now, then) for _, then in recent], 0).astype(np.uint8)
        new = np.all([_differs(now, known) for known in self._known], 0).astype(np.uint8)
        resting = cv2.morphologyEx(new & ~cv2.dilate(moving, _BESIDE), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
        if min(moving.sum(), resting.sum()) < MIN_AREA:
            return None
        self._reported = stamp
        return cv2.resize(resting, image.shape[1::-1], interpolation=cv2.INTER_NEAREST) > 0


def _small(image: Array) -> Array:
    return cv2.resize(image, (WIDTH, round(WIDTH * image.shape[0] / image.shape[1])), interpolation=cv2.INTER_AREA)


def _differs(a: Array, b: Array) -> Array:
    return np.maximum.reduce(cv2.split(cv2.absdiff(a, b))) > MIN_CHANGE
