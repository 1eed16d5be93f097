"""`SkillClient`: runs skills and asks for verdicts from a plain Python script."""

from __future__ import annotations

import uuid
from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple

import rclpy
from rclpy.action import ActionClient
from std_msgs.msg import Empty

from ..action import ExecuteSkill
from ..core.errors import Refused
from ..msg import KeyframeEvent, KeyframeScore
from ..msg import Verdict as VerdictMessage
from ..skill.execution import ErrorCode
from ..skill.execution.execution import SETTLE
from ..skill.runs import RunEvent
from ..skill.verdicts import Outcome, Score, Verdict
from .support import conversions, qos
from .support.actions import Pending
from .support.client import Client, ros

__all__ = ["ErrorCode", "Outcome", "Refused", "SkillClient", "SkillResult"]


class SkillResult(NamedTuple):
    """How an execution ended."""

    error: ErrorCode
    """NONE if it ran to its end."""
    message: str
    """For a person: why it was refused or stopped, or else the verdict's reason."""
    verdict: Verdict
    """Unknown unless the monitor gave one."""

    @property
    def succeeded(self) -> bool:
        """Whether it ran to its end, and the monitor saw that it worked."""
        return self.error == ErrorCode.NONE and self.verdict.verdict == Outcome.SUCCESS


class SkillClient(ExitStack):
    """Talks to `skill_executor` and `execution_monitor`. Its calls block, and need no spinning.

    To run a skill, with `execute.launch.py`:

        with SkillClient() as skills:
            print(skills.execute("close_box").succeeded)

    To have your own controller's motion judged, with `monitor.launch.py`:

        with SkillClient() as skills:
            skills.start("close_box")
            for pose in poses:
                move_to(pose)
                skills.keyframe()
            print(skills.verdict())

    Leaving the block, also by an exception or Ctrl-C, cancels an execution and aborts a run that are under way.
    It calls `rclpy.init` unless you have.

    Args:
        namespace: that of the nodes.
        timeout: seconds to wait for a node to appear or answer, after which a call raises Refused.
    """

    def __init__(self, namespace: str = "", *, timeout: float = 10.0) -> None:
        super().__init__()
        if not rclpy.ok():
            self.enter_context(ros())
        self._node, self._timeout = Client(f"skill_client_{uuid.uuid4().hex[:4]}", namespace), timeout
        self._action = ActionClient(self._node, ExecuteSkill, "execute_skill")
        self._events = self._node.create_publisher(KeyframeEvent, "keyframe_events", qos.EVENTS)
        self._node.create_subscription(Empty, "monitor/alive", self._on_alive, qos.STATE)
        self._node.create_subscription(KeyframeScore, "monitor/keyframe_score", self._on_score, qos.EVENTS)
        self._node.create_subscription(VerdictMessage, "monitor/verdict", self._on_verdict, qos.EVENTS)
        self._goal: Pending | None = None
        self._run: dict[str, str] = {}
        self._scores: dict[int, Score] = {}
        self._verdict: Verdict | None = None
        self._keyframes = self._heartbeats = 0
        for step in (
            self._node.destroy_node,
            self._action.destroy,
            self._node.spinner.shutdown,
            self.abort,
            self.cancel,
        ):
            self.callback(step)

    def execute(self, skill: str = "", target: str = "", preview: bool = False) -> SkillResult:
        """Runs a skill to its end. **This moves the arm**, unless it is a `preview`, which checks and draws the path.

        `skill` may be empty if the executor has only one. `target` is the object to act on; empty takes the taught one.
        """
        self.send(skill, target, preview)
        return self.result()

    def send(self, skill: str = "", target: str = "", preview: bool = False) -> None:
        """As `execute`, but returns once the executor has taken the goal. Then use `done`, `cancel` and `result`."""
        if self._goal and not self.done():
            raise Refused("an execution is under way; cancel it, or wait for its result")
        self._wait(self._action.server_is_ready, "no skill_executor is running")
        self._goal = goal = Pending(self._action, ExecuteSkill.Goal(skill=skill, target=target, preview=preview))
        self._wait(lambda: goal.accepted or goal.done, "the skill_executor did not answer")
        if not goal.accepted:
            raise Refused("the skill_executor is busy with another goal")

    def done(self) -> bool:
        """Whether the execution has ended. Waits up to a tenth of a second, so it can be a loop's condition."""
        goal = self._goal
        return goal is None or self._node.wait(lambda: goal.done, 0.1)

    def cancel(self) -> None:
        """Stops the execution, if there is one, and waits until the executor says that it has."""
        if goal := self._goal:
            goal.cancel()
            self._node.wait(lambda: goal.done, self._timeout)

    def result(self) -> SkillResult:
        """Waits for the execution to end. Ctrl-C cancels it."""
        if not (self._goal and self._goal.accepted):
            raise Refused("no skill has been sent")
        try:
            while not self.done():
                if not self._action.server_is_ready() and not self.done():
                    raise Refused("the skill_executor ended without a result")
        finally:
            if not self._goal.done and self._action.server_is_ready():
                self.cancel()
        result = self._goal.result
        verdict = conversions.verdict_of(result.verdict)
        return SkillResult(ErrorCode(result.error_code), result.error_message or verdict.reason, verdict)

    def start(self, skill: str = "", target: str = "") -> Score:
        """Begins a run that you move yourself, and scores its first keyframe. Call it before anything has moved.

        If the score has a `reason`, the initial conditions do not hold, and the verdict will be no success.
        """
        self.abort()
        heard = self._heartbeats + 2  # the first may have waited in the queue
        self._wait(
            lambda: self._heartbeats >= heard and self._events.get_subscription_count(),
            "no execution_monitor is running",
        )
        self._run = {"skill": skill, "target": target, "run_id": uuid.uuid4().hex[:8]}
        self._scores, self._verdict, self._keyframes = {}, None, 0
        self._tell(RunEvent.START)
        return self.keyframe()

    def keyframe(self) -> Score:
        """Scores the scene as it is now. Call it where the demonstrations had a keyframe, and keep still meanwhile."""
        self._node.wait(bool, SETTLE)
        self._tell(RunEvent.KEYFRAME)
        self._keyframes += 1
        self._wait(lambda: self._keyframes in self._scores or self._verdict, "the execution_monitor gave no score")
        if self._keyframes not in self._scores:
            raise Refused(f"the execution_monitor has ended the run: {self._verdict and self._verdict.reason}")
        return self._scores[self._keyframes]

    def verdict(self) -> Verdict:
        """Ends the run, and says whether it worked. Its last keyframe must have shown the result."""
        self._tell(RunEvent.FINISH)
        try:
            self._wait(lambda: self._verdict, "the execution_monitor gave no verdict")
        finally:
            self._run = {}
        assert self._verdict
        return self._verdict

    def abort(self) -> None:
        """Ends the run, if there is one, as stopped."""
        if self._run:
            self._tell(RunEvent.ABORT)
            self._node.wait(lambda: self._verdict, 1.0)
            self._run = {}

    def _tell(self, event: RunEvent) -> None:
        """The event has no stamp, so the monitor takes it for now by its own clock, simulated or not."""
        if not self._run:
            raise Refused("no run is under way; call start first")
        self._events.publish(KeyframeEvent(event=event.value, **self._run))

    def _wait(self, done: Callable[[], object], otherwise: str) -> None:
        if not self._node.wait(done, self._timeout):
            raise Refused(f"{otherwise} in the namespace {self._node.get_namespace()}")

    def _on_alive(self, _: Empty) -> None:
        self._heartbeats += 1

    def _on_score(self, message: KeyframeScore) -> None:
        if message.run_id == self._run.get("run_id"):
            self._scores.setdefault(message.keyframe, conversions.score_of(message))

    def _on_verdict(self, message: VerdictMessage) -> None:
        if message.run_id == self._run.get("run_id"):
            self._verdict = self._verdict or conversions.verdict_of(message)
