"""Signs that a set of reaches would mislead training or evaluation."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...core import geometry
from .trials import Trial


def mislabelled(trials: Sequence[Trial]) -> dict[Trial, str]:
    """The reaches that end far from their own target and at another, with that other's label.

    One of them among a hundred would push the threshold above what any reach can score.
    """
    reaches = [trial for trial in trials if trial.is_reach]
    if not reaches:
        return {}
    length = np.median([geometry.distance(*trial.track.poses[[0, -1]]) for trial in reaches])
    usual = {}  # how far from its target a reach usually ends: a tag is not where the hand grasps
    for label in {trial.label for trial in reaches}:
        usual[label] = np.median(
            [geometry.distance(t.track.poses[-1], t.target.pose) for t in reaches if t.label == label]
        )
    found = {}
    for trial in reaches:
        misses = {
            target.label: float(geometry.distance(trial.track.poses[-1], target.pose)) for target in trial.targets
        }
        nearest, own = min(misses, key=misses.__getitem__), misses[trial.label]
        if own > max(3 * misses[nearest], usual[trial.label] + 0.25 * length):
            found[trial] = nearest
    return found


def leak_warnings(trials: Sequence[Trial]) -> list[str]:
    """Whether the nearest other first samples tell a reach's label. Within 5 mm, all are as near."""
    reaches = [trial for trial in trials if trial.is_reach][:2000]
    labels = np.array([trial.label for trial in reaches])
    firsts = geometry.oriented(np.array([trial.track.poses[0] for trial in reaches]))
    apart = np.array([geometry.distance(first, firsts) + 0.1 * geometry.angle(first, firsts) for first in firsts])
    np.fill_diagonal(apart, np.inf)
    tied = apart <= apart.min(1, keepdims=True) + 0.005
    right = float(((tied & (labels[:, None] == labels)).sum(1) / tied.sum(1)).mean())
    chance = np.unique(labels, return_counts=True)[1].max() / len(labels)
    if chance < 0.9 <= right:
        return [
            f"The first sample alone gives the label away in {right:.0%} of the reaches (chance: {chance:.0%}). "
            "These figures may measure where reaches start, not prediction."
        ]
    return []
