"""The discriminative layer that all targets share: from a target's cues to its log odds against "not reaching"."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.types import Array

HIDDEN = 24
ITERATIONS = 1500
BATCH = 128
DECAY = 1e-3


@dataclass(frozen=True, eq=False)
class Scorer:
    """One hidden tanh layer, from F cues through H units."""

    hidden_weights: Array
    """(F, H)."""
    hidden_bias: Array
    output_weights: Array
    output_bias: float

    def __call__(self, cues: Array) -> Array:
        weights, bias, output = self._single
        hidden = cues.reshape(-1, cues.shape[-1]) @ weights
        hidden += bias
        return (np.tanh(hidden, out=hidden) @ output).reshape(cues.shape[:-1]).astype(float) + self.output_bias

    @cached_property
    def _single(self) -> tuple[Array, ...]:
        return tuple(part.astype(np.float32) for part in (self.hidden_weights, self.hidden_bias, self.output_weights))

    @staticmethod
    def average(scorers: Sequence[Scorer]) -> Scorer:
        """One wider layer that gives the mean of the scorers' outputs."""
        return Scorer(
            np.hstack([scorer.hidden_weights for scorer in scorers]),
            np.hstack([scorer.hidden_bias for scorer in scorers]),
            np.hstack([scorer.output_weights for scorer in scorers]) / len(scorers),
            float(np.mean([scorer.output_bias for scorer in scorers])),
        )


def fit_scorer(cues: Array, present: Array, truth: Array, rng: np.random.Generator) -> Scorer:
    """Minimises the cross-entropy of a softmax over the targets and "not reaching", by Adam.

    cues (N, K, F); present (N, K), which targets exist; truth (N,), a target's index or -1. No library
    layer shares its weights over a varying number of classes, short of a deep-learning framework.
    """
    sample = cues[present][::7]
    centre, spread = sample.mean(0), sample.std(0) + 0.2
    cues = (cues - centre) / spread
    wanted = (truth[:, None] == np.arange(cues.shape[1])).astype(np.float32)
    features = cues.shape[-1]
    flat = np.zeros((features + 2) * HIDDEN + 1, np.float32)
    gradient, first, second = np.zeros_like(flat), np.zeros_like(flat), np.zeros_like(flat)
    (weights, bias, output, offset), (d_weights, d_bias, d_output, d_offset) = (
        np.split(vector, np.arange(features, features + 3) * HIDDEN) for vector in (flat, gradient)
    )
    weights, d_weights = weights.reshape(features, HIDDEN), d_weights.reshape(features, HIDDEN)
    weights[:] = rng.normal(0, 0.5 / features**0.5, weights.shape)
    output[:] = rng.normal(0, 0.3, HIDDEN)

    for done, rows in enumerate(rng.integers(len(cues), size=(ITERATIONS, BATCH)), 1):
        x = cues[rows].reshape(-1, features)
        hidden = np.tanh(x @ weights + bias)
        odds = np.exp(np.minimum(hidden @ output + offset, 50)).reshape(BATCH, -1) * present[rows]
        error = (odds / (1 + odds.sum(1, keepdims=True)) - wanted[rows]).ravel() / BATCH
        back = (1 - hidden * hidden) * error[:, None]
        d_weights[:] = x.T @ back * output + DECAY * weights
        d_bias[:], d_output[:], d_offset[:] = back.sum(0) * output, error @ hidden + DECAY / 10 * output, error.sum()
        first += 0.1 * (gradient - first)
        second += 0.01 * (gradient * gradient - second)
        rate = 0.02 * (1 - done / ITERATIONS) * (1 - 0.99**done) ** 0.5 / (1 - 0.9**done)
        flat -= rate * first / (np.sqrt(second) + 1e-6)
    weights = weights.astype(float) / spread[:, None]
    return Scorer(weights, bias - centre @ weights, output.astype(float), float(offset[0]))
