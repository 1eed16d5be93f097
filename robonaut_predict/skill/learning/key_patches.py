"""Finds the patches that show a state: unlike anything outside it, and like something in another demonstration."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from ...core.types import Array
from ...perception.appearance.patches import ANYWHERE, IN_PLACE, Patches, distances
from ..monitoring.evidence import Frame, Goal, KeyPatches

T = TypeVar("T")
MAX_KEYS = 128
MAX_ARM_PATCHES = 200
"""Of each demonstration."""
NOISE = 0.1
"""About the distance between two frames' patches of one thing."""
UNSHARED = 0.22
"""The weight of what no other demonstration shows. It may be another valid ending."""
LEAST_CHANGE = 0.25
"""A run must change the scene by this share of what the demonstration that changed least did."""


class Way(NamedTuple):
    """What a run showed between its start and its end."""

    scene: Patches
    """What stayed as it was is taken once."""
    arm: Patches


def key_patches(patches: Patches, allowed: Array | bool, absent: Array, present: Array) -> KeyPatches:
    """`absent` and `present` are (2, N): the distances to frames without the state, and to others with it."""
    weights = allowed * np.hypot((absent - present).clip(0), UNSHARED * (absent - NOISE).clip(0))
    weights /= np.maximum(weights.max(1, keepdims=True, initial=0), 1e-9)
    kept = np.argsort(-weights.max(0), kind="stable")[: min(MAX_KEYS, (weights.max(0) > 0.1).sum())]
    return KeyPatches(
        patches[kept], weights[:, kept].astype(float).round(3), (absent[:, kept] + 1e-3).astype(float).round(3)
    )


def to_others(frame: Frame, frames: Sequence[Frame]) -> Array:
    others = [other.patches for other in frames if other is not frame]
    return frame.to(others) if others else np.full((2, len(frame.arm)), NOISE)


def start_keys(ends: Sequence[Frame]) -> list[KeyPatches]:
    """For each demonstration, the things that leave their place. They may start anywhere, so both rows are by look."""
    starts = [end.first for end in ends]
    return [
        key_patches(
            start.patches,
            end.changed & ~start.arm & ~end.arm,
            start.to([other.patches for other in ends])[[IN_PLACE] * 2],
            to_others(start, starts)[[ANYWHERE] * 2],
        )
        for start, end in zip(starts, ends)
    ]


def fit_goal(ends: Sequence[Frame], ways: Sequence[Way] = (), failures: Sequence[Frame] = ()) -> Goal:
    """From the last frames of the demonstrations, their `way`s, and the last frames of failed runs."""
    starts, lasts = [end.first.patches for end in ends], [end.patches for end in ends]
    keys = [key_patches(end.patches, _result(end), end.to(starts), to_others(end, ends)) for end in ends]
    least_change = LEAST_CHANGE * min(end.change for end in ends)
    before = Patches.joined([_taken_away(end, ends) for end in ends])
    wrong = Patches.joined([last.patches[last.changed & ~last.arm] for last in failures])
    scene, arm = Patches.joined([own.scene for own in ways]), Patches.joined([own.arm for own in ways])
    goal = Goal(starts, lasts, before, scene, arm, wrong, keys, 0.0, 0.0, least_change)
    others = [
        replace(goal, starts=without(starts, i) or starts, ends=without(lasts, i) or lasts) for i in range(len(ends))
    ]
    removed, added = np.mean([(own.taken_away(end), own.brought(end).sum()) for own, end in zip(others, ends)], 0)
    return replace(goal, removed=float(removed), added=float(added))


def _result(end: Frame) -> Array:
    """How far each patch counts as the skill's result. What the arm has uncovered mostly says that the arm has left,
    and bare table only that something has: the arm may stand there another time."""
    counts = (end.changed & ~end.arm) * np.where(end.first.arm, 0.3, 1)
    if len(rest := end.patches[~end.changed]) >= 8:
        like_much_else = np.partition(distances(end.patches[end.changed], rest), 7, axis=1)[:, 7] < NOISE
        counts[end.changed] *= np.where(like_much_else, 0.15, 1)
    return counts


def _taken_away(end: Frame, ends: Sequence[Frame]) -> Patches:
    """The patches of a run's start that it changed, and that are more like another start than like any end."""
    start = end.first
    gain = start.to([other.patches for other in ends]) - to_others(start, [other.first for other in ends])
    return start.patches[end.changed & ~end.arm & ~start.arm & (gain[ANYWHERE] > NOISE / 2)]


def way(run: Sequence[Frame]) -> Way:
    latest, parts = run[0].patches.vectors, []
    for frame in run[1:-1]:
        vectors = frame.patches.vectors
        new = frame.changed & ~frame.arm & (np.square(vectors - latest).sum(1) / 2 > NOISE)
        latest[new] = vectors[new]
        parts.append(frame.patches[new])
    arm = Patches.joined([frame.patches[frame.arm] for frame in run[1:-1]])
    return Way(Patches.joined(parts), arm[:: len(arm) // MAX_ARM_PATCHES + 1])


def without(items: Sequence[T], index: int) -> list[T]:
    return [*items[:index], *items[index + 1 :]]
