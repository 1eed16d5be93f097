"""The arm, gripper and monitor as an `Execution` sees them, over ROS."""

from __future__ import annotations

from geometry_msgs.msg import PoseStamped, WrenchStamped
from rclpy.serialization import deserialize_message
from std_msgs.msg import Empty

from ...core.gripper import JOINT_RANGE, given_range
from ...core.robot_state import ForceSensor
from ...core.transforms import ControllerFrames, MissingTransform
from ...core.types import Array
from ...handover.guard import CommandGuard
from ...io.messages import seconds_of
from ...msg import KeyframeEvent, KeyframeScore
from ...msg import Verdict as VerdictMessage
from ...skill.execution import ErrorCode, Stop
from ...skill.execution.gripping import uses_gripper
from ...skill.execution.robot import MONITOR_SILENCE, MonitorReports
from ...skill.model import ActionModel
from ...skill.options import Limits
from ...skill.runs import RunEvent
from . import conversions, qos
from .actions import Pending
from .base import BaseNode
from .gripper_client import GripperClient
from .heartbeat import join_peers
from .inbox import Inbox
from .inputs import CommandFrames, RobotInputs, targets_file
from .parameters import ExecutorParameters


class RosRobot:
    def __init__(self, node: BaseNode, limits: Limits) -> None:
        self._node, self._options = node, node.settings(ExecutorParameters)
        self._inputs = RobotInputs(node, targets_file(node), limits.object_max_age)
        self.state = state = self._inputs.state
        self.guard = CommandGuard(limits.workspace, limits.max_speed, limits.max_turn_speed, state.arm, node.clock)
        self.wrench = ForceSensor(node.watchdog("wrench", self._inputs.timeout, self._options.use_wrench))
        self.monitor = MonitorReports(node.watchdog("monitor/alive", MONITOR_SILENCE, limits.require_monitor))
        self.peers = join_peers(node, "skill_executor", self._inputs.timeout, "executor/pose")
        self.verdict_message = VerdictMessage()
        self._command_frames, self._frames = CommandFrames(node, self._inputs), ControllerFrames()
        self._commands = node.create_publisher(PoseStamped, "executor/pose", qos.STATE)
        self._events = node.create_publisher(KeyframeEvent, "keyframe_events", qos.EVENTS)
        self._gripper = GripperClient(node, "executor/gripper_cmd")
        self._wrenches = Inbox(node, WrenchStamped, "wrench", qos.LATEST)
        self._names: dict[str, str] = {}
        self._event_stamp = 0.0
        node.create_subscription(Empty, "monitor/alive", lambda _: self.monitor.watchdog.heard(), qos.STATE)
        node.create_subscription(KeyframeScore, "monitor/keyframe_score", self._on_score, qos.EVENTS)
        node.create_subscription(KeyframeScore, "monitor/warning", self._on_warning, qos.EVENTS)
        node.create_subscription(VerdictMessage, "monitor/verdict", self._on_verdict, qos.EVENTS)
        node.every(0.5, lambda: self._gripper.ready)  # takes on the server's type before a goal needs it

    def begin(self, action: ActionModel, skill: str, target: str, run_id: str, moving: bool) -> None:
        """Raises Stop unless this robot is set up as the one that was taught."""
        self._names = {"skill": skill, "target": target, "run_id": run_id}
        self.monitor.begin(run_id)
        self.verdict_message = VerdictMessage(**self._names)
        if not self.state.arm.watchdog.fresh:
            raise Stop(ErrorCode.STALE_INPUT, self.state.arm.watchdog.silence)
        self._check_frames(action)
        if moving and uses_gripper(action.waypoints):
            given = given_range(self.state.world.settings)
            if given and action.gripper and not given.matches(action.gripper):
                raise Stop(
                    ErrorCode.GRIPPER_FAILED,
                    f"the skill was taught with a gripper of {action.gripper}, and the executor's is {given}",
                )
            self.state.gripper.range = given or action.gripper or JOINT_RANGE
            if not self._gripper.ready:
                raise Stop(ErrorCode.GRIPPER_FAILED, f"nothing serves the action {self._gripper.name}")

    def _check_frames(self, action: ActionModel) -> None:
        world, tip = self.state.world, self._inputs.tip
        for what, taught, now, parameter in (
            ("frame", action.frame, world.frame, "fixed_frame"),
            ("tip", action.tip, tip, "ee_tip"),
        ):
            if taught and taught != now:
                raise Stop(
                    ErrorCode.FRAME_MISMATCH,
                    f"the skill was taught with the {what} '{taught}', and the executor has '{now}'; set {parameter}",
                )
        if world.settings.ee_frame and not action.tip:
            raise Stop(
                ErrorCode.FRAME_MISMATCH,
                "the skill does not say which point's poses were taught, and the executor follows "
                f"'{tip}'; if they are the same, learn it again with --tip {tip}",
            )
        try:
            self._frames = self._command_frames.look_up()
        except MissingTransform as error:
            raise Stop(ErrorCode.FRAME_MISMATCH, str(error)) from error

    def update(self) -> None:
        self._inputs.update()
        for raw, _ in self._wrenches.drain():
            message = deserialize_message(raw, WrenchStamped)
            force = message.wrench.force
            self.wrench.add(seconds_of(message.header.stamp), (force.x, force.y, force.z))

    def command(self, pose: Array) -> None:
        self._commands.publish(
            conversions.pose_stamped(self._frames.to_controller(pose), self._node.seconds(), self._command_frames.frame)
        )

    def grip(self, position: float) -> Pending:
        return self._gripper.send(position, self._options.gripper_effort, self.state.gripper.joint)

    def signal(self, event: RunEvent) -> None:
        """Stamped like the hand's poses. No two keyframes share a stamp, or the monitor would take them for one."""
        stamp = self.state.arm.recent[-1][0]
        if event == RunEvent.KEYFRAME:
            stamp = self._event_stamp = max(stamp, self._event_stamp + 1e-3)
        elif event == RunEvent.START:
            self._event_stamp = 0.0
        header = conversions.header(stamp, self.state.world.frame)
        self._events.publish(KeyframeEvent(header=header, event=event.value, **self._names))

    def _on_score(self, message: KeyframeScore) -> None:
        self.monitor.add_score(message.run_id, conversions.score_of(message))

    def _on_warning(self, message: KeyframeScore) -> None:
        self.monitor.add_warning(message.run_id, message.reason)

    def _on_verdict(self, message: VerdictMessage) -> None:
        if self.monitor.add_verdict(message.run_id, conversions.verdict_of(message)):
            self.verdict_message = message
