"""Cuts a long recording into labelled reaches and the motion between them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ...core import geometry
from ...core.gripper import closed_flags
from ...core.targets import Target
from ...core.types import Array
from ..options import ExtractOptions
from ..resampling import MAX_GAP, resample
from .trials import NO_REACH, Track, Trial

STEP = 0.02
MIN_REACH = 0.04
"""Metres that the hand must come nearer for a reach."""


@dataclass(frozen=True, eq=False)
class Recording:
    track: Track
    places: dict[str, tuple[Array, Array]]
    """For each target, (N,) times and the (N, 7) poses it had from then on; NaN while it was gone."""

    def targets_at(self, time: float) -> list[Target]:
        poses = {
            label: poses[max(int(np.searchsorted(times, time, "right")) - 1, 0)]
            for label, (times, poses) in sorted(self.places.items())
            if times[0] <= time + 1
        }
        return [Target(label, pose) for label, pose in poses.items() if not np.isnan(pose[0])]


@dataclass
class Extraction:
    trials: list[Trial] = field(default_factory=list)
    skipped: list[tuple[float, str]] = field(default_factory=list)
    """Seconds into the recording, and why."""
    by_gripper: bool = False


def extract(recording: Recording, options: ExtractOptions, operator: str, name: str) -> Extraction:
    track, result = recording.track, Extraction()
    closed = None if track.gripper is None else closed_flags(track.gripper)
    closed = closed if closed is not None and closed.any() else None
    result.by_gripper = closed is not None
    breaks = np.flatnonzero(np.diff(track.times) > MAX_GAP) + 1
    for rows in np.split(np.arange(len(track.times)), breaks):
        if rows[0]:
            result.skipped.append((track.times[rows[0] - 1] - track.times[0], "a gap in the poses"))
        poses = resample(Track(track.times[rows], track.poses[rows]), STEP)
        times = track.times[rows[0]] + STEP * np.arange(len(poses))
        grip = None if closed is None else closed[np.searchsorted(track.times, times).clip(max=rows[-1])]
        _Segmenter(recording, options, Track(times, poses), result, operator, name).cut(grip)
    return result


def _spans(flags: Array) -> Iterator[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(flags.astype(int), prepend=0, append=0)).tolist()
    return zip(edges[::2], edges[1::2])


class _Segmenter:
    """Works on one unbroken stretch, at even steps."""

    def __init__(
        self, recording: Recording, options: ExtractOptions, track: Track, result: Extraction, operator: str, run: str
    ) -> None:
        self._recording, self._options, self._track, self._result = recording, options, track, result
        self._operator, self._run = operator, run
        rows = np.arange(len(track.times))
        speed = geometry.distance(*(track.poses.take(rows + shift, 0, mode="clip") for shift in (5, -5))) / (10 * STEP)
        moving = speed[speed > 0.01]
        self._still = speed < max(0.01, 0.1 * np.percentile(moving, 90) if len(moving) else 0)

    def cut(self, closed: Array | None) -> None:
        dwells = [span for span in _spans(self._still) if (span[1] - span[0]) * STEP >= self._options.dwell]
        grasps = dwells if closed is None else list(_spans(closed))
        free, held = 0, ""  # the step from which the hand is empty; without a gripper, the target it is at
        for i, (grasp, release) in enumerate(grasps):
            if grasp < free:
                continue
            targets = self._recording.targets_at(self._track.times[grasp])
            target = self._nearest(targets, grasp)
            if closed is None:
                # A pause on the way in is no grasp: the last and nearest dwell of a visit is.
                later = grasps[i + 1][0] if i + 1 < len(grasps) else None
                if not target or (later and self._closes_in(target, grasp, later)):
                    continue
                if (
                    target.label == held
                    and self._distances(target, free, grasp + 1).max() < self._options.grasp_distance
                ):
                    free = release  # still at it, or carrying it
                    continue
                held = target.label
            elif not target:
                self._skip(grasp, f"the gripper closed more than {self._options.grasp_distance:g} m from every target")
                free = release
                continue
            self._keep_reach(target, targets, free, grasp)
            free = release
        self._keep(NO_REACH, free, len(self._track.times) - 1)

    def _keep_reach(self, target: Target, targets: list[Target], free: int, grasp: int) -> None:
        """A reach begins at the last long pause, or where the hand last turned toward the target."""
        distances = self._distances(target, free, grasp + 1)
        nearest = distances[-1]
        start = 0
        for first, last in _spans(self._still[free : grasp + 1]):
            if (last - first) * STEP >= self._options.pause and distances[last - 1] > nearest + 2 * MIN_REACH:
                start = max(first, last - 10)
        back = distances[start:][::-1]
        turned = np.flatnonzero(np.maximum.accumulate(back) - back > MIN_REACH)
        back = back[: turned[0]] if len(turned) else back
        start = grasp - int((back >= back.max() - 0.002).argmax())
        before = self._recording.targets_at(self._track.times[start])
        was = next((other for other in before if other.label == target.label), None)
        if back.max() - nearest < MIN_REACH:
            self._skip(grasp, f"the hand was already at {target.label}")
        elif was and geometry.distance(was.pose, target.pose) > MIN_REACH:
            self._skip(grasp, f"{target.label} moved during the reach, as if carried")
        else:
            self._keep(NO_REACH, free, start)
            self._keep(target.label, start, grasp, targets)

    def _keep(self, label: str, first: int, last: int, targets: list[Target] | None = None) -> None:
        if last - first < (5 if targets else 25):
            return
        start, end = self._track.times[first], self._track.times[last]
        if targets := targets or self._recording.targets_at(end):
            piece = self._recording.track.between(start, end)
            if len(piece.times) >= 3:
                self._result.trials.append(
                    Trial(
                        self._run,
                        Track(piece.times - piece.times[0], piece.poses),
                        label,
                        targets,
                        self._operator,
                        self._run,
                    )
                )

    def _nearest(self, targets: list[Target], step: int) -> Target | None:
        """Of targets at one place, the one whose orientation is nearest to the hand's."""
        hand = self._track.poses[step]
        near = [target for target in targets if geometry.distance(hand, target.pose) <= self._options.grasp_distance]
        return min(
            near,
            default=None,
            key=lambda target: float(
                geometry.distance(hand, target.pose) + 0.005 * np.nan_to_num(geometry.angle(hand, target.pose))
            ),
        )

    def _closes_in(self, target: Target, now: int, later: int) -> bool:
        distances = self._distances(target, now, later + 1)
        return bool(distances[-1] < distances[0] - 0.01 and distances.max() < distances[0] + MIN_REACH)

    def _distances(self, target: Target, first: int, end: int) -> Array:
        return geometry.distance(self._track.poses[first:end], target.pose)

    def _skip(self, step: int, reason: str) -> None:
        self._result.skipped.append((self._track.times[step] - self._recording.track.times[0], reason))
