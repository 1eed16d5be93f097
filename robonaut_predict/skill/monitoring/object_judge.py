"""Judges a run by where its named objects are."""

from __future__ import annotations

import cv2
import numpy as np

from ...core.types import Array
from ...perception.images import unpack
from ...perception.interface import Sighting
from ..verdicts import Outcome, Score, Verdict
from .constraints import slack
from .deviations import Ways
from .features import FeatureIndex, Kind
from .object_model import ObjectModel
from .observer import Observer
from .sequence import SequenceTest

CLEARLY_OFF = 2.0
"""Tolerances from every goal at which an object counts as dropped. Nearer, the next keyframe decides."""


class ObjectJudge:
    """Takes one run's keyframes, as the view has normalised them."""

    def __init__(self, model: ObjectModel) -> None:
        self.model, self.sequence = model, SequenceTest(model)
        self.observer = Observer(model.perception, model.index)
        self.sightings: list[Sighting | None] = []
        self._image: Array | None = None

    def add(self, image: Array) -> Score:
        self._image, frame = image, self.observer.see(image)
        self.sightings = self.observer.sightings
        return self.sequence.add(frame)

    def verdict(self, stopped: bool = False) -> Verdict:
        """Takes at least one keyframe."""
        verdict = self.sequence.verdict(self.observer.in_detail(), self.observer.last_seen(), stopped)
        if verdict.verdict != Outcome.UNKNOWN or self._image is None:
            return verdict
        if reason := self.dropped(self._image, np.ones(self._image.shape[:2], bool)):  # what it was stopped for
            return verdict._replace(verdict=Outcome.FAILURE, reason=f"stopped at keyframe {verdict.keyframe}: {reason}")
        return verdict

    def dropped(self, image: Array, region: Array) -> str:
        """Says which object lies by itself in a region where no demonstration left it, or gives "". Changes nothing.

        Args:
            image: a normalised image between keyframes.
            region: a boolean mask of the image's size, in which something has come to rest.
        """
        index, ahead = self.model.index, self.observer.branch()
        if not ahead.firsts:
            return ""
        ahead.see(image)
        frame = ahead.in_detail()
        whole = abs(frame[index.is_size, 0] / index.sizes - 1) < 0.2
        away = _never_mistaken(self.model) & whole & (index.travelled(frame) > 1) & _alone(index, frame)
        for i, seen in enumerate(ahead.sightings):
            if seen and away[i] and ahead.lies_on_the_table(seen) and not _was_left_there(self.model, i, frame):
                inside = cv2.fillConvexPoly(np.zeros(region.shape, np.uint8), seen.outline, 1) > 0
                if region[inside].mean() > 0.25:
                    travel = np.linalg.norm(seen.place - ahead.firsts[i].place)
                    return f"{index.names[i]} lies {travel:.0f} px from its start, where no demonstration left it"
        return ""


def _never_mistaken(model: ObjectModel) -> Array:
    """For each object, whether it binds on the way, and nothing else in the demonstrations looked like it."""
    index = model.index
    binds = (index.measures & index.is_position & model.states[0].constraint.binds).any(1)
    others = np.array([state.constraint.mean[index.of(Kind.SPILLED), 0] for state in model.states])
    return binds & ~(others > 0.05 * index.sizes).any(0)


def _alone(index: FeatureIndex, frame: Array) -> Array:
    """For each object, whether clearly nothing holds it. True if that is not known."""
    touches = index.of(Kind.TOUCHED)
    return ~(frame[touches, 0] > slack(index)[touches] / 2)


def _was_left_there(model: ObjectModel, i: int, frame: Array) -> bool:
    """Whether an object is near a goal, or a state on the way in which it lay by itself, away from its start."""
    index = model.index
    own = index.measures[i] & index.of(Kind.PLACE, Kind.TRAVEL, Kind.OVERHANG)
    rests = [
        state.constraint
        for state in model.states[1:-1]
        if _alone(index, state.constraint.mean)[i]
        and index.travelled(state.constraint.mean)[i] > 0.5
        and (own & state.constraint.binds).any()
    ]
    ends = [goal.last_seen if np.isnan(goal.constraint.mean[own, 0]).all() else goal.constraint for goal in model.goals]
    deviations = Ways(index, model.rules, ends + rests).misses(frame).deviations[:, own].max(1)
    return bool((deviations <= [CLEARLY_OFF] * len(ends) + [1] * len(rests)).any())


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
    view, judge = model.perception.view, ObjectJudge(model)
    judge.add(cv2.resize(unpack(view.picture), view.size))
    judge.verdict()
