"""The things that can be reached for, and where they are now."""
from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from . import geometry
from .base import Array
from .transforms import MissingTransform, TransformTree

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
        self._targets = list(targets)
        self.reset()

    def reset(self) -> None:
        self.poses = {target.label: target.pose for target in self._targets if not target.frame}
        self._chains: dict[str, object] = {}

    @property
    def tagged(self) -> list[Target]:
        return [target for target in self._targets if target.frame]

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
            reading = next((link for link in down + up if link.stamp < np.inf), down + up)
            if reading != self._chains.get(target.label):
                self._chains[target.label] = reading
                self.poses[target.label] = geometry.compose(tree.lookup(fixed_frame, target.frame),
                                                            geometry.oriented(target.pose))
                moved.append(target.label)
        return moved

    def place(self, label: str, pose: Array) -> bool:
        """Says whether the pose was taken. A zero quaternion means no orientation."""
        if not np.isfinite(pose[:3]).all() or (label not in self.poses and len(self.poses) >= MOST_TARGETS):
            return False
        self.poses[label] = np.concatenate([pose[:3], geometry.unit(pose[3:])])
        return True
