"""Teaching and executing on the tabletop without ROS, as fast as the machine allows."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..core import geometry
from ..core.freshness import Clock, Watchdog
from ..core.options import WorldSettings
from ..core.ownership import Peers
from ..core.robot_state import ForceSensor, RobotState
from ..core.types import Array
from ..core.world import World
from ..handover.guard import CommandGuard
from ..skill.execution import motion
from ..skill.execution.execution import Execution, Goal
from ..skill.execution.robot import MonitorReports
from ..skill.model import Skill
from ..skill.monitor import Monitor
from ..skill.options import Limits
from ..skill.runs import Keyframe, Run, RunEvent, RunInfo
from ..skill.verdicts import Outcome, Verdict
from .scene import FINGER_TRAVEL, WORKSPACE
from .tabletop import FINGERS, Tabletop
from .tasks import TASKS
from .teachers import Teacher

GUIDED = Limits(WORKSPACE, max_speed=0.3, max_turn_speed=2)
"""How fast a teacher moves the hand."""
DISTURBANCES = ("misread", "slip", "nudge")
TICK = 0.02
CONTACT_GAP = 0.1
"""Seconds without a finger's touch that make a drop. A block that is knocked loses touch for less."""


Detector = Callable[[], dict[str, Array]]
"""Gives the poses of the objects whose place is known now."""


def teach(table: Tabletop, skill: str, teacher: Teacher, seed: int, detector: Detector | None = None) -> Run:
    """Without a `detector`, the objects have tags."""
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
        readings = [detector()] if detector else [table.tags() for _ in range(10)]
        targets = {name: geometry.mean(np.array([tags[name] for tags in readings])) for name in readings[0]}
        keyframes.append(Keyframe(table.time, table.pose("hand"), table.finger / FINGER_TRAVEL, targets, list(targets)))
        images.append(table.look())
    return Run(f"{teacher.name}_{seed}", keyframes, images, RunInfo(skill, TASKS[skill].target, teacher.name, "world"))


class Disturbance:
    """What goes wrong in the world. Whether the skill then fails is up to the physics.

    misread: a tag's pose is off, so the hand may miss. slip: the gripper gives way for a moment, or the lid
    sticks. nudge: somebody shoves an object. Misreads and nudges also happen to what a block is put on or in.
    """

    def __init__(self, table: Tabletop, skill: str, kind: str) -> None:
        self._table, self._kind, rng = table, kind, table.rng
        task = TASKS[skill]
        handled = [move.block for move in task.moves] or [task.target]
        bases = {move.base: move.block for move in task.moves if move.base and kind != "slip"}
        self._name = str(rng.choice([*handled, *bases]))
        self._handled = bases.get(self._name, self._name)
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
        if geometry.distance(table.pose("hand"), table.pose(self._handled)) < (0.2 if self._handled == "box" else 0.02):
            self._since = min(self._since, table.time)
        due = table.time - self._since - self._delay
        if self._kind == "slip":
            table.model.actuator_forcerange[:] = [3, 8] if 1 < due < 1.3 and self._name != "box" else [-8, 8]
        elif self._kind == "nudge" and due > 0 and (table.finger > 0.035 or self._name != self._handled):
            table.data.joint(self._name).qvel[:3], self._kind = self._speed * self._direction, ""


class ExecutionResult(NamedTuple):
    worked: bool
    verdict: Verdict
    error: str
    run: Run
    dropped_at: float | None
    """The table's time at which a carried block first left the gripper unasked."""


class _DropDetector:
    def __init__(self, table: Tabletop, blocks: list[str]) -> None:
        self._table, self._blocks = table, blocks
        self._last_held: dict[str, float] = {}
        self.time: float | None = None

    def update(self) -> None:
        if self._table.finger_goal > FINGER_TRAVEL / 2:
            self._last_held.clear()
        elif self.time is None:
            for block in self._blocks:
                touching = self._table.touching(block)
                if touching == FINGERS or (touching & FINGERS and block in self._last_held):
                    self._last_held[block] = self._table.time
                elif self._table.time - self._last_held.get(block, np.inf) > CONTACT_GAP:
                    self.time = self._last_held[block]


class _Fingers:
    accepted, succeeded, stalled = True, True, False

    def __init__(self, table: Tabletop, position: float) -> None:
        self._table, self._begun, table.finger_goal = table, table.time, position

    @property
    def done(self) -> bool:
        return self._table.time > self._begun + 0.1 and self._table.finger_resting

    def cancel(self) -> None:
        self._table.finger_goal = self._table.finger


class _Robot:
    def __init__(self, table: Tabletop, monitor: Monitor | None, limits: Limits, detector: Detector) -> None:
        self._table, self._monitor, self._detector = table, monitor, detector
        clock = Clock(lambda: table.time)
        self.state = RobotState(World(WorldSettings()), clock, lambda name, needed: Watchdog(name, 0.5, clock, needed))
        self.guard = CommandGuard(limits.workspace, limits.max_speed, limits.max_turn_speed, self.state.arm, clock)
        self.wrench = ForceSensor(Watchdog("wrench", 0.5, clock, required=False))
        self.monitor = MonitorReports(Watchdog("monitor", np.inf, clock))
        if monitor:
            self.monitor.watchdog.heard()
        self.peers = Peers("skill_executor", "", clock)
        self.images: list[Array] = []
        self.events: list[RunEvent] = []

    def sense(self) -> None:
        table, world = self._table, self.state.world
        world.pose(table.time, table.time, "", table.pose("hand").tolist())
        world.joints(table.time, ["finger"], [table.finger])
        self.state.note([] if self.images else world.named_poses("", self._detector(), table.time))
        self.state.update()

    def command(self, pose: Array) -> None:
        self._table.command = pose

    def grip(self, position: float) -> _Fingers:
        return _Fingers(self._table, position)

    def signal(self, event: RunEvent) -> None:
        self.events.append(event)
        if event == RunEvent.KEYFRAME:
            self.images.append(self._table.look())
            if self._monitor:
                self.monitor.add_score("", self._monitor.add(self.images[-1]))
        elif self._monitor and event != RunEvent.START:
            self.monitor.add_verdict("", self._monitor.verdict(stopped=event == RunEvent.ABORT))


def execute(
    table: Tabletop,
    skill: Skill,
    seed: int,
    disturbance: str = "",
    on_tick: Callable[[Tabletop, list[RunEvent]], None] | None = None,
    detector: Detector | None = None,
) -> ExecutionResult:
    """Neither the monitor nor an empty gripper stops the arm here, so that the monitor alone is judged.

    A skill with motion alone gets the verdict unknown. `on_tick` is given the table and each tick's events.
    """
    assert skill.action
    table.reset(seed)
    monitor = Monitor(skill) if skill.view else None
    limits = Limits(WORKSPACE, require_monitor=bool(monitor), stop_on_warning=False, check_grasp=False)
    trouble, robot = Disturbance(table, skill.name, disturbance), _Robot(table, monitor, limits, detector or table.tags)
    drop = _DropDetector(table, [move.block for move in TASKS[skill.name].moves])
    execution = Execution(robot, Goal(skill.action), limits)
    robot.sense()
    while True:
        robot.events = []
        running = execution.tick()
        if on_tick:
            on_tick(table, robot.events)
        if not running:
            break
        trouble.act()
        table.advance(TICK)
        drop.update()
        robot.sense()
    unknown = Verdict(Outcome.UNKNOWN, str(execution.error or "the skill has no monitor"))
    run = Run(f"run_{seed}", [Keyframe()] * len(robot.images), robot.images, RunInfo(stopped=bool(execution.error)))
    return ExecutionResult(
        table.worked(skill.name),
        unknown if robot.monitor.verdict is None else robot.monitor.verdict,
        execution.error.code.name if execution.error else "",
        run,
        drop.time,
    )
