"""Judges a run by where its named objects are."""

from __future__ import annotations

import cv2
import numpy as np

from ...core.types import Array
from ...perception.images import unpack
from ...perception.interface import Sighting
from ..verdicts import Score, Verdict
from .constraints import slack
from .deviations import Ways
from .features import Kind
from .object_model import ObjectModel, Role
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

    def skip(self, reason: str) -> Score:
        self.sightings = []
        return self.sequence.skip(reason)

    def verdict(self, stopped: bool = False) -> Verdict:
        if (unknown := self.sequence.unknown()) is not None:
            return unknown
        return self.sequence.verdict(self.observer.in_detail(), self.observer.last_seen(), stopped)

    def dropped(self, image: Array, region: Array) -> str:
        """Says which object lies by itself in a region where no demonstration left it, or gives "". Changes nothing.

        Args:
            image: a normalised image between keyframes.
            region: a boolean mask of the image's size, in which something has come to rest.
        """
        model, index, ahead = self.model, self.model.index, self.observer.branch()
        if not ahead.firsts:
            return ""
        ahead.see(image)
        frame, touches = ahead.in_detail(), index.of(Kind.TOUCHED)
        free = slack(index)[touches] / 2
        states = [state.constraint for state in model.states]
        off = Ways(index, model.rules, states).misses(frame).deviations
        off_goals = model.endings.misses(frame).deviations
        # An object was left in the first and the last state, and in those where nothing touched it.
        left = np.array([~(state.mean[touches, 0] > free) for state in states])
        left[[state.role in (Role.INITIAL, Role.GOAL) for state in model.states]] = True
        for i, seen in enumerate(ahead.sightings):
            if not seen or i not in self.observer.firsts or frame[touches, 0][i] > free[i]:
                continue
            own = index.measures[i] & index.of(Kind.PLACE, Kind.TRAVEL, Kind.OVERHANG)
            inside = cv2.fillConvexPoly(np.zeros(region.shape, np.uint8), seen.outline, 1) > 0
            travel = np.linalg.norm(seen.place - ahead.firsts[i].place)
            nearest = np.vstack([off[left[:, i]], off_goals])[:, own].max(1).min()
            if region[inside].mean() > 0.25 and travel > index.sizes[i] and nearest > 1:
                return f"{index.names[i]} lies {travel:.0f} px from where it started, where no demonstration left it"
        return ""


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
