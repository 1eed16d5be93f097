"""Track files."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..core import faults, geometry
from ..core.errors import InputError, naming, warn
from ..core.freshness import TIME_JUMP
from ..core.geometry import HIDDEN
from ..core.types import Array
from ..intent.data.trials import Track
from ..intent.resampling import MAX_GAP
from .columns import find_layout
from .header import GAZE, POSITION, QUATERNION
from .quantities import Quantities
from .tables import Table, to_csv

TRACK_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".log", ".tum")


def read_track(path: Path | str, columns: str = "") -> Track:
    """Reads a CSV file with the columns t, x, y, z, and optionally qx, qy, qz, qw, gripper, and the gaze's eye_x,
    eye_y, eye_z, gaze_x, gaze_y, gaze_z. Other tools' names, units and forms of rotation serve too. Raises InputError.

    Broken rows are kept: `Predictor.feed` drops and counts those.

    Args:
        columns: as the option --columns, such as "t=1[ms],x=TX,y=TY,z=TZ".
    """
    path = Path(path)
    with naming(path):
        table, units, unread = find_layout(path, columns)
        values = array("d")
        for row in _numbers(table):
            values.extend(row)
        by_role = dict(zip(table.columns, np.frombuffer(values).reshape(-1, len(table.columns)).T))
        found = Quantities(by_role, units)
        times, poses = found.times("t"), found.poses()
        received = found.times("received") if "received" in by_role else None
        if fault := faults.source_fault(poses) or faults.quaternion_fault(poses):
            raise InputError(f"{fault}; --columns says which column is which")
        if received is not None and (fault := faults.stamp_fault(times, poses, received)):
            warn(f"{path}: {fault}; took the file's other time instead")
            times = received
        if fault := faults.stamp_fault(times, poses):
            raise InputError(f"{fault}. Save them with all their digits")
        gaze = np.c_[found.lengths(GAZE[:3]), found.stacked(GAZE[3:])] if GAZE[0] in by_role else None
        track = _without_other_topics(Track(times, poses, by_role.get("gripper"), gaze))
        _check_units(tidy(track))
    for text in unread:
        warn(text)
    return track


def _numbers(table: Table) -> Iterator[list[float]]:
    """A time may be a date too, such as 2025-03-01 14:02:11.25."""
    at = table.columns.index("t")
    for line, cells in table:
        if ":" in cells[at]:
            try:
                seconds = np.datetime64(cells[at].split("+")[0].strip("Z ").replace(",", "."), "us").astype(int) / 1e6
            except ValueError:
                raise InputError(f"line {line}: t is '{cells[at][:40]}', which is no number and no ISO date") from None
            row = table.numbers(line, (*cells[:at], "0", *cells[at + 1 :]))
            yield [*row[:at], float(seconds), *row[at + 1 :]]
        else:
            yield table.numbers(line, cells)


def _without_other_topics(track: Track) -> Track:
    """An export of several topics gives each message a row. The gripper's and the gaze's pass to the next pose."""
    empty, parts = np.isnan(track.poses).all(1), {"gripper": track.gripper, "gaze": track.gaze}
    for name, values in parts.items():
        known = np.isfinite(values).reshape(len(empty), -1).all(1) if values is not None and empty.any() else None
        if values is not None and known is not None and known[empty].any() and known[~empty].sum() < known.sum() / 2:
            parts[name] = values[np.maximum.accumulate(np.where(known, np.arange(len(known)), 0))]
    moved = parts["gripper"] is not track.gripper or parts["gaze"] is not track.gaze
    return Track(track.times, track.poses, **parts).take(~empty) if moved else track


def _check_units(track: Track) -> None:
    if not len(track.times):
        raise InputError("has no row with a time and a position")
    if len(track.times) > 2 and (usual := np.median(np.diff(track.times))) >= faults.SLOWEST:
        raise InputError(
            f"its samples are {usual:g} s apart: t must be in seconds, not milliseconds, nanoseconds or a count. "
            "State another unit as --columns 't=NAME[ms]', or a count as 't=NAME[100 Hz]'"
        )
    if fault := faults.unit_fault(track.times, track.poses):
        raise InputError(f"{fault}. State another unit as --columns 'x=NAME[mm]'")


def mend_times(times: Array) -> Array:
    """A lone wild stamp becomes NaN. Where the clock starts again, what follows is put after a gap."""
    times, rows = times.copy(), np.flatnonzero(np.isfinite(times))
    times[rows[faults.lone_wild(times[rows])]] = np.nan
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


def track_csv(track: Track) -> str:
    parts = {
        ("t", *POSITION): np.c_[track.times, track.poses[:, :3]],
        QUATERNION: None if np.isnan(track.poses).any() else track.poses[:, 3:],
        GAZE: track.gaze,
        ("gripper",): track.gripper,
    }
    known = {names: values for names, values in parts.items() if values is not None}
    return to_csv([name for names in known for name in names], np.round(np.column_stack([*known.values()]), 6).tolist())
