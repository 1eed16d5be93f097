"""Moves the arm through a skill when an action goal asks for it."""

from __future__ import annotations

import time
import uuid
from collections import Counter
from typing import Any

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_msgs.msg import Empty

from ..action import ExecuteSkill
from ..core.errors import listing
from ..io.skill_model import load_skills
from ..msg import Verdict
from ..skill.execution import ErrorCode, Execution, Goal, Stop
from ..skill.options import Limits
from .support import qos
from .support.base import BaseNode, run_node
from .support.markers import BLUE, GREY, Canvas, faded
from .support.parameters import ExecutorParameters, SkillsParameters
from .support.robot import RosRobot

PREVIEW_SHOWN = 10.0
CLOSING = 2.0
"""Seconds for which the arm may be braked at shutdown."""


class SkillExecutor(BaseNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("skill_executor", **options)
        self._limits = self.settings(Limits)
        self._skills = load_skills(self.settings(SkillsParameters).path)
        self._robot = RosRobot(self, self._limits)
        self._canvas = Canvas(self, "executor/markers")
        self._running: tuple[Execution, Any, Future] | None = None
        self._moving = False
        """From when a goal to move is accepted until it has its result."""
        self._shown: tuple[Execution | None, float] = None, 0.0
        self._reported = 0
        self._server = ActionServer(
            self,
            ExecuteSkill,
            "execute_skill",
            self._execute,
            callback_group=ReentrantCallbackGroup(),
            goal_callback=self._admit,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )
        self.create_subscription(Empty, "executor/clear_preview", self._clear_preview, qos.EVENTS)
        self._period = 1 / self.settings(ExecutorParameters).command_rate
        self.every(self._period, self._tick)
        self.every(0.25, self._draw)

    def dropped(self) -> Counter[str]:
        return self._robot.state.world.dropped

    def close(self) -> None:
        if not self._running:
            return
        execution, deadline = self._running[0], time.monotonic() + CLOSING
        execution.stop(Stop(ErrorCode.CANCELLED, "the executor is shutting down"))
        while execution.tick() and execution.braking and time.monotonic() < deadline:
            time.sleep(self._period)
            self._robot.update()
        time.sleep(0.1)  # lets the last command and event leave

    def _admit(self, goal: ExecuteSkill.Goal) -> GoalResponse:
        if self._moving:
            self.get_logger().warning("rejected a goal: another is running")
            return GoalResponse.REJECT
        self._moving = not goal.preview
        return GoalResponse.ACCEPT

    async def _execute(self, handle: Any) -> ExecuteSkill.Result:
        goal, error, verdict = handle.request, None, Verdict()
        try:
            execution = self._begin(goal)
            self._running = execution, handle, (ended := Future())
            self._shown, self._reported = (execution, time.monotonic() + PREVIEW_SHOWN), 0
            await ended
            error, verdict = execution.error, ended.result()
        except Stop as refusal:
            error = refusal
        if not goal.preview:
            self._moving = False
        if error is None:
            judged = verdict.reason != ""  # a preview, or a run without a monitor, has no verdict
            (handle.abort if judged and verdict.verdict != Verdict.SUCCESS else handle.succeed)()
            return ExecuteSkill.Result(verdict=verdict)
        self.get_logger().warning(f"{error.code.name}: {error}")
        if verdict.verdict == Verdict.SUCCESS:
            verdict.verdict = Verdict.UNKNOWN
        (handle.canceled if handle.is_cancel_requested else handle.abort)()
        return ExecuteSkill.Result(error_code=error.code.value, error_message=str(error), verdict=verdict)

    def _begin(self, goal: ExecuteSkill.Goal) -> Execution:
        if self._running:
            if not self._running[0].goal.preview:
                raise Stop(ErrorCode.CANCELLED, "another goal is running")
            self._running[0].stop(Stop(ErrorCode.CANCELLED, "a newer goal took over from this preview"))
            self._end()
        movable = {name: skill.action for name, skill in self._skills.items() if skill.action}
        name = goal.skill or (next(iter(movable)) if len(movable) == 1 else "")
        if name not in movable:
            raise Stop(
                ErrorCode.UNKNOWN_SKILL, f"'{goal.skill}' is not among the skills with a motion: {listing(movable)}"
            )
        action = movable[name]
        if goal.target and not action.target:
            raise Stop(
                ErrorCode.UNKNOWN_SKILL, f"'{name}' was taught without an object's pose, so it cannot act on a target"
            )
        self._robot.update()
        self._robot.begin(
            action, name, goal.target or action.target, goal.run_id or uuid.uuid4().hex[:8], not goal.preview
        )
        return Execution(self._robot, Goal(action, goal.target, goal.preview, goal.join), self._limits)

    def _tick(self) -> None:
        self._robot.update()
        if not self._running:
            return
        execution, handle, _ = self._running
        if handle.is_cancel_requested:
            execution.stop(Stop(ErrorCode.CANCELLED, "the goal was cancelled"))
        if not execution.tick():
            self._end()
        elif execution.reached != self._reported:
            self._reported = execution.reached
            handle.publish_feedback(ExecuteSkill.Feedback(keyframe=execution.reached, keyframes=len(execution.path)))

    def _end(self) -> None:
        assert self._running
        (execution, _, ended), self._running = self._running, None
        if not execution.goal.preview:
            self._shown = None, 0.0
        ended.set_result(self._robot.verdict_message)

    def _clear_preview(self, _: Empty) -> None:
        if not self._moving:
            self._shown = None, 0.0
            self._draw()

    def _draw(self) -> None:
        canvas, (execution, until) = self._canvas, self._shown
        if not canvas.watched:
            return
        if execution and (self._moving or time.monotonic() < until):
            canvas.line(
                "path",
                [way.pose for way in execution.path[max(execution.reached - 1, 0) :]],
                0.006,
                faded(BLUE, 0.6 if execution.goal.preview else 1),
            )
            for i, way in enumerate(execution.path):
                canvas.ball("waypoint", way.pose, 0.014, GREY if i < execution.reached else BLUE)
        canvas.show(self._robot.state.world.frame)


def main() -> int:
    return run_node(SkillExecutor)
