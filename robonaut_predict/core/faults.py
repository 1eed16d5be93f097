"""Set-up mistakes that show in a stream of poses. Each check gives the mistake in words, or "" if it finds none."""

from __future__ import annotations

import numpy as np

from . import geometry
from .freshness import TIME_JUMP
from .types import Array

MAX_SPEED = 10.0
"""Metres a second. A hand that is often faster is not measured in metres and seconds."""
STUCK = 0.05
"""Metres that the hand may move under one stamp, as with a simulator's coarse clock."""
SLOWEST = 0.9
"""Seconds between poses. From here on, each would be taken for a new start."""


def lone_wild(times: Array) -> Array:
    """Which of (N,) stamps are far from both neighbours, while those are near each other."""
    steps = np.diff(times)
    apart = np.abs(steps) > TIME_JUMP
    return np.r_[False, apart[1:] & apart[:-1] & (np.abs(steps[1:] + steps[:-1]) <= TIME_JUMP), False][: len(times)]


def stamp_fault(times: Array, poses: Array, received: Array | None = None) -> str:
    """Gaps, a few wild stamps and a clock that starts again are none. Nor is a simulator's, which may run slow."""
    usable = np.isfinite(times) & geometry.tracked(poses)
    usable[usable] = ~lone_wild(times[usable])
    times, poses, steps = times[usable], poses[usable], np.diff(times[usable])
    if len(times) < 4:
        return ""
    since = np.maximum.accumulate(np.where(np.r_[True, steps != 0], np.arange(len(times)), 0))
    stuck = (geometry.distance(poses, poses[since]) > STUCK) & (np.arange(len(times)) - since > 2)
    if stuck.any():
        return f"the stamps do not advance: the hand moves, and the time stays {times[stuck.argmax()]:.15g}"
    if (back := int(((steps > -1) & (steps < -0.1)).sum())) >= max(2, 0.5 * np.ptp(times)):
        return f"the stamps jump back {back} times, by under a second, as nanoseconds without their leading zeros do"
    return "" if received is None else _against_receipt(steps, np.diff(received[usable]))


def _against_receipt(steps: Array, arrivals: Array) -> str:
    if not 2e-4 < np.median(arrivals) < SLOWEST:  # a bag that a script wrote, whose times of receipt mean nothing
        return ""
    if not steps.any():
        return "the stamps do not advance" if arrivals.sum() > 2 else ""
    usual, expected = np.median(np.abs(steps[steps != 0])), np.mean(arrivals[arrivals < SLOWEST])
    if usual < expected / 200 or usual >= max(SLOWEST, 5 * expected):
        return f"the stamps are {usual:.2g} s apart, and the messages {expected:.2g} s, as with a wrong unit of time"
    jumps = int(((np.abs(steps) > TIME_JUMP) & (np.abs(steps - arrivals) > TIME_JUMP)).sum())
    if jumps >= max(3, arrivals.sum() / 3):
        return f"the stamps jump {jumps} times in {arrivals.sum():.0f} s, while the messages come evenly"
    return ""


def source_fault(poses: Array) -> str:
    """Two sources under one name: the pose keeps jumping away, and back to where it just was."""
    places = poses[geometry.tracked(poses), :3]
    if len(places) < 20:
        return ""
    behind = np.array([geometry.distance(places[10:], places[10 - back : -back]) for back in range(1, 11)])
    returns = (behind[0] > 0.03) & (behind[1:].min(0) < behind[0] / 5)
    if returns.mean() < 0.2:
        return ""
    return (
        f"the hand's pose alternates between two places, {np.median(behind[0, returns]):.2f} m apart: two arms or two "
        "publishers share its name. Give each its own topic, or its own prefix in TF"
    )


def quaternion_fault(poses: Array) -> str:
    lengths = geometry.norm(poses[:, 3:])
    wrong = np.abs((lengths := lengths[lengths > 0]) - 1) > 0.03
    if wrong.sum() <= max(len(lengths) / 10, 1):
        return ""
    return f"its quaternions have a length of about {np.median(lengths[wrong]):.3g}, not 1, and may be Euler angles"


def unit_fault(times: Array, poses: Array) -> str:
    """`times` must rise."""
    if len(times) < 3:
        return ""
    every = max(1, int(0.05 / np.median(np.diff(times))))  # over single samples, sensor noise would look fast
    every = min(every, len(times) // 3)
    speed = np.percentile(geometry.norm(np.diff(poses[::every, :3], axis=0)) / np.diff(times[::every]), 85)
    if speed <= MAX_SPEED:
        return ""
    return f"the hand moves at {speed:.0f} m/s: x, y and z must be in metres, not millimetres, and the time in seconds"


def placement_fault(places: Array, targets: Array, near: float, far: float) -> str:
    """Whether the hand's (N, 3) places miss all (K, 3) targets, where a usual mistake of frame or unit would not."""

    def miss(change: Array) -> float:
        moved = places[:: len(places) // 5000 + 1] @ change.T  # in the targets' unit
        return min(geometry.distance(moved, target).min() for target in targets) / max(np.abs(change).max(), 1)

    if not len(targets) or (apart := miss(np.eye(3))) <= near:
        return ""
    mistakes = _OF_UNIT if apart > 5 else _OF_FRAME
    mistake = min(mistakes, key=lambda name: min(map(miss, mistakes[name])))
    found = f"the hand stays {apart:.3g} m from every target"
    if min(map(miss, mistakes[mistake])) < min(near, apart / 3):
        return f"{found}, and would reach one if {mistake}"
    return f"{found}; are frame and units right?" if apart > far else ""


def _turn(axis: int, quarters: int) -> Array:
    return geometry.matrix(geometry.from_rotation_vector(np.eye(3)[axis] * quarters * np.pi / 2))


_OF_FRAME = {
    "its frame were turned half a turn about z, as a UR's base is from its base_link": [_turn(2, 2)],
    "its frame were turned a quarter turn about z": [_turn(2, 1), _turn(2, -1)],
    "its frame had z up, not y": [_turn(2, quarters) @ _turn(0, 1) for quarters in range(4)],
    "its frame's y axis were mirrored": [np.diag([1.0, -1, 1])],
}
_OF_UNIT = {
    "its positions were read as millimetres": [np.eye(3) / 1000],
    "its positions were read as centimetres": [np.eye(3) / 100],
    "the targets were read as millimetres": [np.eye(3) * 1000],
    "the targets were read as centimetres": [np.eye(3) * 100],
}
