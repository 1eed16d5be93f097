"""How a skill's scene should look, state by state."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...core.types import Array
from ...perception.appearance.arm import Arm
from ...perception.appearance.patches import ANYWHERE, Patches, PatchGrid
from ...perception.view import View
from .evidence import Frame, Goal, KeyPatches, Reading, Sign, lacking, strongest


class Finding(NamedTuple):
    """How far a frame is from what was taught, and the sign that weighs most in that."""

    deviation: float
    """In tolerances: above 1 is wrong."""
    sign: Sign
    reading: Reading


@dataclass(frozen=True)
class Limit:
    usual: float
    """The median of the demonstrations, each judged by the others."""
    tolerance: float

    def deviation(self, value: float) -> float:
        return max(value - self.usual, 0) / self.tolerance


def weigh(readings: dict[Sign, Reading], limits: dict[str, Limit]) -> Finding:
    """Several weak signs add up, as the sides of a right triangle do."""
    deviations = {sign: limits[sign].deviation(reading.value) for sign, reading in readings.items()}
    worst = max(deviations, key=deviations.__getitem__)
    return Finding(float(np.linalg.norm(list(deviations.values()))), worst, readings[worst])


@dataclass(frozen=True, eq=False)
class Step:
    """A state that a run must show: the start, or a sub-goal."""

    keys: list[KeyPatches]
    """For each demonstration."""
    limit: Limit
    pictures: list[bytes] = field(repr=False)
    by: int = ANYWHERE
    after: list[int] = field(default_factory=list)
    """The sub-goals that came before it in every demonstration."""
    arrival: bool = False
    """It shows an object getting to where it is hidden."""

    def find(self, frame: Frame) -> Finding:
        reading = lacking(self.keys, frame)[self.by]
        return Finding(self.limit.deviation(reading.value), Sign.MISSING, reading)


@dataclass(frozen=True, eq=False)
class AppearanceModel:
    view: View
    grid: PatchGrid
    arm: Arm
    start: Step
    sub_goals: list[Step]
    goal: Goal
    pictures: list[bytes] = field(repr=False)
    """Of each of the goal's ends, as small JPEGs."""
    limits: dict[str, Limit]
    """By sign."""
    returns: bool = False
    """The scene ends as it starts, so only the sub-goals show that anything was done."""

    @cached_property
    def things(self) -> Patches:
        """What the skill moves, as it lay at the start."""
        return strongest(self.start.keys)

    def ending(self, last: Frame) -> Finding:
        return weigh(self.goal.read(last), self.limits)

    def see(self, image: Array, first: Frame | None) -> Frame:
        """From a normalised image. Raises InputError without the pretrained weights."""
        return Frame(self.view, self.grid, self.arm, image, Patches.of(self.grid.describe(image)), first)


def check_appearance(model: AppearanceModel) -> None:
    """Raises ValueError or LookupError for a damaged model. It is run on its own frames, which needs no weights."""
    goal, steps = model.goal, [model.start, *model.sub_goals]
    if not all(limit.tolerance > 0 for limit in [*(model.limits[sign] for sign in Sign), *(s.limit for s in steps)]):
        raise ValueError("a tolerance is not positive")
    if len({len(goal.starts), len(goal.ends), len(goal.keys), len(model.pictures)}) > 1 or not goal.ends:
        raise ValueError("its goal does not have a start, an end and a picture for each demonstration")
    if any(
        len(step.keys) != len(step.pictures) or not set(step.after) <= set(range(i)) for i, step in enumerate(steps, -1)
    ):
        raise ValueError("a step lacks a picture, or comes after one that is not before it")
    view = model.view
    first = Frame(view, model.grid, model.arm, view.table, goal.starts[0], None)
    model.ending(Frame(view, model.grid, model.arm, view.table, goal.ends[0], first))
    for step in steps:
        step.find(first)
