"""The scales of a reaching task, measured on its recordings, which make all else independent of size and pace."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core import geometry
from ..core.errors import InputError
from ..core.types import Array
from .data.trials import Trial

STEPS_PER_REACH = 75
LEVER = 0.25
"""A turn of one radian counts as this share of a reach's length."""


@dataclass(frozen=True, eq=False)
class Task:
    length: float
    """Metres in the usual reach."""
    duration: float
    """Seconds in the usual reach."""
    step: float
    """Seconds between the model's steps."""
    radius: float
    """Within this `separation`, the hand is at a target."""
    oriented: bool
    grasp_offsets: dict[str, Array]
    """For each trained target, where the hand grasps, in the target's frame."""
    usual_offset: Array
    """The same for a target that was never trained on."""
    lever: float = LEVER
    approach_share: float = 0.08
    min_approach: float = 0.012
    """An alarm needs the hand to have come nearer by this share of `length`, and by this many metres."""
    max_speed: float = 20.0
    """A pose is a glitch if it takes over this many times the usual reach's mean speed."""
    grasp_share: float = 0.25
    """A gripper that closes within this share of `length` of a target, or within two radii, holds it."""
    stay: float = 0.0
    """Reach durations at one target after which its alarm comes, whatever its score. Zero for never."""
    back_off: float = 0.0
    """Reach lengths by which the hand may back off before a doubtful alarm is retracted. Zero for any."""
    measured: bool = True
    """Whether recordings gave its scales. If not, `length` and `radius` come from the targets."""

    def scaled_to(self, places: Array) -> Task:
        """For targets at these (K, 3) places. A reach is taken to be as long as they are apart."""
        if self.measured or len(places) < 2:
            return self
        apart = geometry.distance(places[:, None], places)[~np.eye(len(places), dtype=bool)].reshape(len(places), -1)
        length = float(np.clip(np.sqrt(np.mean(apart**2)), 0.15, 0.7))
        return replace(self, length=length, radius=float(np.clip(0.25 * np.median(apart.min(1)), 0.015, self.radius)))

    @property
    def within_grasp(self) -> float:
        return max(2 * self.radius, self.grasp_share * self.length)

    def grasps(self, labels: Sequence[str], poses: Array) -> Array:
        """(K, 7) target poses to the hand's poses at their grasps."""
        offsets = np.reshape([self.grasp_offsets.get(label, self.usual_offset) for label in labels], (-1, 7))
        return geometry.compose(geometry.oriented(poses), offsets)

    def grasps_of(self, trial: Trial, labels: Sequence[str]) -> Array:
        poses = {target.label: target.pose for target in trial.targets}
        return self.grasps(labels, np.array([poses[label] for label in labels]))

    def separation(self, poses: Array, grasps: Array) -> Array:
        """(..., 7) and (..., K, 7) to (..., K) metres, in which a turn counts too."""
        return _separation(poses[..., None, :], grasps, self.lever * self.length * self.oriented)


UNMEASURED = Task(
    0.3,
    1.5,
    1.5 / STEPS_PER_REACH,
    0.05,
    False,
    {},
    geometry.IDENTITY,
    grasp_share=0.4,
    stay=1.0,
    back_off=0.5,
    measured=False,
)


def _separation(a: Array, b: Array, lever: float) -> Array:
    return np.hypot(geometry.distance(a, b), lever * geometry.angle(a, b)) if lever else geometry.distance(a, b)


def step_for(duration: float) -> float:
    return round(float(np.clip(duration / STEPS_PER_REACH, 0.01, 0.1)), 3)


def measure(trials: Sequence[Trial]) -> Task:
    reaches = [trial for trial in trials if trial.is_reach]
    oriented = not any(np.isnan(trial.track.poses).any() for trial in trials)
    starts, ends = (geometry.oriented(np.array([trial.track.poses[row] for trial in reaches])) for row in (0, -1))
    length = float(np.median(geometry.distance(starts, ends)))
    if length < 0.01:
        raise InputError(f"the usual reach is {length * 1000:.1f} mm long, too short to predict; positions are metres")
    duration = float(np.median([trial.track.duration for trial in reaches]))

    labels = np.array([trial.label for trial in reaches])
    offsets = geometry.compose(geometry.invert(geometry.oriented(np.array([t.target.pose for t in reaches]))), ends)
    learned = {str(label): geometry.mean(offsets[labels == label]) for label in np.unique(labels)}
    misses = _separation(offsets, np.array([learned[label] for label in labels]), LEVER * length * oriented)
    radius = float(np.clip(np.percentile(misses, 95), 0.05 * length, 0.25 * length))
    for offset in learned.values():
        if geometry.norm(offset[:3]) < radius / 2:  # no more than scatter: trust the targets file
            offset[:3] = 0
    return Task(
        length, duration, step_for(duration), radius, oriented, learned, geometry.mean(np.array(list(learned.values())))
    )
