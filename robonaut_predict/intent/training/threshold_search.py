"""The paper's dynamic optimisation: Nelder-Mead over a recall's thresholds, on scores computed once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from ...core.types import Array
from ..evaluation.scoring import Summary, judge, recall_all, summarise
from ..methods.paper import ViterbiRule
from ..model import IntentModel
from ..options import TuneOptions
from .augmentation import Episode
from .paper import window_likelihoods


class Search(NamedTuple):
    initial: IntentModel
    before: Summary
    model: IntentModel
    after: Summary


class ThresholdSearch:
    """A point is (log odds of T_c) for the posterior recalls, and (biases, T_d, MHC, T_c, log C_s) for Viterbi."""

    def __init__(self, model: IntentModel, episodes: Sequence[Episode], options: TuneOptions) -> None:
        assert model.paper
        self._model, self._paper, self._episodes, self._options = model, model.paper, episodes, options
        self._viterbi = model.recall == "viterbi"
        if self._viterbi:
            steps = np.arange(max(len(episode.poses) for episode in episodes))
            found = window_likelihoods(model.paper, episodes)
            self._likelihoods = np.stack([part.take(steps, 0, mode="clip") for part in found], 1)
        else:
            self._evidence = recall_all(model.start_recall, episodes)

    def starts(self) -> list[Array]:
        """The paper's T_c of 0.95 or 0.81 and MHC of 5 first, then seeded random points."""
        rng = np.random.default_rng(self._options.seed)
        if not self._viterbi:
            return [np.log([19.0]), *rng.uniform(0, 10, (self._options.starts - 1, 1))]
        rule = self._paper.rule
        first = np.array([*rule.biases, rule.detection_threshold, 5, 0.81, np.log(2 * self._paper.window)])
        return [first, *first + self._scales() * rng.normal(size=(self._options.starts - 1, len(first)))]

    def model_at(self, point: Array) -> IntentModel:
        if not self._viterbi:
            return replace(self._model, threshold=float(point[0]))
        detection, count, confidence, scale = map(float, point[-4:])
        rule = ViterbiRule(point[:-4], detection, max(round(count), 0), float(np.exp(np.clip(scale, -5, 15))))
        return replace(self._model, threshold=min(max(confidence, 0.01), 0.999), paper=replace(self._paper, rule=rule))

    def summary(self, model: IntentModel) -> Summary:
        if model.paper and self._viterbi:
            found = model.paper.rule.apply(self._likelihoods)[0]
            scored = [
                (found.score[: len(e.poses), i], found.holds[: len(e.poses), i]) for i, e in enumerate(self._episodes)
            ]
        else:
            scored = [(evidence.score, evidence.holds) for evidence in self._evidence]
        return summarise(
            [judge(episode, score - model.threshold, holds) for episode, (score, holds) in zip(self._episodes, scored)]
        )

    def minimise(self, start: Array) -> Search:
        """The cost is a staircase, so the first simplex is wide enough to span many of its steps."""
        best = minimize(
            lambda point: self.summary(self.model_at(point)).cost(self._options.weights),
            start,
            method="Nelder-Mead",
            options={
                "initial_simplex": np.vstack([start, start + np.diag(self._scales())]),
                "xatol": 0.05,
                "fatol": 1e-3,
                "maxfev": 40 * len(start),
            },
        ).x
        initial, model = self.model_at(start), self.model_at(best)
        return Search(initial, self.summary(initial), model, self.summary(model))

    def _scales(self) -> Array:
        if not self._viterbi:
            return np.array([-2.0])
        window = self._paper.window
        return np.array([*[window] * len(self._paper.labels), -5 * window, -3, -0.2, 1])
