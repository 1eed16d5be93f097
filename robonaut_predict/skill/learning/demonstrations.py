"""A run's keyframes and trajectories as one list of poses, and the checks that it passes before it is learned from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core import geometry
from ...core.errors import InputError
from ...core.gripper import TRACK_RANGE, changes, closed_flags, settled_levels
from ...core.types import Array
from ..options import LearnOptions
from ..runs import Run
from .trajectories import simplify

END_SLACK = 0.05
"""Metres by which the ends of good demonstrations may always differ."""


class Demonstration(NamedTuple):
    run: Run
    poses: Array
    gripper: Array
    """NaN where it was not recorded."""
    stops: Array
    objects: dict[str, Array]
    """Where they were at the start."""
    parts: list[Array]

    @property
    def grips(self) -> list[int]:
        """The keyframes at which the gripper has changed."""
        return changes(self.gripper)

    @property
    def turns(self) -> int:
        """How often the gripper goes from opening to closing or back; -1 if it was not recorded."""
        return -1 if np.isnan(self.gripper).all() else int(np.diff(closed_flags(self.gripper)).sum())


def demonstration(run: Run, options: LearnOptions) -> Demonstration:
    rows, parts = [], []
    for number, keyframe in enumerate(run.keyframes, 1):
        assert keyframe.pose is not None
        if np.isnan(keyframe.pose).any():
            raise InputError(f"{run.source}: has no orientation (qx, qy, qz, qw), which a motion needs")
        way = keyframe.trajectory
        if way is not None and len(way := way[~geometry.placeholders(way[:, 1:8])]) > 2:
            poses, gripper = way[:, 1:8], settled_levels(way[:, 0], way[:, 8])
            rows += [(*poses[row], gripper[row], 0) for row in simplify(poses, gripper, options)[1:-1]]
            parts.append(poses)
        if keyframe.gripper is not None and not TRACK_RANGE.contains(keyframe.gripper):
            raise InputError(
                f"{run.source}: the gripper is {keyframe.gripper:.0%} open at keyframe {number}, so it was recorded "
                "with the wrong range; give the right one with --gripper-open and --gripper-closed"
            )
        rows.append((*keyframe.pose, np.nan if keyframe.gripper is None else keyframe.gripper, 1))
    if len(rows) < 2:
        raise InputError(f"{run.source}: has {len(rows)} keyframes; a demonstration needs its start and its end")
    table = np.array(rows)
    if geometry.placeholders(table[:, :7], table[-1, :7]).any():
        raise InputError(f"{run.source}: a keyframe's pose is exactly at the origin, as if the marker was hidden")
    if len(known := np.flatnonzero(np.isfinite(table[:, 7]))):  # the gripper's topic may have come up late
        table[: known[0], 7] = table[known[0], 7]
    objects = {name: pose for keyframe in run.keyframes[::-1] for name, pose in keyframe.targets.items()}
    return Demonstration(run, table[:, :7], table[:, 7], table[:, 8], objects, parts)


def unlike_grips(demos: Sequence[Demonstration]) -> dict[int, str]:
    """By index, the demonstrations that work the gripper differently from most. Their mean would suit neither."""
    turns = [demo.turns for demo in demos]
    usual, count = Counter(turns).most_common(1)[0]

    def told(turns: int) -> str:
        return "has no gripper readings" if turns < 0 else f"closes or opens the gripper {turns} times"

    if count <= len(demos) / 2:
        other = next(i for i, own in enumerate(turns) if own != usual)
        raise InputError(
            f"{demos[turns.index(usual)].run.source} {told(usual)}, and {demos[other].run.source} "
            f"{told(turns[other])}; leave out what went wrong, or teach more"
        )
    return {i: f"it {told(own)}, unlike most" for i, own in enumerate(turns) if own != usual}


def unlike_ends(demos: Sequence[Demonstration]) -> dict[int, str]:
    """By index, the demonstrations whose hand ends far from where most do, as when a recording was cut short.

    Ends are compared as seen from the fixed frame or the object in which most agree.
    """
    shared = set.intersection(*(set(demo.objects) for demo in demos))
    frames = [[geometry.IDENTITY] * len(demos), *([demo.objects[name] for demo in demos] for name in sorted(shared))]
    ends = geometry.compose(
        geometry.invert(geometry.oriented(np.array(frames))), np.array([d.poses[-1] for d in demos])
    )
    misses = min(geometry.distance(ends, np.median(ends, 1, keepdims=True)), key=np.median)
    far = np.flatnonzero(misses > max(5 * np.median(misses), END_SLACK))
    return {int(i): f"the hand ends {misses[i] * 1000:.0f} mm from where most do" for i in far}
