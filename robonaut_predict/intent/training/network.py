"""Trains the scorer. No library layer shares its weights over a varying number of classes, short of a framework."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.types import Array
from ..methods.scorer import Scorer, affine


class Examples(NamedTuple):
    """Steps to learn from. Each has a row of cues for each of its targets, and the true one's comes first."""

    cues: Array
    """(rows, F)."""
    sizes: Array
    """(N,) the rows of each step."""
    reaching: Array
    """(N,) whether there is a true target."""
    left: Array
    """(N,) the time until the grasp, at the step's pace; NaN where it is not known."""

    @property
    def firsts(self) -> Array:
        return np.cumsum(self.sizes) - self.sizes

    @staticmethod
    def join(parts: Sequence[Examples]) -> Examples:
        return Examples(*map(np.concatenate, zip(*parts)))


class Schedule(NamedTuple):
    iterations: int
    batch: int
    rate: float
    pull: float
    """The weight decay, toward the weights that training started from."""


def random_scorer(examples: Examples, units: Sequence[int], rng: np.random.Generator) -> Scorer:
    sizes = [examples.cues.shape[1], *units, 1]
    layers = [np.vstack([rng.normal(0, 0.5 / a**0.5, (a, b)), np.zeros(b)]) for a, b in itertools.pairwise(sizes)]
    centre, spread = _moments(examples)
    return Scorer([_rescaled(layers[0], -centre / spread, 1 / spread), *layers[1:-1]], layers[-1][:, 0])


def fit_scorer(start: Scorer, examples: Examples, schedule: Schedule, rng: np.random.Generator) -> Scorer:
    """Minimises the cross-entropy of a softmax over a step's targets and "not reaching", by Adam."""
    centre, spread = _moments(examples)
    shapes = [_rescaled(start.layers[0], centre, spread), *start.layers[1:], start.output[:, None]]
    origin = np.concatenate([layer.ravel() for layer in shapes]).astype(np.float32)
    flat, gradient, first, second = origin.copy(), np.zeros_like(origin), np.zeros_like(origin), np.zeros_like(origin)
    ends = np.cumsum([layer.size for layer in shapes])
    layers, slopes = (
        [part.reshape(like.shape) for part, like in zip(np.split(vector, ends), shapes)] for vector in (flat, gradient)
    )
    firsts, scale = examples.firsts, 1 / spread
    for done in range(1, schedule.iterations + 1):
        steps = rng.integers(len(firsts), size=schedule.batch)
        sizes = examples.sizes[steps]
        heads = np.cumsum(sizes) - sizes
        cues = examples.cues[np.repeat(firsts[steps] - heads, sizes) + np.arange(sizes.sum())] - centre
        cues *= scale
        _backpropagate(layers, slopes, cues, sizes, examples.reaching[steps])
        gradient += schedule.pull * (flat - origin)
        first += 0.1 * (gradient - first)
        second += 0.01 * (gradient * gradient - second)
        rate = schedule.rate * min(done / 30, 1 - done / schedule.iterations) * (1 - 0.99**done) ** 0.5
        flat -= rate / (1 - 0.9**done) * first / (np.sqrt(second) + 1e-6)
    layers = [layer.astype(float) for layer in layers]
    return Scorer([_rescaled(layers[0], -centre * scale, scale), *layers[1:-1]], layers[-1][:, 0])


def cross_entropy(scorer: Scorer, examples: Examples) -> float:
    """Summed over the steps."""
    scores, firsts = affine(scorer.hidden(examples.cues), scorer.output), examples.firsts
    return float((np.log1p(np.add.reduceat(np.exp(scores), firsts)) - scores[firsts] * examples.reaching).sum())


def _softmax_errors(scores: Array, sizes: Array, reaching: Array) -> Array:
    """The gradient of the mean cross-entropy by each row's score."""
    heads, odds = np.cumsum(sizes) - sizes, np.exp(np.minimum(scores, 50))
    errors = odds / np.repeat(1 + np.add.reduceat(odds, heads), sizes)
    errors[heads] -= reaching
    return errors / len(sizes)


def _backpropagate(layers: list[Array], slopes: list[Array], cues: Array, sizes: Array, reaching: Array) -> None:
    values = [cues]
    for layer in layers[:-1]:
        values.append(np.tanh(affine(values[-1], layer)))
    back = _softmax_errors(affine(values[-1], layers[-1])[:, 0], sizes, reaching)[:, None]
    for layer, slope, inputs in zip(layers[::-1], slopes[::-1], values[::-1]):
        slope[:-1], slope[-1] = inputs.T @ back, back.sum(0)
        if inputs is not cues:
            back = np.dot(back, layer[:-1].T) * (1 - inputs * inputs)


def _moments(examples: Examples) -> tuple[Array, Array]:
    sample = examples.cues[:: 1 + len(examples.cues) // 20_000].astype(np.float32)
    return sample.mean(0), sample.std(0) + 0.2


def _rescaled(layer: Array, centre: Array, spread: Array) -> Array:
    """The layer that gives for (x - centre) / spread what this one gives for x."""
    return np.vstack([layer[:-1] * spread[:, None], affine(centre, layer)])
