"""A state of the skill read as a constraint: what it expects, and how far a keyframe may stray.

Tolerances come from the demonstrations alone. Four of them underestimate the spread too often for a
plain Gaussian, so each tolerance is several deviations on top of a slack in the object's own size.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.geometry import dot
from ...core.types import Array, ArrayWithInf, ArrayWithNaN
from .features import POSITION_SLACK, FeatureIndex

SIGMAS = 3.0
AT_START, ON_THE_WAY = 1.5, 2.0
"""Before the goal, slack counts this many times: layouts differ, and objects are in the gripper."""


@dataclass(frozen=True, eq=False)
class Constraint:
    mean: ArrayWithNaN
    """(features, 2); NaN where the demonstrations never saw it."""
    tolerance: ArrayWithInf
    """(features,)."""
    binds: Array
    """(features,) 1 where the tolerance counts."""
    may_hide: Array
    """(objects,) 1 where an object may be hidden."""
    must_hide: Array
    may_uncover: Array
    """1 where more of an object may be seen than was taught: what covered it was no object, so it was an arm."""


class Miss(NamedTuple):
    deviation: float
    """In tolerances: above 1 breaks the constraint."""
    feature: int
    """An index into the FeatureIndex's features; for a wrongly hidden or visible object, of its size."""
    error: float
    """In the feature's units; NaN for a wrongly hidden or visible object."""


def learn_constraint(index: FeatureIndex, frames: Array, goal: bool = False, start: bool = False) -> Constraint:
    """From the (N, features, 2) keyframes that belong to a state."""
    seen = ~np.isnan(frames[..., 0])
    counts = seen.sum(0)
    mean = np.nansum(frames, 0) / np.where(counts, counts, np.nan)[:, None]
    squares = np.nansum((frames - mean) ** 2, (0, 2))
    spread = np.sqrt(squares / np.maximum(counts - 1, 1))
    if start:
        # Where the teacher varied the layout, each feature is taken to vary at least as they do on average.
        varied = index.in_pixels & (spread > index.slack / 2)
        spread[varied] = np.maximum(spread[varied], np.sqrt((spread[varied] ** 2).sum() / max(varied.sum(), 1)))
    # What varies by more than an object's size is the layout, of which a few examples set no bounds.
    free = index.in_pixels * np.clip(spread / index.scale - 0.5, 0, 1)
    if goal:
        slack = np.where(index.is_size, np.fmax(index.least_size_slack, 0.15 * mean[:, 0]), index.slack)
    else:
        slack = np.where(index.in_pixels, POSITION_SLACK * index.scale + 1, index.slack) * (
            AT_START if start else ON_THE_WAY
        )
    tolerance = np.hypot(slack, SIGMAS * spread * (1 + free))
    if goal:  # how much of an object shows is often all that tells shut from ajar
        tolerance[index.is_size] = np.fmax(slack, SIGMAS * spread)[index.is_size]
    # An object's place is held in the frames where the demonstrations agree best. In the others it
    # varies with the layout, and would be tight only by chance.
    best = np.where(index.measures & index.of("place", "travel") & (counts > 0), spread, np.inf).min(1)
    agree = spread <= np.maximum(1.5 * np.where(index.measures, best[:, None], 0).sum(0), index.slack / 4)
    binds = (agree & (goal | ~index.of("distance"))) | (start & index.of("place", "offset")) | ~index.in_pixels
    hidden = 1 - seen[:, index.is_size].mean(0)
    covered = ~(frames[:, index.is_size, 0] > 0.8 * index.sizes).all(0)
    touching = index.of("distance") & (mean[:, 0] < 0.4 * index.sizes @ index.measures)
    return Constraint(
        mean,
        tolerance,
        1.0 * binds,
        1.0 * (hidden >= 0.5 if goal else covered),
        1.0 * (hidden == 1) * goal,
        1.0 * ~(goal & (index.measures & touching).any(1)),
    )


def worst_misses(
    index: FeatureIndex, frame: Array, first: Constraint, second: Constraint, goal: bool = False
) -> list[Miss]:
    """How a keyframe misses the way from each of `first` to each of `second`, which have a leading axis.

    A constraint by itself is the way from it to itself.
    """
    rules = index.rules
    start = np.where(np.isnan(first.mean), second.mean, first.mean)
    way = np.where(np.isnan(second.mean), 0, second.mean - start)
    share = np.clip(dot(frame - start, way) / np.maximum(dot(way, way), 1e-9), 0, 1)
    expected = start + share[..., None] * way
    error = np.linalg.norm(frame - expected, axis=-1)
    with np.errstate(invalid="ignore"):  # a feature with no bound has an infinite tolerance
        tolerance = first.tolerance + np.nan_to_num(share * (second.tolerance - first.tolerance))
    tolerance = tolerance + np.nan_to_num(rules.bend * np.linalg.norm(way, axis=-1))

    # Covering part of an object, as a gripper or a teacher's arm does, moves its centre and changes its outline.
    sizes, taught = frame[index.is_size, 0], expected[:, index.is_size, 0]
    began = np.minimum(frame[index.is_first_size, 0], rules.max_first_size * index.sizes)
    usual = np.fmax(index.sizes, taught)
    whole = np.fmax(usual, began)
    covered = np.fmax(rules.whole * whole - taught, 0)
    if goal:  # less of an object than was taught is no excuse here
        covering = rules.covered_at_goal * covered + np.fmin(np.fmax(sizes - taught, 0), covered) * first.may_uncover
    else:
        covering = np.fmax(whole - np.minimum(sizes, taught), 0)
    at_first = np.minimum(frame[index.is_first_size, 0], expected[:, index.is_first_size, 0])
    tolerance = (
        tolerance
        + index.in_pixels * (covering @ index.measures)
        + np.fmax(rules.whole * whole - at_first, 0) @ index.measures_first * rules.covered_at_first
    )
    partial = np.minimum(sizes, taught) < rules.whole * whole
    error[index.of_outline & (partial @ index.measures)] = 0
    error[:, index.is_size] = np.maximum(sizes - np.where(first.may_uncover, whole, taught), (taught - sizes) * goal)

    deviation = np.nan_to_num(error / tolerance) * np.maximum(first.binds, second.binds)
    hidden = np.isnan(sizes)
    wrong = np.zeros(deviation.shape, bool)
    wrong[:, index.is_size] = np.where(hidden, first.may_hide + second.may_hide == 0, first.must_hide > 0)
    deviation[wrong], error[wrong] = rules.wrongly_seen, np.nan
    return [
        Miss(float(row[i]), int(i), float(errors[i])) for row, errors, i in zip(deviation, error, deviation.argmax(1))
    ]


def stacked(constraints: list[Constraint]) -> Constraint:
    return Constraint(*map(np.array, zip(*(vars(constraint).values() for constraint in constraints))))


def explain(index: FeatureIndex, miss: Miss, frame: Array, goal: bool) -> str:
    kind, objects = index.features[miss.feature]
    name, other = index.names[objects[0]], index.names[objects[-1]]
    verb = "ended" if goal else "is"
    if np.isnan(miss.error):
        if np.isnan(frame[miss.feature, 0]):
            return f"{name} is not visible, where the demonstrations showed it"
        return f"{name} is still visible, where the demonstrations hid it"
    return {
        "place": f"{name} {verb} {miss.error:.0f} px from where it should" + ("" if goal else " be"),
        "travel": f"{name} {verb} {miss.error:.0f} px from where it should"
        + ("" if goal else " be")
        + (
            f", having moved {np.hypot(*frame[miss.feature]):.0f} px since the start"
            if name == other
            else f", judged by where {other} started"
        ),
        "size": f"{name} shows as {frame[miss.feature, 0]:.0f} px across, which is {miss.error:.0f} px off: it is "
        "covered, uncovered or tipped over",
        "shape": f"{name} has another shape, as if it had tipped over",
        "orientation": f"{name} is turned the wrong way",
        "colour": f"{name} is {miss.error:.0f} degrees off its taught hue",
        "offset": f"{name} {verb} {miss.error:.0f} px from its place relative to {other}",
        "distance": f"{name} {verb} {frame[miss.feature, 0]:.0f} px from {other}, which is {miss.error:.0f} px off",
    }[kind]
