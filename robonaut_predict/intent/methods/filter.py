"""The default recall: a recursive HMM filter whose states are "not reaching" and a reach for each target."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ...core import geometry
from ...core.types import Array
from ...hmm.recursions import switching_filter
from ..task import Task
from .cues import describe
from .interface import Evidence, carried_over
from .memory import CueConstants, Memory
from .scorer import Scorer, affine


@dataclass(frozen=True)
class RecursionConstants:
    """Stored in each model. Rates are for a reach length moved, and for the time that one takes."""

    per_length: float = 12.0
    per_duration: float = 6.0
    """Successive steps are not independent, so each counts as a fraction of an observation: so many observations."""
    forgetting: float = 1.0
    """The share of the belief that one observation replaces. At 1, the log odds are a moving average of the scores."""
    switches_per_length: float = 0.003
    switches_per_duration: float = 0.003
    """How often the intent is drawn anew, which keeps every target within reach of new evidence."""
    retract_below: float = 0.02
    """The belief under which an alarm may fall."""


@dataclass(frozen=True, eq=False)
class FilterModel:
    scorer: Scorer
    calibration: Array
    """(2,) slope and intercept, from the filter's log odds to calibrated ones."""
    timing: Array
    """(F + H + 1,) from a target's cues and the scorer's last layer to a root of the time left, at the present pace."""
    timing_power: float = 4.0
    gaze_map: Array = field(default_factory=lambda: np.eye(3))
    """(3, 3) from the measured direction of the gaze, as a row, to the true one."""
    recursion: RecursionConstants = field(default_factory=RecursionConstants)
    cues: CueConstants = field(default_factory=CueConstants)

    def start(self, recall: str) -> FilterRecall:
        return FilterRecall(self)

    def usable_targets(self, labels: list[str]) -> list[str]:
        return labels


def corrected(gaze: Array | None, gaze_map: Array) -> Array | None:
    return None if gaze is None else np.concatenate([gaze[..., :3], geometry.unit(gaze[..., 3:] @ gaze_map)], -1)


class FilterRecall:
    """For each of the S states, with b the belief and s the scorer's log odds (zero for "not reaching"):

        b[t] is proportional to exp(weight * s[t]) * (stay * b[t - 1] + (1 - stay) / S) ^ (1 - forgetting * weight)

    `weight` grows, and `stay` shrinks, with the distance moved and the time passed in the step.

    Attributes:
        model: may be replaced between steps by one with the same constants.
        log_priors: (K,) added to the scores.
        hidden: (T, ..., K, H) the scorer's last layer in the latest steps.
    """

    def __init__(self, model: FilterModel) -> None:
        self.model, self._memory = model, Memory(model.cues)
        self.log_priors: Array | float = 0.0
        self.hidden: Array = np.zeros(0)
        self._belief: Array | None = None

    def retarget(self, old: list[int | None]) -> bool:
        self._memory.retarget(old)
        if self._belief is not None:
            kept = carried_over(self._belief, old)
            self._belief = np.append(kept, max(1 - kept.sum(), 0))
        return True

    def advance(self, task: Task, poses: Array, grasps: Array, gaze: Array | None = None) -> Evidence:
        model, rates = self.model, self.model.recursion
        memory = self._memory.advance(task, poses, grasps, corrected(gaze, model.gaze_map))
        cues = describe(task, model.cues, memory, grasps)
        self.hidden = model.scorer.hidden(cues)
        moved, passed = memory.moved[..., None], memory.passed[..., None]
        weight = np.fmax(np.minimum(rates.per_length * moved + rates.per_duration * passed, 1), 0)
        stay = np.exp(-np.fmax(rates.switches_per_length * moved, 0) - rates.switches_per_duration * passed)
        likelihoods = np.ones((*cues.shape[:-2], cues.shape[-2] + 1))
        likelihoods[..., :-1] = np.exp(weight * (affine(self.hidden, model.scorer.output) + self.log_priors))
        if self._belief is None:
            self._belief = np.eye(likelihoods.shape[-1])[-1]
        belief = switching_filter(self._belief, stay, likelihoods, 1 - rates.forgetting * weight)
        self._belief, belief = belief[-1], belief[..., :-1]
        odds = np.log(belief / (1 + 1e-12 - belief))
        confidence = 1 / (1 + np.exp(-model.calibration[0] * odds - model.calibration[1]))
        root = np.maximum(affine(np.concatenate([cues, self.hidden], -1), model.timing), 0)
        left = root**model.timing_power * (task.duration / memory.pace[..., None])
        return Evidence(odds, belief > rates.retract_below, confidence, left)
