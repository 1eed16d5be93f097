"""The one model of a gripper: its range and direction, and when it opens, closes and has settled.

A *position* is the joint's, in the driver's units. An *opening* is from 0 for closed to 1 for open.
"""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from .errors import InputError
from .freshness import Watchdog
from .options import WorldSettings
from .types import Array

N = TypeVar("N", float, Array)
CHANGE = 0.05
"""The change in opening that counts as opening or closing: 4 mm on a hand of 80 mm."""
EMPTY = 0.02
"""Up to this opening, the fingers touch, or hold something too thin to measure."""
SETTLE_TIME, SETTLE_CHANGE = 0.2, 0.015
"""The fingers have settled when the opening changes by less than this in so many seconds."""
NARROW, WIDE = 0.3, 0.85
"""A gripper that starts under the first opening and never gets to the second may be read the wrong way round."""
OVERSHOOT = 0.15
"""An opening this far outside 0 to 1 shows that the range is wrong."""


@dataclass(frozen=True)
class GripperRange:
    open: float
    closed: float
    estimated: bool = False
    """Read from a recording, in which the fingers may never have closed all the way."""

    def __post_init__(self) -> None:
        if self.open == self.closed:
            raise InputError("gripper_open and gripper_closed are equal")

    def __str__(self) -> str:
        return f"{self.open:g} open to {self.closed:g} closed"

    def opening(self, position: N) -> N:
        return (position - self.closed) / (self.open - self.closed)

    def position(self, opening: N) -> N:
        return self.closed + opening * (self.open - self.closed)

    def contains(self, *positions: float) -> bool:
        low, high = (-10.0, 2.0) if self.estimated else (-OVERSHOOT, 1 + OVERSHOOT)
        return all(low <= self.opening(position) <= high for position in positions)

    def matches(self, other: GripperRange) -> bool:
        return max(abs(self.opening(other.open) - 1), abs(self.opening(other.closed))) <= OVERSHOOT


JOINT_RANGE, TRACK_RANGE = GripperRange(0.04, 0.0), GripperRange(1.0, 0.0)
"""What a gripper's topic, and a track's column, are taken to have when nothing says otherwise."""


def given_range(settings: WorldSettings) -> GripperRange | None:
    """The range that the user stated, if any."""
    if settings.gripper_open is None and settings.gripper_closed is None:
        return None
    return GripperRange(
        JOINT_RANGE.open if settings.gripper_open is None else settings.gripper_open,
        JOINT_RANGE.closed if settings.gripper_closed is None else settings.gripper_closed,
    )


def switch_position(on: bool, settings: WorldSettings) -> float:
    """A position for a gripper that is only on or off, such as a suction cup. It holds something while it is on,
    unless the given range has the greater value for open."""
    given = given_range(settings)
    closed = on != bool(given and given.open > given.closed)
    return (given or JOINT_RANGE).position(0.25 if closed else 1.0)


def extremes(positions: Array) -> tuple[float, float]:
    """The lowest and highest of a recording's positions, lone glitches aside."""
    steady = _without_glitches(positions)
    return float(steady.min()), float(steady.max())


def _without_glitches(values: Array) -> Array:
    return np.median(np.lib.stride_tricks.sliding_window_view(np.pad(values, 1, "edge"), 3), axis=1)


def check_range(positions: Array, expected: GripperRange) -> None:
    low, high = extremes(positions)
    if not expected.contains(low, high):
        raise InputError(
            f"the gripper moves from {low:.3g} to {high:.3g}, outside its range of {expected}; "
            "give the right one with --gripper-open and --gripper-closed"
        )


def stated_for_track(positions: Array, given: GripperRange | None) -> GripperRange | None:
    """A stated range does not count for a track whose column fits 0 to 1 and not that range: it was meant for a bag."""
    ends = extremes(positions)
    return None if given and not given.contains(*ends) and TRACK_RANGE.contains(*ends) else given


def estimate_range(
    positions: Array, given: GripperRange | None, expected: GripperRange, starts_open: bool = False
) -> GripperRange:
    """The `given` range, which must fit; else `expected` if it fits; else the recording's own, open where it starts."""
    if given:
        check_range(positions, given)
        return given
    low, high = extremes(positions)
    if high - low < 0.01 * abs(expected.open - expected.closed):
        return expected
    widest = max(expected.opening(low), expected.opening(high))
    open_enough = expected.opening(positions[0]) > 0.5 if starts_open else widest > 0.25
    if expected.contains(low, high) and open_enough:
        return expected
    first = float(np.median(positions[: min(len(positions) // 10, 50) + 1]))
    return GripperRange(low, high, True) if first - low < high - first else GripperRange(high, low, True)


class Grip:
    """Whether the fingers last closed or opened. They count as open until they first close."""

    def __init__(self, change: float = CHANGE) -> None:
        self.closed, self._change = False, change
        self._extreme = math.nan

    def update(self, opening: float) -> bool:
        back = opening - self._extreme if self.closed else self._extreme - opening
        if back > self._change:
            self.closed = not self.closed
        if not 0 <= back <= self._change:
            self._extreme = opening
        return self.closed


def closed_flags(openings: Array) -> Array:
    """For each of a recording's openings, whether the fingers last closed."""
    grip = Grip()
    return np.array([grip.update(opening) for opening in openings.tolist()], bool)


def changes(levels: Array, change: float = CHANGE) -> list[int]:
    """Among openings at rest, such as those of keyframes, the ones that differ from the last that did."""
    rows, level = [], math.nan
    for row, opening in enumerate(levels.tolist()):
        if abs(opening - level) > change:
            rows.append(row)
        if rows[-1:] == [row] or math.isnan(level):
            level = opening
    return rows


def settled_levels(times: Array, openings: Array) -> Array:
    """A recording's openings as steps. A closing counts where the fingers stop, and an opening where they start."""
    if np.isnan(openings).any():
        return openings
    openings = _without_glitches(openings)
    ends = np.searchsorted(times, times + SETTLE_TIME) + 1
    resting = np.flatnonzero([np.ptp(openings[row:end]) < SETTLE_CHANGE for row, end in enumerate(ends)])
    resting = np.union1d([0], resting)
    levels, rested = np.full(len(openings), openings[0]), openings[np.minimum(ends[resting], len(ends)) - 1]
    rested[0] = openings[0]
    for i in changes(rested):
        row = resting[i]
        if rested[i] > levels[row]:
            last = resting[i - 1]
            row = last + int((openings[last : row + 1] > levels[row] + SETTLE_CHANGE).argmax())
        levels[row:] = rested[i]
    return levels


class GripperState:
    """A live gripper."""

    def __init__(self, watchdog: Watchdog, known: GripperRange | None) -> None:
        self.watchdog, self.range = watchdog, known or JOINT_RANGE
        self.joint = ""
        self._recent: deque[tuple[float, float]] = deque(maxlen=1000)

    def add(self, joint: str, stamp: float, position: float, now: float) -> None:
        if self.watchdog.accept(stamp):
            self.joint = joint
            self._recent.append((now, position))

    @property
    def position(self) -> float | None:
        """The newest, if it is fresh."""
        return self._recent[-1][1] if self.watchdog.fresh else None

    @property
    def opening(self) -> float:
        """The newest. Check `problem` first."""
        return self.range.opening(self._recent[-1][1])

    @property
    def problem(self) -> str:
        """Why `opening` cannot be trusted, if it cannot."""
        if self.position is None:
            return self.watchdog.silence
        if not any(self.range.contains(self._recent[i][1]) for i in range(-min(len(self._recent), 2), 0)):
            return wrong_range(self.position, self.range)
        return ""

    @property
    def narrowest(self) -> float:
        """Of the last three openings, so that no glitch makes the fingers seem wider than they are."""
        return min(self.range.opening(self._recent[i][1]) for i in range(-min(len(self._recent), 3), 0))

    def openings_since(self, since: float) -> list[float]:
        """Those of the last SETTLE_TIME, if readings that came after `since` span that long."""
        found = []
        for then, position in reversed(self._recent):
            if then < since:
                break
            found.append(self.range.opening(position))
            if self._recent[-1][0] - then >= SETTLE_TIME:
                return found
        return []

    def settled(self, since: float = -math.inf) -> bool:
        openings = self.openings_since(since)
        return bool(openings) and max(openings) - min(openings) < SETTLE_CHANGE

    @property
    def closes_until_contact(self) -> bool:
        """Whether every narrower goal is a grasp, so that the fingers cannot stop half way. Franka's Hand is so."""
        return self.joint.endswith(("finger_joint1", "finger_joint2"))


def wrong_range(position: float, expected: GripperRange) -> str:
    return f"the gripper is at {position:.3g}, outside its range of {expected}; set gripper_open and gripper_closed"
