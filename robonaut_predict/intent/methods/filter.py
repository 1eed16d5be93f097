"""The default recall: a recursive HMM filter whose states are "not reaching" and a reach for each target."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...core.types import Array
from ...hmm.recursions import switching_filter
from ..latch import Evidence
from ..task import Task
from .cues import Cues
from .scorer import Scorer

# Successive steps are not independent, so each counts as a fraction of an observation: this many
# observations for a reach length moved, and for a reach duration passed.
PER_LENGTH = 15.0
PER_DURATION = 60.0
# How often the intent is drawn anew. A longer memory only made wrong guesses surer.
SWITCHES_PER_LENGTH = 15.0
SWITCHES_PER_DURATION = 30.0
RETRACT_BELOW = 0.05


@dataclass(frozen=True, eq=False)
class FilterModel:
    scorer: Scorer
    calibration: Array
    """(2,) slope and intercept, from the filter's log odds to calibrated ones."""
    timing: Array
    """(F + 1,) from a target's cues to the square root of the reach durations left."""


class FilterRecall:
    def __init__(self, model: FilterModel, task: Task) -> None:
        self._model, self._task, self._cues = model, task, Cues(task)
        self._belief: Array | None = None

    def retarget(self, old: list[int | None]) -> None:
        """The targets are now those with these earlier indices; None is a new one."""
        if self._belief is not None:
            kept = np.array([0.0 if i is None else self._belief[i] for i in old])
            self._belief = np.append(kept, max(1 - kept.sum(), 0))

    def advance(self, poses: Array, grasps: Array) -> Evidence:
        model, task = self._model, self._task
        cues, moved = self._cues.advance(poses, grasps)
        moved, passed = moved[..., None], task.step / task.duration
        weight = np.fmax(np.minimum(PER_LENGTH * moved + PER_DURATION * passed, 1), 0)
        stay = np.exp(-np.fmax(SWITCHES_PER_LENGTH * moved, 0) - SWITCHES_PER_DURATION * passed)
        likelihoods = np.ones((*cues.shape[:-2], cues.shape[-2] + 1))
        likelihoods[..., :-1] = np.exp(weight * model.scorer(cues))
        if self._belief is None:
            self._belief = np.eye(likelihoods.shape[-1])[-1]
        belief = switching_filter(self._belief, stay, likelihoods)
        self._belief, belief = belief[-1], belief[..., :-1]
        odds = np.log(belief / (1 + 1e-12 - belief))
        confidence = 1 / (1 + np.exp(-model.calibration[0] * odds - model.calibration[1]))
        left = np.maximum(cues @ model.timing[:-1] + model.timing[-1], 0) ** 2 * task.duration
        return Evidence(odds, belief > RETRACT_BELOW, confidence, left)
