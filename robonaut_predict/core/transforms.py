"""A small TF resolver, fed from bags and from /tf alike."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from . import geometry
from .errors import InputError, listing
from .freshness import TIME_JUMP
from .types import Array

BUFFER = 3.0
"""Seconds of each link's history that are kept."""
EXTRAPOLATION = 0.25
"""Seconds outside its history for which a moving link's nearest value still serves."""


class Transform(NamedTuple):
    stamp: float
    parent: str
    child: str
    pose: Sequence[float]


Chain = tuple[list[Transform], list[Transform]]
"""The links from two frames up to their nearest common ancestor."""


class MissingTransform(InputError):
    pass


class ControllerFrames(NamedTuple):
    """Between the measured point in the fixed frame, and the point and frame that the controller takes."""

    base: Array | None = None
    """The fixed frame in the controller's; None if they are one."""
    tool: Array | None = None
    """The controller's point as seen from the measured one; None if they are one."""

    def to_controller(self, pose: Array) -> Array:
        pose = pose if self.base is None else geometry.compose(self.base, pose)
        return pose if self.tool is None else geometry.compose(pose, self.tool)

    def from_controller(self, pose: Array) -> Array:
        return ControllerFrames(*(None if part is None else geometry.invert(part) for part in self)).to_controller(pose)


class TransformTree:
    """Keeps a short history of each link, so that a reading is placed as things were at its own time."""

    def __init__(self) -> None:
        self._links: dict[str, list[Transform]] = {}

    def add(self, transform: Transform, static: bool = False) -> bool:
        """Says whether the transform was taken: a broken or outdated one is not."""
        stamp, parent, child, pose = transform
        if not (math.isfinite(sum(pose)) and any(pose[3:])):
            return False
        history = self._links.get(child)
        if not static and history and stamp < history[-1].stamp < math.inf:
            if stamp > history[-1].stamp - TIME_JUMP:
                return False
            self.forget_moving()
        if static or not history or stamp < history[-1].stamp or parent != history[-1].parent:
            self._links[child] = [Transform(math.inf, parent, child, pose) if static else transform]
        elif stamp == history[-1].stamp:
            history[-1] = transform
        else:
            history.append(transform)
            if history[0].stamp < stamp - 1.5 * BUFFER:
                del history[: max(bisect_left(history, (stamp - BUFFER,)) - 1, 0)]
        return True

    def forget_moving(self) -> None:
        self._links = {child: history for child, history in self._links.items() if history[-1].stamp == math.inf}

    def frames(self) -> list[str]:
        return sorted({*self._links, *(history[-1].parent for history in self._links.values())})

    def chain(self, fixed: str, frame: str) -> Chain:
        """With each link's latest value."""
        ups = self.ancestors(fixed), self.ancestors(frame)
        common = next((name for name in ups[1] if name in ups[0]), None)
        if common is None:
            raise MissingTransform(f"no transform from '{fixed}' to '{frame}'; TF has {listing(self.frames(), 30)}")
        a, b = ([self._links[name][-1] for name in up[: up.index(common)]] for up in ups)
        return a, b

    def at(self, chain: Chain, stamp: float) -> Chain:
        """The chain as it was at `stamp`. Zero means the latest, as in tf2."""
        if not stamp:
            return chain
        a, b = ([link if link.stamp in (stamp, math.inf) else self._at(link, stamp) for link in up] for up in chain)
        return a, b

    def lookup(self, fixed: str, frame: str, stamp: float = 0.0) -> Array:
        """The pose of `frame` in `fixed`."""
        return resolve([self.at(self.chain(fixed, frame), stamp)])[0]

    def _at(self, link: Transform, stamp: float) -> Transform:
        history = self._links[link.child]
        after = bisect_left(history, (stamp,))
        if 0 < after < len(history):
            a, b = history[after - 1], history[after]
            ends = np.array([a.pose, b.pose], float)
            ends[:, 3:] = geometry.unit(ends[:, 3:])
            pose = geometry.blend(ends[0], ends[1], (stamp - a.stamp) / (b.stamp - a.stamp))
            return link._replace(stamp=stamp, pose=pose.tolist())
        nearest = history[-1 if after else 0]
        # A link that stands still may be published seldom, or on another clock.
        if abs(nearest.stamp - stamp) > EXTRAPOLATION and any(
            math.dist(other.pose, nearest.pose) > 0.005 for other in history[:: len(history) // 20 + 1]
        ):
            raise MissingTransform(f"TF has no value of the moving frame '{link.child}' at the reading's time")
        return nearest

    def ancestors(self, frame: str) -> list[str]:
        """From the frame itself up to its root."""
        names = [frame]
        while (history := self._links.get(names[-1])) and history[-1].parent not in names:
            names.append(history[-1].parent)
        return names


def first_moving(chain: Chain) -> Transform | None:
    """The moving link that is nearest to the chain's far frame."""
    return next((link for link in chain[1] + chain[0] if link.stamp < math.inf), None)


def resolve(chains: Sequence[Chain]) -> Array:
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
