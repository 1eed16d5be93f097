"""Track files and targets files."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..core import geometry
from ..core.errors import InputError, naming
from ..core.freshness import TIME_JUMP
from ..core.geometry import HIDDEN
from ..core.targets import MAX_TARGETS, Target, TargetKind
from ..core.types import Array
from ..intent.data.trials import NO_REACH, Track
from ..intent.resampling import MAX_GAP
from .tables import Table, to_csv

POSITION, QUATERNION = ("x", "y", "z"), ("qx", "qy", "qz", "qw")
GAZE = ("eye_x", "eye_y", "eye_z", "gaze_x", "gaze_y", "gaze_z")
_TARGET_COLUMNS = ("label", *POSITION, *QUATERNION, "frame", "skill", "kind")
MAX_SPEED = 10.0
"""Metres a second. A track that is often faster is not in metres."""


STUCK = 0.05
"""Metres that the hand may move under one stamp, as with a simulator's coarse clock."""


def read_track(path: Path | str) -> Track:
    """Reads a CSV file with the columns t, x, y, z, and optionally qx, qy, qz, qw, gripper, and the gaze's eye_x,
    eye_y, eye_z, gaze_x, gaze_y, gaze_z. Raises InputError.

    Rows are kept as they are, broken ones included: `Predictor.feed` drops and counts those.
    """
    path = Path(path)
    with naming(path):
        table = Table(path, ("t", *POSITION), (*QUATERNION, *GAZE, "gripper"))
        _check_whole(table, QUATERNION, "a quaternion")
        _check_whole(table, GAZE, "the gaze")
        values = array("d")
        for line, cells in table:
            values.extend(table.numbers(line, cells))
        rows = np.frombuffer(values).reshape(-1, len(table.columns))
        poses = rows[:, 1:8] if "qw" in table.columns else np.c_[rows[:, 1:4], np.full((len(rows), 4), np.nan)]
        gaze = rows[:, [table.columns.index(name) for name in GAZE]] if GAZE[0] in table.columns else None
        track = Track(rows[:, 0], poses, rows[:, -1] if "gripper" in table.columns else None, gaze)
        _check_intervals(tidied := tidy(track))
        check_speed(tidied)
    return track


def mend_times(times: Array) -> Array:
    """A lone wild stamp becomes NaN. Where the clock starts again, what follows is put after a gap."""
    times, rows = times.copy(), np.flatnonzero(np.isfinite(times))
    steps = np.diff(times[rows])
    wild = (
        (np.abs(steps[1:]) > TIME_JUMP)
        & (np.abs(steps[:-1]) > TIME_JUMP)
        & (np.abs(steps[1:] + steps[:-1]) <= TIME_JUMP)
    )
    times[rows[1:-1][wild]] = np.nan
    rows = np.flatnonzero(np.isfinite(times))
    steps = np.diff(times[rows])
    times[rows[1:]] += np.cumsum(np.where(steps < -TIME_JUMP, 2 * MAX_GAP - steps, 0))
    return times


def tidy(track: Track, dropped: Counter[str] | None = None) -> Track:
    """With mended times and unit quaternions, and without the rows that are broken or out of order."""
    times, poses = mend_times(track.times), np.c_[track.poses[:, :3], geometry.unit(track.poses[:, 3:])]
    usable = np.isfinite(times + poses[:, :3].sum(1))
    if np.isnan(poses[:, 6]).sum() < len(poses) / 2:
        usable &= ~np.isnan(poses[:, 6])
    rows = np.flatnonzero(usable)
    hidden = geometry.placeholders(poses[rows]) | geometry.placeholders(poses[rows[::-1]])[::-1]
    rows = rows[~hidden]
    rows = rows[np.diff(np.maximum.accumulate(times[rows]), prepend=-np.inf) > 0]
    if dropped is not None:
        dropped[HIDDEN] += int(hidden.sum())
        dropped["poses that are broken or out of order"] += len(times) - len(rows) - int(hidden.sum())
    gripper = None
    if track.gripper is not None and len(known := np.flatnonzero(np.isfinite(track.gripper))):
        gripper = track.gripper[known[np.maximum(np.searchsorted(known, rows, "right") - 1, 0)]]
    return Track(times[rows], poses[rows], gripper, None if track.gaze is None else track.gaze[rows])


def check_stamps(times: Array, poses: Array) -> None:
    """Refuses a track in which the hand moves far while its stamp stands still."""
    usable = np.isfinite(times) & np.isfinite(poses[:, :3]).all(1) & poses[:, :3].any(1)
    times, poses = times[usable], poses[usable]
    new = np.diff(times, prepend=np.nan) != 0
    since = np.maximum.accumulate(np.where(new, np.arange(len(times)), 0))
    stuck = (geometry.distance(poses, poses[since]) > STUCK) & (np.arange(len(times)) - since > 2)
    if stuck.any():
        raise InputError(
            f"its stamps do not advance: the hand moves, and the time stays {times[stuck.argmax()]:.15g}. "
            "They may have been saved with too few digits"
        )


def _check_intervals(track: Track) -> None:
    if not len(track.times):
        raise InputError("has no row with a time and a position")
    if len(track.times) > 2 and (usual := np.median(np.diff(track.times))) >= 0.9:
        raise InputError(
            f"its samples are {usual:g} s apart: t must be in seconds, not milliseconds, nanoseconds or a count"
        )


def check_speed(track: Track) -> None:
    if len(track.times) < 3:
        return
    every = max(1, int(0.05 / np.median(np.diff(track.times))))  # over single samples, sensor noise would look fast
    poses, times = track.poses[::every], track.times[::every]
    if (
        len(times) > 2
        and (speed := np.percentile(geometry.distance(poses[1:], poses[:-1]) / np.diff(times), 85)) > MAX_SPEED
    ):
        raise InputError(f"the hand moves at {speed:.0f} m/s: x, y and z must be in metres, not millimetres")


def _check_whole(table: Table, names: Sequence[str], what: str) -> None:
    if 0 < len(missing := [name for name in names if name not in table.columns]) < len(names):
        raise InputError(f"has only part of {what}: the column {missing[0]} is missing")


def track_csv(track: Track) -> str:
    parts = {
        ("t", *POSITION): np.c_[track.times, track.poses[:, :3]],
        QUATERNION: None if np.isnan(track.poses).any() else track.poses[:, 3:],
        GAZE: track.gaze,
        ("gripper",): track.gripper,
    }
    known = {names: values for names, values in parts.items() if values is not None}
    return to_csv([name for names in known for name in names], np.round(np.column_stack([*known.values()]), 6).tolist())


def read_targets(path: Path | str) -> list[Target]:
    """Reads a CSV file with the columns label, x, y, z. Raises InputError."""
    path = Path(path)
    targets: dict[str, Target] = {}
    with naming(path):
        table = Table(path, _TARGET_COLUMNS[:4], _TARGET_COLUMNS[4:])
        _check_whole(table, QUATERNION, "a quaternion")
        for line, row in table.records():
            label = row["label"]
            if label.lower() in ("", NO_REACH) or label in targets:
                raise InputError(f"line {line}: the label '{label}' is empty, used twice, or reserved for no reach")
            if len(targets) == MAX_TARGETS:
                raise InputError(f"has more than the limit of {MAX_TARGETS} targets")
            if (kind := row.get("kind", "").lower() or TargetKind.PICK) not in {*TargetKind}:
                raise InputError(f"line {line}: the kind is '{row['kind']}', not pick or place")
            targets[label] = Target(
                label, _pose(table, line, row), row.get("frame", "").lstrip("/"), row.get("skill", ""), TargetKind(kind)
            )
        if not targets:
            raise InputError("lists no target")
    return list(targets.values())


def _pose(table: Table, line: int, row: dict[str, str]) -> Array:
    position = np.array([table.number(row[name], line, name) for name in POSITION])
    if not np.isfinite(position).all():
        raise InputError(f"line {line}: the position is not finite")
    if not any(row.get(name) for name in QUATERNION):
        return np.append(position, np.full(4, np.nan))
    turn = np.array([table.number(row[name], line, name) for name in QUATERNION])
    if not abs(geometry.norm(turn) - 1) < 0.1:
        raise InputError(f"line {line}: the quaternion's length is {geometry.norm(turn):g}, not 1")
    return np.append(position, geometry.unit(turn))


def _target_row(target: Target) -> list[object]:
    pose = ("" if np.isnan(value) else round(float(value), 6) for value in target.pose)
    return [target.label, *pose, target.frame, target.skill, str(target.kind)]


def targets_csv(targets: Sequence[Target]) -> str:
    return to_csv(_TARGET_COLUMNS, map(_target_row, targets))
