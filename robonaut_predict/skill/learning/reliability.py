"""Beside the judge of appearance, an object binds only as far as the demonstrations show that it can be followed.

The sign of that is its size. Where an object ends depends on the teacher, but a size that differs between runs is the
tracker's doing, or that of things in the way.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.types import Array
from ..monitoring.constraints import Constraint, Sight
from ..monitoring.features import FeatureIndex, Kind
from ..monitoring.object_model import Goal, ObjectModel, Role
from ..monitoring.sequence import SequenceTest
from .goals import Trace, changed_objects

FOLLOWED, OUTLINED = 0.15, 0.03
"""The standard deviations of an object's size, as shares of it, under which its place and its outline are trusted."""


class Trust(NamedTuple):
    """Each is a boolean for each object."""

    start: Array
    """Whether other objects' places may be held against where it started."""
    place: Array
    outline: Array
    on_the_way: Array


def trust_by_size(index: FeatureIndex, traces: Sequence[Trace]) -> Trust:
    """An object must look alike in all first keyframes, and in all last ones.

    Being hidden in all last ones is alike too. But if it is covered where it stands, what covers it is easily taken for
    it, so then it must be one whose outline is trusted.
    """
    sizes = np.array([trace.frames[[0, -1]][:, index.is_size, 0] for trace in traces])
    hidden, sizes = np.isnan(sizes), np.nan_to_num(sizes)
    spread = sizes.std(0, ddof=int(len(traces) > 1)) / np.maximum(sizes.mean(0), 1)
    spread[(hidden != hidden[0]).any(0) | hidden.all((0, 1))] = np.inf
    covered = hidden[:, 1].all(0) & ~changed_objects(index, traces)
    place = spread.max(0) < np.where(covered, OUTLINED, FOLLOWED)
    return Trust(spread[0] < FOLLOWED, place, spread.max(0) < OUTLINED, place)


def warned_about(model: ObjectModel, trace: Trace) -> Array:
    """For each object, whether it gives a warning in some keyframe of a run."""
    sequence, warned = SequenceTest(model), np.zeros(len(model.index.names), bool)
    for frame in trace.frames:
        if sequence.add(frame).reason:
            warned |= model.index.measures[:, sequence.miss.feature]
    return warned


def without_untrusted(index: FeatureIndex, trace: Trace, trust: Trust) -> Trace:
    """As if the objects that cannot be followed were always alike, so that they set no demonstration apart.

    The others' relations to them are unknown.
    """
    unused = ~_positions(index, trust.place, trust.start)
    alike = np.where(index.is_position & index.about(trust.place), np.nan, index.scale * ~index.is_position)[
        :, None
    ] * [1, 0]
    alike[index.of(Kind.OVERHANG)] = np.nan
    return Trace(*(np.where(unused[:, None], alike, part) for part in trace))


def trusting(model: ObjectModel, trust: Trust) -> ObjectModel:
    """The model with nothing else binding. The initial conditions are left to the judge of appearance."""
    index = model.index

    def kept(constraint: Constraint, objects: Array, more: Array | bool = False) -> Constraint:
        sight = [sight if counts else Sight.EITHER for sight, counts in zip(constraint.sight, objects)]
        return replace(constraint.only(_positions(index, objects, trust.start) | more), sight=sight)

    whole_way = trust.on_the_way[model.moved].all()
    states = [
        replace(
            state,
            constraint=kept(state.constraint, trust.on_the_way),
            role=Role.ON_THE_WAY if state.role == Role.SUB_GOAL and not whole_way else state.role,
        )
        for state in model.states
    ]
    outlines = ~index.about(~trust.outline) & ~index.is_position
    return replace(
        model,
        states=states,
        start=kept(model.start, np.zeros_like(trust.place)),
        goals=[
            Goal(kept(goal.constraint, trust.place, outlines), kept(goal.last_seen, trust.place))
            for goal in model.goals
        ],
        order=[pair for pair in model.order if trust.place[list(pair)].all()],
        rules=replace(model.rules, may_start_in_goal=True),
    )


def _positions(index: FeatureIndex, objects: Array, starts: Array) -> Array:
    """The features of position that rest on these objects and these objects' starts alone."""
    return (index.is_position | index.of(Kind.OVERHANG)) & ~index.about(~objects) & ~(~starts @ index.measures_first)
