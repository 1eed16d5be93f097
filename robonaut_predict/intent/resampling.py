"""Input of any rate to the model's steps, without looking ahead."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..core import geometry
from ..core.freshness import TIME_JUMP
from ..core.types import Array
from .data.trials import Track

MAX_GAP = 1.0
"""Seconds. A shorter gap is bridged by a straight line; after a longer one the stream starts afresh."""
_SLACK = 2e-6  # the resolution of a float that holds seconds since 1970, and some


class Resampled(NamedTuple):
    fresh: bool
    """Whether these steps begin a new stream."""
    stamps: Array
    """(T,) for each step, the stamp of the sample that completed it."""
    poses: Array
    """(T, 7)."""
    gaze: Array | None = None
    """(T, 6), that of the same sample."""

    def take(self, rows: slice) -> Resampled:
        return Resampled(
            self.fresh and not rows.start,
            self.stamps[rows],
            self.poses[rows],
            None if self.gaze is None else self.gaze[rows],
        )


class StampFilter:
    """Drops a lone wild stamp, which would look like a gap and then a new start. A sample whose stamp jumps waits
    for the next, which shows whether the clock has really changed."""

    def __init__(self) -> None:
        self.wild = 0
        self._steady = self._newest = np.nan
        self._waiting: Track | None = None

    def steady(self, track: Track) -> list[Track]:
        """The next samples, in parts without a jump."""
        if not len(known := np.flatnonzero(np.isfinite(track.times))):
            return [track]
        times = track.times[known]
        steps = times - np.append(self._newest, times[:-1])
        jumps = np.flatnonzero((steps > MAX_GAP) | (steps < -TIME_JUMP)).tolist()
        parts, self._newest = [], times[-1]
        for start, end in pairwise(sorted({0, *jumps, len(times)})):
            part = track.take(slice(known[start] if start else 0, known[end] if end < len(times) else None))
            jumped = start > 0 or jumps[:1] == [0]
            if self._waiting and jumped and -TIME_JUMP <= times[start] - self._steady <= MAX_GAP:
                self.wild, jumped = self.wild + 1, False
            elif self._waiting:
                parts.append(self._waiting)
                self._steady = np.nanmax(self._waiting.times)
            self._waiting = part if jumped and end - start == 1 else None
            if not self._waiting:
                parts.append(part)
                self._steady = times[end - 1]
        return parts


class Resampler:
    """Gives the same steps however the samples are split over calls."""

    def __init__(self, step: float, max_gap: float = MAX_GAP) -> None:
        self._step, self._max_gap = step, max(max_gap, 3 * step)
        self.out_of_order = 0
        self.reset()

    def reset(self) -> None:
        self._times: Array = np.empty(0)
        self._poses: Array = np.empty((0, 7))
        self._origin, self._done = 0.0, 0

    def due(self, stamp: float, wait: float = 0.0) -> bool:
        """Whether a sample with this stamp is `wait` seconds past the next step; earlier ones can stay in a queue."""
        return not (self._done and self._times[0] < stamp < self._origin + self._done * self._step + wait - _SLACK)

    def feed(self, times: Array, poses: Array, gaze: Array | None = None) -> Iterator[Resampled]:
        gaze = None if gaze is None else np.concatenate([np.full((len(self._times), 6), np.nan), gaze])
        times, poses = np.concatenate([self._times, times]), np.concatenate([self._poses, poses])
        while len(times):
            lead = times[1:] - np.maximum.accumulate(times)[:-1]
            breaks = np.flatnonzero((lead > self._max_gap) | (lead < -TIME_JUMP))
            end = breaks[0] + 1 if len(breaks) else len(times)
            rows = np.flatnonzero(np.concatenate([[True], lead[: end - 1] > 0]))
            self.out_of_order += int(end - len(rows))
            steps = self._interpolate(times[rows], poses[rows], None if gaze is None else gaze[rows])
            if len(steps.stamps):
                yield steps
            times, poses, gaze = times[end:], poses[end:], None if gaze is None else gaze[end:]
            if len(times):
                self.reset()

    def _interpolate(self, times: Array, poses: Array, gaze: Array | None) -> Resampled:
        fresh = not self._done
        if fresh:
            self._origin = times[0]
        since = times - self._origin
        grid = np.arange(self._done, int((since[-1] + _SLACK) / self._step) + 1) * self._step
        self._times, self._poses, self._done = times[-1:], poses[-1:], self._done + len(grid)
        after = np.minimum(np.searchsorted(since, grid - _SLACK), len(since) - 1)
        before = np.maximum(after - 1, 0)
        share = np.minimum((grid - since[before]) / np.maximum(since[after] - since[before], 1e-12), 1)
        poses = geometry.blend(poses[before], poses[after], share)
        return Resampled(fresh, times[after], poses, None if gaze is None else gaze[after])


def resample(track: Track, step: float) -> Array:
    """A whole track's (T, 7) steps."""
    return np.concatenate([steps.poses for steps in Resampler(step, np.inf).feed(track.times, track.poses)])


def held(track: Track, values: Array, step: float, steps: int) -> Array:
    """For each of a track's steps, the value of the sample that completed it."""
    rows = np.searchsorted(track.times - track.times[0], np.arange(steps) * step - _SLACK)
    return values.take(rows, 0, mode="clip")
