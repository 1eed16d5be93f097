"""Runs a skill on a robot, within limits. The executor node and the simulated studies both drive this."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from typing import NamedTuple, Protocol

import numpy as np

from ...core import geometry
from ...core.types import Array
from ..model import ActionModel, Waypoint
from ..monitor import Score, Verdict
from ..options import Limits
from . import motion
from .motion import Stop

LOOK = 0.3
"""Seconds over which the objects' poses are filtered."""
SETTLE = 0.25
"""Seconds of standing still before a keyframe, so that its image shows the arm arrived."""
LONGEST_TICK = 0.05
"""After a hiccup, the stream goes on from where it was instead of jumping ahead."""


class Robot(Protocol):
    """Poses are the measured point's, in the fixed frame. What is stale raises `Stop`."""

    scores: list[Score]
    verdict: Verdict | None

    def now(self) -> float: ...
    def hand(self) -> Array: ...
    def hand_age(self) -> float: ...
    def force(self) -> Array | None: ...
    def readings(self, target: str, tracked: bool) -> Array:
        """The target's recent (N, 7) poses; none if it is out of sight. If `tracked`, a file's will not do."""

    def monitored(self) -> bool: ...
    def command(self, pose: Array) -> None: ...
    def grip(self, opening: float) -> Callable[[], bool]:
        """Starts the gripper; the result says whether it is done."""

    def signal(self, event: str) -> None:
        """One of "START", "KEYFRAME", "FINISH" or "ABORT"."""


class Goal(NamedTuple):
    action: ActionModel
    target: str = ""
    preview: bool = False
    join: bool = False


class Execution:
    """Call `tick` regularly until it returns False; `error` and `robot.verdict` then tell how it ended."""

    def __init__(self, robot: Robot, goal: Goal, limits: Limits) -> None:
        self.robot, self.goal, self._limits = robot, goal, limits
        self.path: list[Waypoint] = []
        self.reached = 0
        self.error: Stop | None = None
        self._commanded: Array | None = None
        self._resting_force: Array | None = None
        self._started, self._signalled = False, 0
        self._steps = self._run()

    def tick(self) -> bool:
        try:
            next(self._steps)
        except StopIteration:
            return False
        except Stop as error:
            self.stop(error)
        return True

    def stop(self, error: Stop) -> None:
        """Commands the measured pose once if it is fresh, leaves the gripper alone, and never goes on."""
        if self.error:
            return
        self.error, self._steps = error, self._close("ABORT")
        last, self._commanded = self._commanded, None
        if last is not None:
            with suppress(Stop):
                if motion.may_hold(
                    hand := self.robot.hand(), self.robot.hand_age(), last, self._limits.max_following_error
                ):
                    self.robot.command(hand)

    def _run(self) -> Iterator[None]:
        robot, goal, limits = self.robot, self.goal, self._limits
        yield from self._plan()
        if goal.preview:
            return
        if limits.require_monitor and not robot.monitored():
            raise Stop("MONITOR_SILENT", "no execution_monitor is running; to move without one, unset require_monitor")
        self._started, self._resting_force = True, robot.force()
        robot.signal("START")
        yield from self._keyframe()
        self._commanded = robot.hand()
        motion.check(self.path, self._commanded, limits)
        grips = motion.grip_changes(self.path)
        if (opening := self.path[0].gripper) is not None and motion.uses_gripper(self.path):
            yield from self._grip(opening)
        for i, way in enumerate(self.path):
            if way.stop or i in grips or i == len(self.path) - 1:
                yield from self._move(self.path[self.reached : i + 1])
                if i in grips and way.gripper is not None:
                    yield from self._grip(way.gripper)
                if way.stop or i == len(self.path) - 1:
                    yield from self._pause(SETTLE)
                    yield from self._keyframe(last=i == len(self.path) - 1)
                self.reached = i + 1
        yield from self._close("FINISH")
        self._commanded = None
        if robot.verdict is None and limits.require_monitor:
            raise Stop("MONITOR_SILENT", "the monitor gave no verdict")

    def _plan(self) -> Iterator[None]:
        """Fixes the objects' poses once. They are never chased afterwards."""
        action, robot = self.goal.action, self.robot
        robot.hand()
        yield from self._pause(LOOK)
        objects = {}
        for anchor in sorted({action.target, *(way.anchor for way in action.waypoints)} - {""}):
            name = self.goal.target if anchor == action.target and self.goal.target else anchor
            readings = geometry.oriented(robot.readings(name, anchor in action.tracked))
            if not len(readings):
                raise Stop("STALE_INPUT", f"no pose of '{name}' in the last {self._limits.object_max_age:g} s")
            objects[anchor] = motion.filtered(name, readings)
        path, hand = motion.place(action, objects, self._limits), robot.hand()
        path = path[motion.join_at(path, hand, objects.get(action.target)) if self.goal.join else 0 :]
        motion.check(path, hand, self._limits)
        self.path = path

    def _move(self, ways: list[Waypoint]) -> Iterator[None]:
        robot, limits = self.robot, self._limits
        poses = motion.stream(np.array([self._commanded, *(way.pose for way in ways)]), limits)
        row, then = 0.0, robot.now()
        while row < len(poses) - 1:
            yield from self._hold()
            now = robot.now()
            row, then = min(row + np.clip(now - then, 0, LONGEST_TICK) / motion.PERIOD, len(poses) - 1), now
            self._commanded = geometry.blend(poses[int(row)], poses[min(int(row) + 1, len(poses) - 1)], row % 1)

        def arrived() -> bool:
            return geometry.within(robot.hand(), poses[-1], limits.arrival_tolerance, limits.arrival_angle)

        if not (yield from self._wait(arrived)):
            raise Stop(
                "NOT_ARRIVED",
                f"the hand stays {geometry.distance(robot.hand(), poses[-1]) * 1000:.0f} mm and "
                f"{geometry.angle(robot.hand(), poses[-1]):.2f} rad from waypoint {self.reached + len(ways)}",
            )

    def _grip(self, opening: float) -> Iterator[None]:
        yield from self._pause(SETTLE)
        if not (yield from self._wait(self.robot.grip(opening))):
            raise Stop("GRIPPER_FAILED", f"the gripper did not finish in {self._limits.arrival_timeout:g} s")

    def _keyframe(self, last: bool = False) -> Iterator[None]:
        """The last one's score stops nothing: the verdict follows at once."""
        robot = self.robot
        robot.signal("KEYFRAME")
        self._signalled += 1
        if not (self._limits.require_monitor or robot.monitored()):
            return
        if not (yield from self._wait(lambda: len(robot.scores) >= self._signalled)):
            raise Stop("MONITOR_SILENT", f"the monitor did not score keyframe {self._signalled}")
        if reason := robot.scores[self._signalled - 1].reason:
            if self._signalled == 1:
                raise Stop("INITIAL_CONDITIONS", reason)
            if self._limits.stop_on_warning and not last:
                raise Stop("MONITOR_STOPPED", reason)

    def _close(self, event: str) -> Iterator[None]:
        if self._started:
            self._started = False
            self.robot.signal(event)
            yield from self._wait(lambda: self.robot.verdict is not None or not self.robot.monitored())

    def _pause(self, seconds: float) -> Iterator[None]:
        yield from self._wait(lambda: False, seconds)

    def _wait(self, done: Callable[[], object], seconds: float | None = None) -> Generator[None, None, bool]:
        left, then = self._limits.arrival_timeout if seconds is None else seconds, self.robot.now()
        while not done():
            if left <= 0:
                return False
            yield from self._hold()
            now = self.robot.now()
            left, then = left - abs(now - then), now
        return True

    def _hold(self) -> Iterator[None]:
        """One tick: checks the limits and repeats the command, since some controllers halt on silence."""
        robot = self.robot
        if self._commanded is not None:
            self._check_limits(self._commanded)
            robot.command(self._commanded)
        elif not self.error:
            robot.hand()
        yield

    def _check_limits(self, commanded: Array) -> None:
        robot, limits = self.robot, self._limits
        hand, force = robot.hand(), robot.force()
        if not geometry.within(hand, commanded, limits.max_following_error, limits.max_following_angle):
            if robot.hand_age() > motion.CURRENT:
                raise Stop("STALE_INPUT", f"the hand's pose is {robot.hand_age():.2f} s old")
            behind, turned = geometry.distance(hand, commanded), geometry.angle(hand, commanded)
            raise Stop("FOLLOWING_ERROR", f"the hand is {behind * 1000:.0f} mm and {turned:.2f} rad from its command")
        if force is not None:
            self._resting_force = force if self._resting_force is None else self._resting_force
            if not (push := geometry.norm(force - self._resting_force)) <= limits.max_force:
                raise Stop("FORCE_LIMIT", f"the force changed by {push:.0f} N; max_force is {limits.max_force:g}")
        if limits.require_monitor and not robot.monitored():
            raise Stop("MONITOR_SILENT", "the monitor has gone silent")
        if robot.verdict and self._started and limits.require_monitor:
            raise Stop("MONITOR_STOPPED", f"the monitor ended the run: {robot.verdict.reason}")
