"""How far a keyframe is from constraints, in tolerances. Each function after `Ways` is one rule."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.geometry import dot
from ...core.types import Array
from .constraints import Constraint, Cover, Sight
from .features import FeatureIndex


@dataclass(frozen=True)
class Rules:
    """The numbers by which a run is judged, beside the tolerances. Stored in each model."""

    bend: float = 0.25
    """Between two states, an object may stray from the straight line by this share of its length."""
    wrongly_seen: float = 3.0
    """The deviation of an object that is hidden where it should be seen, or the reverse."""
    whole: float = 0.9
    """An object counts as partly covered under this share of its size."""
    max_first_size: float = 1.5
    """An object's size at the start counts up to this many times the taught one."""
    covered_at_goal: float = 0.5
    covered_at_first: float = 1.5
    """Pixels of tolerance for each pixel of size that was covered at the taught goal, and at the run's start."""
    passing_keyframes: int = 1
    """For so many keyframes in a row, a passing hand may hide an object or make it seem to have moved."""
    may_start_in_goal: bool = False
    """True if another judge sees to it that a run does something."""
    signs_add: bool = False
    """At the goal, an object's deviations of place, size and outline add up, as the sides of a right triangle do. A lid
    that is ajar is a little off in each."""


class Miss(NamedTuple):
    deviation: float
    """In tolerances: above 1 breaks the constraint."""
    feature: int
    """An index into the FeatureIndex's features; for a wrongly hidden or visible object, of its size."""
    error: float
    """In the feature's units; NaN for a wrongly hidden or visible object."""


class Misses(NamedTuple):
    """Both are (ways, features)."""

    deviations: Array
    errors: Array

    def worst(self, way: int = 0, among: Array | bool = True) -> Miss:
        deviations = np.where(among, self.deviations[way], 0)
        i = int(deviations.argmax())
        return Miss(float(deviations[i]), i, float(self.errors[way, i]))


class _Sizes(NamedTuple):
    """Each is (ways, objects), or broadcasts to that."""

    seen: Array
    taught: Array
    whole: Array
    """With nothing in front of it."""
    first: Array
    """The smaller of the run's and the demonstrations', when each began."""


class Ways:
    """The straight ways from each of `first` to each of `second`. Without `second`, each leads to itself."""

    def __init__(
        self,
        index: FeatureIndex,
        rules: Rules,
        first: Sequence[Constraint],
        second: Sequence[Constraint] = (),
        at_goal: bool = False,
    ) -> None:
        self._index, self._rules, self._at_goal = index, rules, at_goal
        ends = (first, second or first)
        before, after = np.array([[c.mean for c in end] for end in ends])
        self._start = np.where(np.isnan(before), after, before)
        self._way = np.where(np.isnan(after), 0, after - self._start)
        self._tolerances = np.array([[c.tolerance for c in end] for end in ends])
        self._bend = np.nan_to_num(rules.bend * np.linalg.norm(self._way, axis=-1))
        self._binds = np.any([[c.binds for c in end] for end in ends], 0)
        self._must_see = np.all([[[sight == Sight.SEEN for sight in c.sight] for c in end] for end in ends], 0)
        self._must_hide = np.array([[sight == Sight.HIDDEN for sight in c.sight] for c in first])
        self._may_uncover = np.array([[cover == Cover.ARM for cover in c.cover] for c in first])
        self._shrunk = np.array([[cover == Cover.NOTHING for cover in c.cover] for c in first])

    def misses(self, frame: Array, excused: Array | bool = False) -> Misses:
        """Measures a keyframe from the nearest point on each way. Objects that are `excused` may be hidden."""
        index, rules = self._index, self._rules
        share = np.clip(dot(frame - self._start, self._way) / np.maximum(dot(self._way, self._way), 1e-9), 0, 1)
        expected = self._start + share[..., None] * self._way
        sizes = _sizes(index, rules, frame, expected, self._shrunk)

        errors = np.linalg.norm(frame - expected, axis=-1)
        errors[index.has_upper_bound_only & (frame[:, 0] < expected[..., 0])] = 0
        errors[index.is_outline & index.about(outline_is_cut(rules, sizes))] = 0
        errors[:, index.is_size] = size_error(sizes, self._may_uncover, self._at_goal)

        first, second = self._tolerances
        with np.errstate(invalid="ignore"):  # a feature with no bound has an infinite tolerance
            tolerances = np.nan_to_num(first + share * (second - first), nan=np.inf) + self._bend
        shift = shift_at_goal(rules, sizes, self._may_uncover) if self._at_goal else shift_on_the_way(sizes)
        tolerances += np.where(index.is_position, shift @ index.measures, 0)
        tolerances += shift_of_origin(rules, sizes) @ index.measures_first

        deviations = np.where(self._binds, np.nan_to_num(errors / tolerances), 0)
        wrong = np.zeros(deviations.shape, bool)
        wrong[:, index.is_size] = np.where(np.isnan(sizes.seen), self._must_see & ~np.array(excused), self._must_hide)
        deviations[wrong], errors[wrong] = rules.wrongly_seen, np.nan
        return Misses(deviations, errors)


def _sizes(index: FeatureIndex, rules: Rules, frame: Array, expected: Array, shrunk: Array) -> _Sizes:
    taught, began = expected[:, index.is_size, 0], frame[index.is_first_size, 0]
    whole = np.fmax(np.fmax(index.sizes, taught), np.minimum(began, rules.max_first_size * index.sizes))
    whole = np.where(shrunk, taught, whole)
    return _Sizes(frame[index.is_size, 0], taught, whole, np.minimum(began, expected[:, index.is_first_size, 0]))


def outline_is_cut(rules: Rules, sizes: _Sizes) -> Array:
    """The outline of a partly covered object says nothing of its shape."""
    return np.minimum(sizes.seen, sizes.taught) < rules.whole * sizes.whole


def size_error(sizes: _Sizes, may_uncover: Array, at_goal: bool) -> Array:
    """Too much of an object is always wrong. Too little is wrong only at the goal, as the arm may cover it before."""
    too_much = sizes.seen - np.where(may_uncover, sizes.whole, sizes.taught)
    return np.maximum(too_much, sizes.taught - sizes.seen if at_goal else 0)


def shift_on_the_way(sizes: _Sizes) -> Array:
    """Covering a side of an object moves its centre by about as many pixels as it takes from its size."""
    return np.fmax(sizes.whole - np.minimum(sizes.seen, sizes.taught), 0)


def shift_at_goal(rules: Rules, sizes: _Sizes, may_uncover: Array) -> Array:
    """The same for what was covered in teaching, and shows now. Less of an object than was taught is no excuse."""
    covered = np.fmax(rules.whole * sizes.whole - sizes.taught, 0)
    uncovered = np.fmin(np.fmax(sizes.seen - sizes.taught, 0), covered)
    return rules.covered_at_goal * covered + np.where(may_uncover, uncovered, 0)


def shift_of_origin(rules: Rules, sizes: _Sizes) -> Array:
    """The same for an object's first place, which travel is measured from."""
    return rules.covered_at_first * np.fmax(rules.whole * sizes.whole - sizes.first, 0)
