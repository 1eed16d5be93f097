"""The one way to the robot: passes on the commands of either the operator or the executor."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionClient
from sensor_msgs.msg import Joy

from ..action import ExecuteSkill
from ..core import geometry
from ..core.errors import InputError, Refused
from ..core.transforms import MissingTransform
from ..core.types import Array
from ..handover.arbitration import EXECUTOR, HOLD, JUMP, Arbiter, HandoverSettings
from ..io.messages import seconds_of
from ..msg import IntentAlarm, IntentBelief
from ..skill.execution.motion import may_hold
from ..srv import Confirm
from .support import conversions, qos
from .support.actions import Pending
from .support.base import BaseNode, answer, run
from .support.control_display import ControlDisplay
from .support.grip_relay import GripRelay
from .support.inputs import CommandFrames, Senses, targets_file

EXECUTOR_SILENCE = 7.0
"""Seconds without a pose from the executor after which it is given up; it may wait 5 s for the monitor."""
NO_EXECUTOR = "no skill_executor is running"


class Handover(BaseNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("handover", **options)
        self._settings, targets = self.settings(HandoverSettings), targets_file(self)
        if not targets or not any(target.skill for target in targets):
            raise InputError("the parameter 'targets' must name a targets file with a skill column")
        self._arbiter = Arbiter(self._settings, {target.label: target.skill for target in targets})
        self._senses = Senses(self, ())
        self._frames = CommandFrames(self, self._senses)
        self._operator = self.watch("operator/pose", self._settings.operator_timeout)
        self._predictor = self.watch("intent/belief", 2.0)
        self._joystick = self.watch("joy", self._settings.operator_timeout, self._settings.hold_button >= 0)
        self._pressed: set[int] | None = None
        self._goal: Pending | None = None
        self._executor_heard = 0.0
        self._streamed: Array | None = None

        self._commands = self.create_publisher(PoseStamped, "command_pose", qos.STATE)
        self._skills = ActionClient(self, ExecuteSkill, "execute_skill")
        self._grips = GripRelay(self, self._arbiter)
        self._display = ControlDisplay(self, self._arbiter, self._skills, self._senses.world)
        self.create_subscription(PoseStamped, "operator/pose", self._on_operator, qos.LATEST)
        self.create_subscription(PoseStamped, "executor/pose", self._on_executor, qos.LATEST)
        self.create_subscription(IntentAlarm, "intent/alarm", self._on_alarm, qos.EVENTS)
        self.create_subscription(IntentBelief, "intent/belief", lambda _: self._predictor.heard(), qos.LATEST)
        self.create_subscription(Joy, "joy", self._on_joy, qos.STREAM)
        self.create_service(
            Confirm,
            "handover/confirm",
            lambda request, response: answer(response, partial(self._confirm, request.offer_id)),
        )
        self.trigger("handover/abort", partial(self._abort, "aborted"))
        self.trigger("handover/clutch", self._clutch)
        self.every(0.02, self._tick)

    def dropped(self) -> Counter[str]:
        return self._senses.world.dropped

    def problems(self) -> Iterator[tuple[object, str]]:
        yield from super().problems()
        if not self._skills.server_is_ready():
            yield "executor", NO_EXECUTOR

    def close(self) -> None:
        self._abort("the hand-over is shutting down")
        time.sleep(0.1)

    def _arm(self) -> Array | None:
        """The measured pose in the controller's terms, if it is fresh."""
        try:
            return None if self._senses.pose is None else self._frames.converter()(self._senses.pose)
        except MissingTransform as error:
            self._senses.world.drop(f"the arm's poses: {error}")
            return None

    def _command(self, pose: Array) -> None:
        self._commands.publish(conversions.pose_stamped(pose, self.seconds(), self._frames.frame))

    def _on_operator(self, message: PoseStamped) -> None:
        world, frame = self._senses.world, message.header.frame_id.lstrip("/")
        if (pose := conversions.checked_pose(message.pose)) is None:
            world.drop("operator's poses that are not finite, or have no orientation")
            return
        if not self._frames.frame and not self._senses.hand.count:
            return
        if frame and frame != self._frames.frame:
            self._senses.follow_tf()
            try:
                pose = geometry.compose(world.tree.lookup(self._frames.frame, frame), pose)
            except MissingTransform:
                world.drop(f"operator's poses in the frame '{frame}', which TF does not join to '{self._frames.frame}'")
                return
        self._operator.heard()
        command = self._arbiter.operator_pose(
            pose,
            seconds_of(message.header.stamp),
            time.monotonic(),
            self._arm() if self._arbiter.driver == HOLD else None,
        )
        if command is not None:
            self._command(command)

    def _on_executor(self, message: PoseStamped) -> None:
        if self._arbiter.driver == EXECUTOR:
            if self._broke_off():  # a pose that comes after a gap must not restart the arm
                return
            if (pose := conversions.checked_pose(message.pose)) is not None:
                self._executor_heard, self._streamed = time.monotonic(), pose
                self._commands.publish(message)

    def _broke_off(self) -> bool:
        return self._streamed is not None and time.monotonic() - self._executor_heard > self._senses.hand.timeout

    def _on_alarm(self, message: IntentAlarm) -> None:
        arbiter, recent = self._arbiter, self._senses.recent
        if message.event == IntentAlarm.RETRACT:
            arbiter.withdraw(message.target, "the operator turned away")
        else:
            arbiter.alarm(
                message.target, seconds_of(message.header.stamp), recent[-1][0] if recent else -1e9, time.monotonic()
            )
            if arbiter.offer and not self._settings.require_confirmation:
                self._try(partial(self._confirm, arbiter.offer.id))

    def _on_joy(self, message: Joy) -> None:
        """A button counts when it goes down; one that was down at the first message does not."""
        pressed, settings = {i for i, down in enumerate(message.buttons) if down}, self._settings
        new = pressed - self._pressed if self._pressed is not None else set()
        self._pressed = pressed
        self._joystick.heard()
        if settings.abort_button in pressed:
            self._abort("aborted")
        elif settings.confirm_button in new:
            self._try(
                partial(self._confirm, self._arbiter.seen_offer(seconds_of(message.header.stamp), time.monotonic()))
            )
        elif settings.clutch_button in new:
            self._try(self._clutch)

    def _try(self, action: Callable[[], str]) -> None:
        try:
            action()
        except Refused as refusal:
            self._arbiter.message = f"refused: {refusal}"

    def _held(self) -> bool:
        button = self._settings.hold_button
        return button < 0 or (self._joystick.fresh and button in (self._pressed or ()))

    def _confirm(self, offer_id: str) -> str:
        if not self._skills.server_is_ready():
            raise Refused(NO_EXECUTOR)
        if not self._held():
            raise Refused("the hold-to-run button is not held")
        offer = self._arbiter.confirm(offer_id, time.monotonic())
        self._goal = Pending(
            self._skills, ExecuteSkill.Goal(skill=offer.skill, target=offer.target, run_id=offer.id, join=True)
        )
        self._executor_heard, self._streamed = time.monotonic(), None
        return self._arbiter.message

    def _abort(self, why: str) -> str:
        """Stops the arm from here, since the executor may be the one that failed."""
        if self._arbiter.driver == EXECUTOR and self._streamed is not None:
            self._senses.update()
            if (arm := self._arm()) is not None and may_hold(arm, self._senses.age, self._streamed, JUMP):
                self._command(arm)
        if self._goal:
            self._goal.cancel()
        self._arbiter.abort(why)
        return self._arbiter.message

    def _clutch(self) -> str:
        self._senses.update()
        self._arbiter.clutch(time.monotonic(), self._arm())
        return self._arbiter.message

    def _tick(self) -> None:
        arbiter, now = self._arbiter, time.monotonic()
        self._senses.update()
        arbiter.tick(now)
        if arbiter.offer and not self._predictor.fresh and now - arbiter.offer.made > 0.5:
            arbiter.withdraw(arbiter.offer.target, "the predictor has gone silent")
        if self._goal and self._goal.done:
            result = self._goal.result
            arbiter.finished(
                _outcome(result), bool(result and result.error_code not in (result.NONE, result.CANCELLED))
            )
            self._goal = None
        elif self._goal and now - self._executor_heard > EXECUTOR_SILENCE:
            self._abort("the executor has gone silent")
            arbiter.finished("")
            self._goal = None
        elif arbiter.driver == EXECUTOR and (why := self._reason_to_stop()):
            self._abort(why)
        self._display.update()

    def _reason_to_stop(self) -> str:
        if self._broke_off():
            return "the executor's poses stopped"
        if 0 < self._settings.link_timeout < min(self._operator.quiet, self._joystick.quiet):
            return "nothing is heard from the operator"
        return "" if self._held() else "the hold-to-run button was released"


def _outcome(result: ExecuteSkill.Result | None) -> str:
    if result is None:
        return "the executor is busy"
    return (
        f"stopped: {result.error_message}" if result.error_code else conversions.VERDICT_NAMES[result.verdict.verdict]
    )


def main() -> int:
    return run(Handover)
