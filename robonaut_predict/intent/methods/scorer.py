"""The network that all targets share: from a target's cues to its log odds against "not reaching"."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.types import Array


@dataclass(frozen=True, eq=False)
class Scorer:
    """Layers of tanh units, and then one linear unit."""

    layers: list[Array]
    """Each is (inputs + 1, units): the weights, and then a row of biases."""
    output: Array
    """(units + 1,), likewise."""

    def hidden(self, cues: Array) -> Array:
        """(..., F) cues to the last layer's (..., H) activations."""
        values = cues.reshape(-1, cues.shape[-1])
        for weights, bias in self._single:
            values = values @ weights
            values += bias
            np.tanh(values, out=values)
        return values.reshape(*cues.shape[:-1], -1)

    @cached_property
    def _single(self) -> list[tuple[Array, Array]]:
        return [(layer[:-1].astype(np.float32), layer[-1].astype(np.float32)) for layer in self.layers]

    def taking(self, cues: int) -> Scorer:
        """The same function of more cues, of which the last ones have no weight yet."""
        first = self.layers[0]
        return Scorer([np.insert(first, [-1] * (cues + 1 - len(first)), 0, 0), *self.layers[1:]], self.output)

    @staticmethod
    def average(scorers: Sequence[Scorer], shares: Sequence[float] | None = None) -> Scorer:
        """The mean of the weights, which serves for networks that were trained on from the same start."""
        layers = [np.average(alike, 0, shares).round(5) for alike in zip(*(scorer.layers for scorer in scorers))]
        return Scorer(layers, np.average([scorer.output for scorer in scorers], 0, shares))


def affine(values: Array, weights: Array) -> Array:
    return values @ weights[:-1] + weights[-1]
