"""Where a skill's named objects should be, state by state."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...core.types import Array, ArrayWithNaN, TextEnum
from ...perception.interface import Perception
from .constraints import Constraint, Sight
from .deviations import Rules, Ways
from .features import FeatureIndex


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
class ObjectGoal:
    """One valid ending, from the last keyframes of the demonstrations that ended so."""

    constraint: Constraint
    last_seen: Constraint
    """Where an object that is hidden at the end must have been seen last."""


@dataclass(frozen=True, eq=False)
class ObjectModel:
    perception: Perception
    states: list[State]
    transitions: Array
    start: Constraint
    """The initial conditions, from the first keyframes alone."""
    goals: list[ObjectGoal]
    order: list[tuple[int, ...]]
    """Pairs of objects, of which every demonstration moved the first one first."""
    rules: Rules = field(default_factory=Rules)

    @cached_property
    def index(self) -> FeatureIndex:
        return FeatureIndex(self.perception)

    @cached_property
    def chain(self) -> Ways:
        """Even places are the states, and odd ones the ways between them. The last place is the start."""
        chain = [state.constraint for state in self.states for _ in range(2)]
        return Ways(self.index, self.rules, [*chain[:-1], self.start], [*chain[1:], self.start])

    @cached_property
    def endings(self) -> Ways:
        return Ways(self.index, self.rules, [goal.constraint for goal in self.goals], at_goal=True)

    @cached_property
    def moved(self) -> Array:
        """For each object, whether some state has it over half its size from its start, or it may end hidden."""
        constraints = [state.constraint for state in self.states] + [goal.constraint for goal in self.goals]
        return ~(self.index.travelled(np.array([c.mean for c in constraints])).max(0) <= 0.5)

    @cached_property
    def followed(self) -> Array:
        """For each object, whether the skill moves it, and it must be seen to get to its place."""
        return self.moved & [
            all(sight == Sight.SEEN for sight in own) for own in zip(*(g.last_seen.sight for g in self.goals))
        ]
