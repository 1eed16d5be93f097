"""The things that can be reached for, and where they are now."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from . import geometry
from .transforms import MissingTransform, TransformTree
from .types import Array

MOST_TARGETS = 256


@dataclass(frozen=True, eq=False)
class Target:
    label: str
    pose: Array
    """(7,); an offset in `frame` if that is given."""
    frame: str = ""
    skill: str = ""


class TargetPlaces:
    """Starts from a targets file, then follows TF and named poses. A hidden target keeps its last place."""

    def __init__(self, targets: Iterable[Target]) -> None:
        targets = list(targets)
        self.tagged = [target for target in targets if target.frame]
        self.poses = {target.label: target.pose for target in targets if not target.frame}
        self.unmoving: set[str] = set()
        """The targets that static transforms alone place, whose one reading never grows old."""
        self._chains: dict[str, object] = {}

    def follow(self, tree: TransformTree, fixed_frame: str) -> list[str]:
        """Places the targets whose tag has a new reading, and names them.

        Only the tag's own link counts: a wrist camera that moves must not drag a hidden tag along.
        """
        moved = []
        for target in self.tagged:
            try:
                up, down = tree.chain(fixed_frame, target.frame)
            except MissingTransform:
                continue
            reading: object = next((link for link in down + up if link.stamp < np.inf), None)
            if reading is None:
                reading = down + up
                self.unmoving.add(target.label)
            if reading != self._chains.get(target.label):
                self._chains[target.label] = reading
                self.poses[target.label] = geometry.compose(
                    tree.lookup(fixed_frame, target.frame), geometry.oriented(target.pose)
                )
                moved.append(target.label)
        return moved

    def place(self, label: str, pose: Array) -> bool:
        """Says whether the pose was taken. A zero quaternion means no orientation."""
        if not np.isfinite(pose[:3]).all() or (label not in self.poses and len(self.poses) >= MOST_TARGETS):
            return False
        self.poses[label] = np.concatenate([pose[:3], geometry.unit(pose[3:])])
        return True
