"""The tied-mixture HMM. With the identity as its weights it is a plain Gaussian HMM."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property, reduce

import numpy as np

from ..core.geometry import dot
from ..core.types import Array

_IN_CACHE = 60_000
"""Numbers that are worked on at once."""


def log(probabilities: Array) -> Array:
    """The logarithm, with a finite stand-in for log 0 so that differences are never NaN."""
    return np.where(probabilities > 0, np.log(np.maximum(probabilities, 1e-300)), -1e30)


@dataclass(frozen=True, eq=False)
class Hmm:
    """S states that share M Gaussians over D features. `stack` adds a leading axis of models."""

    start: Array
    """(S,), the paper's pi_0."""
    transitions: Array
    """(S, S), A."""
    weights: Array
    """(S, M), B."""
    means: Array
    """(M, D)."""
    covariances: Array
    """(M, D, D), or (M, D) for diagonal ones, which allow missing (NaN) features."""

    @staticmethod
    def stack(models: Sequence[Hmm]) -> Hmm:
        return Hmm(*(np.stack([getattr(model, spec.name) for model in models]) for spec in fields(Hmm)))

    def take(self, models: list[int]) -> Hmm:
        """Some of a stack."""
        return Hmm(*(getattr(self, spec.name)[models] for spec in fields(Hmm)))

    def log_gaussians(self, x: Array) -> Array:
        """(..., D) observations to (..., [models,] M) log densities."""
        if self.covariances.shape == self.means.shape:
            error = x.reshape(x.shape[:-1] + (1,) * (self.means.ndim - 1) + x.shape[-1:]) - self.means
            return -0.5 * np.nansum(error**2 / self.covariances + np.log(2 * np.pi * self.covariances), -1)
        whiten, constant = self._whitening
        rows = np.ones((x.size // x.shape[-1], len(whiten)))
        rows[:, :-1] = x.reshape(-1, x.shape[-1])
        squares, size = np.empty((len(rows), constant.size)), max(_IN_CACHE // whiten.shape[1], 32)
        for at in range(0, len(rows), size):
            white = (rows[at : at + size] @ whiten).reshape(-1, constant.size, x.shape[-1])
            squares[at : at + size] = dot(white, white)
        return constant - 0.5 * squares.reshape(x.shape[:-1] + constant.shape)

    def log_emissions(self, x: Array) -> Array:
        """(..., D) observations to (..., [models,] S) log densities."""
        densities = self.log_gaussians(x)
        if densities.size < 1000:
            return np.logaddexp.reduce(densities[..., None, :] + self._log_weights, -1)
        terms = [densities[..., m, None] + self._log_weights[..., m] for m in range(densities.shape[-1])]
        peak = reduce(np.maximum, terms)  # the same, with fewer logarithms
        return peak + np.log(sum(np.exp(np.maximum(term - peak, -50)) for term in terms))

    @cached_property
    def _log_weights(self) -> Array:
        return log(self.weights)

    @cached_property
    def _whitening(self) -> tuple[Array, Array]:
        """All Gaussians' whitening as one matrix, whose last row is the offset; and their log constants."""
        features = self.means.shape[-1]
        root = np.linalg.cholesky(self.covariances)
        inverse = np.linalg.inv(root)
        constant = -np.log(np.diagonal(root, 0, -2, -1)).sum(-1) - features / 2 * np.log(2 * np.pi)
        return np.vstack([inverse.reshape(-1, features).T, -(inverse @ self.means[..., None]).ravel()]), constant
