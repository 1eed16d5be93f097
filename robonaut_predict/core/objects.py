"""The recent readings of each object's pose, and the one pose that they stand for."""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from . import geometry
from .freshness import Clock, NoiseDetector, Watchdog
from .targets import TargetPlaces
from .types import Array

WINDOW = 0.5
"""Seconds of readings that are averaged."""
SCATTER, DRIFT = 0.02, 0.01
"""Metres by which a resting object's readings may differ, and by which their mean may move."""


class _Reading(NamedTuple):
    heard: float
    stamp: float
    pose: Array


class _Source(NamedTuple):
    watchdog: Watchdog
    noise: NoiseDetector
    history: deque[_Reading]


class ObjectReadings:
    def __init__(self, places: TargetPlaces, max_age: float, clock: Clock, strict: bool) -> None:
        self._places, self._max_age, self._clock, self._strict = places, max_age, clock, strict
        self._sources: dict[str, _Source] = {}

    @property
    def tracked(self) -> list[str]:
        """The objects whose poses come live."""
        return list(self._sources)

    def note(self, label: str) -> None:
        """Call when an object's place has changed."""
        if label not in self._places.poses or label in self._places.unmoving:
            self._sources.pop(label, None)
            return
        if label not in self._sources:
            watchdog = Watchdog(label, self._max_age, self._clock, strict=self._strict)
            self._sources[label] = _Source(watchdog, NoiseDetector(), deque(maxlen=100))
        (watchdog, noise, history), pose = self._sources[label], self._places.poses[label]
        lateness = watchdog.judge(stamp := self._places.stamps.get(label, 0.0))
        if lateness is not None and not noise.frozen(pose[:3].tolist()):
            watchdog.heard(lateness)
            history.append(_Reading(self._clock.steady() - lateness, stamp or math.inf, pose))

    def lag(self, label: str, stamp: float) -> float:
        """Seconds by which the stamps of an object that is in sight are before `stamp`."""
        if label not in self._sources or self._sources[label].watchdog.age > min(WINDOW, self._max_age):
            return 0.0
        return max((stamp - reading.stamp for reading in list(self._sources[label].history)[-1:]), default=0.0)

    def recent(self, label: str, stamp: float = -math.inf) -> Array:
        """The (N, 7) poses of the last WINDOW, or the last three, less those that are too old now or at `stamp`.

        A pose from a file is always fresh.
        """
        if label not in self._sources:
            return self._places.poses[label][None] if label in self._places.poses else np.empty((0, 7))
        now, history = self._clock.steady(), self._sources[label].history
        poses = [
            reading.pose
            for i, reading in enumerate(history, -len(history))
            if now - reading.heard <= (self._max_age if i >= -3 else min(self._max_age, WINDOW))
            and stamp - reading.stamp <= self._max_age
        ]
        return np.reshape(poses, (-1, 7))


def resting_pose(readings: Array) -> Array | None:
    """The mean of the (N, 7) readings that agree with the most typical one. None unless most do, without a drift.

    It has an orientation if most readings have one.
    """
    turned = ~np.isnan(readings[:, 6])
    places = np.c_[readings[:, :3], np.full((len(readings), 4), np.nan)]
    readings = readings[turned] if turned.mean() > 0.5 else places
    apart = geometry.distance(readings[:, None], readings)
    apart += 0.05 * np.nan_to_num(geometry.angle(readings[:, None], readings))
    agree = apart[np.median(apart, 1).argmin()] < SCATTER
    good = readings[agree]
    third = max(len(good) // 3, 1)
    drift = geometry.distance(good[:third].mean(0), good[-third:].mean(0))
    return geometry.mean(good) if agree.mean() >= 0.7 and agree[-2:].any() and drift <= DRIFT else None
