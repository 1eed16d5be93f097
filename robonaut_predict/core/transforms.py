"""A small TF resolver, fed from bags and from /tf alike."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from . import geometry
from .errors import InputError, listing
from .types import Array

TIME_JUMP = 0.5
"""A stamp this many seconds before the last one means that time started again, as in a looped bag."""


class Transform(NamedTuple):
    stamp: float
    parent: str
    child: str
    pose: Sequence[float]


class MissingTransform(InputError):
    pass


class TransformTree:
    """Keeps each link's latest value. Nothing is interpolated, because nothing may look ahead."""

    def __init__(self) -> None:
        self._links: dict[str, Transform] = {}

    def add(self, transform: Transform, static: bool = False) -> bool:
        """Says whether the transform was taken: a broken or outdated one is not."""
        stamp, parent, child, pose = transform
        if not (math.isfinite(sum(pose)) and any(pose[3:])):
            return False
        old = self._links.get(child)
        if not static and old and stamp < old.stamp < math.inf:
            if stamp > old.stamp - TIME_JUMP:
                return False
            self.forget_moving()
        self._links[child] = Transform(math.inf, parent, child, pose) if static else transform
        return True

    def forget_moving(self) -> None:
        self._links = {child: link for child, link in self._links.items() if link.stamp == math.inf}

    def frames(self) -> list[str]:
        return sorted({*self._links, *(link.parent for link in self._links.values())})

    def chain(self, fixed: str, frame: str) -> tuple[list[Transform], list[Transform]]:
        """The links from `fixed`, and from `frame`, up to their nearest common ancestor."""
        ups = self._ancestors(fixed), self._ancestors(frame)
        common = next((name for name in ups[1] if name in ups[0]), None)
        if common is None:
            raise MissingTransform(f"no transform from '{fixed}' to '{frame}'; TF has {listing(self.frames(), 30)}")
        a, b = ([self._links[name] for name in up[: up.index(common)]] for up in ups)
        return a, b

    def lookup(self, fixed: str, frame: str) -> Array:
        """The pose of `frame` in `fixed`."""
        return resolve([self.chain(fixed, frame)])[0]

    def _ancestors(self, frame: str) -> list[str]:
        names = [frame]
        while (link := self._links.get(names[-1])) and link.parent not in names:
            names.append(link.parent)
        return names


def resolve(chains: Sequence[tuple[list[Transform], list[Transform]]]) -> Array:
    """(N, 7) poses from N chains with the same links."""
    ends = []
    for side in (0, 1):
        links = np.array([[link.pose for link in chain[side]] for chain in chains], float).reshape(len(chains), -1, 7)
        links[..., 3:] = geometry.unit(links[..., 3:])
        pose = links[:, 0] if links.size else np.tile(geometry.IDENTITY, (len(chains), 1))
        for i in range(1, links.shape[1]):
            pose = geometry.compose(links[:, i], pose)
        ends.append(pose)
    return geometry.compose(geometry.invert(ends[0]), ends[1]) if chains[0][0] else ends[1]
