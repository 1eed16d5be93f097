"""Teaching and executing on the tabletop without ROS, as fast as the machine allows."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..core import geometry
from ..core.types import Array
from ..skill.execution import motion
from ..skill.execution.execution import Execution, Goal
from ..skill.model import Skill
from ..skill.monitor import Monitor, Score, Verdict
from ..skill.options import Limits
from ..skill.runs import Keyframe, Run, RunInfo
from .scene import FINGER_TRAVEL, TARGETS, WORKSPACE
from .tabletop import Tabletop
from .teachers import Teacher

GUIDED = Limits(WORKSPACE, max_speed=0.3, max_turn_speed=2)
"""How fast a teacher moves the hand."""
DISTURBANCES = ("misread", "slip", "nudge")
TICK = 0.02


def teach(table: Tabletop, skill: str, teacher: Teacher, seed: int) -> Run:
    table.reset(seed)
    table.teacher_side = teacher.side
    keyframes, images = [], []
    for pose, opened in teacher.keyframes(skill, table.layout, table.rng):
        for command in motion.stream(np.array([table.command, pose]), GUIDED):
            table.command = command
            table.advance(motion.PERIOD)
        table.advance(0.2)
        table.finger_goal = FINGER_TRAVEL * opened
        table.advance(0.4)
        readings = [table.tags() for _ in range(10)]
        targets = {name: geometry.mean(np.array([tags[name] for tags in readings])) for name in readings[0]}
        keyframes.append(Keyframe(table.time, table.pose("hand"), table.finger / FINGER_TRAVEL, targets, list(targets)))
        images.append(table.look())
    return Run(f"{teacher.name}_{seed}", keyframes, images, RunInfo(skill, TARGETS[skill], teacher.name, "world"))


class Disturbance:
    """What goes wrong in the world. Whether the skill then fails is up to the physics.

    misread: a tag's pose is off, so the hand may miss. slip: the gripper gives way for a moment, or the lid
    sticks. nudge: somebody shoves an object.
    """

    def __init__(self, table: Tabletop, skill: str, kind: str) -> None:
        self._table, self._kind, rng = table, kind, table.rng
        self._name = "box" if skill == "close_box" else str(rng.choice(["red", "green"]))
        self._direction = np.append(geometry.unit(rng.normal(size=2)), 0)
        self._since, self._delay = np.inf, rng.uniform(0.3, 2.0)
        self._speed = rng.uniform(0.4, 1.3)
        if kind == "misread":
            table.tag_errors[self._name][:3] = self._direction * rng.uniform(
                0.01, 0.16 if self._name == "box" else 0.06
            )
        elif kind == "slip" and self._name == "box":
            table.model.dof_frictionloss[table.model.joint("lid").dofadr] = rng.uniform(0.01, 0.05)

    def act(self) -> None:
        """Call before each advance. Slips and nudges come a while after the hand has first come near."""
        table = self._table
        if geometry.distance(table.pose("hand"), table.pose(self._name)) < (0.2 if self._name == "box" else 0.02):
            self._since = min(self._since, table.time)
        due = table.time - self._since - self._delay
        if self._kind == "slip":
            table.model.actuator_forcerange[:] = [3, 8] if 1 < due < 1.3 and self._name != "box" else [-8, 8]
        elif self._kind == "nudge" and due > 0 and table.finger > 0.035:
            table.data.joint(self._name).qvel[:3], self._kind = self._speed * self._direction, ""


class Outcome(NamedTuple):
    worked: bool
    verdict: Verdict
    error: str
    run: Run


class _Robot:
    def __init__(self, table: Tabletop, monitor: Monitor) -> None:
        self._table, self._monitor = table, monitor
        self.scores: list[Score] = []
        self.verdict: Verdict | None = None
        self.images: list[Array] = []

    def now(self) -> float:
        return self._table.time

    def hand(self) -> Array:
        return self._table.pose("hand")

    def hand_age(self) -> float:
        return 0.0

    def force(self) -> None:
        return None

    def readings(self, target: str, tracked: bool) -> Array:
        return np.array([self._table.tags()[target] for _ in range(10)])

    def monitored(self) -> bool:
        return True

    def command(self, pose: Array) -> None:
        self._table.command = pose

    def grip(self, opening: float) -> Callable[[], bool]:
        self._table.finger_goal, begun = motion.grip_goal(opening) * FINGER_TRAVEL, self.now()
        return lambda: self.now() > begun + 0.1 and self._table.finger_resting

    def signal(self, event: str) -> None:
        if event == "KEYFRAME":
            self.images.append(self._table.look())
            self.scores.append(self._monitor.add(self.images[-1]))
        elif event != "START":
            self.verdict = self._monitor.sequence.verdict(stopped=event == "ABORT")


def execute(table: Tabletop, skill: Skill, seed: int, disturbance: str = "") -> Outcome:
    """The monitor does not stop the arm here, so that the truth never depends on it."""
    assert skill.action and skill.perceptual
    table.reset(seed)
    trouble, robot = Disturbance(table, skill.name, disturbance), _Robot(table, Monitor(skill.perceptual))
    execution = Execution(robot, Goal(skill.action), Limits(WORKSPACE, stop_on_warning=False))
    while execution.tick():
        trouble.act()
        table.advance(TICK)
    run = Run(f"run_{seed}", [Keyframe()] * len(robot.images), robot.images, RunInfo(stopped=bool(execution.error)))
    return Outcome(
        table.worked(skill.name),
        robot.verdict or Verdict("unknown", str(execution.error)),
        execution.error.code if execution.error else "",
        run,
    )
