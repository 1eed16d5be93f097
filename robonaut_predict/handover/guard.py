"""The guard on commands. Every pose that goes to the arm, from either side, comes out of `CommandGuard`."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..core import geometry
from ..core.arm import ArmState
from ..core.errors import Refused
from ..core.freshness import Clock
from ..core.types import Array

MAX_TICK = 0.05
"""Seconds of motion that one command may make up for, however long ago the last one was."""
BRAKING_ANGLE = 1.0


class CommandGuard:
    """A command is finite, inside the workspace, and no farther from the last than the speeds allow.

    If the arm is outside the workspace, the box is widened to the last command: it is never pulled in, and cannot go
    farther out. Poses are those of the measured point, in the fixed frame.
    """

    def __init__(
        self, workspace: Sequence[float], speed: float, turn_speed: float, arm: ArmState, clock: Clock
    ) -> None:
        self._low, self._high = np.reshape(workspace, (2, 3))
        self.speed, self._turn_speed, self._arm, self._clock = speed, turn_speed, arm, clock
        self.last: Array | None = None
        self.lagging = False
        """Whether the last command fell short of its target for lack of time."""
        self._time = self._wait = 0.0

    def take_over(self) -> Array:
        """Goes on from the measured pose, which is returned. Raises Refused unless that is trusted and at rest.

        If the arm has been moved since the last command, the next one waits until the speeds allow that step.
        """
        arm = self._arm
        if arm.problem or not arm.resting:
            raise Refused(arm.problem or "the arm is still moving")
        pose = arm.pose
        assert pose is not None
        if self.last is not None:
            self._wait += self._duration(self.last, pose)
        self._spend_time()
        self.last, self.lagging = pose, False
        arm.commanded(pose, from_rest=True)
        return pose

    def step(self, target: Array, lead: float = math.inf) -> Array | None:
        """The command on the way to `target`, at most `lead` metres from the arm. None if there is none yet."""
        seconds, last = self._spend_time(), self.last
        if last is None or self._wait or not np.isfinite(target).all():
            self.lagging = bool(self._wait)
            return None
        low, high = np.minimum(self._low, last[:3]), np.maximum(self._high, last[:3])
        command = np.concatenate([np.minimum(np.maximum(target[:3], low), high), target[3:]])
        needed = self._duration(last, command)
        self.lagging = needed > seconds
        if self.lagging:
            command = geometry.blend(last, command, seconds / needed)
        if lead < math.inf and (hand := self._arm.pose) is not None:
            ahead, allowed = math.dist(command[:3], hand[:3]), max(lead, math.dist(last[:3], hand[:3]))
            if ahead > allowed:
                command[:3] = np.clip(hand[:3] + (command[:3] - hand[:3]) * allowed / ahead, low, high)
                self.lagging = True
        self.last = command
        self._arm.commanded(command)
        return command

    def brake(self, farthest: float) -> Iterator[Array | None]:
        """One command a tick, back toward the measured pose until the two meet.

        There are none if that pose is old, frozen or over `farthest` metres away: it would move the arm, not stop it.
        """
        arm, goal = self._arm, self._arm.pose
        if self.last is None or goal is None or not geometry.within(goal, self.last, farthest, BRAKING_ANGLE):
            return
        while arm.current:
            yield self.step(goal)
            hand = arm.pose
            if hand is None or not self.lagging or self._duration(self.last, goal) <= self._duration(hand, goal):
                return

    def _duration(self, start: Array, end: Array) -> float:
        metres, radians = geometry.separation(start, end)
        return max(metres / self.speed, radians / self._turn_speed)

    def _spend_time(self) -> float:
        """The seconds that the next step may use."""
        now = self._clock.now()
        spare, self._time = max(now - self._time, 0) - self._wait, now
        self._wait = max(-spare, 0)
        return min(max(spare, 0), MAX_TICK)
