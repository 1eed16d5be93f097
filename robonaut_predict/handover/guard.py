"""The guard on commands. Every pose that goes to the arm, from either side, comes out of `CommandGuard`."""

from __future__ import annotations

import math
from collections import deque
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
LEAD_ANGLE = 0.5
"""Radians that a command which is held to a lead may be turned from an arm at rest."""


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
        self._trail: deque[Array] = deque(maxlen=200)
        """The way that the commands have come."""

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
        self._trail = deque([pose], self._trail.maxlen)
        arm.commanded(pose, from_rest=True)
        return pose

    def step(self, target: Array, lead: float = math.inf) -> Array | None:
        """The command on the way to `target`, at most `lead` metres from an arm at rest. None if there is none yet."""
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
        if lead < math.inf:
            command = self._held_back(command, last, lead, seconds)
            command[:3] = np.clip(command[:3], low, high)
        if not geometry.within(command, self._trail[-1], 0.002, 0.01):
            self._trail.append(command)
        self.last = command
        self._arm.commanded(command)
        return command

    def _held_back(self, command: Array, last: Array, lead: float, seconds: float) -> Array:
        """A moving arm is behind its command by its own lag, so the lead grows with its speed. It never pulls back."""
        if (hand := self._arm.pose) is None:
            return last.copy()
        ahead = geometry.separation(command, hand)
        metres, radians = (
            max(least + 2 * moved, now)
            for least, moved, now in zip((lead, LEAD_ANGLE), self._arm.travel, geometry.separation(last, hand))
        )
        if ahead[0] > metres:
            command[:3] = hand[:3] + (command[:3] - hand[:3]) * metres / ahead[0]
        if ahead[1] > radians:
            turned = geometry.blend(hand, command, radians / ahead[1])
            command[3:] = (turned if geometry.separation(last, turned)[1] <= self._turn_speed * seconds else last)[3:]
        self.lagging |= ahead[0] > metres or ahead[1] > radians
        return command

    def brake(self, farthest: float) -> Iterator[Array | None]:
        """One command a tick, back to where the arm is on the way that the commands came, until the two meet.

        There are none if its pose is old, frozen or over `farthest` metres away: they would move it, not stop it.
        """
        arm, hand = self._arm, self._arm.pose
        if self.last is None or hand is None or not geometry.within(hand, self.last, farthest, BRAKING_ANGLE):
            return
        trail = np.array([*self._trail, self.last])
        apart = geometry.distance(trail, hand) + 0.1 * geometry.angle(trail, hand)
        goal = trail[apart.argmin()]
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
