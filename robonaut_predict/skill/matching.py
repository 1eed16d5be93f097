"""Matches a keyframe with its image, and the image with the hand's pose, although their clocks may differ."""

from __future__ import annotations

import numpy as np

from ..core.arm import is_still
from ..core.errors import InputError
from ..core.types import Array
from ..perception.feed import MAX_AGE, MAX_SKEW, CameraFeed, Request
from .runs import RunEvent


class RunTimeline:
    """Judges the stamps of one run's events."""

    def __init__(self) -> None:
        self._seen: set[tuple[int, float]] = set()
        self._keyframes: list[float] = []
        self._offset, self._ended = -np.inf, False

    def repeats(self, event: int, stamp: float) -> bool:
        """Whether this very event has come before, as from a bridge that sends it twice. A bag may loop, though."""
        return (event, stamp) in self._seen and not (self._ended and event == RunEvent.START)

    def add(self, event: int, stamp: float, feed: CameraFeed) -> Request | None:
        """Call when the event comes. For a keyframe, gives the request for its image."""
        self._seen.add((event, stamp))
        self._ended |= event in (RunEvent.FINISH, RunEvent.ABORT)
        self._offset = max(self._offset, feed.behind(stamp))
        if event == RunEvent.UNDO and self._keyframes:
            self._seen.discard((RunEvent.KEYFRAME, self._keyframes.pop()))
        if event != RunEvent.KEYFRAME:
            return None
        backward = stamp < max(self._keyframes, default=stamp)
        self._keyframes.append(stamp)
        if backward:
            return Request(stamp, 0.0, refusal="its stamp is before that of an earlier keyframe")
        return feed.request(stamp, self._offset)


def pose_row(times: Array, poses: Array, stamp: float, behind: float, asked: float | None = None) -> int:
    """Which of the arm's (N,) stamps and (N, 7) poses belongs to an image. Raises InputError if that is not certain.

    The image has `stamp`, on a camera whose stamps are `behind` the arm's. If the camera is slow, the pose is the one
    with that stamp. If its clock is wrong, it is the one `behind` later. Where the two differ much, or the keyframe was
    `asked` for at another time, the hand must have kept still.
    """
    moments = [stamp, *([stamp + behind] if abs(behind) > MAX_AGE else []), *([] if asked is None else [asked])]
    rows = [int(np.abs(times - moment).argmin()) for moment in moments]
    apart = f"the camera's stamps are {abs(behind):.1f} s {'behind' if behind > 0 else 'ahead of'} the arm's"
    if abs(times[rows[0]] - stamp) > MAX_SKEW:
        raise InputError(
            f"{apart}; set the clocks right" if abs(behind) > MAX_AGE else "the arm has no pose at the image's time"
        )
    first, last = min(rows), max(rows)
    if times[last] - times[first] > MAX_AGE and not is_still(poses[first : last + 1]):
        raise InputError(
            f"{apart}, and the hand moved in that time; keep it still for longer, or set the clocks right"
            if abs(behind) > MAX_AGE
            else "the hand has moved since the newest image"
        )
    return rows[0]
