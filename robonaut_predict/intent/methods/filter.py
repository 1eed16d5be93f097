"""The default recall: a recursive HMM filter whose states are "not reaching" and a reach for each target."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ...core.types import Array
from ...hmm.recursions import switching_filter
from ..task import Task
from .cues import CueConstants, Cues
from .interface import Evidence
from .scorer import Scorer


@dataclass(frozen=True)
class RecursionConstants:
    """Stored in each model. Rates are for a reach length moved, and for a reach duration passed."""

    per_length: float = 15.0
    per_duration: float = 60.0
    """Successive steps are not independent, so each counts as a fraction of an observation: so many observations."""
    switches_per_length: float = 15.0
    switches_per_duration: float = 30.0
    """How often the intent is drawn anew."""
    retract_below: float = 0.05
    """The belief under which an alarm may fall."""


@dataclass(frozen=True, eq=False)
class FilterModel:
    scorer: Scorer
    calibration: Array
    """(2,) slope and intercept, from the filter's log odds to calibrated ones."""
    timing: Array
    """(F + 1,) from a target's cues to the square root of the reach durations left."""
    recursion: RecursionConstants = field(default_factory=RecursionConstants)
    cues: CueConstants = field(default_factory=CueConstants)

    def start(self, recall: str, task: Task) -> FilterRecall:
        return FilterRecall(self, task)

    def usable_targets(self, labels: list[str]) -> list[str]:
        return labels


class FilterRecall:
    """For each of the S states, with b the belief and s the scorer's log odds (zero for "not reaching"):

        b[t] is proportional to exp(weight * s[t]) * (stay * b[t - 1] + (1 - stay) / S)

    `weight` grows, and `stay` shrinks, with the distance moved and the time passed in the step.
    """

    def __init__(self, model: FilterModel, task: Task) -> None:
        self._model, self._task, self._cues = model, task, Cues(task, model.cues)
        self._belief: Array | None = None

    def retarget(self, old: list[int | None]) -> bool:
        if self._belief is not None:
            kept = np.array([0.0 if i is None else self._belief[i] for i in old])
            self._belief = np.append(kept, max(1 - kept.sum(), 0))
        return True

    def advance(self, poses: Array, grasps: Array) -> Evidence:
        model, task, rates = self._model, self._task, self._model.recursion
        cues, moved = self._cues.advance(poses, grasps)
        moved, passed = moved[..., None], task.step / task.duration
        weight = np.fmax(np.minimum(rates.per_length * moved + rates.per_duration * passed, 1), 0)
        stay = np.exp(-np.fmax(rates.switches_per_length * moved, 0) - rates.switches_per_duration * passed)
        likelihoods = np.ones((*cues.shape[:-2], cues.shape[-2] + 1))
        likelihoods[..., :-1] = np.exp(weight * model.scorer(cues))
        if self._belief is None:
            self._belief = np.eye(likelihoods.shape[-1])[-1]
        belief = switching_filter(self._belief, stay, likelihoods)
        self._belief, belief = belief[-1], belief[..., :-1]
        odds = np.log(belief / (1 + 1e-12 - belief))
        confidence = 1 / (1 + np.exp(-model.calibration[0] * odds - model.calibration[1]))
        left = np.maximum(cues @ model.timing[:-1] + model.timing[-1], 0) ** 2 * task.duration
        return Evidence(odds, belief > rates.retract_below, confidence, left)
