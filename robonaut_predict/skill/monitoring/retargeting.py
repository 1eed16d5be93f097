"""The model for a skill that is run on another of the scene's objects."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.types import Array
from .constraints import Constraint, Cover
from .features import Feature, FeatureIndex, Kind
from .object_model import ObjectGoal, ObjectModel, Role

MAX_SIZE_RATIO = 1.3
"""Tolerances are in the taught object's size, and carry over only to one of about that size."""


def retargeted(model: ObjectModel, taught: str, target: str) -> ObjectModel | None:
    """The model in which `target` must do what `taught` did, and `taught` must stay where it is.

    None unless the demonstrations moved `taught` to a place that does not depend on `target`, and left that alone.
    It judges by itself, so doing nothing must fail it.
    """
    index = model.index
    if taught == target:
        return model
    if not {taught, target} <= set(index.names):
        return None
    i, j = index.names.index(taught), index.names.index(target)
    swap = _Swap(index, i, j)
    if not model.moved[i] or model.moved[j] or abs(np.log(swap.ratio)) > np.log(MAX_SIZE_RATIO):
        return None
    if any(goal.constraint.cover[j] == Cover.OBJECT for goal in model.goals):  # it was put on the target, or in it
        return None
    goals = [ObjectGoal(swap.of(goal.constraint), swap.of(goal.last_seen)) for goal in model.goals]
    for goal in goals:
        held = [np.array(c.binds) & ~np.isnan(c.mean[:, 0]) for c in (goal.constraint, goal.last_seen)]
        hidden = np.isnan(goal.constraint.mean[index.is_size, 0])
        if not all((held[int(hidden[k])] & swap.positions[k]).any() for k in (i, j)):
            return None
    # A place that is held against the object's own start alone moves with that start, all along the way.
    along = not any((goal.last_seen.binds & swap.positions[j] & ~index.is_own_travel).any() for goal in goals)
    whole = np.nanmax([np.linalg.norm(goal.last_seen.mean[index.is_own_travel][j]) for goal in goals])
    states = []
    for state in model.states:
        share = index.travelled(state.constraint.mean)[i] * index.sizes[i] / whole
        early, late = along or state.role == Role.INITIAL or share < 0.2, state.role == Role.GOAL or share > 0.8
        constraint = swap.of(state.constraint, index.is_own_travel if early else ~index.is_own_travel & late)
        states.append(replace(state, constraint=constraint))
    order = [tuple(swap.objects[k] for k in pair) for pair in model.order]
    found = replace(model, states=states, goals=goals, order=order, rules=replace(model.rules, may_start_in_goal=False))
    return found if found.endings.misses(model.start.mean).deviations.max(1).min() > 1 else None


class _Swap:
    """Exchanges the roles of the taught object `i` and the target `j`."""

    def __init__(self, index: FeatureIndex, i: int, j: int) -> None:
        self._index, self._i, self._j, self.ratio = index, i, j, index.sizes[j] / index.sizes[i]
        self.objects = [j if k == i else i if k == j else k for k in range(len(index.names))]
        self.positions = index.measures & (index.is_position | index.of(Kind.OVERHANG))
        self._between = np.array([{i, j} <= set(feature.objects) for feature in index.features])
        rows = {feature: row for row, feature in enumerate(index.features)}
        swapped = [Feature(kind, tuple(self.objects[k] for k in objects)) for kind, objects in index.features]
        self._turned = np.array([feature not in rows for feature in swapped])
        self._rows = [rows[f if f in rows else f._replace(objects=f.objects[::-1])] for f in swapped]

    def of(self, constraint: Constraint, references: Array | None = None) -> Constraint:
        """`references` are the features that may hold the target's place; None for the best that there are."""
        index, i, j = self._index, self._i, self._j
        mean, tolerance, binds = (
            np.array(part)[self._rows] for part in (constraint.mean, constraint.tolerance, constraint.binds)
        )
        mean[self._turned & index.of(Kind.OFFSET)] *= -1
        sizes = index.of(Kind.SIZE, Kind.FIRST_SIZE)
        mean[sizes & index.measures[j]] *= self.ratio
        mean[sizes & index.measures[i]] /= self.ratio
        own = index.of(Kind.COLOUR)
        mean[own], tolerance[own], binds[own] = (
            constraint.mean[own],
            constraint.tolerance[own],
            np.array(constraint.binds)[own],
        )
        free = (
            self._between
            | (self._turned & index.of(Kind.OVERHANG))
            | (index.is_outline & (index.measures[i] | index.measures[j]))
            | ((self.positions[i] | index.measures_first[i]) & ~index.is_own_travel)
            | (index.measures_first[j] & ~index.is_own_travel)
        )
        if references is None:
            fixed = self.positions[j] & ~index.is_own_travel
            references = fixed if (binds & fixed & ~free).any() else index.is_own_travel
        free |= self.positions[j] & ~references
        sight, cover = [constraint.sight[k] for k in self.objects], [constraint.cover[k] for k in self.objects]
        return Constraint(mean, np.where(free, np.inf, tolerance), (binds & ~free).tolist(), sight, cover)
