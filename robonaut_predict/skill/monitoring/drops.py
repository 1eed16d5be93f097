"""Notices that a named object has been dropped."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from ...core.types import Array
from ...perception.interface import Sighting
from ...perception.rest import MIN_CHANGE
from .constraints import ON_THE_WAY, SIGMAS, Constraint, slack
from .deviations import Ways
from .features import FeatureIndex, Kind
from .object_model import ObjectModel
from .observer import Observer
from .outlines import overhang

EVERY = 0.15
"""The least seconds from one look to the next."""
CLEARLY_OFF = 2.0
"""Tolerances from every goal at which an object counts as dropped. Nearer, the next keyframe decides."""
MIN_MOVE, MAX_STEP, MIN_SIZE = 0.15, 0.1, 0.65
"""In an object's sizes: how far it must reach out of its first outline to have moved, how far it may go from one look
to the next while it lies still, and how much of it must be in sight for that."""
AT_START = 0.5
"""Sizes from where it was first seen."""
MIN_BARED = 0.1
"""The share of its first place that must have shown the table. Else a finger may have been taken for it."""


class _Look(NamedTuple):
    stamp: float
    image: Array
    sightings: list[Sighting | None]


class DropWatch:
    """Follows the objects between keyframes. One is dropped if it has moved, and then lies still and by itself where no
    demonstration left it. That includes its start, to which most things fall back."""

    def __init__(self, model: ObjectModel) -> None:
        self._model = model
        self._observer: Observer | None = None
        self._last: _Look | None = None
        self._moved: set[int] = set()

    def keyframe(self, observer: Observer) -> None:
        """Goes on from what the judge has seen, without changing that."""
        self._observer = observer.branch()

    def add(self, stamp: float, image: Array) -> str:
        """Takes a normalised image and its time in seconds. Says which object is dropped, or gives ""."""
        model, observer, last = self._model, self._observer, self._last
        if not (observer and model.followed.any()) or (last and abs(stamp - last.stamp) < EVERY):
            return ""
        observer.see(image)
        self._last = _Look(stamp, image.copy(), observer.sightings)
        for i, (seen, size) in enumerate(zip(observer.sightings, model.index.sizes)):
            if not (seen and model.followed[i]):
                continue
            if i not in self._moved:
                if (
                    overhang(seen.outline, observer.firsts[i].outline) > MIN_MOVE * size
                    and observer.bared(i) > MIN_BARED
                ):
                    self._moved.add(i)
            elif last and _lies_still(last.sightings[i], seen, size):
                frame = observer.in_detail()
                if not (observer.lies_on_the_table(seen) or _arm_goes_on(last.image, image, seen)):
                    continue
                fell_back = model.index.travelled(frame)[i] < AT_START and _alone(model.index, frame)[i]
                if fell_back and not _was_left_there(model, i, frame):
                    return f"{model.index.names[i]} was moved, and lies at its start again"
                if reason := _astray(model, observer, frame, i):
                    return reason
        return ""


def _lies_still(before: Sighting | None, seen: Sighting, size: float) -> bool:
    return bool(before and seen.size > MIN_SIZE * size and np.linalg.norm(seen.place - before.place) < MAX_STEP * size)


def _arm_goes_on(before: Array, now: Array, seen: Sighting) -> bool:
    """Whether more than an object's area has changed beside it, in strips that are wider than it may step."""
    (x, y), reach, strip = seen.place.astype(int), round(2.5 * seen.size), round(1.5 * MAX_STEP * seen.size) | 1
    window = slice(max(y - reach, 0), y + reach), slice(max(x - reach, 0), x + reach)
    changed = (cv2.absdiff(before[window], now[window]).max(2) > MIN_CHANGE).view(np.uint8)
    return cv2.countNonZero(cv2.morphologyEx(changed, cv2.MORPH_OPEN, np.ones((strip, strip)))) > seen.size**2


def lies_astray(model: ObjectModel, observer: Observer) -> str:
    """Says which object in the latest image lies by itself where no demonstration left it, or gives ""."""
    frame = observer.in_detail()
    lying = [i for i, seen in enumerate(observer.sightings) if seen and observer.lies_on_the_table(seen)]
    return next(filter(None, (_astray(model, observer, frame, i) for i in lying)), "")


def _astray(model: ObjectModel, observer: Observer, frame: Array, i: int) -> str:
    """Away from an object's start, a piece of a grey arm is easily taken for it."""
    index, seen = model.index, observer.sightings[i]
    if not (seen and _never_mistaken(model)[i] and abs(seen.size / index.sizes[i] - 1) < 0.2):
        return ""
    if index.travelled(frame)[i] <= AT_START or not _alone(index, frame)[i] or _was_left_there(model, i, frame):
        return ""
    travel = np.linalg.norm(seen.place - observer.firsts[i].place)
    return f"{index.names[i]} lies {travel:.0f} px from its start, where no demonstration left it"


def _never_mistaken(model: ObjectModel) -> Array:
    """For each object, whether it is followed, and nothing else in the demonstrations looked like it."""
    others = np.array([state.constraint.mean[model.index.of(Kind.SPILLED), 0] for state in model.states])
    return model.followed & ~(others > 0.05 * model.index.sizes).any(0)


def _alone(index: FeatureIndex, frame: Array) -> Array:
    """For each object, whether clearly nothing holds it. True if that is not known."""
    touches = index.of(Kind.TOUCHED)
    return ~(frame[touches, 0] > slack(index)[touches] / 2)


def _was_left_there(model: ObjectModel, i: int, frame: Array) -> bool:
    """Whether an object is near a goal, or a state on the way in which it lay by itself, away from its start.

    A state may hold keyframes with the gripper and without. Those count that are one sigma less touched than its mean.
    None counts for an object at its start, since the state in which it is lifted reaches back to there.
    """
    index = model.index
    own = index.measures[i] & index.of(Kind.PLACE, Kind.TRAVEL, Kind.OVERHANG)
    rests = [  # also those that the object is not trusted to bind in
        way if (own & way.binds).any() else replace(way, binds=(own & index.is_position).tolist())
        for way in (state.constraint for state in model.states[1:-1])
        if _alone(index, way.mean - _spread(index, way)[:, None])[i]
        and (index.travelled(np.array([way.mean, frame]))[:, i] > AT_START).all()
    ]
    ends = [goal.last_seen if np.isnan(goal.constraint.mean[own, 0]).all() else goal.constraint for goal in model.goals]
    deviations = Ways(index, model.rules, ends + rests).misses(frame).deviations[:, own].max(1)
    return bool((deviations <= [CLEARLY_OFF] * len(ends) + [1] * len(rests)).any())


def _spread(index: FeatureIndex, state: Constraint) -> Array:
    """The standard deviation of what touched each object, from its tolerance. 0 for other features, and if unknown."""
    touches, spread = index.of(Kind.TOUCHED) & np.isfinite(state.tolerance), np.zeros(len(state.tolerance))
    variance = state.tolerance[touches] ** 2 - (ON_THE_WAY * slack(index)[touches]) ** 2
    spread[touches] = np.sqrt(variance.clip(0)) / SIGMAS
    return spread
