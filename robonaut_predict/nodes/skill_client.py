"""`SkillClient`: runs skills and asks for verdicts from a plain Python script."""

from __future__ import annotations

import time
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple

from rclpy.action import ActionClient
from std_msgs.msg import Empty, String

from ..action import ExecuteSkill
from ..core.errors import Refused, expect
from ..msg import KeyframeEvent, KeyframeScore
from ..msg import Verdict as VerdictMessage
from ..skill.execution import ErrorCode
from ..skill.execution.execution import SETTLE_TIME
from ..skill.runs import RunEvent
from ..skill.verdicts import Outcome, Score, Verdict
from .support import conversions, qos
from .support.actions import Pending
from .support.client import Client, own_context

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
        """Whether it ran to its end, and the monitor saw that it worked. For a preview, look at `error`."""
        return self.error == ErrorCode.NONE and bool(self.verdict)

    def __bool__(self) -> bool:
        return self.succeeded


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

    Leaving the block, also by an exception, Ctrl-C or SIGTERM, cancels an execution and aborts a run that are under
    way. Nothing can do that after SIGKILL: the skill then runs to its end. It needs no `rclpy.init`, and minds none.

    Args:
        namespace: that of the nodes.
        timeout: seconds to wait for a node to appear or answer, after which a call raises Refused.
    """

    def __init__(self, namespace: str = "", *, timeout: float = 10.0) -> None:
        super().__init__()
        expect(namespace, str, "the namespace as text")
        context, self._timeout = self.enter_context(own_context()), timeout
        self._node = Client(f"skill_client_{uuid.uuid4().hex[:4]}", namespace, context)
        self._action = ActionClient(self._node, ExecuteSkill, "execute_skill")
        self._events = self._node.create_publisher(KeyframeEvent, "keyframe_events", qos.EVENTS)
        self._node.create_subscription(Empty, "monitor/alive", self._on_alive, qos.STATE)
        self._node.create_subscription(KeyframeScore, "monitor/keyframe_score", self._on_score, qos.EVENTS)
        self._node.create_subscription(VerdictMessage, "monitor/verdict", self._on_verdict, qos.EVENTS)
        self._node.create_subscription(String, "heartbeat", self._on_heartbeat, qos.STREAM)
        self._executor_heard = 0.0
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
        _expect_names(skill, target)
        if self._goal and not self.done():
            raise Refused("an execution is under way; cancel it, or wait for its result")
        self._wait(self._action.server_is_ready, "no skill_executor is running")
        self._goal = goal = Pending(self._action, ExecuteSkill.Goal(skill=skill, target=target, preview=preview))
        self._wait(lambda: goal.accepted or goal.done, "the skill_executor did not answer")
        self._executor_heard = time.monotonic()
        if not goal.accepted:
            raise Refused("the skill_executor is busy with another goal")

    def done(self) -> bool:
        """Whether the execution has ended. Waits up to a tenth of a second, so it can be a loop's condition."""
        goal = self._goal
        if goal is None or self._node.wait(lambda: goal.done, 0.1):
            return True
        if time.monotonic() - self._executor_heard > self._timeout:
            goal.cancel()
            self._goal = None
            raise Refused("the skill_executor has gone silent")
        return False

    def cancel(self) -> None:
        """Stops the execution, if there is one, and waits until the executor says that it has."""
        if goal := self._goal:
            goal.cancel()
            self._node.wait(lambda: goal.done, self._timeout)

    def result(self) -> SkillResult:
        """Waits for the execution to end. Ctrl-C cancels it."""
        if not ((goal := self._goal) and goal.accepted):
            raise Refused("no skill has been sent")
        try:
            while not self.done():
                pass
        finally:
            self.cancel()
        result = goal.result
        verdict = conversions.verdict_of(result.verdict)
        return SkillResult(ErrorCode(result.error_code), result.error_message or verdict.reason, verdict)

    def start(self, skill: str = "", target: str = "") -> Score:
        """Begins a run that you move yourself, and scores its first keyframe. Call it before anything has moved.

        If the score has a `reason`, the initial conditions do not hold, and the verdict will be no success.
        The monitor judges one run at a time, so this stops any other, and an execution with it.
        """
        _expect_names(skill, target)
        self.abort()
        heard = self._heartbeats + 2  # the first may have waited in the queue
        self._wait(
            lambda: self._heartbeats >= heard and self._events.get_subscription_count(),
            "no execution_monitor is running",
        )
        self._run = {"skill": skill, "target": target, "run_id": uuid.uuid4().hex[:8]}
        self._scores, self._verdict, self._keyframes = {}, None, 0
        self._signal(RunEvent.START)
        return self.keyframe()

    def keyframe(self) -> Score:
        """Scores the scene as it is now. Call it where the demonstrations had a keyframe, and keep still meanwhile."""
        self._node.wait(bool, SETTLE_TIME)
        self._signal(RunEvent.KEYFRAME)
        self._keyframes += 1
        self._wait(
            lambda: self._keyframes in self._scores or self._verdict is not None, "the execution_monitor gave no score"
        )
        if self._verdict is not None:
            raise Refused(f"the execution_monitor has ended the run: {self._verdict.reason}")
        return self._scores[self._keyframes]

    def verdict(self) -> Verdict:
        """Ends the run, and says whether it worked. Its last keyframe must have shown the result."""
        self._signal(RunEvent.FINISH)
        try:
            self._wait(lambda: self._verdict is not None, "the execution_monitor gave no verdict")
        finally:
            self._run = {}
        assert self._verdict is not None
        return self._verdict

    def abort(self) -> None:
        """Ends the run, if there is one, as stopped."""
        if self._run:
            self._signal(RunEvent.ABORT)
            self._node.wait(lambda: self._verdict is not None, 1.0)
            self._run = {}

    def _signal(self, event: RunEvent) -> None:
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
        if message.run_id == self._run.get("run_id") and self._verdict is None:
            self._verdict = conversions.verdict_of(message)

    def _on_heartbeat(self, message: String) -> None:
        if "skill_executor" in message.data.split():
            self._executor_heard = time.monotonic()


def _expect_names(skill: str, target: str) -> None:
    """rclpy would abort the whole process on anything but text."""
    expect(skill, str, "the skill's name")
    expect(target, str, "the target's name")
