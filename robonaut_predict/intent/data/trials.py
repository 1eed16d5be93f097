"""Recorded reaches."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core import geometry
from ...core.errors import InputError
from ...core.gripper import GripperRange
from ...core.targets import Target
from ...core.types import Array

NO_REACH = "none"
MAX_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Track:
    """The hand's motion. A pose is x, y, z in metres and qx, qy, qz, qw, which are NaN without an orientation."""

    times: Array
    """(N,), rising."""
    poses: Array
    """(N, 7)."""
    gripper: Array | None = None
    """(N,), from 0 for closed to 1 for open."""
    gaze: Array | None = None
    """(N, 6), the origin and the direction of the operator's gaze or head; NaN where it was lost."""

    @property
    def duration(self) -> float:
        return float(self.times[-1] - self.times[0])

    def between(self, start: float, end: float) -> Track:
        rows = slice(np.searchsorted(self.times, start - 1e-9), np.searchsorted(self.times, end + 1e-9))
        return self.take(rows)

    def take(self, rows: Array | slice) -> Track:
        gripper, gaze = (None if part is None else part[rows] for part in (self.gripper, self.gaze))
        return Track(self.times[rows], self.poses[rows], gripper, gaze)


@dataclass(frozen=True, eq=False)
class Trial:
    """One reach for the target `label`, or with the label "none", motion that is no reach."""

    name: str
    track: Track
    """It ends at the grasp."""
    label: str
    targets: Sequence[Target]
    operator: str = ""
    run: str = ""

    @property
    def is_reach(self) -> bool:
        return self.label != NO_REACH

    def check(self) -> None:
        """Raises InputError unless it is fit to train on, as one from a file is."""
        times, poses = self.track.times, self.track.poses
        if not (isinstance(times, np.ndarray) and isinstance(poses, np.ndarray) and poses.shape == (*times.shape, 7)):
            raise InputError(f"{self.name}: needs arrays of (N,) times and (N, 7) poses, with NaN for no orientation")
        if len(times) < 3 or not ((np.diff(times) > 0).all() and np.isfinite(poses[:, :3]).all()):
            raise InputError(f"{self.name}: needs 3 or more finite positions, at rising times")
        if self.is_reach and self.label not in [target.label for target in self.targets]:
            raise InputError(f"{self.name}: its label '{self.label}' is not among its targets")

    @property
    def target(self) -> Target:
        return next(target for target in self.targets if target.label == self.label)


class ReachData(NamedTuple):
    """What `train_intent` learns from. `targets` are where the model expects them until it is told otherwise."""

    trials: list[Trial]
    targets: list[Target]
    frame: str = ""
    gripper: GripperRange | None = None
    """That of the gripper's topic in the bags, if it was not the usual one."""


def canonical(trials: Sequence[Trial]) -> list[Trial]:
    """An order that depends neither on the order given nor on the frame."""

    def key(trial: Trial) -> tuple[object, ...]:
        poses = trial.track.poses
        return (
            trial.operator,
            trial.label,
            round(trial.track.duration, 4),
            round(float(geometry.distance(poses[1:], poses[:-1]).sum()), 4),
            trial.name,
        )

    return sorted(trials, key=key)


def folds(trials: Sequence[Trial]) -> tuple[list[list[Trial]], str]:
    """Groups to hold out in turn, and what they are split by: "operator", or "trial" when there is one."""
    ordered = canonical(trials)
    operators = sorted({trial.operator for trial in ordered if trial.is_reach})
    if len(operators) > 1:
        count = min(MAX_FOLDS, len(operators))
        fold = {operator: i % count for i, operator in enumerate(operators)}
        return [[trial for trial in ordered if fold.get(trial.operator, 0) == i] for i in range(count)], "operator"
    ordered.sort(key=lambda trial: not trial.is_reach)
    count = min(MAX_FOLDS, sum(trial.is_reach for trial in ordered))
    return [ordered[i::count] for i in range(count)], "trial"
