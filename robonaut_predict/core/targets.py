"""The things that can be reached for, and where they are now."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from . import geometry
from .freshness import TIME_JUMP
from .transforms import MissingTransform, TransformTree, first_moving, resolve
from .types import Array, ArrayWithNaN, TextEnum

MAX_TARGETS = 256


class TargetKind(TextEnum):
    """When a target is predicted."""

    PICK = "pick"
    """Reached for with an empty hand."""
    PLACE = "place"
    """Reached for with something in the hand."""


@dataclass(frozen=True, eq=False)
class Target:
    """Something that can be reached for. `skill` is what the hand-over offers on an alarm for it."""

    label: str
    pose: ArrayWithNaN
    """(7,); an offset in `frame` if that is given."""
    frame: str = ""
    skill: str = ""
    kind: TargetKind = TargetKind.PICK


class TargetPlaces:
    """Starts from a targets file, then follows TF and named poses. A hidden target keeps its last place."""

    def __init__(self, targets: Iterable[Target]) -> None:
        targets = list(targets)
        self.tagged = [target for target in targets if target.frame]
        self.poses = {target.label: target.pose for target in targets if not target.frame}
        self.kinds = {target.label: target.kind for target in targets}
        self.priors: dict[str, float] = {}
        self.done: set[str] = set()
        """What a task program has said of the targets. It holds until it says otherwise, wherever they are seen."""
        self.revision = 0
        """How often it has spoken."""
        self.stamps: dict[str, float] = {}
        """Of each target's last reading; zero if it had none."""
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
                chain = tree.chain(fixed_frame, target.frame)
                link = first_moving(chain)
                if (link or chain) == self._chains.get(target.label):
                    continue
                stamp = link.stamp if link else 0.0
                origin = resolve([tree.at(chain, stamp)])[0]
            except MissingTransform:
                continue
            if not link:
                self.unmoving.add(target.label)
            self._chains[target.label], self.stamps[target.label] = link or chain, stamp
            self.poses[target.label] = geometry.compose(origin, geometry.oriented(target.pose))
            moved.append(target.label)
        return moved

    def describe(
        self, names: Sequence[str], kinds: Sequence[str], priors: Sequence[float], done: Sequence[bool]
    ) -> None:
        """Takes a TargetStates message, in which an empty list changes nothing. Raises ValueError."""
        if any(len(values) not in (0, len(names)) for values in (kinds, priors, done)):
            raise ValueError("lists that are neither empty nor as long as names")
        if not all(0 <= prior < np.inf for prior in priors):
            raise ValueError("a prior that is negative or not finite")
        if not {kind.lower() for kind in kinds} <= {*TargetKind}:
            raise ValueError("a kind that is neither pick nor place")
        if len({*names, *self.kinds, *self.priors, *self.done}) > 16 * MAX_TARGETS:
            raise ValueError("too many names")
        self.revision += 1
        self.kinds |= {name: TargetKind(kind.lower()) for name, kind in zip(names, kinds)}
        self.priors |= zip(names, priors)
        for name, finished in zip(names, done):
            (self.done.add if finished else self.done.discard)(name)

    def place(self, label: str, pose: Array, stamp: float) -> bool:
        """Says whether the pose was taken. A zero or NaN quaternion means no orientation."""
        if not np.isfinite(pose[:3]).all() or (label not in self.poses and len(self.poses) >= MAX_TARGETS):
            return False
        if 0 < self.stamps.get(label, 0.0) - stamp < TIME_JUMP:
            return False
        if label in self.poses and geometry.placeholders(pose[None], self.poses[label])[0]:
            return False
        self.poses[label], self.stamps[label] = np.concatenate([pose[:3], geometry.unit(pose[3:])]), stamp
        return True
