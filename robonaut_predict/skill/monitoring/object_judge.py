"""Judges a run by where its named objects are."""

from __future__ import annotations

import cv2
import numpy as np

from ...core.types import Array
from ...perception.images import unpack
from ...perception.interface import Sighting
from ..verdicts import Score, Verdict
from .object_model import ObjectModel
from .sequence import SequenceTest


class ObjectJudge:
    """Takes one run's keyframes, as the view has normalised them."""

    def __init__(self, model: ObjectModel) -> None:
        self.model, self.sequence = model, SequenceTest(model)
        self.sightings: list[Sighting | None] = []
        self.firsts: dict[int, Sighting] = {}
        self._tracker = model.perception.tracker()

    def add(self, image: Array) -> Score:
        self.sightings = self._tracker.see(image)
        return self.sequence.add(self.model.index.describe(self.sightings, self.firsts))

    def skip(self, reason: str) -> Score:
        self.sightings = []
        return self.sequence.skip(reason)

    def verdict(self, stopped: bool = False) -> Verdict:
        return self.sequence.verdict(stopped)


def check_objects(model: ObjectModel) -> None:
    if len(model.states) < 2 or not model.perception.sizes:
        raise ValueError("its monitor needs an object and two states")
    for constraint in (model.start, model.goal, *(state.constraint for state in model.states)):
        if not ((constraint.tolerance > 0).all() and constraint.binds.any()):
            raise ValueError("a state has a tolerance that is not positive, or binds nothing")
    if np.isnan(model.goal.mean).all():
        raise ValueError("its goal holds no number")
    view, judge = model.perception.view, ObjectJudge(model)
    judge.add(cv2.resize(unpack(view.picture), view.size))
    judge.verdict()
