"""Gives labels to objects that a detector reports by their class alone, or with no name at all."""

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


class Unlabelled(NamedTuple):
    """An object's class, which may be empty, and its place in the detector's list, which may change."""

    group: str
    row: int


Seen = Mapping[Any, Array]
"""Poses by their labels, or as `Unlabelled`."""


def identify(seen: Seen, known: TargetPlaces) -> dict[str, Array]:
    """The objects of a class are `mug`, `mug_2` and so on. Each keeps the label of the nearest one seen before."""
    labelled, groups = {}, defaultdict(list)
    for key, pose in seen.items():
        if not isinstance(key, Unlabelled):
            labelled[key] = pose
        elif np.isfinite(pose[:3]).all() and pose[:3].any() and key.row < MAX_TARGETS:
            groups[key.group].append(pose)
    for group, poses in groups.items():
        labelled |= _matched(group, np.array(poses), known, set(labelled))
    return labelled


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
