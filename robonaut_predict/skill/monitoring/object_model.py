"""Where a skill's named objects should be, state by state."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from ...core.types import Array, ArrayWithNaN, TextEnum
from ...perception.interface import Perception
from .constraints import Constraint
from .features import FeatureIndex, ToleranceRules


class Role(TextEnum):
    INITIAL = "initial"
    SUB_GOAL = "sub-goal"
    ON_THE_WAY = "on the way"
    """A run may pass it unseen."""
    GOAL = "goal"


@dataclass(frozen=True, eq=False)
class State:
    role: Role
    constraint: Constraint
    picture: bytes
    """A typical keyframe, as a small JPEG."""
    origins: ArrayWithNaN
    """(objects, 2) where that keyframe's run first saw each object."""


@dataclass(frozen=True, eq=False)
class ObjectModel:
    perception: Perception
    states: list[State]
    transitions: Array
    start: Constraint
    """The initial conditions, from the first keyframes alone."""
    goal: Constraint
    """From the last keyframes alone."""
    rules: ToleranceRules = field(default_factory=ToleranceRules)

    @cached_property
    def index(self) -> FeatureIndex:
        return FeatureIndex(self.perception, self.rules)
