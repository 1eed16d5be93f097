"""Keeps track of a detector's objects, which may come with a class alone, or with no name at all."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from . import geometry
from .targets import MAX_TARGETS, TargetKind, TargetPlaces
from .types import Array

NAMELESS = "object"
SAME_TARGET = 0.1
"""Metres. An object without a name this near to a listed target is that target."""
SAME_OBJECT = 0.03
"""Metres from one image to the next."""
STAYS = 0.5, 30.0
"""Seconds."""


class Unlabelled(NamedTuple):
    """An object's class, which may be empty, and its place in the detector's list, which may change."""

    group: str
    row: int


Seen = Mapping[Any, Array]
"""Poses by their labels, or as `Unlabelled`."""


class Identities:
    """Follows what a detector lists. An object that it no longer lists may be hidden by the hand, so it stays for as
    long as it had been there, within STAYS. A false detection is thus soon gone. Listed targets never go."""

    def __init__(self, known: TargetPlaces) -> None:
        self._known = known
        self._seen: dict[str, tuple[float, float]] = {}
        """By label, when it was first and last seen."""

    def label(self, seen: Seen, now: float) -> dict[str, Array]:
        """The objects of a class are `mug`, `mug_2` and so on. Each keeps the label of the nearest one seen before."""
        labelled, groups = dict[str, Array](), defaultdict(list)
        for key, pose in seen.items():
            if not isinstance(key, Unlabelled):
                labelled[self._earlier_label(key, pose, {*seen, *labelled}, now)] = pose
            elif np.isfinite(pose[:3]).all() and pose[:3].any() and key.row < MAX_TARGETS:
                groups[key.group].append(pose)
        for group, poses in groups.items():
            labelled |= _matched(group, np.array(poses), self._known, set(labelled))
        for label in labelled:
            self._seen[label] = self._seen.get(label, (now,))[0], now
        return labelled

    def gone(self, now: float) -> list[str]:
        stays = {label: min(max(last - first, STAYS[0]), STAYS[1]) for label, (first, last) in self._seen.items()}
        labels = [label for label, (_, last) in self._seen.items() if abs(now - last) > stays[label]]
        self._seen = {label: times for label, times in self._seen.items() if label not in labels}
        return [label for label in labels if label not in self._known.kinds]

    def _earlier_label(self, label: str, pose: Array, taken: set[Any], now: float) -> str:
        """Some detectors make up a new id for each image."""
        places = self._known.poses
        if label in places or label in self._known.kinds:
            return label
        recent = [old for old, (_, last) in self._seen.items() if old in places and abs(now - last) <= STAYS[0]]
        apart = {old: float(geometry.distance(places[old], pose)) for old in recent if old not in taken}
        return min((old for old in apart if apart[old] < SAME_OBJECT), key=apart.__getitem__, default=label)


def _matched(group: str, poses: Array, known: TargetPlaces, taken: set[str]) -> dict[str, Array]:
    stem, taken = group or NAMELESS, taken | {target.label for target in known.tagged}
    own = re.compile(rf"{re.escape(stem)}(_[0-9]+)?")
    reach = {
        label: np.inf if own.fullmatch(label) else SAME_TARGET
        for label in known.poses.keys() - taken
        if own.fullmatch(label) or (not group and known.kinds.get(label) == TargetKind.PICK)
    }
    labels = sorted(reach)
    apart = geometry.distance(poses[:, None], np.reshape([known.poses[label] for label in labels], (-1, 7)))
    apart[apart > np.array([reach[label] for label in labels])] = np.inf
    found: dict[int, str] = {}
    while apart.size and np.isfinite(apart.min()):
        row, column = divmod(int(apart.argmin()), len(labels))
        found[row], apart[row], apart[:, column] = labels[column], np.inf, np.inf
    names = (stem if group and number == 1 else f"{stem}_{number}" for number in count(1))
    free = (name for name in names if name not in known.poses and name not in taken)
    return {found.get(row) or next(free): pose for row, pose in enumerate(poses)}
