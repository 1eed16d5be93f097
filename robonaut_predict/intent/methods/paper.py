"""The paper's three recalls (section 2.1), on one left-right tied-mixture HMM for each target."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...core.types import Array
from ...hmm.model import Hmm, log
from ...hmm.recursions import FORWARD, VITERBI, SlidingWindows, propagate
from ..task import Task
from .features import Features
from .interface import Evidence, Recall

_SURE = 500.0  # log odds are cut off here


@dataclass(frozen=True, eq=False)
class ViterbiRule:
    biases: Array
    """(K,), delta_m."""
    detection_threshold: float
    """T_d."""
    hysteresis_count: int
    """MHC."""
    confidence_scale: float
    """C_s. The model's threshold is T_c."""

    def apply(
        self, likelihoods: Array, leader: Array | int = -1, count: Array | int = 0
    ) -> tuple[Evidence, Array, Array]:
        """Steps 2 to 7 on (T, ..., K) window likelihoods. The leader and its count carry over between calls."""
        g = likelihoods - self.biases
        best, second = g[..., 0], np.full(g.shape[:-1], -np.inf if g.shape[-1] > 1 else self.detection_threshold)
        for k in range(1, g.shape[-1]):  # NumPy is slow to sort a short inner axis
            best, second = np.maximum(best, g[..., k]), np.maximum(second, np.minimum(best, g[..., k]))
        gap = best - second
        leaders = np.where(best > self.detection_threshold, g.argmax(-1), -1)
        steps = np.arange(len(leaders)).reshape(-1, *[1] * (leaders.ndim - 1))
        same = leaders == np.concatenate([np.full_like(leaders[:1], leader), leaders[:-1]])
        counts = steps + 1 - np.maximum.accumulate(np.where(same, np.negative(count), steps))
        leads = leaders[..., None] == np.arange(g.shape[-1])
        confidence = gap[..., None] / self.confidence_scale
        score = np.where(leads & (counts > self.hysteresis_count)[..., None], confidence, -np.inf)
        return Evidence(score, leads, leads * np.minimum(confidence, 1), score * np.nan), leaders[-1], counts[-1]


@dataclass(frozen=True, eq=False)
class PaperModel:
    labels: list[str]
    features: Features
    hmm: Hmm
    """Stacked, in the order of `labels`."""
    window: int
    """Steps in the buffer, T."""
    rule: ViterbiRule
    restart: float = 1e-4
    """The chance that the recursive posterior leaves its last state, so that it can alarm again."""

    def start(self, recall: str) -> Recall:
        return PAPER_RECALLS[recall](self)

    def usable_targets(self, labels: list[str]) -> list[str]:
        """The distances to all trained targets are features, so all must be there, and no other can be."""
        return self.labels if set(self.labels) <= set(labels) else []


class _FixedTargets:
    def retarget(self, old: list[int | None]) -> bool:
        return False


class ViterbiRecall(_FixedTargets):
    def __init__(self, model: PaperModel, sliding: bool = True) -> None:
        self._model, self._windows = model, SlidingWindows(model.hmm, model.window, VITERBI, sliding)
        self._lead: list[Array] = []

    def likelihoods(self, poses: Array, grasps: Array) -> Array:
        """(T, ..., K) log delta* of the window that ends at each step."""
        emissions = self._model.hmm.log_emissions(self._model.features(poses, grasps))
        ends = np.full(emissions.shape, -1e30)
        for t, (scores, _, complete) in enumerate(self._windows.advance(emissions)):
            if complete is not None:
                ends[t] = scores[complete]
        return ends.max(-1)

    def advance(self, task: Task, poses: Array, grasps: Array, gaze: Array | None = None) -> Evidence:
        evidence, *self._lead = self._model.rule.apply(self.likelihoods(poses, grasps), *self._lead)
        return evidence


class BufferedRecall(_FixedTargets):
    """Alarms when a window reaches one model's last state while it stays in every other model's first."""

    def __init__(self, model: PaperModel, sliding: bool = True) -> None:
        self._model, self._windows = model, SlidingWindows(model.hmm, model.window, FORWARD, sliding)
        self._odds: Array = np.zeros(0)
        self._left_first: Array = np.zeros(0, bool)

    def advance(self, task: Task, poses: Array, grasps: Array, gaze: Array | None = None) -> Evidence:
        emissions = self._model.hmm.log_emissions(self._model.features(poses, grasps))
        odds, left_first = np.full(emissions.shape[:-1], -np.inf), np.ones(emissions.shape[:-1], bool)
        for t, (scores, newest, complete) in enumerate(self._windows.advance(emissions)):
            if not self._odds.size:
                self._odds, self._left_first = np.zeros(scores.shape[:-1]), np.zeros(scores.shape[:-1], bool)
            self._odds[newest], self._left_first[newest] = -np.inf, False
            np.maximum(self._odds, _last_state_odds(scores), out=self._odds)
            self._left_first |= scores.argmax(-1) > 0
            if complete is not None:
                odds[t], left_first[t] = self._odds[complete], self._left_first[complete]
        alone = left_first.sum(-1, keepdims=True) == 1
        return _posterior_evidence(np.where(alone, odds, -np.inf))


class RecursiveRecall(_FixedTargets):
    """Alarms when a model's posterior, run from the start of the stream, is in its last state."""

    def __init__(self, model: PaperModel) -> None:
        transitions = model.hmm.transitions.copy()
        transitions[:, -1, 0] += model.restart
        self._model, self._transitions, self._prior = model, log(transitions), log(model.hmm.start)

    def advance(self, task: Task, poses: Array, grasps: Array, gaze: Array | None = None) -> Evidence:
        scores = self._model.hmm.log_emissions(self._model.features(poses, grasps))
        for step in scores:
            step += self._prior
            step -= step.max(-1, keepdims=True)
            self._prior = propagate(step, self._transitions, FORWARD)
        return _posterior_evidence(_last_state_odds(scores))


def _last_state_odds(scores: Array) -> Array:
    """The log odds of the last state, where it is the most likely one. Probabilities would round to 1."""
    others = best = scores[..., 0]
    for state in range(1, scores.shape[-1] - 1):
        others, best = np.logaddexp(others, scores[..., state]), np.maximum(best, scores[..., state])
    return np.where(scores[..., -1] > best, np.minimum(scores[..., -1] - others, _SURE), -np.inf)


def _posterior_evidence(odds: Array) -> Evidence:
    return Evidence(odds, odds > -np.inf, 0.5 + 0.5 * np.tanh(odds / 2), np.full(odds.shape, np.nan))


PAPER_RECALLS: dict[str, Callable[[PaperModel], Recall]] = {
    "viterbi": ViterbiRecall,
    "buffered": BufferedRecall,
    "recursive": RecursiveRecall,
}
