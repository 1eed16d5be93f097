"""What an execution needs of a robot, and of the monitor."""

from __future__ import annotations

from typing import Protocol

from ...core.freshness import Watchdog
from ...core.ownership import Peers
from ...core.robot_state import ForceSensor, RobotState
from ...core.types import Array
from ...handover.guard import CommandGuard
from ..runs import RunEvent
from ..verdicts import Outcome, Score, Verdict

MONITOR_SILENCE = 1.5
"""Seconds without the monitor's heartbeat after which it counts as gone."""


class GripperGoal(Protocol):
    @property
    def accepted(self) -> bool: ...
    @property
    def done(self) -> bool: ...
    @property
    def succeeded(self) -> bool: ...
    @property
    def stalled(self) -> bool: ...
    def cancel(self) -> None: ...


class MonitorReports:
    """What the monitor has said of the present run. Of two reports on one thing, the worse stands."""

    def __init__(self, watchdog: Watchdog) -> None:
        self.watchdog = watchdog
        self.begin("")

    def begin(self, run_id: str) -> None:
        self.run_id = run_id
        self.scores: dict[int, Score] = {}
        """By keyframe."""
        self.warning = ""
        """What it saw go wrong between keyframes."""
        self.verdict: Verdict | None = None

    def add_warning(self, run_id: str, reason: str) -> None:
        if run_id == self.run_id:
            self.warning = self.warning or reason

    def add_score(self, run_id: str, score: Score) -> None:
        if run_id == self.run_id and not self.scores.setdefault(score.keyframe, score).reason:
            self.scores[score.keyframe] = score

    def add_verdict(self, run_id: str, verdict: Verdict) -> bool:
        """Says whether this is now the run's verdict."""
        if run_id == self.run_id and (self.verdict is None or self.verdict.verdict == Outcome.SUCCESS):
            self.verdict = verdict
        return self.verdict is verdict


class Robot(Protocol):
    """Poses are the measured point's, in the fixed frame."""

    state: RobotState
    guard: CommandGuard
    wrench: ForceSensor
    monitor: MonitorReports
    peers: Peers

    def command(self, pose: Array) -> None: ...
    def grip(self, position: float) -> GripperGoal: ...
    def signal(self, event: RunEvent) -> None: ...
