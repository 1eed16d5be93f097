"""Beside the judge of appearance, an object binds only as far as the demonstrations show that it can be followed.

The sign of that is its size. Where an object ends depends on the teacher, but a size that differs between runs is the
tracker's doing, or that of things in the way.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum

import numpy as np

from ...core.types import Array
from ..monitoring.constraints import Constraint, Cover, Sight, moments
from ..monitoring.features import FeatureIndex, Kind
from ..monitoring.object_model import ObjectGoal, ObjectModel, Role
from ..monitoring.sequence import SequenceTest
from .goals import Trace, in_one_piece

STEADY, SHARP, EXACT = 0.15, 0.05, 0.03
"""Standard deviations of an object's size, as shares of it."""
MOSTLY_COVERED = 0.75
"""An object's size at the end, as a share of its whole size."""
SLIVER = 0.35
"""The same, for a piece so small that the tracker may find it or not."""


class Trust(IntEnum):
    """What binds of an object. Each level adds to those before it."""

    NOTHING = 0
    START = 1
    """Other objects' places may be held against where it started."""
    COVERED = 2
    """If the demonstrations covered it, it must be covered."""
    ROUGH_PLACE = 3
    """It must end near its place, or have been seen there last."""
    PLACE = 4
    OUTLINE = 5
    SPILLS = 6
    """Nothing else ever looked like it, as shadows and the arm look like a grey object."""


def trust_in(index: FeatureIndex, traces: Sequence[Trace]) -> Array:
    """Each object's Trust, from how alike it looks in all first keyframes and in all last ones."""
    sizes = np.array([trace.frames[[0, -1]][:, index.is_size, 0] for trace in traces])
    hidden, sizes = np.isnan(sizes), np.nan_to_num(sizes)
    spread = sizes.std(0, ddof=int(len(traces) > 1)) / np.maximum(sizes.mean(0), 1)
    spread[(hidden != hidden[0]).any(0) | hidden.all((0, 1))] = np.inf
    last_seen = np.array([trace.last_seen for trace in traces])
    mean, scatter = moments(last_seen)
    references = index.measures & index.of(Kind.PLACE, Kind.TRAVEL) & ~np.isnan(mean[:, 0])
    agreed = np.where(references, scatter, np.inf).min(1) < index.sizes / 2
    shows = sizes[:, 1].mean(0) > np.where(spread[1] < EXACT, 0.5, MOSTLY_COVERED) * index.sizes
    # Covering an object moves its centre too. One that stays is often covered by another, which is easily taken for it.
    moved = index.travelled(last_seen).min(0) > 0.25 + np.fmax(1 - mean[index.is_size, 0] / index.sizes, 0)
    placed = np.where(moved, (spread[1] < STEADY) & (shows | hidden[:, 1].all(0)), (spread[1] < EXACT) & shows)
    exact = placed & (spread[1] < SHARP)
    alone = in_one_piece(index, np.nan_to_num(np.concatenate([trace.frames for trace in traces])))
    return np.select(
        [spread[0] >= STEADY, exact & alone, exact, placed, agreed, ~moved & ~shows],
        [Trust.NOTHING, Trust.SPILLS, Trust.OUTLINE, Trust.PLACE, Trust.ROUGH_PLACE, Trust.COVERED],
        Trust.START,
    )


def warned_about(model: ObjectModel, trace: Trace) -> Array:
    """For each object, whether it gives a warning in some keyframe of a run."""
    sequence, warned = SequenceTest(model), np.zeros(len(model.index.names), bool)
    for frame in trace.frames:
        if sequence.add(frame).reason:
            warned |= model.index.measures[:, sequence.miss.feature]
    return warned


def without_untrusted(index: FeatureIndex, trace: Trace, trust: Array) -> Trace:
    """As if the objects whose place is not trusted were always alike, so that they set no demonstration apart.

    The others' relations to them are unknown.
    """
    placed = trust >= Trust.PLACE
    unknown = index.of(Kind.OVERHANG) | (index.is_position & index.about(placed))
    alike = np.where(unknown, np.nan, np.where(index.is_position, 0, index.scale))[:, None] * [1, 0]
    return Trace(*(np.where(_positions(index, placed, trust)[:, None], part, alike) for part in trace))


def trusting(model: ObjectModel, trust: Array, warned: Array | bool = False) -> ObjectModel:
    """The model with only what is trusted binding. The initial conditions are left to the judge of appearance.

    Objects that good runs are `warned` about bind only at the goal.
    """
    index, on_the_way = model.index, (trust >= Trust.PLACE) & ~np.array(warned)
    states = [replace(state, constraint=_of(index, state.constraint, on_the_way, trust)) for state in model.states]
    if not on_the_way[model.moved].all():
        states = [replace(state, role=Role.ON_THE_WAY) if state.role == Role.SUB_GOAL else state for state in states]
    return replace(
        model,
        states=states,
        start=_of(index, model.start, np.zeros_like(on_the_way), trust),
        goals=[_goal(index, goal, trust) for goal in model.goals],
        order=[pair for pair in model.order if (trust[list(pair)] >= Trust.PLACE).all()],
        rules=replace(model.rules, may_start_in_goal=True, signs_add=True),
    )


def _goal(index: FeatureIndex, goal: ObjectGoal, trust: Array) -> ObjectGoal:
    placed, rough = trust >= Trust.PLACE, trust == Trust.ROUGH_PLACE
    roughly = _positions(index, placed | rough, trust) & index.about(rough)
    needed = np.where(index.of(Kind.SPILLED), Trust.SPILLS, Trust.OUTLINE)
    # A part may lie any way up in its container, and against a wall, where it is lost or seems to be held.
    nested = [index.features[i].objects for i in np.flatnonzero(index.of(Kind.OVERHANG) & goal.constraint.binds)]
    unsure = (trust[:, None] < needed) | np.isin(np.arange(len(trust)), nested)[:, None]
    end = _of(index, goal.constraint, placed, trust, roughly | ~(index.is_position | (index.measures & unsure).any(0)))
    inside = [i for i, _ in nested if end.sight[i] == Sight.SEEN]
    end = replace(end, sight=[Sight.EITHER if i in inside else sight for i, sight in enumerate(end.sight)])
    end = _still_covered(index, end, rough | (trust == Trust.COVERED))
    stayed = rough & (index.travelled(goal.last_seen.mean) < 0.5)  # and so had nowhere to get to
    last_seen = _of(index, goal.last_seen, placed, trust, roughly & ~index.about(stayed))
    return ObjectGoal(_widened(index, end, rough), _widened(index, last_seen, rough))


def _widened(index: FeatureIndex, constraint: Constraint, rough: Array) -> Constraint:
    """The centre of an object that shows only in part may be off by its size, and its spread is less sure.

    A container's outline is the one around its pieces, so what lies in it gains nothing from that.
    """
    inner = [kind == Kind.OVERHANG and rough[objects[0]] for kind, objects in index.features]
    wider = (index.is_position & index.about(rough)) | inner
    tolerance = np.where(wider, 1.5 * constraint.tolerance + index.scale, constraint.tolerance)
    return replace(constraint, tolerance=tolerance)


def _still_covered(index: FeatureIndex, goal: Constraint, objects: Array) -> Constraint:
    """What the demonstrations left mostly covered may show by any part, but not by much more than they showed.

    Unless it is large and they all showed about the same, it must be uncovered by five sixths to count as wrong.
    """
    mean, tolerance, binds, cover = goal.mean.copy(), goal.tolerance.copy(), list(goal.binds), list(goal.cover)
    for i, row in enumerate(np.flatnonzero(index.is_size)):
        shown = np.nan_to_num(mean[row, 0])
        if objects[i] and shown < MOSTLY_COVERED * index.sizes[i] and (cover[i] == Cover.OBJECT or not shown):
            if tolerance[row] < STEADY * index.sizes[i]:
                limit = max(shown, SLIVER * index.sizes[i]) + tolerance[row]
            else:
                limit = max(shown + 1.5 * tolerance[row], (shown + 5 * index.sizes[i]) / 6)
            mean[row], tolerance[row], binds[row], cover[i] = 0, limit, True, Cover.NOTHING
    return replace(goal, mean=mean, tolerance=tolerance, binds=binds, cover=cover)


def _of(
    index: FeatureIndex, constraint: Constraint, objects: Array, trust: Array, more: Array | bool = False
) -> Constraint:
    """With only these objects' positions and sight binding, and `more` features."""
    sight = [sight if counts else Sight.EITHER for sight, counts in zip(constraint.sight, objects)]
    return replace(constraint.only(_positions(index, objects, trust) | more), sight=sight)


def _positions(index: FeatureIndex, objects: Array, trust: Array) -> Array:
    """The features of position that rest on these objects, and on trusted starts, alone."""
    unknown = index.about(~objects) | ((trust < Trust.START) @ index.measures_first)
    return (index.is_position | index.of(Kind.OVERHANG)) & ~unknown
