"""What the nodes that teach and move know of the robot. All in it has been judged, so nothing later asks again."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from . import geometry
from .arm import ArmState
from .errors import listing
from .freshness import FROZEN, Clock, NoiseDetector, PauseDetector, Watchdog
from .gripper import GripperState, given_range
from .objects import ObjectReadings
from .world import World

MakeWatchdog = Callable[[str, bool], Watchdog]
"""From a topic, and whether it is required."""


class RobotState:
    """Feed `world`, call `note` after each message that is no pose, and `update` after each batch."""

    def __init__(
        self, world: World, clock: Clock, watchdog: MakeWatchdog, object_max_age: float = 1.0, strict: bool = True
    ) -> None:
        self.world, self.clock = world, clock
        self.arm = ArmState(watchdog("/tf" if world.settings.ee_frame else "ee_pose", True))
        self.gripper = GripperState(watchdog("gripper", False), given_range(world.settings))
        self.objects = ObjectReadings(world.targets, object_max_age, clock, strict)
        self.pauses = PauseDetector(self.arm.watchdog.timeout, clock)
        self._gripper_reading = world.gripper

    def note(self, moved: Sequence[str]) -> None:
        for label in moved:
            self.objects.note(label)
        if (reading := self.world.gripper) and reading is not self._gripper_reading:
            self._gripper_reading = reading
            self.gripper.add(*reading, self.clock.now())
        elif not reading and self.world.joint_names:
            self.gripper.watchdog.detail = f"set gripper_joint to one of {listing(self.world.joint_names)}"

    def update(self) -> list[tuple[float, list[float]]]:
        """Gives the arm's new stamps and poses."""
        self.pauses.tick()
        if self.world.missing:
            self.arm.watchdog.detail = self.world.missing
        if not self.world.stamps:
            return []
        stamps, poses = self.world.take()
        poses[:, 3:] = geometry.unit(poses[:, 3:])
        return [reading for reading in zip(stamps.tolist(), poses.tolist()) if self.arm.add(*reading)]


class ForceSensor:
    def __init__(self, watchdog: Watchdog) -> None:
        self.watchdog, self._noise = watchdog, NoiseDetector()
        self.force: Sequence[float] | None = None

    def add(self, stamp: float, force: Sequence[float]) -> None:
        if not math.isfinite(sum(force)):
            self.watchdog.refuse("its force is not finite")
        elif (lateness := self.watchdog.judge(stamp)) is None:
            return
        elif self._noise.frozen(force):
            self.watchdog.refuse(FROZEN)
        else:
            self.force = force
            self.watchdog.heard(lateness)
