"""Simulated teachers: each has a strategy, and a hand that is a few millimetres off."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..core import geometry
from ..core.types import Array
from .tabletop import HOME
from .tasks import TASKS


@dataclass(frozen=True)
class Teacher:
    name: str
    side: int
    """The side that the teacher's arm comes from."""
    height: float
    """How high the hand travels."""
    wrist: float
    """The lid is pushed with the wrist turned by this."""
    along: float
    """How far from its middle the lid is pushed."""
    careful: bool
    """Whether the teacher marks extra keyframes on the way."""

    def keyframes(self, skill: str, objects: Mapping[str, Array], rng: np.random.Generator) -> list[tuple[Array, bool]]:
        """Where the teacher takes the hand, and whether the gripper is open there."""

        def at(origin: Array, x: float, y: float, z: float, turn: float = 0.0, care: float = 0.005) -> Array:
            return geometry.compose(
                origin, geometry.make_pose(rng.normal([x, y, z], care), (0, 0, rng.normal(turn, 0.03)))
            )

        frames = [(at(HOME, 0, 0, 0), True)]
        if not (moves := TASKS[skill].moves):
            way = [(-0.135, 0.21), (-0.135, 0.125), *[(-0.06, 0.125)] * self.careful, (0.02, 0.13), (0.02, 0.2)]
            frames += [(at(objects["box"], x, self.along, z, self.wrist, 0.003), True) for x, z in way]
        for move in moves:
            place = geometry.compose(objects[move.base], move.place) if move.base else move.place
            grasp, put = at(objects[move.block], 0, 0, 0.003, care=0.0012), at(place, 0, 0, 0.005, care=0.0012)
            frames += [
                (at(grasp, 0, 0, self.height), True),
                *[(grasp, True)] * self.careful,
                (grasp, False),
                (at(grasp, 0, 0, self.height), False),
                (at(put, 0, 0, self.height), False),
                (put, True),
                (at(put, 0, 0, self.height), True),
            ]
        return [*frames, (at(HOME, 0, 0, 0), True)]


TEACHERS = (
    Teacher("low", 1, 0.07, 0.0, 0.0, False),
    Teacher("high", -1, 0.13, 0.5, 0.015, True),
    Teacher("sideways", -1, 0.09, -0.4, -0.015, False),
    Teacher("careful", 1, 0.1, 0.2, 0.01, True),
)
