"""The object judge's states and goals, from what was seen of the demonstrations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ...core.types import Array
from ...perception.images import pack
from ...perception.interface import Perception
from ..monitoring.constraints import Constraint, Sight, learn_start, learn_state
from ..monitoring.deviations import Rules, Ways
from ..monitoring.features import FeatureIndex, Kind
from ..monitoring.object_model import ObjectModel, Role, State
from .goals import Trace, learn_goal
from .steps import Segmentation, find_steps

MAX_STATES = 12


def fit_states(
    perception: Perception,
    traces: Sequence[Trace],
    endings: Sequence[Sequence[int]],
    images: Sequence[Sequence[Array]] = (),
) -> ObjectModel:
    """`endings` holds the indices of the traces that end in each way."""
    index, sequences = FeatureIndex(perception), [trace.frames for trace in traces]
    steps, fits = _segment(index, sequences)
    frames, path = np.concatenate(sequences), np.concatenate(steps.paths)
    constraints = [learn_state(index, frames[path == state]) for state in range(path.max() + 1)]
    pictures = [image for run in images for image in run]
    ends = np.cumsum(lengths := np.array([len(sequence) for sequence in sequences]))
    shown = {Role.INITIAL: ends - lengths, Role.GOAL: ends - 1}
    states = []
    for i, constraint in enumerate(constraints):
        near = constraints[max(i - 1, 0) : i + 2]
        role = Role.INITIAL if i == 0 else Role.GOAL if i == len(constraints) - 1 else Role.ON_THE_WAY
        if role == Role.ON_THE_WAY and _is_sub_goal(index, near, [s[p == i] for s, p in zip(sequences, steps.paths)]):
            role = Role.SUB_GOAL
        members = shown.get(role, np.flatnonzero(path == i))
        typical = members[fits[members, i].argmax()]
        picture = pack(cv2.pyrDown(pictures[typical])) if pictures else b""
        origins = frames[(ends - lengths)[np.searchsorted(ends, typical, "right")], index.of(Kind.PLACE)]
        states.append(State(role, replace(constraint, sight=_sight_near(near)), picture, origins))
    start = learn_start(index, frames[ends - lengths], np.array([trace.last_seen for trace in traces]))
    goals = [learn_goal(index, [traces[i] for i in group]) for group in endings]
    return ObjectModel(perception, states, steps.hmm.transitions, start, goals, _order(index, sequences))


def _segment(index: FeatureIndex, sequences: Sequence[Array]) -> tuple[Segmentation, Array]:
    """The steps, found on each object's place, travel and size; and how well each keyframe fits each."""
    own = index.of(Kind.PLACE, Kind.SIZE) | index.is_own_travel
    kept = own[:, None] & ((np.arange(2) == 0) | index.is_position[:, None])
    # A floor as wide as the starts are apart keeps the states from being spent on layouts.
    starts = np.ma.masked_invalid([sequence[0] for sequence in sequences]).var(0).filled(0)
    floor = ((0.2 * index.scale[:, None]) ** 2 + starts)[kept]
    observed = [np.where(index.is_size[:, None], np.nan_to_num(sequence), sequence)[:, kept] for sequence in sequences]
    counts = range(2, min(MAX_STATES, max(map(len, sequences))) + 1)
    steps = find_steps(observed, [np.linspace(0, 1, len(s)) for s in sequences], floor, counts, int(kept.sum()))
    return steps, steps.hmm.log_emissions(np.concatenate(observed))


def _is_sub_goal(index: FeatureIndex, near: Sequence[Constraint], visits: Sequence[Array]) -> bool:
    """Whether every demonstration came to a state, and it is not on the straight way between its neighbours."""
    before, state, after = near
    ways = Ways(index, Rules(), [state, before], [state, after])
    deviations = [np.array([ways.misses(frame).deviations.max(1) for frame in visit]) for visit in visits]
    return all(len(found) and found[:, 0].min() <= 1 < found[:, 1].min() for found in deviations)


def _order(index: FeatureIndex, sequences: Sequence[Array]) -> list[tuple[int, ...]]:
    """The pairs where, in every demonstration, the first object left its start while the second lay at its own."""
    always = np.ones((len(index.names),) * 2, bool)
    for travel in map(index.travelled, sequences):
        left = np.logical_or.accumulate(travel > 1)
        always &= (left.T @ (~left & (travel < 0.25))) & left[-1]
    return [tuple(pair) for pair in np.argwhere(always).tolist()]


def _sight_near(near: Sequence[Constraint]) -> list[Sight]:
    """Runs differ in timing, so an object may be hidden a state earlier or later too."""
    return [Sight.EITHER if Sight.EITHER in sights else Sight.SEEN for sights in zip(*(c.sight for c in near))]
