"""Works the gripper through a skill. The measured opening decides what has happened: drivers' results differ."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ...core.gripper import CHANGE, EMPTY, changes
from ..model import Waypoint
from .errors import ErrorCode, Stop
from .robot import GripperGoal, Robot

SQUEEZE = 0.05
"""A grasp asks for this much less than the taught opening. Franka's driver reports failure if it is over 5 mm."""
MARGIN = 0.005
"""An opening asks for this much less than was taught, because drivers refuse more than their widest."""
LIFT = 0.01
"""Metres that the hand rises with an object."""
Wait = Callable[[Callable[[], object]], Generator[None, None, bool]]


class GripKind(Enum):
    OPEN = auto()
    SHAPE = auto()
    """A narrower opening with nothing between the fingers."""
    GRASP = auto()


class Move(NamedTuple):
    kind: GripKind
    opening: float


def gripper_moves(path: Sequence[Waypoint], change: float) -> dict[int, Move]:
    """By waypoint. A closing before another is a pre-shape, unless that only tightens the grip after a lift."""
    levels = np.array([way.gripper for way in path], float)
    rows, moves = [0, *changes(levels, change)], {}
    for before, row, after in zip(rows, rows[1:], [*rows[2:], rows[-1]]):
        further = levels[row] - levels[after]
        tightens = path[after].pose[2] > path[row].pose[2] + LIFT and further < 3 * change
        closing = GripKind.SHAPE if further > 0 and not tightens else GripKind.GRASP
        moves[row] = Move(GripKind.OPEN if levels[row] > levels[before] else closing, float(levels[row]))
    return moves


def uses_gripper(path: Sequence[Waypoint]) -> bool:
    return any(way.gripper is not None and way.gripper < 1 - CHANGE for way in path)


class Gripping:
    """It opens only where the demonstrations did. `wait` holds the arm until a condition is true, or time is up."""

    def __init__(self, robot: Robot, path: Sequence[Waypoint], change: float, wait: Wait, check_grasp: bool) -> None:
        self._robot, self._gripper, self._wait, self._check_grasp = robot, robot.state.gripper, wait, check_grasp
        self.moves = gripper_moves(path, change)
        self._first = path[0].gripper if uses_gripper(path) else None
        self._moving: tuple[GripperGoal, float] | None = None
        """The goal under way, and the opening that it began at."""
        self._asked = 1.0
        self._held = 0.0
        """The taught opening of what is held; zero if nothing is, or it is too thin to tell."""

    def check_start(self) -> None:
        """Refuses, unless the gripper can be set as the skill begins without opening it."""
        if self._first is None:
            return
        if problem := self._gripper.problem:
            raise Stop(ErrorCode.STALE_INPUT, f"the gripper may hold something, and cannot be seen: {problem}")
        opening = self._gripper.opening
        if self._begins_holding:
            if not self._first / 2 <= opening <= (self._first + 1) / 2:
                raise Stop(
                    ErrorCode.NOTHING_HELD,
                    f"the skill begins holding something at {self._first:.0%} open; the gripper is at {opening:.0%}",
                )
        elif opening < min(self._first, 1) - CHANGE:
            raise Stop(
                ErrorCode.GRIPPER_FAILED, f"the gripper is {opening:.0%} open and may hold something; open it first"
            )

    def start(self) -> Iterator[None]:
        self.check_start()
        if self._first is not None and self._begins_holding:
            self._held, self._asked = self._first, 0.0
        elif self._first is not None:
            yield from self._shape(self._first)

    def make(self, move: Move) -> Iterator[None]:
        if move.kind != GripKind.OPEN and self._held:
            self._send(min(self._asked, max(move.opening - SQUEEZE, 0)))
        elif move.kind == GripKind.GRASP:
            yield from self._grasp(move.opening)
        elif move.kind == GripKind.SHAPE:
            yield from self._shape(move.opening)
        else:
            self._held = 0.0
            yield from self._open(move.opening)

    def supervise(self) -> None:
        """Call at every tick."""
        gripper = self._gripper
        if self._first is None:
            return
        if problem := gripper.problem:
            raise Stop(ErrorCode.STALE_INPUT, problem)
        if self._held and (widest := max(gripper.openings_since(-np.inf), default=1)) < 1:
            if widest < self._held / 2:
                raise Stop(ErrorCode.NOTHING_HELD, f"the object was lost: the fingers have closed to {widest:.0%}")
            if self._unresisted(widest, self._held):
                self._send(_deeper(self._held))

    def stop(self) -> None:
        """Ends a motion of the fingers that is under way, and leaves a grip as it is."""
        if not self._moving:
            return
        (goal, began), gripper, self._moving = self._moving, self._gripper, None
        if not goal.done:
            goal.cancel()
        elif goal.succeeded and goal.stalled and not (gripper.problem or self._finished(began)):
            # The driver has reported success early, so there is nothing left to cancel.
            self._send(sorted((began, gripper.narrowest, self._asked))[1])

    @property
    def _begins_holding(self) -> bool:
        """A skill that only releases, from a width that can be measured, was taught with something in the hand."""
        only_opens = {move.kind for move in self.moves.values()} == {GripKind.OPEN}
        return self._check_grasp and only_opens and (self._first or 0) > CHANGE

    def _open(self, opening: float) -> Iterator[None]:
        wanted = min(opening, 1) - MARGIN
        if self._gripper.opening < wanted - MARGIN:
            yield from self._move(wanted)
            if self._gripper.opening < wanted - 2 * CHANGE:
                raise Stop(
                    ErrorCode.GRIPPER_FAILED, f"the gripper opened to {self._gripper.opening:.0%}, not {wanted:.0%}"
                )

    def _shape(self, opening: float) -> Iterator[None]:
        gripper = self._gripper
        if gripper.opening <= opening + CHANGE or (gripper.closes_until_contact and opening > EMPTY):
            return
        yield from self._move(opening)
        if gripper.opening <= EMPTY:  # a driver that closes until contact, and met nothing
            yield from self._open(opening)
        elif abs(gripper.opening - opening) > 2 * CHANGE:
            raise Stop(ErrorCode.GRIPPER_FAILED, f"the gripper closed to {gripper.opening:.0%}, not {opening:.0%}")

    def _grasp(self, taught: float) -> Iterator[None]:
        """Fingers that reach their goal have met nothing. They then close farther, since the object may be narrower."""
        gripper = self._gripper
        yield from self._move(max(min(taught, gripper.opening) - SQUEEZE, 0))
        if self._check_grasp and taught > CHANGE:
            if gripper.opening >= taught / 2 and self._unresisted(gripper.opening, taught):
                yield from self._move(_deeper(taught), may_stay=True)
            if gripper.opening < taught / 2:
                raise Stop(
                    ErrorCode.NOTHING_HELD,
                    f"the grasp is empty: the fingers closed to {gripper.opening:.0%}, and were taught {taught:.0%}",
                )
            self._held = taught

    def _unresisted(self, opening: float, taught: float) -> bool:
        return opening < self._asked + SQUEEZE / 2 and self._asked > _deeper(taught)

    def _send(self, opening: float) -> GripperGoal:
        self._asked = opening
        return self._robot.grip(self._gripper.range.position(opening))

    def _move(self, opening: float, may_stay: bool = False) -> Iterator[None]:
        """Until the driver has answered and the fingers have settled. Unless they `may_stay`, they must have moved."""
        gripper, clock = self._gripper, self._robot.state.clock
        goal, began = self._moving = self._send(opening), gripper.opening
        if not (yield from self._wait(lambda: goal.done)):
            raise Stop(ErrorCode.GRIPPER_FAILED, "the gripper did not finish within arrival_timeout")
        if not goal.accepted:
            raise Stop(ErrorCode.GRIPPER_FAILED, "the gripper rejected its goal")
        answered = clock.now()
        yield from self._wait(
            lambda: gripper.settled(answered) and (may_stay or not goal.succeeded or self._finished(began))
        )
        if not (gripper.settled() if may_stay else self._finished(began)):
            did = "did not move" if gripper.settled() else "did not settle"
            raise Stop(ErrorCode.GRIPPER_FAILED, f"the gripper {did}: it is {gripper.opening:.0%} open")
        self._moving = None

    def _finished(self, began: float) -> bool:
        opening = self._gripper.opening
        near = abs(opening - self._asked) <= 1.5 * SQUEEZE and abs(began - self._asked) <= 2 * SQUEEZE
        return self._gripper.settled() and (near or abs(opening - began) > CHANGE / 2)


def _deeper(taught: float) -> float:
    return max(taught / 2 - SQUEEZE, 0)
