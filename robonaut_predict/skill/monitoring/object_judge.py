"""Judges a run by where its named objects are."""

from __future__ import annotations

import numpy as np

from ...core.types import Array
from ...perception.interface import Sighting
from ..verdicts import Outcome, Score, Verdict
from .drops import lies_astray
from .object_model import ObjectModel
from .observer import Observer
from .sequence import SequenceTest


class ObjectJudge:
    """Takes one run's keyframes, as the view has normalised them."""

    def __init__(self, model: ObjectModel) -> None:
        self.model, self.sequence = model, SequenceTest(model)
        self.observer = Observer(model.perception, model.index)
        self.sightings: list[Sighting | None] = []

    def add(self, image: Array) -> Score:
        frame = self.observer.see(image)
        self.sightings = self.observer.sightings
        return self.sequence.add(frame)

    def verdict(self, stopped: bool = False) -> Verdict:
        """Takes at least one keyframe."""
        verdict = self.sequence.verdict(self.observer.in_detail(), self.observer.last_seen(), stopped)
        if verdict.verdict == Outcome.UNKNOWN and (
            reason := lies_astray(self.model, self.observer)
        ):  # why it was stopped
            return verdict._replace(verdict=Outcome.FAILURE, reason=f"stopped at keyframe {verdict.keyframe}: {reason}")
        return verdict


def check_objects(model: ObjectModel) -> None:
    if len(model.states) < 2 or not model.perception.sizes or not model.goals:
        raise ValueError("its monitor needs an object, two states and a goal")
    goals = [goal.constraint for goal in model.goals]
    constraints = [model.start, *goals, *(state.constraint for state in model.states)]
    if not all((c.tolerance > 0).all() for c in constraints + [goal.last_seen for goal in model.goals]):
        raise ValueError("a state has a tolerance that is not positive")
    if not model.rules.may_start_in_goal and not all(any(constraint.binds) for constraint in constraints):
        raise ValueError("a state binds nothing")
    if not all(len(pair) == 2 and 0 <= min(pair) < max(pair) < len(model.index.names) for pair in model.order):
        raise ValueError("its order is not made of pairs of its objects")
    if any(np.isnan(goal.mean).all() for goal in goals):
        raise ValueError("its goal holds no number")
    judge = ObjectJudge(model)
    judge.add(model.perception.view.table)
    judge.verdict()
