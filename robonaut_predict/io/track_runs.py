"""A track, from a file or a bag, as a demonstration."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np

from ..core.arm import JumpFilter
from ..core.errors import InputError
from ..core.geometry import oriented
from ..core.gripper import CHANGE, GripperRange, changes, check_range, settled_levels
from ..intent.data.trials import Track
from ..skill.runs import Keyframe, Run, RunInfo
from .tracks import check_speed


def checked_for_motion(
    track: Track, given: GripperRange | None, usual: GripperRange, dropped: Counter[str]
) -> tuple[Track, GripperRange | None]:
    """A tidy track without its wild poses, and with the gripper's positions as openings in the range returned."""
    check_speed(track)
    jumps = JumpFilter()
    kept = np.array([jumps.accept(*row) for row in zip(track.times.tolist(), oriented(track.poses).tolist())])
    # A hand that is faster than any arm, or sampled seldom, is believed: only a short excursion is a glitch.
    kept |= kept.mean() < 0.8
    dropped["poses that jump"] += int((~kept).sum())
    times, poses = track.times[kept], track.poses[kept]
    if track.gripper is None:
        return Track(times, poses), None
    known = given or usual
    check_range(track.gripper, known)
    openings = known.opening(track.gripper[kept])
    if not given and _may_be_reversed(settled_levels(times, openings)):
        raise InputError(
            f"the gripper may be reversed: with a range of {known}, it starts shut and never closes on anything; "
            "say which it is with --gripper-open and --gripper-closed"
        )
    return Track(times, poses, openings), known


def _may_be_reversed(levels: np.ndarray) -> bool:
    rows = changes(levels)
    grasps = [row for row in rows if CHANGE < levels[row] < levels[row - 1]]
    return bool(levels[0] <= CHANGE and rows and not grasps)


def trajectory_run(source: str, track: Track, info: RunInfo) -> Run:
    """Poses without images are one trajectory, from a first keyframe to a last."""
    if len(track.times) < 2:
        raise InputError("has one usable pose; do its stamps advance?")
    rows = np.c_[
        track.times, track.poses, np.full(len(track.times), np.nan) if track.gripper is None else track.gripper
    ]
    ends = [Keyframe(row[0], row[1:8], None if np.isnan(row[8]) else row[8]) for row in rows[[0, -1]]]
    return Run(source, [ends[0], replace(ends[1], trajectory=rows)], [None, None], info)
