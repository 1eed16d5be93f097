"""The arm, gripper and monitor as an `Execution` sees them, over ROS."""

from __future__ import annotations

import time
from collections.abc import Callable

import numpy as np
from control_msgs.action import GripperCommand
from geometry_msgs.msg import PoseStamped, WrenchStamped
from rclpy.action import ActionClient
from rclpy.serialization import deserialize_message
from std_msgs.msg import Empty

from ...core.transforms import MissingTransform
from ...core.types import Array
from ...msg import KeyframeEvent, KeyframeScore
from ...msg import Verdict as VerdictMessage
from ...skill.execution.motion import Stop, grip_goal, uses_gripper
from ...skill.model import ActionModel
from ...skill.monitor import Score, Verdict
from ...skill.options import Limits
from . import conversions, qos
from .actions import Pending, gripper_goal
from .base import BaseNode
from .inbox import Inbox
from .inputs import CommandFrames, Senses, targets_file
from .parameters import ExecutorParameters

HEARTBEAT_TIMEOUT = 1.5


class RosRobot:
    def __init__(self, node: BaseNode, limits: Limits) -> None:
        self._node, self._limits, self._options = node, limits, node.settings(ExecutorParameters)
        self.senses = Senses(node, targets_file(node))
        self._frames = CommandFrames(node, self.senses)
        self._commands = node.create_publisher(PoseStamped, "executor/pose", qos.STATE)
        self._events = node.create_publisher(KeyframeEvent, "keyframe_events", qos.EVENTS)
        self._gripper = ActionClient(node, GripperCommand, "executor/gripper_cmd")
        self._wrenches = Inbox(node, WrenchStamped, "wrench", qos.LATEST)
        self._wrench = node.watch("wrench", self.senses.hand.timeout, self._options.use_wrench)
        self._force: Array | None = None
        self._monitor = node.watch("monitor/alive", HEARTBEAT_TIMEOUT, limits.require_monitor)
        node.create_subscription(Empty, "monitor/alive", lambda _: self._monitor.heard(), qos.STATE)
        node.create_subscription(KeyframeScore, "monitor/keyframe_score", self._on_score, qos.EVENTS)
        node.create_subscription(VerdictMessage, "monitor/verdict", self._on_verdict, qos.EVENTS)
        self._names: dict[str, str] = {}
        self._convert: Callable[[Array], Array] = np.asarray
        self.scores: list[Score] = []
        self.verdict: Verdict | None = None
        self.verdict_message = VerdictMessage()

    def begin(self, action: ActionModel, skill: str, target: str, run_id: str, moving: bool) -> None:
        """Raises Stop unless this robot is set up as the one that was taught."""
        self._names = {"skill": skill, "target": target, "run_id": run_id}
        self.scores, self.verdict, self.verdict_message = [], None, VerdictMessage(**self._names)
        self.hand()
        for what, taught, now in (
            ("frame", action.frame, self.senses.world.frame),
            ("tip", action.tip, self.senses.tip),
        ):
            if taught and taught != now:
                raise Stop(
                    "FRAME_MISMATCH",
                    f"the skill was taught with the {what} '{taught}', and the executor has "
                    f"'{now}'; set {'fixed_frame' if what == 'frame' else 'ee_tip'}",
                )
        if self.senses.world.settings.ee_frame and not action.tip:
            raise Stop(
                "FRAME_MISMATCH",
                "the skill does not say which point's poses were taught, and the executor follows "
                f"'{self.senses.tip}'; if they are the same, learn it again with --tip {self.senses.tip}",
            )
        try:
            self._convert = self._frames.converter()
        except MissingTransform as error:
            raise Stop("FRAME_MISMATCH", str(error)) from error
        if moving and uses_gripper(action.waypoints):
            if not self._gripper.server_is_ready():
                raise Stop("GRIPPER_FAILED", "nothing serves the action executor/gripper_cmd")
            if 0.1 < (opening := self.senses.world.opening or 0) < (action.waypoints[0].gripper or 0) - 0.15:
                raise Stop("GRIPPER_FAILED", f"the gripper is {opening:.0%} open and may hold something; open it first")

    def update(self) -> None:
        self.senses.update()
        for raw, _ in self._wrenches.drain():
            force = deserialize_message(raw, WrenchStamped).wrench.force
            self._force = np.array([force.x, force.y, force.z])
            self._wrench.heard()

    def now(self) -> float:
        return self._node.seconds() if self._node.get_parameter("use_sim_time").value else time.monotonic()

    def hand(self) -> Array:
        if (pose := self.senses.pose) is None:
            hand = self.senses.hand
            raise Stop("STALE_INPUT", f"no usable pose on {hand.name}" if hand.fresh else hand.silence)
        return pose

    def hand_age(self) -> float:
        return self.senses.age

    def force(self) -> Array | None:
        for watch in (self._wrench, self.senses.gripper):
            if (watch.required or watch.count) and not watch.fresh:
                raise Stop("STALE_INPUT", watch.silence)
        return self._force

    def readings(self, target: str, tracked: bool) -> Array:
        if tracked and target not in self.senses.tracked:
            return np.empty((0, 7))
        return self.senses.readings(target, self._limits.object_max_age)

    def monitored(self) -> bool:
        return self._monitor.fresh

    def command(self, pose: Array) -> None:
        self._commands.publish(conversions.pose_stamped(self._convert(pose), self._node.seconds(), self._frames.frame))

    def grip(self, opening: float) -> Callable[[], bool]:
        world = self.senses.world
        goal = Pending(
            self._gripper,
            gripper_goal(world.settings.gripper_position(grip_goal(opening)), self._options.gripper_effort),
        )

        def done() -> bool:
            """Many drivers abort a goal when the fingers stall on the object, which is a grasp."""
            if goal.done and not (goal.succeeded or (goal.result and goal.result.stalled and opening < 0.9)):
                raise Stop("GRIPPER_FAILED", f"the gripper {'aborted' if goal.result else 'rejected'} its goal")
            return goal.done

        return done

    def signal(self, event: str) -> None:
        """Stamped like the hand's poses, which is the clock that the recorder matched images to."""
        self._events.publish(
            KeyframeEvent(
                header=conversions.header(self.senses.recent[-1][0], self.senses.world.frame),
                event=getattr(KeyframeEvent, event),
                **self._names,
            )
        )

    def _on_score(self, message: KeyframeScore) -> None:
        if message.run_id == self._names.get("run_id"):
            self.scores.append(Score(message.keyframe, message.step, message.deviation, message.reason))

    def _on_verdict(self, message: VerdictMessage) -> None:
        if message.run_id == self._names.get("run_id"):
            self.verdict_message = message
            self.verdict = Verdict(conversions.VERDICT_NAMES[message.verdict], message.reason, message.keyframe)
