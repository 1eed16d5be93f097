"""Where the hand and the targets are, in one fixed frame. Nodes and bags feed it the same way."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from . import geometry
from .errors import InputError
from .identities import Identities, Seen
from .options import WorldSettings
from .targets import Target, TargetPlaces
from .transforms import Chain, MissingTransform, Transform, TransformTree, first_moving, resolve
from .types import Array


class GripperReading(NamedTuple):
    joint: str
    stamp: float
    position: float


GAZE_AGE = 0.25
"""Seconds of poses after which a gaze counts as lost."""


class Readings:
    """Slow readings beside the hand's poses. Each holds from the next pose on, for `max_age` of the poses' time."""

    def __init__(self, max_age: float = math.inf) -> None:
        self._max_age = max_age
        self._values: dict[int, Any] = {}
        self._since: float | None = None
        """The stamp from which the reading that is carried over from the last poses has held."""

    def note(self, row: int, value: Array | float) -> None:
        """`row` is the number of poses that wait to be taken."""
        self._values[row] = value
        self._since = self._since if row else None

    def take(self, times: Array) -> Array | None:
        """One for each of these poses, or NaN; None if there never was one."""
        if not (self._values and len(times)):
            return None
        rows, values = np.array(list(self._values)), np.array(list(self._values.values()))
        since = times.take(rows, mode="clip")
        if self._since is not None:
            since[0] = self._since
        which = np.searchsorted(rows, np.arange(len(times)), "right") - 1
        taken = values[which]
        taken[(which < 0) | (np.abs(times - since[which]) > self._max_age)] = np.nan
        self._values, self._since = {0: values[-1]}, since[-1] if rows[-1] < len(times) else None
        return taken


class World:
    """Hand poses queue up until `take`. What cannot be used is counted in `dropped`, under its reason.

    An empty frame_id means the fixed frame. Another frame needs TF. A zero stamp is time zero at the
    start of a stream, the time of receipt while all stamps are zero, and dropped among real stamps.
    """

    def __init__(self, settings: WorldSettings, targets: Iterable[Target] = (), frame: str = "") -> None:
        self.settings = settings
        self.frame = (settings.fixed_frame or frame).lstrip("/")
        self._ee_frame = settings.ee_frame.lstrip("/")
        if self._ee_frame and not self.frame:
            raise InputError(f"following the TF frame '{self._ee_frame}' needs a fixed frame too")
        self.tree, self.targets = TransformTree(), TargetPlaces(targets)
        self._identities = Identities(self.targets)
        self.dropped: Counter[str] = Counter()
        self.gripper: GripperReading | None = None
        self.gaze = Readings(GAZE_AGE)
        self.drivers: set[str] = set()
        """The kinds of message by which the executor is known to drive now."""
        self.markers: dict[tuple[str, int], str] = {}
        """The label of each marker that is shown, by its namespace and id."""
        self.joint_names: Sequence[str] = ()
        """Those of the last message that lacked the gripper's joint."""
        self.missing = ""
        """Why the hand's TF frame cannot be followed, while it cannot."""
        self.wants_tf = False
        """Whether something has come in another frame than the fixed one."""
        self.poses_seen = 0
        self.delay = math.inf
        """The least time from a pose's stamp to its receipt."""
        self.stamps: list[float] = []
        self._queue: list[Sequence[float] | Chain] = []
        self._last_stamp: float | None = None
        self._last_link: Transform | None = None
        self._early: tuple[str, Seen, float, Iterable[str], float | None] = "", {}, 0.0, (), None

    def pose(self, stamp: float | None, received: float, frame: str, pose: Sequence[float]) -> list[str] | None:
        """`stamp` is None for a message without a header. The first pose names the targets that it lets be placed."""
        last = self._last_stamp
        if stamp == 0 and last:
            self.dropped["poses with a zero stamp"] += 1
            return None
        self._last_stamp = stamp
        if stamp is None or stamp == last == 0:
            stamp = received
        if received - stamp < self.delay:
            self.delay = received - stamp
        placed = None
        if not self.frame and self._early[0] + frame:
            self.frame = frame or self._early[0]
            placed = self.named_poses(*self._early) + self.targets.follow(self.tree, self.frame)
        entry: Sequence[float] | Chain = pose
        if frame and frame != self.frame:
            self.wants_tf = True
            try:
                up, down = self.tree.at(self.tree.chain(self.frame, frame), self._last_stamp or 0.0)
            except MissingTransform:
                self.drop(f"poses in the frame '{frame}', which TF does not join to '{self.frame}' at their time")
                return None
            entry = up, [Transform(stamp, frame, "", pose), *down]
        self._enqueue(stamp, entry)
        return placed

    def transforms(self, transforms: Iterable[Transform], static: bool) -> list[str]:
        """Names the targets that moved. The hand is sampled whenever its nearest moving link is."""
        for transform in transforms:
            if not self.tree.add(transform, static):
                self.dropped["transforms that are broken or out of order"] += 1
        if self._ee_frame:
            try:
                link = first_moving(chain := self.tree.chain(self.frame, self._ee_frame))
                self.missing = "" if link else f"no link between '{self.frame}' and '{self._ee_frame}' moves"
                if link and link is not self._last_link:
                    self._last_link = link
                    self._enqueue(link.stamp, self.tree.at(chain, link.stamp))
            except MissingTransform as error:
                self.missing = str(error)
        return self.targets.follow(self.tree, self.frame) if self.frame else []

    def named_poses(
        self, frame: str, poses: Seen, stamp: float = 0.0, removed: Iterable[str] = (), listed_at: float | None = None
    ) -> list[str]:
        """Names the targets that moved, came or went. `listed_at` is the time of receipt of a detector's list, which
        does not say what is gone."""
        changed = [label for label in removed if self.targets.poses.pop(label, None) is not None]
        if frame and frame != self.frame:
            if not self.frame:  # the first pose will say what the fixed frame is
                self._early = frame, poses, stamp, (), listed_at
                return changed
            self.wants_tf = True
            try:
                origin = self.tree.lookup(self.frame, frame, stamp)
            except MissingTransform:
                self.drop(f"targets in the frame '{frame}', which TF does not join to '{self.frame}' at their time")
                return changed
            # A detector reports what it does not see at its own origin.
            poses = {
                key: geometry.compose(origin, pose) if pose[:3].any() else np.full(7, np.nan)
                for key, pose in poses.items()
            }
        if listed_at is not None:
            poses = self._identities.label(poses, listed_at)
            changed += self.named_poses("", {}, removed=self._identities.gone(listed_at))
        placed = [label for label, pose in poses.items() if self.targets.place(label, pose, stamp)]
        self.dropped["targets that are not finite, at the origin, out of order or too many"] += len(poses) - len(placed)
        return changed + placed

    def look(self, stamp: float, frame: str, pose: Array) -> None:
        """The operator's gaze, along the x axis of `pose`."""
        if frame and self.frame and frame != self.frame:
            self.wants_tf = True
            try:
                pose = geometry.compose(self.tree.lookup(self.frame, frame, stamp), pose)
            except MissingTransform:
                self.drop(f"gaze in the frame '{frame}', which TF does not join to '{self.frame}' at its time")
                return
        self.gaze.note(len(self.stamps), np.append(pose[:3], geometry.matrix(geometry.unit(pose[3:]))[:, 0]))

    def joints(self, stamp: float, names: Sequence[str], positions: Sequence[float]) -> None:
        wanted = self.settings.gripper_joint
        for name, position in zip(names, positions):
            if name == wanted or (not wanted and (len(names) == 1 or "finger" in name or "gripper" in name)):
                if math.isfinite(position):
                    self.gripper = GripperReading(name, stamp, position)
                return
        self.joint_names = names

    def drop(self, reason: str) -> None:
        """Counts under a reason that may quote the input, of which only so many are kept apart."""
        self.dropped[reason if reason in self.dropped or len(self.dropped) < 30 else "other messages"] += 1

    def _enqueue(self, stamp: float, entry: Sequence[float] | Chain) -> None:
        self.stamps.append(stamp)
        self._queue.append(entry)
        self.poses_seen += 1

    def take(self) -> tuple[Array, Array]:
        """The (N,) stamps and (N, 7) poses of the hand since the last call."""
        stamps, queue, self.stamps, self._queue = self.stamps, self._queue, [], []
        parts: list[Array] = [np.empty((0, 7))]
        for links, entries in groupby(queue, _links):
            group: list[Any] = list(entries)
            parts.append(resolve(group) if links else np.array(group))
        return np.array(stamps, float), np.concatenate(parts)


def _links(entry: Sequence[float] | Chain) -> tuple[int, ...]:
    return tuple(map(len, entry)) if len(entry) == 2 else ()  # type: ignore[arg-type]
