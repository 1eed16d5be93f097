"""A goal from the last keyframes of the demonstrations that ended alike. Each function after the first is one rule."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.types import Array
from ..monitoring.constraints import (
    MAX_SLACK_SIZE,
    POSITION_SLACK,
    SIGMAS,
    Constraint,
    Cover,
    Sight,
    agreed_positions,
    learn_state,
    moments,
    slack,
    tolerance,
)
from ..monitoring.deviations import Rules
from ..monitoring.features import FeatureIndex, Kind
from ..monitoring.object_model import ObjectGoal


class Trace(NamedTuple):
    """What was seen of one demonstration."""

    frames: Array
    """(keyframes, features, 2)."""
    last_seen: Array
    """The last keyframe, with each hidden object where it was last seen."""


def learn_goal(index: FeatureIndex, traces: Sequence[Trace]) -> ObjectGoal:
    ends = np.array([trace.frames[-1] for trace in traces])
    mean, spread = moments(ends)
    changed = changed_objects(index, traces)
    tolerances = tolerance(index, slack_at_goal(index, mean, spread, changed, len(ends)), spread)
    on_objects, by_arm = touching(index, mean), ~let_go(index, ends)
    whole = mean[index.is_size, 0] >= Rules.whole * index.sizes
    tolerances[index.is_size] = size_tolerance(index, mean, spread, shrunk=~(on_objects | by_arm | whole))
    binds = (
        agreed_positions(index, mean, spread)
        | index.of(Kind.SIZE, Kind.COLOUR)
        | (index.of(Kind.SHAPE, Kind.ORIENTATION) & index.about(changed | ~by_arm))
        | (index.of(Kind.CORNERS, Kind.CREASES, Kind.TOUCHED) & index.about(changed & ~by_arm))
        | (index.of(Kind.SPILLED) & index.about(changed & in_one_piece(index, ends)))
    )
    cover = [
        Cover.OBJECT if near else Cover.ARM if arm else Cover.NOTHING for near, arm in zip(on_objects, by_arm | whole)
    ]
    goal = Constraint(mean, tolerances, binds.tolist(), sight_at_goal(index, ends), cover)
    return ObjectGoal(anywhere_inside(index, goal, ends, changed), seen_to_get_there(index, traces))


def slack_at_goal(index: FeatureIndex, mean: Array, spread: Array, changed: Array, count: int) -> Array:
    """An object that three or more demonstrations placed to a pixel, as a stop does a drawer, gets less slack than its
    size gives: 1 % of the image's width for the camera's noise, and four standard deviations. A large object's shape
    gets less too, since a few pixels change it less.

    Between two objects that were each put in a place of their own, the slacks add as independent errors do.
    """
    pairs = index.of(Kind.OFFSET, Kind.DISTANCE)
    apart = pairs & ~index.about(~changed) & ~index.about(touching(index, mean))
    # Travel from another object's start also holds that object's own move, so the offset is the precise one.
    precise = (index.of(Kind.PLACE) | index.is_own_travel | pairs) & index.about(changed) & ~apart & (count >= 3)
    least = slack(index) * np.where(apart, 2**0.5, 1)
    least = np.where(precise, np.minimum(least, 0.01 * index.width + 4 * spread), least)
    shape = index.of(Kind.SHAPE) & (count >= 3)
    return np.where(shape, np.minimum(least, 0.016 * index.width / index.scale), least)


def size_tolerance(index: FeatureIndex, mean: Array, spread: Array, shrunk: Array) -> Array:
    """How much of an object shows is often all that tells shut from ajar, so its slack and its spread do not add.

    Where making it smaller is the task, as in folding, it gets half of the usual 15 %.
    """
    least = np.fmax(0.3 * MAX_SLACK_SIZE * index.width + 1, np.where(shrunk, 0.075, 0.15) * mean[index.is_size, 0])
    return np.fmax(least, SIGMAS * spread[index.is_size])


def touching(index: FeatureIndex, mean: Array) -> Array:
    """For each object, whether another one is so near that they overlap: under 0.4 of their sizes together."""
    near = index.of(Kind.DISTANCE) & (mean[:, 0] < 0.4 * index.sizes @ index.measures)
    return (index.measures & near).any(1)


def let_go(index: FeatureIndex, ends: Array) -> Array:
    """For each object, whether every demonstration ended with nothing foreign against it."""
    touches = index.of(Kind.TOUCHED)
    return (ends[:, touches, 0] < slack(index)[touches]).all(0)


def in_one_piece(index: FeatureIndex, frames: Array) -> Array:
    """For each object, whether each of these keyframes shows it, and nothing new that looks like it."""
    spills = index.of(Kind.SPILLED)
    return (frames[:, spills, 0] < slack(index)[spills] / 2).all(0)


def changed_objects(index: FeatureIndex, traces: Sequence[Trace]) -> Array:
    """For each object, whether it ends further than its slack from its start, on average."""
    travel = np.linalg.norm([trace.last_seen[index.is_own_travel] for trace in traces], axis=-1)
    return np.nan_to_num(travel).mean(0) > slack(index)[index.is_own_travel]


def sight_at_goal(index: FeatureIndex, ends: Array) -> list[Sight]:
    """An object must be hidden if all demonstrations hid it, and may be if half of them did."""
    hidden = np.isnan(ends[:, index.is_size, 0]).mean(0)
    return [Sight.HIDDEN if share == 1 else Sight.EITHER if share >= 0.5 else Sight.SEEN for share in hidden]


def anywhere_inside(index: FeatureIndex, goal: Constraint, ends: Array, changed: Array) -> Constraint:
    """An object that every demonstration put inside a larger one may lie anywhere in it.

    It may stick out by a tenth of its size, for the outlines' noise, and may shove its container a little. But on a
    tray with over 3.5 tolerances of room around it, the demonstrations chose a place, and that holds.
    """
    mean, tolerances, binds = goal.mean.copy(), goal.tolerance.copy(), np.array(goal.binds)
    for feature in np.flatnonzero(index.of(Kind.OVERHANG)):
        inner, outer = index.features[feature].objects
        margin, worst = 0.1 * index.sizes[inner] + 1, ends[:, feature, 0].max()
        positions = index.measures[inner] & index.is_position
        scatter = np.hypot(slack(index), SIGMAS * moments(ends)[1])[positions].min()
        room = (index.sizes[outer] - index.sizes[inner]) / 2
        if changed[inner] and worst <= margin and index.sizes[inner] / 4 < room < 3.5 * scatter:
            binds[positions] = False
            shoved = index.measures[outer] & index.is_position
            tolerances[shoved] = np.maximum(tolerances[shoved], POSITION_SLACK * index.sizes[outer])
            binds[feature], mean[feature], tolerances[feature] = True, 0, margin + max(worst + margin, 0)
    return replace(goal, mean=mean, tolerance=tolerances, binds=binds.tolist())


def seen_to_get_there(index: FeatureIndex, traces: Sequence[Trace]) -> Constraint:
    """A hidden object must have been seen last about where the demonstrations last saw it, as in a state on the way."""
    state = learn_state(index, np.array([trace.last_seen for trace in traces]))
    never = np.isnan([trace.last_seen[index.is_size, 0] for trace in traces]).max(0)
    return replace(state.only(index.is_position), sight=[Sight.EITHER if unseen else Sight.SEEN for unseen in never])
