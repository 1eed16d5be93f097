"""Sorts demonstrations by how they end. One that went wrong would widen what counts as success."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import comb

import numpy as np

from ...core.types import Array
from ..monitoring.constraints import Constraint, slack
from ..monitoring.deviations import Miss, Rules, Ways
from ..monitoring.features import DETAILS, FeatureIndex, Kind
from ..monitoring.reasons import explain
from .goals import Trace, learn_goal

FAR_OFF = 3.0
"""Tolerances by which an ending must miss that of the others. Good ones, judged by three others, stay under this."""
APART = 2.0
"""Tolerances between two valid endings, so that the place halfway belongs to neither."""
MAX_GROUPS = 200
MAX_ENDINGS = 6


def find_endings(index: FeatureIndex, traces: Sequence[Trace]) -> list[list[int]]:
    """The demonstrations of each ending, most usual first. An ending must be shown twice; others join the first."""
    for groups in _groupings(index, traces):
        endings = sorted((group for group in groups if len(group) > 1), key=len, reverse=True)
        lone = [group[0] for group in groups if len(group) == 1]
        if len(endings) > 1 and 3 * len(lone) < len(traces) and all(_apart(index, traces, group) for group in endings):
            return [endings[0] + lone, *endings[1:]]
    return [list(range(len(traces)))]


def _groupings(index: FeatureIndex, traces: Sequence[Trace]) -> Iterator[list[list[int]]]:
    """Single linkage, from MAX_ENDINGS groups down to two."""
    ends = np.array([trace.last_seen for trace in traces])
    gaps = np.array([_gaps(index, end, ends) for end in ends])
    labels = np.arange(len(traces))
    for i, j in sorted(combinations(range(len(traces)), 2), key=lambda pair: gaps[pair]):
        if labels[i] != labels[j]:
            labels[labels == labels[j]] = labels[i]
            if 2 <= len(names := np.unique(labels)) <= MAX_ENDINGS:
                yield [np.flatnonzero(labels == name).tolist() for name in names]


def _gaps(index: FeatureIndex, frame: Array, frames: Array) -> Array:
    """In slacks, how far each of `frames` is from one: by the furthest object, against its nearest reference."""
    gaps = np.linalg.norm(frames - frame, axis=-1) / slack(index)
    references = index.measures & index.of(Kind.PLACE, Kind.TRAVEL)
    return np.max([np.nan_to_num(np.fmin.reduce(gaps[:, own], 1), nan=np.inf) for own in references], 0)


def _apart(index: FeatureIndex, traces: Sequence[Trace], group: list[int]) -> bool:
    """Whether every other demonstration leaves some object far from where these do."""
    known = [Trace(trace.last_seen[None], trace.last_seen) for trace in traces]
    goal = _goal(index, [known[i] for i in group]).only(index.is_position | index.of(Kind.OVERHANG))
    return all(_miss(index, goal, known[i].last_seen).deviation > APART for i in range(len(traces)) if i not in group)


def wrong_endings(index: FeatureIndex, traces: Sequence[Trace], endings: Sequence[Sequence[int]]) -> dict[int, str]:
    """By index, how each demonstration that went wrong ends."""
    wrong: dict[int, str] = {}
    for group in endings:
        own, others = [traces[i] for i in group], [trace for i, trace in enumerate(traces) if i not in group]
        if _passed_through(index, own, others):
            wrong |= dict.fromkeys(group, "it ends where the others are still on their way")
        else:
            wrong |= {group[i]: f"it ends unlike most of the others: {how}" for i, how in _outliers(index, own).items()}
    return wrong if len(wrong) < len(traces) else {}


def _passed_through(index: FeatureIndex, own: Sequence[Trace], others: Sequence[Trace]) -> bool:
    """Whether most of the other demonstrations came by this ending and went on, which makes it an unfinished one."""
    passes = [min(_gaps(index, end.last_seen, trace.frames).min() for end in own) <= APART for trace in others]
    return 2 * sum(passes) > len(passes)


def _outliers(index: FeatureIndex, traces: Sequence[Trace]) -> dict[int, str]:
    """By index, how each demonstration ends unlike the majority that agrees best.

    Judging each by all the others would not do: two that went wrong would excuse each other.
    """
    if len(traces) < 3:
        return {}
    ends = [trace.frames[-1] for trace in traces]
    goals = (_goal(index, [traces[i] for i in group]) for group in _majorities(len(ends)))
    goal = min(goals, key=lambda goal: _log_tolerance(index, goal))
    wrong = [i for i, end in enumerate(ends) if _miss(index, goal, end).deviation > FAR_OFF]
    if not wrong or len(wrong) >= len(ends) / 2:
        return {}
    goal = _goal(index, [trace for i, trace in enumerate(traces) if i not in wrong])
    misses = {i: _miss(index, goal, ends[i]) for i in wrong}
    return {i: explain(index, miss, ends[i], "ended") for i, miss in misses.items() if miss.deviation > FAR_OFF}


def _majorities(count: int) -> Iterator[Sequence[int]]:
    size = count // 2 + 1
    if comb(count, size) <= MAX_GROUPS:
        return combinations(range(count), size)
    rng = np.random.default_rng(0)
    return (rng.choice(count, min(size, 8), replace=False).tolist() for _ in range(MAX_GROUPS))


def _log_tolerance(index: FeatureIndex, goal: Constraint) -> float:
    """The product of each object's tightest tolerance of place, as a logarithm."""
    places = index.measures & index.of(Kind.PLACE, Kind.TRAVEL) & ~np.isnan(goal.mean[:, 0])
    return float(np.log(np.where(places, goal.tolerance, 1e4).min(1)).sum())


def _goal(index: FeatureIndex, traces: Sequence[Trace]) -> Constraint:
    """With the whole slack and without the details, which are too fine to leave a demonstration out for."""
    goal = learn_goal(index, traces).constraint.only(~index.of(*DETAILS))
    np.maximum(goal.tolerance, slack(index), out=goal.tolerance, where=~index.is_size)
    return goal


def _miss(index: FeatureIndex, goal: Constraint, end: Array) -> Miss:
    return Ways(index, Rules(), [goal], at_goal=True).misses(end).worst()
