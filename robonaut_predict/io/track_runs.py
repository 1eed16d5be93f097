"""A track, from a file or a bag, as a demonstration."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np

from ..core.arm import jumps
from ..core.errors import InputError
from ..core.faults import unit_fault
from ..core.geometry import oriented
from ..core.gripper import CHANGE, NARROW, WIDE, GripperRange, changes, check_range, extremes, settled_levels
from ..core.types import Array
from ..intent.data.trials import Track
from ..skill.runs import Keyframe, Run, RunInfo

MIN_STRETCH = 0.5
"""Seconds. A shorter stretch of poses that begins or ends with a jump is a glitch."""


def checked_for_motion(
    track: Track, given: GripperRange | None, usual: GripperRange, dropped: Counter[str]
) -> tuple[Track, GripperRange | None]:
    """A tidy track without its wild poses, and with the gripper's positions as openings in the range returned."""
    if fault := unit_fault(track.times, track.poses):
        raise InputError(fault)
    kept = _without_excursions(track.times, oriented(track.poses))
    dropped["poses that jump"] += int((~kept).sum())
    times, poses = track.times[kept], track.poses[kept]
    if track.gripper is None:
        return Track(times, poses), None
    known = given or usual
    check_range(track.gripper, known)
    openings = known.opening(track.gripper[kept])
    if not given and _may_be_misread(times, openings):
        raise InputError(
            f"the gripper may be reversed or in other units: with a range of {known}, it starts nearly shut, and "
            "does not open and then grasp; "
            "say which it is with --gripper-open and --gripper-closed"
        )
    return Track(times, poses, openings), known


def _without_excursions(times: Array, poses: Array) -> Array:
    """Which rows to keep. Raises InputError for a jump that lasts."""
    kept, cuts = np.ones(len(times), bool), jumps(times, poses)
    if not cuts or len(cuts) > len(times) / 5:  # a hand that is often faster than any arm is believed
        return kept
    for rows in np.split(np.arange(len(times)), cuts):
        kept[rows] = times[rows[-1]] - times[rows[0]] >= MIN_STRETCH
    if lasting := jumps(times[kept], poses[kept]) if kept.any() else cuts:
        at = (times[kept] if kept.any() else times)[lasting[0]] - times[0]
        raise InputError(f"the hand's pose jumps {at:.2f} s after the start, and stays away for over {MIN_STRETCH:g} s")
    return kept


def _may_be_misread(times: Array, openings: Array) -> bool:
    """A gripper that starts narrow and moves must open wide. From shut, it must then close on something too."""
    levels, (low, high) = settled_levels(times, openings), extremes(openings)
    grasps = [row for row in changes(levels) if CHANGE < levels[row] < levels[row - 1]]
    moves = bool(changes(levels)) or (high < 0.25 and high - low > 0.01)
    return bool(moves and levels[0] < NARROW and not (high >= WIDE and (grasps or levels[0] > CHANGE)))


def trajectory_run(source: str, track: Track, info: RunInfo) -> Run:
    """Poses without images are one trajectory, from a first keyframe to a last."""
    if len(track.times) < 2:
        raise InputError("has one usable pose; do its stamps advance?")
    rows = np.c_[
        track.times, track.poses, np.full(len(track.times), np.nan) if track.gripper is None else track.gripper
    ]
    ends = [Keyframe(row[0], row[1:8], None if np.isnan(row[8]) else row[8]) for row in rows[[0, -1]]]
    return Run(source, [ends[0], replace(ends[1], trajectory=rows)], [None, None], info)
