"""The topics that feed a node's `World`."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterable
from operator import itemgetter
from pathlib import Path

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState
from tf2_msgs.msg import TFMessage

from ...core import geometry
from ...core.options import WorldSettings
from ...core.targets import Target
from ...core.transforms import MissingTransform
from ...core.types import Array
from ...core.world import World
from ...io import messages
from ...io.tracks import read_targets
from ...msg import NamedPoses
from . import qos
from .base import BaseNode
from .inbox import Inbox
from .parameters import CommandParameters, InputParameters, TipParameters

_TYPES = {messages.NAMED_POSES: NamedPoses, messages.JOINT_STATE: JointState}


def targets_file(node: BaseNode) -> list[Target] | None:
    path = node.settings(InputParameters).targets
    return read_targets(Path(path).expanduser()) if path else None


class Inputs:
    """/tf is subscribed to only once something needs it, because a robot's is a heavy stream."""

    def __init__(self, node: BaseNode, world: World) -> None:
        self.world, self._node = world, node
        timeout = node.settings(InputParameters).input_timeout
        self.hand = node.watch("/tf" if world.settings.ee_frame else "ee_pose", timeout)
        self.gripper = node.watch("gripper", timeout, required=False)
        self._inboxes = {
            messages.TF_STATIC: Inbox(node, TFMessage, "/tf_static", qos.LATCHED),
            messages.NAMED_POSES: Inbox(node, NamedPoses, "targets", qos.STREAM),
            messages.JOINT_STATE: Inbox(node, JointState, "gripper", qos.STREAM),
        }
        if world.settings.ee_frame or world.targets.tagged:
            self.follow_tf()
        if not world.settings.ee_frame:
            self._inboxes[messages.POSE_STAMPED] = Inbox(node, PoseStamped, "ee_pose", qos.STREAM)
        self._simulated = node.get_parameter("use_sim_time").value

    def follow_tf(self) -> None:
        if messages.TF not in self._inboxes:
            self._inboxes[messages.TF] = Inbox(self._node, TFMessage, "/tf", qos.STREAM)

    def poll(self, changed: Callable[[list[str]], None]) -> None:
        """Delivers what has arrived, in the order it was sent. `changed` follows each message that is no pose."""
        world, poses, gripped = self.world, self.world.poses_seen, self.world.grippers_seen
        waiting = [
            (info["source_timestamp"], kind, raw, info["received_timestamp"])
            for kind, inbox in self._inboxes.items()
            for raw, info in inbox.drain()
        ]
        if not waiting:
            return
        waiting.sort(key=itemgetter(0))
        now = self._node.seconds() if self._simulated else time.time()
        for _, kind, raw, received in waiting:
            moved = messages.deliver(world, kind, raw, now if self._simulated else received / 1e9 or now, _decode)
            if moved is not None:
                changed(moved)
        if world.poses_seen > poses:
            self.hand.heard(world.poses_seen - poses)
        if world.grippers_seen > gripped:
            self.gripper.heard()
        self.hand.detail = world.missing
        if world.wants_tf:
            self.follow_tf()


def _decode(raw: bytes, kind: str) -> object:
    return deserialize_message(raw, _TYPES[kind])


class Senses(Inputs):
    """Inputs with a short memory, for the nodes that teach and move."""

    def __init__(self, node: BaseNode, targets: Iterable[Target] | None) -> None:
        targets = list(targets or ())
        super().__init__(node, World(node.settings(WorldSettings), targets))
        self.tip = (self.world.settings.ee_frame or node.settings(TipParameters).ee_tip).lstrip("/")
        self.recent: deque[tuple[float, Array]] = deque(maxlen=2000)
        """The hand's stamps and poses."""
        self._good = time.monotonic()
        self._readings: dict[str, deque[tuple[float, Array]]] = {}

    def update(self) -> list[tuple[float, Array]]:
        """Gives the hand's new stamps and poses."""
        self.poll(self._note)
        if not self.world.stamps:
            return []
        stamps, poses = self.world.take()
        poses[:, 3:] = geometry.unit(poses[:, 3:])
        usable = np.isfinite(poses).all(1)
        if self.recent:  # a driver that repeats its last message has no news
            usable &= stamps != np.r_[self.recent[-1][0], stamps[:-1]]
        self.world.dropped["poses that are not finite, have no orientation or repeat a stamp"] += int((~usable).sum())
        new = list(zip(stamps[usable].tolist(), poses[usable]))
        if new:
            self.recent.extend(new)
            self._good = time.monotonic()
        return new

    @property
    def age(self) -> float:
        """Seconds since the hand's last usable pose came."""
        return time.monotonic() - self._good

    @property
    def pose(self) -> Array | None:
        """The hand's, if it is fresh."""
        return self.recent[-1][1] if self.recent and self.age <= self.hand.timeout else None

    @property
    def tracked(self) -> list[str]:
        """The targets whose poses come live."""
        return list(self._readings)

    def readings(self, label: str, max_age: float) -> Array:
        """A target's (N, 7) poses of the last half second, or its last three. A file's pose is always fresh."""
        if label not in self.world.targets.poses:
            return np.empty((0, 7))
        if label not in self._readings:
            return self.world.targets.poses[label][None]
        now, history = time.monotonic(), self._readings[label]
        return np.reshape(
            [
                pose
                for i, (heard, pose) in enumerate(history, -len(history))
                if now - heard <= (max_age if i >= -3 else min(max_age, 0.5))
            ],
            (-1, 7),
        )

    def _note(self, labels: list[str]) -> None:
        for label in labels:
            if label in self.world.targets.poses and label not in self.world.targets.unmoving:
                self._readings.setdefault(label, deque(maxlen=100)).append(
                    (time.monotonic(), self.world.targets.poses[label])
                )
            else:
                self._readings.pop(label, None)


class CommandFrames:
    """From the measured point in the fixed frame to the point and frame that the controller takes."""

    def __init__(self, node: BaseNode, senses: Senses) -> None:
        self._senses, self._settings = senses, node.settings(CommandParameters)
        if self._settings.command_frame or self._settings.command_tip:
            senses.follow_tf()

    @property
    def frame(self) -> str:
        return self._settings.command_frame.lstrip("/") or self._senses.world.frame

    def converter(self) -> Callable[[Array], Array]:
        """Looks the transforms up now, once. Raises MissingTransform."""
        world, tip = self._senses.world, self._settings.command_tip.lstrip("/")
        if tip and not self._senses.tip:
            raise MissingTransform("command_tip needs ee_tip, the TF name of the point that ee_pose measures")
        base = world.tree.lookup(self.frame, world.frame)
        tool = world.tree.lookup(self._senses.tip, tip or self._senses.tip)
        return lambda pose: geometry.compose(geometry.compose(base, pose), tool)
