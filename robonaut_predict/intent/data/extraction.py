"""Cuts a long recording into labelled reaches and the motion between them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ...core import geometry
from ...core.targets import Target, TargetKind
from ..grasps import AWAY, Grasp, GraspRules
from ..options import ExtractOptions
from ..resampling import resample
from .approach import MIN_REACH, approach_start
from .recordings import Handling, Recording, find_handling
from .trials import NO_REACH, Trial

STEP = 0.02
MIN_OTHER_MOTION = 0.5
"""Seconds."""


class ReachSpan(NamedTuple):
    label: str
    start: float
    end: float
    """Both are on the recording's clock."""
    miss: float = 0.0
    """Metres from the target to the hand, at the grasp."""


@dataclass
class Extraction:
    trials: list[Trial] = field(default_factory=list)
    reaches: list[ReachSpan] = field(default_factory=list)
    """Every reach, also one that the executor finished."""
    skipped: list[tuple[float, str]] = field(default_factory=list)
    """Seconds into the recording, and why."""
    by_gripper: bool = False


def grasp_rules(options: ExtractOptions) -> GraspRules:
    return GraspRules(options.grasp_distance, 0.6 * options.grasp_distance, options.dwell)


def extract(recording: Recording, options: ExtractOptions, operator: str, name: str) -> Extraction:
    segmenter = _Segmenter(recording, options, operator, name)
    for number, handling in enumerate(found := find_handling(recording, grasp_rules(options))):
        if number:
            segmenter.skip(found[number - 1].track.times[-1], "a gap in the poses")
        segmenter.cut(handling)
    return segmenter.result


class _Segmenter:
    def __init__(self, recording: Recording, options: ExtractOptions, operator: str, run: str) -> None:
        self._recording, self._options, self._operator, self._run = recording, options, operator, run
        self.result = Extraction(by_gripper=recording.has_gripper)

    def cut(self, handling: Handling) -> None:
        """With a gripper, the hand is empty and full by turns, and each turn has the targets of its kind."""
        first, last = handling.track.times[[0, -1]]
        for grasp in handling.grasps:
            if not grasp.label:
                distance = self._options.grasp_distance
                self.skip(grasp.time, f"the gripper closed more than {distance:g} m from every target")
        free, kind = first, TargetKind.PICK if self.result.by_gripper else None
        for grasp in (grasp for grasp in handling.grasps if grasp.label):
            if kind and self._recording.kinds.get(grasp.label) == TargetKind.PLACE:
                self._keep_reach(handling, grasp, self._picked(handling, grasp.time), TargetKind.PLACE)
                free = grasp.time
            elif grasp.time >= free:
                self._keep_reach(handling, grasp, free, kind)
                free = handling.released.get(grasp.time, grasp.time)
        self._keep_other(handling, free, last, kind)

    def skip(self, time: float, reason: str) -> None:
        self.result.skipped.append((time - self._recording.track.times[0], reason))

    def _picked(self, handling: Handling, time: float) -> float:
        return max(grasp.time for grasp in handling.grasps if grasp.label and grasp.time < time)

    def _keep_reach(self, handling: Handling, grasp: Grasp, free: float, kind: TargetKind | None) -> None:
        start, way = self._approach(handling, free, grasp.time)
        targets = self._recording.targets_at(grasp.time, kind)
        before, after = (
            next((target.pose for target in some if target.label == grasp.label), None)
            for some in (self._recording.targets_at(start), targets)
        )
        if way < MIN_REACH or after is None:
            self.skip(grasp.time, f"the hand was already at {grasp.label}")
        elif (
            before is not None
            and geometry.distance(before, after) > MIN_REACH
            and geometry.distance(before, handling.track.between(start, grasp.time).poses[0])
            < self._options.grasp_distance
        ):
            self.skip(grasp.time, f"{grasp.label} moved during the reach, as if carried")
        else:
            self.result.reaches.append(ReachSpan(grasp.label, start, grasp.time, grasp.distance))
            self._keep_other(handling, free, start, kind)
            if self._recording.was_driven(start, grasp.time):
                self.skip(grasp.time, f"the executor drove to {grasp.label}")
            else:
                self._keep(grasp.label, start, grasp.time, targets)

    def _approach(self, handling: Handling, free: float, end: float) -> tuple[float, float]:
        """When the approach that ends at `end` began, and how far it led."""
        if len((track := handling.track.between(free, end)).times) < 3:
            return end, 0.0
        poses = resample(track, STEP)
        start = approach_start(poses, STEP, self._options.pause, leaving=free > handling.track.times[0])
        return track.times[0] + start * STEP, float(geometry.distance(poses[start:], poses[-1]).max())

    def _keep_other(self, handling: Handling, start: float, end: float, kind: TargetKind | None) -> None:
        """Motion that ended at a target may have been a reach, so it teaches nothing."""
        pieces = []
        for touch in handling.unclear:
            if start < touch.time <= end:
                pieces.append((start, self._approach(handling, start, touch.time)[0]))
                after = handling.track.between(touch.time, end)
                gone = geometry.distance(after.poses, touch.hand) > AWAY
                start = after.times[gone.argmax()] if gone.any() else end
        for first, last in (*pieces, (start, end)):
            if last - first >= MIN_OTHER_MOTION and not self._recording.was_driven(first, last):
                self._keep(NO_REACH, first, last, self._recording.targets_at(last, kind))

    def _keep(self, label: str, start: float, end: float, targets: list[Target]) -> None:
        if targets and len((piece := self._recording.track.between(start, end)).times) >= 3:
            piece = replace(piece, times=piece.times - piece.times[0], gripper=None)
            self.result.trials.append(Trial(self._run, piece, label, targets, self._operator, self._run))
