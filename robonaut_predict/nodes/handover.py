"""The one way to the robot: passes on the commands of either the operator or the executor."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionClient
from sensor_msgs.msg import Joy

from ..action import ExecuteSkill
from ..core import geometry
from ..core.errors import InputError
from ..core.transforms import ControllerFrames, MissingTransform
from ..core.types import Array
from ..handover.arbitration import Offer
from ..handover.control import SharedControl
from ..handover.options import HandoverSettings
from ..io.messages import seconds_of
from ..msg import IntentAlarm, IntentBelief
from ..srv import Confirm
from .support import conversions, qos
from .support.actions import Pending
from .support.base import BaseNode, answer, run_node
from .support.control_display import ControlDisplay
from .support.grip_relay import GripRelay
from .support.heartbeat import join_peers
from .support.inputs import CommandFrames, RobotInputs, targets_file

PERIOD = 0.02
CLOSING_TICKS = 10


class _SkillGoal(Pending):
    def outcome(self) -> tuple[str, bool]:
        if (result := self.result) is None:
            return "the executor is busy", False
        if result.error_code:
            return f"stopped: {result.error_message}", result.error_code != result.CANCELLED
        return conversions.OUTCOMES[result.verdict.verdict], False


class Handover(BaseNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("handover", **options)
        targets = targets_file(self)
        if not targets or not any(target.skill for target in targets):
            raise InputError("the parameter 'targets' must name a targets file with a skill column")
        settings, self._inputs = self.settings(HandoverSettings), RobotInputs(self, ())
        self._frames, state = CommandFrames(self, self._inputs), self._inputs.state
        peers, skills = (
            join_peers(self, "handover", self._inputs.timeout, "command_pose"),
            {t.label: t.skill for t in targets},
        )
        self._control = control = SharedControl(settings, skills, state, peers, self, self.watchdog)

        self._commands = self.create_publisher(PoseStamped, "command_pose", qos.STATE)
        self._skills = ActionClient(self, ExecuteSkill, "execute_skill")
        self._grips = GripRelay(self, control, state.gripper)
        self._display = ControlDisplay(self, control.arbiter, self._skills, state.world)
        self.create_subscription(PoseStamped, "operator/pose", self._on_operator, qos.LATEST)
        self.create_subscription(PoseStamped, "executor/pose", self._on_executor, qos.LATEST)
        self.create_subscription(IntentAlarm, "intent/alarm", self._on_alarm, qos.EVENTS)
        self.create_subscription(
            IntentBelief, "intent/belief", lambda belief: control.predictor.accept(_stamp(belief)), qos.LATEST
        )
        self.create_subscription(Joy, "joy", lambda joy: control.buttons(_stamp(joy), joy.buttons), qos.STREAM)
        self.create_service(
            Confirm,
            "handover/confirm",
            lambda request, response: answer(response, partial(self._request, control.confirm, request.offer_id)),
        )
        self.trigger("handover/abort", partial(self._request, control.abort, "aborted"))
        self.trigger("handover/clutch", partial(self._request, control.clutch))
        self.checks += [self.executor_problem, lambda: control.joystick.problem * control.joystick.can_confirm]
        self.every(PERIOD, self._tick)
        self.every(0.5, lambda: self._grips.ready)  # takes on the server's type before a goal needs it

    def dropped(self) -> Counter[str]:
        return self._inputs.world.dropped

    def close(self) -> None:
        self._request(self._control.abort, "the hand-over is shutting down")
        self._grips.close()
        for _ in range(CLOSING_TICKS):  # brakes the arm, and lets the last messages leave
            time.sleep(PERIOD)
            self._request(self._control.tick)

    def frames(self) -> ControllerFrames:
        return self._frames.look_up()

    def command(self, pose: Array) -> None:
        self._commands.publish(conversions.pose_stamped(pose, self.seconds(), self._frames.frame))

    def executor_problem(self) -> str:
        return "" if self._skills.server_is_ready() else "no skill_executor is running"

    def start_skill(self, offer: Offer) -> _SkillGoal:
        goal = ExecuteSkill.Goal(skill=offer.skill, target=offer.target, run_id=offer.id, join=True)
        return _SkillGoal(self._skills, goal)

    def _request(self, action: Callable[..., Any], *arguments: str) -> Any:
        self._inputs.update()
        return action(*arguments)

    def _on_operator(self, message: PoseStamped) -> None:
        if (pose := self._in_command_frame(message, "operator")) is not None:
            self._control.operator_pose(_stamp(message), pose)

    def _on_executor(self, message: PoseStamped) -> None:
        if (pose := self._in_command_frame(message, "executor")) is not None:
            self._control.executor_pose(_stamp(message), pose)

    def _in_command_frame(self, message: PoseStamped, side: str) -> Array | None:
        """A command is for now, and may be stamped on another clock, so it takes the latest transform."""
        world, frame, wanted = self._inputs.world, message.header.frame_id.lstrip("/"), self._frames.frame
        if (pose := conversions.checked_pose(message.pose)) is None:
            world.drop(f"{side}'s poses that are not finite, or have no orientation")
            return None
        if not frame or frame == wanted:
            return pose
        if wanted:  # or else the arm's first pose will say what the fixed frame is
            self._inputs.follow_tf()
            try:
                return geometry.compose(world.tree.lookup(wanted, frame), pose)
            except MissingTransform:
                world.drop(f"{side}'s poses in the frame '{frame}', which TF does not join to '{wanted}'")
        return None

    def _on_alarm(self, message: IntentAlarm) -> None:
        if message.event == IntentAlarm.RETRACT:
            self._control.arbiter.withdraw(message.target, "the operator turned away")
        else:
            self._control.alarm(message.target, _stamp(message), message.needs_confirmation)

    def _tick(self) -> None:
        self._request(self._control.tick)
        self._grips.tick()
        self._display.update()


def _stamp(message: Any) -> float:
    return seconds_of(message.header.stamp)


def main() -> int:
    return run_node(Handover)
