"""Runs a skill on a robot, within limits. The executor node and the simulated studies both drive this."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...core import geometry
from ...core.objects import resting_pose
from ...core.types import Array
from ...handover.guard import MAX_TICK
from ..model import ActionModel, Waypoint
from ..options import Limits
from ..runs import RunEvent
from . import motion
from .errors import ErrorCode, Stop
from .gripping import Gripping, gripper_moves
from .robot import Robot

OBSERVE_TIME = 0.3
"""Seconds over which the objects' poses are filtered."""
SETTLE_TIME = 0.25
"""Seconds of standing still before a keyframe, so that its image shows the arm arrived."""


class Goal(NamedTuple):
    action: ActionModel
    target: str = ""
    preview: bool = False
    join: bool = False


class Execution:
    """Call `tick` regularly until it returns False; `error` and `robot.monitor.verdict` then tell how it ended."""

    def __init__(self, robot: Robot, goal: Goal, limits: Limits) -> None:
        self.robot, self.goal, self._limits = robot, goal, limits
        self._arm, self._clock = robot.state.arm, robot.state.clock
        self.path: list[Waypoint] = []
        self.reached = 0
        self.error: Stop | None = None
        self.braking = False
        self._target: Array | None = None
        """Where the arm is being sent. None while it is not commanded."""
        self._gripping: Gripping | None = None
        self._resting_force: Sequence[float] | None = None
        self._started, self._signalled = False, 0
        self._steps = self._run()

    def tick(self) -> bool:
        try:
            next(self._steps)
        except StopIteration:
            return False
        except Stop as error:
            self.stop(error)
            return self.tick()
        return True

    def stop(self, error: Stop) -> None:
        """From the next tick, brakes the arm and the fingers, keeps the grip, and never goes on."""
        if not self.error:
            self.error, self._steps = error, self._abort()

    def _run(self) -> Iterator[None]:
        robot, limits = self.robot, self._limits
        self._check_inputs()
        if self.goal.preview:
            yield from self._plan()
            return
        yield from self._wait(lambda: robot.peers.listened)
        yield from self._come_to_rest()
        yield from self._plan()
        if limits.require_monitor and not robot.monitor.watchdog.fresh:
            raise Stop(
                ErrorCode.MONITOR_SILENT, "no execution_monitor is running; to move without one, unset require_monitor"
            )
        self._gripping = gripping = Gripping(
            robot, self.path, self.goal.action.gripper_change, self._wait, limits.check_grasp
        )
        gripping.check_start()
        self._check_force()
        self._started = True
        robot.signal(RunEvent.START)
        yield from self._keyframe()
        yield from self._come_to_rest()
        motion.check(self.path, self._hand(), limits)
        self._target = robot.guard.take_over()
        yield from gripping.start()
        for i, way in enumerate(self.path):
            last = i == len(self.path) - 1
            if way.stop or last or i in gripping.moves:
                yield from self._move(self.path[self.reached : i + 1])
                yield from self._pause(SETTLE_TIME)
                if i in gripping.moves:
                    yield from gripping.make(gripping.moves[i])
                if way.stop or last:
                    yield from self._keyframe(last)
                self.reached = i + 1
        self._started = False
        robot.signal(RunEvent.FINISH)
        yield from self._wait(self._judged)
        self._target = None
        if robot.monitor.verdict is None and limits.require_monitor:
            raise Stop(ErrorCode.MONITOR_SILENT, "the monitor gave no verdict")

    def _abort(self) -> Iterator[None]:
        robot = self.robot
        if self._gripping:
            self._gripping.stop()
        if self._started:
            robot.signal(RunEvent.ABORT)
        self.braking, self._target = self._target is not None, None
        for command in robot.guard.brake(1.5 * self._limits.max_following_error) if self.braking else ():
            if robot.state.pauses.paused:
                break
            self._send(command)
            yield
        self.braking, deadline = False, self._clock.steady() + self._limits.arrival_timeout
        while self._started and not self._judged() and self._clock.steady() < deadline:
            yield

    def _judged(self) -> bool:
        return self.robot.monitor.verdict is not None or not self.robot.monitor.watchdog.fresh

    def _come_to_rest(self) -> Iterator[None]:
        arm = self._arm
        yield from self._wait(lambda: arm.frozen or (arm.resting and not arm.problem))
        if arm.problem:
            raise Stop(ErrorCode.STALE_INPUT, arm.problem)
        if not arm.resting:
            raise Stop(ErrorCode.ARM_MOVING, "the arm does not come to rest; is something else commanding it?")

    def _plan(self) -> Iterator[None]:
        """Fixes the objects' poses once, from readings taken after the goal came. They are never chased afterwards."""
        action, readings, began = self.goal.action, self.robot.state.objects, self._arm.watchdog.stamp
        names = {
            anchor: self.goal.target if anchor == action.target and self.goal.target else anchor
            for anchor in sorted({action.target, *(way.anchor for way in action.waypoints)} - {""})
        }
        yield from self._wait(lambda: all(readings.lag(name, began) <= 0 for name in names.values()))
        yield from self._pause(OBSERVE_TIME)
        objects = {}
        for anchor, name in names.items():
            recent = readings.recent(name, began)
            if not len(recent) or (action.anchors[anchor].tracked and name not in readings.tracked):
                lag = readings.lag(name, self._arm.watchdog.stamp)
                raise Stop(
                    ErrorCode.STALE_INPUT,
                    f"no pose of '{name}' in the last {self._limits.object_max_age:g} s"
                    + (f": its stamps are {lag:.1f} s behind the arm's; do the clocks agree?" if lag > 0 else ""),
                )
            if (pose := resting_pose(recent)) is None:
                raise Stop(ErrorCode.OBJECT_MOVING, f"{name} is moving, or its readings scatter by more than 2 cm")
            objects[anchor] = motion.as_taught(name, pose, action.anchors[anchor], self._limits)
        path, hand = motion.place(action, objects), self._hand()
        if self.goal.join:
            path = path[
                motion.join_at(
                    path, hand, objects.get(action.target), list(gripper_moves(path, action.gripper_change))
                ) :
            ]
        motion.check(path, hand, self._limits)
        self.path = path

    def _move(self, ways: list[Waypoint]) -> Iterator[None]:
        limits = self._limits
        poses = motion.stream(np.array([self._target, *(way.pose for way in ways)]), limits)
        row, then = 0.0, self._clock.now()
        while row < len(poses) - 1:
            yield from self._hold()
            now = self._clock.now()
            row, then = min(row + min(max(now - then, 0), MAX_TICK) / motion.PERIOD, len(poses) - 1), now
            self._target = geometry.blend(poses[int(row)], poses[min(int(row) + 1, len(poses) - 1)], row % 1)

        def arrived() -> bool:
            return geometry.within(self._hand(), poses[-1], limits.arrival_tolerance, limits.arrival_angle)

        if not (yield from self._wait(arrived)):
            metres, radians = geometry.separation(self._hand(), poses[-1])
            raise Stop(
                ErrorCode.NOT_ARRIVED,
                f"the hand stays {metres * 1000:.0f} mm and {radians:.2f} rad from waypoint {self.reached + len(ways)}",
            )

    def _keyframe(self, last: bool = False) -> Iterator[None]:
        """The last one's score stops nothing: the verdict follows at once."""
        monitor = self.robot.monitor
        self.robot.signal(RunEvent.KEYFRAME)
        self._signalled += 1
        if not (self._limits.require_monitor or monitor.watchdog.fresh):
            return
        if not (yield from self._wait(lambda: self._signalled in monitor.scores)):
            raise Stop(ErrorCode.MONITOR_SILENT, f"the monitor did not score keyframe {self._signalled}")
        if not last:
            self._check_scores(self._signalled)

    def _check_scores(self, up_to: int) -> None:
        for keyframe, score in self.robot.monitor.scores.items():
            if score.reason and keyframe <= up_to and (keyframe == 1 or self._limits.stop_on_warning):
                raise Stop(ErrorCode.INITIAL_CONDITIONS if keyframe == 1 else ErrorCode.MONITOR_STOPPED, score.reason)

    def _pause(self, seconds: float) -> Iterator[None]:
        yield from self._wait(lambda: False, seconds)

    def _wait(self, done: Callable[[], object], seconds: float | None = None) -> Generator[None, None, bool]:
        left, then = self._limits.arrival_timeout if seconds is None else seconds, self._clock.now()
        while not done():
            if left <= 0:
                return False
            yield from self._hold()
            now = self._clock.now()
            left, then = left - abs(now - then), now
        return True

    def _hold(self) -> Iterator[None]:
        """One tick. The command is repeated, since some controllers halt on silence."""
        if self._target is not None:
            self._send(self.robot.guard.step(self._target))
        yield
        self._check_inputs()
        if self._target is not None:
            self._check_motion()

    def _send(self, command: Array | None) -> None:
        if command is not None:
            self.robot.command(command)

    def _hand(self) -> Array:
        if (pose := self._arm.pose) is None:
            raise Stop(ErrorCode.STALE_INPUT, self._arm.watchdog.silence)
        return pose

    def _check_inputs(self) -> None:
        if self.robot.state.pauses.paused:
            raise Stop(ErrorCode.PAUSED, "the executor was paused, and does not go on by itself")
        if duplicate := self.robot.peers.duplicate("execution_monitor", "handover"):
            raise Stop(ErrorCode.DUPLICATE_NODE, duplicate)
        self._hand()

    def _check_motion(self) -> None:
        robot, limits, arm = self.robot, self._limits, self._arm
        assert robot.guard.last is not None and self._gripping
        behind, turned = geometry.separation(self._hand(), robot.guard.last)
        if behind > limits.max_following_error or turned > limits.max_following_angle:
            if not (arm.current or arm.frozen):
                raise Stop(ErrorCode.STALE_INPUT, arm.problem or arm.watchdog.silence)
            raise Stop(
                ErrorCode.FOLLOWING_ERROR, f"the hand is {behind * 1000:.0f} mm and {turned:.2f} rad from its command"
            )
        self._check_force()
        self._gripping.supervise()
        self._check_scores(self._signalled if self._started and self.reached < len(self.path) - 1 else 0)
        if robot.monitor.warning and self._started and limits.stop_on_warning:
            robot.signal(RunEvent.KEYFRAME)  # so that the verdict and a recording hold what it saw
            raise Stop(ErrorCode.MONITOR_STOPPED, robot.monitor.warning)
        if limits.require_monitor and not robot.monitor.watchdog.fresh:
            raise Stop(ErrorCode.MONITOR_SILENT, "the monitor has gone silent")
        if robot.monitor.verdict is not None and self._started and limits.require_monitor:
            raise Stop(ErrorCode.MONITOR_STOPPED, f"the monitor ended the run: {robot.monitor.verdict.reason}")

    def _check_force(self) -> None:
        wrench, limit = self.robot.wrench, self._limits.max_force
        if (wrench.watchdog.required or wrench.watchdog.seen) and not wrench.watchdog.fresh:
            raise Stop(ErrorCode.STALE_INPUT, wrench.watchdog.silence)
        if wrench.force is not None:
            self._resting_force = self._resting_force or wrench.force
            if (push := math.dist(wrench.force, self._resting_force)) > limit:
                raise Stop(ErrorCode.FORCE_LIMIT, f"the force changed by {push:.0f} N; max_force is {limit:g}")
