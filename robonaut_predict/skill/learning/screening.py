"""Finds the demonstrations that went wrong, because one of them would widen what counts as success."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import comb

import numpy as np

from ...core.types import Array
from ..monitoring.constraints import Constraint, Miss, explain, learn_constraint, stacked, worst_misses
from ..monitoring.features import FeatureIndex

FAR_OFF = 3.0
"""Tolerances by which an ending must miss that of the others. Good ones, judged by three others, stay under this."""
MAX_GROUPS = 200


def wrong_endings(index: FeatureIndex, sequences: Sequence[Array]) -> dict[int, str]:
    """By index, how each demonstration ends unlike the majority that agrees best.

    Judging each by all the others would not do: two that went wrong would excuse each other.
    """
    if len(sequences) < 3:
        return {}
    ends = np.array([sequence[-1] for sequence in sequences])
    goals = (learn_constraint(index, ends[list(group)], goal=True) for group in _majorities(len(ends)))
    goal = min(goals, key=lambda goal: _log_tolerance(index, goal))
    wrong = {i: miss for i, end in enumerate(ends) if _far_off(miss := _miss(index, end, goal))}
    if not wrong or len(wrong) >= len(ends) / 2:
        return {}
    goal = learn_constraint(index, np.delete(ends, list(wrong), 0), goal=True)
    return {i: explain(index, miss, ends[i], True) for i in wrong if _far_off(miss := _miss(index, ends[i], goal))}


def _majorities(count: int) -> Iterator[Sequence[int]]:
    size = count // 2 + 1
    if comb(count, size) <= MAX_GROUPS:
        return combinations(range(count), size)
    rng = np.random.default_rng(0)
    return (rng.choice(count, min(size, 8), replace=False).tolist() for _ in range(MAX_GROUPS))


def _log_tolerance(index: FeatureIndex, goal: Constraint) -> float:
    """The product of each object's tightest tolerance of place, as a logarithm."""
    places = index.measures & index.of("place", "travel") & ~np.isnan(goal.mean[:, 0])
    return float(np.log(np.where(places, goal.tolerance, 1e4).min(1)).sum())


def _miss(index: FeatureIndex, end: Array, goal: Constraint) -> Miss:
    return worst_misses(index, end, stacked([goal]), stacked([goal]), goal=True)[0]


def _far_off(miss: Miss) -> bool:
    return miss.deviation > FAR_OFF
