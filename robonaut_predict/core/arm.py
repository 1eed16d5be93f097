"""The arm's measured pose, as far as it can be trusted."""

from __future__ import annotations

import itertools
import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from . import geometry
from .freshness import NoiseDetector, Watchdog
from .types import Array

MAX_SPEED, MAX_TURN_SPEED = 2.5, 12.0
"""Metres and radians a second that no arm exceeds between two poses."""
NOISE, NOISE_TURN = 0.02, 0.2
MAX_STEP = 0.1
"""Seconds. A longer gap does not make a farther pose plausible."""
CONFIRM = 0.2
"""Seconds that poses must stay at a place which they jumped to, before they are believed."""
AFTER_JUMP = 1.0
"""Seconds after such a jump before a motion may start from there."""
REST_TIME, REST_DISTANCE, REST_ANGLE = 0.25, 0.01, 0.05
FROZEN_DISTANCE, FROZEN_ANGLE = 0.03, 0.2
"""A pose that stays the same to the last bit is frozen if the commands move this far meanwhile."""
DEAD_STOP = 0.1
"""So is one that stays the same for this many seconds, that far short of a command which it was on its way to,
or after it has shown noise."""
CURRENT = 0.15
"""Seconds for which a measured pose still says where a moving arm is."""

_Reading = tuple[float, Sequence[float]]


class JumpFilter:
    """Refuses poses that the hand cannot have reached, unless they persist, as after a simulator's reset."""

    def __init__(self) -> None:
        self.jumped_at = -math.inf
        self._last: _Reading | None = None
        self._suspect: _Reading | None = None
        self._suspect_since = 0.0

    @property
    def doubting(self) -> bool:
        return self._suspect is not None

    def accept(self, stamp: float, pose: Sequence[float]) -> bool:
        new, last, suspect = (stamp, pose), self._last, self._suspect
        stays = last and suspect and _reachable(suspect, new) and _apart(suspect, new) < _apart(last, new)
        if stays and abs(stamp - self._suspect_since) >= CONFIRM:
            self.jumped_at = self._suspect_since
        elif stays or (last and not _reachable(last, new)):
            self._suspect, self._suspect_since = new, self._suspect_since if stays else stamp
            return False
        self._last, self._suspect = new, None
        return True


def _apart(a: _Reading, b: _Reading) -> float:
    """In seconds at the fastest speeds, noise aside."""
    metres, radians = geometry.separation(a[1], b[1])
    return max((metres - NOISE) / MAX_SPEED, (radians - NOISE_TURN) / MAX_TURN_SPEED)


def jumps(times: Array, poses: Array) -> list[int]:
    """The rows of a recording whose pose the hand cannot have reached from the one before."""
    steps = itertools.pairwise(zip(times.tolist(), poses.tolist()))
    return [row for row, (a, b) in enumerate(steps, 1) if _apart(a, b) > b[0] - a[0]]


def _reachable(a: _Reading, b: _Reading) -> bool:
    return _apart(a, b) <= min(abs(b[0] - a[0]), MAX_STEP)


class ArmState:
    def __init__(self, watchdog: Watchdog) -> None:
        self.watchdog = watchdog
        self.recent: deque[tuple[float, Sequence[float]]] = deque(maxlen=8000)
        """Stamps and poses, oldest first."""
        self.frozen = False
        self._jumps, self._noise = JumpFilter(), NoiseDetector()
        self._commanded_at, self._suspect_since = 0.0, math.inf
        self._command: Array | None = None
        self._command_at_change: Array | None = None
        self._last_move: tuple[float, Array] | None = None
        """The newest stamp when the commands last moved, and where they were then."""

    def add(self, stamp: float, pose: Sequence[float]) -> bool:
        """Takes a pose whose quaternion has length 1 or is NaN, and says whether it is believed."""
        watchdog, last = self.watchdog, self.recent[-1] if self.recent else None
        if not math.isfinite(sum(pose)) or not any(pose[:3]):
            watchdog.refuse("its pose is not finite, has no orientation, or is exactly at the origin")
            return False
        if (lateness := watchdog.judge(stamp)) is None:
            return False
        if not self._jumps.accept(stamp, pose):
            watchdog.refuse("its pose jumps")
            return False
        watchdog.heard(lateness)
        if last and stamp < last[0]:
            self.recent.clear()
        if not last or pose != last[1]:
            self.frozen, self._command_at_change = False, self._command
            self._suspect_since = stamp if last and self._on_its_way(stamp, last[1], pose) else math.inf
        if self._noise.frozen(pose[:3]) and last:
            self._suspect_since = min(self._suspect_since, last[0])
        self.frozen |= stamp - self._suspect_since >= DEAD_STOP
        self.recent.append((stamp, pose))
        return True

    def _on_its_way(self, stamp: float, before: Sequence[float], pose: Sequence[float]) -> bool:
        if self._command is None or abs(stamp - self._commanded_at) > AFTER_JUMP:
            return False
        goal = self._command[:3].tolist()
        return FROZEN_DISTANCE < math.dist(pose[:3], goal) < math.dist(before[:3], goal)

    def commanded(self, pose: Array, from_rest: bool = False) -> None:
        """Only commands tell a frozen pose from a still arm."""
        self._command, self._commanded_at = pose, self.recent[-1][0]
        if from_rest or self._command_at_change is None:
            self._command_at_change = pose
        if from_rest or not self._last_move:
            self._last_move = -math.inf, pose
        elif not is_still([self._last_move[1], pose]):
            self._last_move = self.recent[-1][0], pose
        self.frozen |= not geometry.within(pose, self._command_at_change, FROZEN_DISTANCE, FROZEN_ANGLE)

    @property
    def pose(self) -> Array | None:
        """The newest, if it is fresh."""
        return np.array(self.recent[-1][1]) if self.watchdog.fresh else None

    @property
    def current(self) -> bool:
        """Whether the newest pose says where the arm is even if it moves."""
        return self.watchdog.fresh and self.watchdog.age <= CURRENT and not self.problem

    @property
    def problem(self) -> str:
        """Why no motion may start from `pose`, if none may."""
        name = self.watchdog.name
        if not self.watchdog.fresh:
            return self.watchdog.silence
        if self.frozen:
            return (
                f"the pose on {name} seems frozen: it stays the same to the last bit. Check the driver and the "
                "controller; then move the arm a little by other means, or restart this node"
            )
        if self._jumps.doubting or abs(self.recent[-1][0] - self._jumps.jumped_at) < AFTER_JUMP:
            return f"the pose on {name} has just jumped"
        return ""

    @property
    def travel(self) -> tuple[float, float]:
        """The farthest, in metres and in radians, that the arm has been from where it is, in the last REST_TIME."""
        window = self._window()
        apart = [geometry.separation(window[0][1], pose) for _, pose in window[:: -(len(window) // 8 + 1)]]
        return max(metres for metres, _ in apart), max(radians for _, radians in apart)

    @property
    def resting(self) -> bool:
        """Whether the arm has stood still for REST_TIME, and is not about to follow a command."""
        window = self._window()
        if self._last_move and abs(window[0][0] - self._last_move[0]) < REST_TIME:
            return False
        return window[0][0] - window[-1][0] >= REST_TIME and is_still([pose for _, pose in window])

    def _window(self) -> list[_Reading]:
        """Newest first, back to the first that is REST_TIME old."""
        window = []
        for reading in reversed(self.recent):
            window.append(reading)
            if window[0][0] - reading[0] >= REST_TIME:
                break
        return window


def is_still(poses: Sequence[Sequence[float] | Array] | Array) -> bool:
    return all(geometry.within(pose, poses[0], REST_DISTANCE, REST_ANGLE) for pose in poses)
