"""An uncut recording, and the grasps in it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ...core.gripper import closed_flags
from ...core.targets import Target, TargetKind
from ...core.types import Array
from ..grasps import Grasp, GraspRules, GripFinder, Places, TouchFinder
from ..resampling import MAX_GAP
from ..sightings import Sightings
from .trials import Track

_CHUNK, _RETARGET = 500, 0.2
"""Samples that are looked at in one go, and seconds after which moving targets are looked up again."""
USUAL_MISS = 0.05
"""Metres. A touch is a grasp unless it stays this much farther from its target than the nearest quarter do."""


@dataclass(frozen=True, eq=False)
class Recording:
    track: Track
    """Its gripper has openings."""
    places: dict[str, tuple[Array, Array]]
    """For each target, (N,) times and the (N, 7) poses it had from then on; NaN while it was gone."""
    kinds: Mapping[str, TargetKind] = field(default_factory=dict)
    driven: Array = field(default_factory=lambda: np.empty((0, 2)))
    """(N, 2) the start and end of each time that the executor drove."""

    @cached_property
    def has_gripper(self) -> bool:
        """Whether it has one that moves."""
        return self.track.gripper is not None and bool(closed_flags(self.track.gripper).any())

    def targets_at(self, time: float, kind: TargetKind | None = None) -> list[Target]:
        poses = {
            label: poses[max(int(np.searchsorted(times, time, "right")) - 1, 0)]
            for label, (times, poses) in sorted(self.places.items())
            if times[0] <= time + 1
        }
        targets = [Target(label, pose, kind=self.kinds.get(label, TargetKind.PICK)) for label, pose in poses.items()]
        return [target for target in targets if not np.isnan(target.pose[0]) and kind in (None, target.kind)]

    def without_replaced(self) -> Recording:
        """With each target gone from when another has taken its place, as the predictor has it."""
        sightings, now, gone = Sightings(), dict[str, Array](), set[str]()
        history = {label: list(zip(times.tolist(), poses)) for label, (times, poses) in self.places.items()}
        readings = sorted((time, label, row) for label in history for row, (time, _) in enumerate(history[label]))
        for time, label, row in (reading for reading in readings if len(self.places[reading[1]][0]) > 1):
            now[label] = history[label][row][1]
            sightings.note([label], now, time)
            before, gone = gone, sightings.replaced(self.kinds)
            for old in gone - before:
                history[old].append((time, np.full(7, np.nan)))
        ordered = {label: sorted(rows, key=lambda row: row[0]) for label, rows in history.items()}
        places = {k: (np.array([t for t, _ in rows]), np.array([p for _, p in rows])) for k, rows in ordered.items()}
        return replace(self, places=places)

    def was_driven(self, start: float, end: float) -> bool:
        return bool(((self.driven[:, 0] <= end) & (self.driven[:, 1] >= start)).any())

    def stretches(self) -> Iterator[Track]:
        """Its parts between gaps."""
        breaks = np.flatnonzero(np.diff(self.track.times) > MAX_GAP) + 1
        return (self.track.take(slice(*ends)) for ends in pairwise([0, *breaks, len(self.track.times)]))


@dataclass
class Handling:
    """What happened in one unbroken stretch."""

    track: Track
    grasps: list[Grasp] = field(default_factory=list)
    unclear: list[Grasp] = field(default_factory=list)
    """Stops and turns near a target that are no sure grasp."""
    released: dict[float, float] = field(default_factory=dict)
    """By a grasp's time, when the hand was empty again, if it had carried something."""


def find_handling(recording: Recording, rules: GraspRules) -> list[Handling]:
    by_gripper = recording.has_gripper
    found = [Handling(track, unclear=_touches(recording, track, rules)) for track in recording.stretches()]
    usual = _usual_touches([touch for handling in found for touch in handling.unclear])
    for handling in found:
        if by_gripper:
            _grips(recording, handling, rules)
        else:
            handling.grasps = [touch for touch in handling.unclear if touch.time in usual]
            handling.unclear = [touch for touch in handling.unclear if touch.time not in usual]
    return found


def _chunk(recording: Recording, track: Track, row: int) -> Track:
    """The next samples, during which the targets may be taken to stay."""
    now, end = track.times[row], np.inf
    for times, _ in recording.places.values():
        end = min(end, times[index] if (index := np.searchsorted(times, now, "right")) < len(times) else np.inf)
    return track.take(slice(row, min(row + _CHUNK, int(np.searchsorted(track.times, max(end, now + _RETARGET))))))


def _places(targets: list[Target]) -> Places:
    return Places([target.label for target in targets], np.reshape([target.pose for target in targets], (-1, 7)))


def _touches(recording: Recording, track: Track, rules: GraspRules) -> list[Grasp]:
    finder, touches, row = TouchFinder(rules), [], 0
    while row < len(track.times):
        part = _chunk(recording, track, row)
        taken, touch = finder.advance(part.times, part.poses, _places(recording.targets_at(part.times[0])))
        row += taken
        touches.append(touch)
    return [touch for touch in (*touches, finder.finish()) if touch]


def _grips(recording: Recording, handling: Handling, rules: GraspRules) -> None:
    finder, track, grasps, row = GripFinder(rules), handling.track, handling.grasps, 0
    carried: Grasp | None = None
    while row < len(track.times):
        part = _chunk(recording, track, row)
        assert part.gripper is not None
        picks, places = (_places(recording.targets_at(part.times[0], kind)) for kind in TargetKind)
        taken, grasp = finder.advance(part.times, part.poses, part.gripper, picks, places)
        row += taken
        if carried:
            handling.released[carried.time] = float(track.times[row - 1])
        if grasp:
            grasps[len(grasps) - grasp.revokes :] = [grasp]
        carried = (grasp or carried) if finder.holding else None
    if last := finder.finish():
        grasps[len(grasps) - last.revokes :] = [last]
        handling.released[last.time] = float(track.times[-1])


def _usual_touches(touches: list[Grasp]) -> set[float]:
    """The times of the touches that come about as near to their targets as the nearer ones do."""
    by_label = defaultdict(list)
    for touch in touches:
        by_label[touch.label].append(touch)
    usual = set()
    for alike in by_label.values():
        near = float(np.percentile([touch.distance for touch in alike], 25))
        usual |= {touch.time for touch in alike if touch.distance < near + USUAL_MISS}
    return usual
