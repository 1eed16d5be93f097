"""The topics that feed a node's `World`."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from operator import itemgetter
from pathlib import Path

from geometry_msgs.msg import PoseStamped
from tf2_msgs.msg import TFMessage

from ...core.options import WorldSettings
from ...core.robot_state import RobotState
from ...core.targets import Target
from ...core.transforms import ControllerFrames, MissingTransform
from ...core.world import World
from ...io import messages
from ...io.targets import read_targets
from ...msg import ControlState, KeyframeEvent
from . import qos
from .base import BaseNode
from .inbox import Inbox, decode
from .parameters import CommandParameters, InputParameters, TipParameters


def targets_file(node: BaseNode) -> list[Target] | None:
    path = node.settings(InputParameters).targets
    return read_targets(Path(path).expanduser(), may_be_empty=True) if path else None


class Inputs:
    """/tf is subscribed to only once something needs it, because a robot's is a heavy stream."""

    def __init__(self, node: BaseNode, world: World, latched: bool = False) -> None:
        """`latched` also takes targets that were published before this node began. A node that moves must not."""
        self.world, self._node = world, node
        self.timeout = node.settings(InputParameters).input_timeout
        self._inboxes = {messages.TF_STATIC: Inbox(node, TFMessage, "/tf_static", qos.LATCHED)}
        self._following = [
            node.following(messages.TARGETS, "targets", qos.latched_or(qos.STREAM) if latched else qos.stream),
            node.following(messages.GRIPPERS, "gripper", qos.stream),
        ]
        if world.settings.ee_frame or world.targets.tagged:
            self.follow_tf()
        if not world.settings.ee_frame:
            self._following.append(node.following(messages.POSES, "ee_pose", qos.stream))

    def follow_tf(self) -> None:
        if messages.TF not in self._inboxes:
            self._inboxes[messages.TF] = Inbox(self._node, TFMessage, "/tf", qos.STREAM)

    def follow_task(self) -> None:
        """The predictor's further inputs: the gaze, a task program's word, and whether the executor drives."""
        node = self._node
        self._following.append(node.following([messages.TARGET_STATES], "target_states", qos.latched_or(qos.EVENTS)))
        self._inboxes |= {
            messages.GAZE: Inbox(node, PoseStamped, "gaze", qos.STREAM),
            messages.KEYFRAME_EVENT: Inbox(node, KeyframeEvent, "keyframe_events", qos.EVENTS),
            messages.CONTROL_STATE: Inbox(node, ControlState, "handover/state", qos.EVENTS),
        }

    def poll(self, changed: Callable[[list[str]], None]) -> None:
        """Delivers what has arrived, in the order it was sent. `changed` follows each message that is no pose."""
        world, simulated = self.world, self._node.clock.simulated
        waiting = [
            (info["source_timestamp"], kind, raw, info["received_timestamp"])
            for kind, inbox in (*self._inboxes.items(), *((inbox.type, inbox) for inbox in self._following))
            for raw, info in inbox.drain()
        ]
        for inbox in self._following:
            inbox.follow()
        if not waiting:
            return
        waiting.sort(key=itemgetter(0))
        now = (simulated or time.time)()
        for _, kind, raw, received in waiting:
            moved = messages.deliver(world, kind, raw, now if simulated else received / 1e9 or now, decode)
            if moved is not None:
                changed(moved)
        if world.wants_tf:
            self.follow_tf()


class RobotInputs(Inputs):
    """Inputs that are judged into a `RobotState`, for the nodes that teach and move."""

    def __init__(
        self, node: BaseNode, targets: Iterable[Target] | None, object_max_age: float = 1.0, strict: bool = True
    ) -> None:
        super().__init__(node, World(node.settings(WorldSettings), targets or ()))
        self.tip = (self.world.settings.ee_frame or node.settings(TipParameters).ee_tip).lstrip("/")
        self.state = RobotState(
            self.world,
            node.clock,
            lambda topic, required: node.watchdog(topic, self.timeout, required, strict),
            object_max_age,
            strict,
        )

    def update(self) -> list[tuple[float, list[float]]]:
        """Gives the hand's new stamps and poses."""
        self.poll(self.state.note)
        return self.state.update()


class CommandFrames:
    """From the measured point in the fixed frame to the point and frame that the controller takes."""

    def __init__(self, node: BaseNode, inputs: RobotInputs) -> None:
        self._inputs, self._settings = inputs, node.settings(CommandParameters)
        if self._settings.command_frame or self._settings.command_tip:
            inputs.follow_tf()

    @property
    def frame(self) -> str:
        return self._settings.command_frame.lstrip("/") or self._inputs.world.frame

    def look_up(self) -> ControllerFrames:
        """The transforms as they are now. Raises MissingTransform."""
        world, measured, tip = self._inputs.world, self._inputs.tip, self._settings.command_tip.lstrip("/")
        if tip and not measured:
            raise MissingTransform("command_tip needs ee_tip, the TF name of the point that ee_pose measures")
        return ControllerFrames(
            None if self.frame == world.frame else world.tree.lookup(self.frame, world.frame),
            None if tip in ("", measured) else world.tree.lookup(measured, tip),
        )
