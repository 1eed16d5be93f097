"""The tied-mixture HMM. With the identity as its weights it is a plain Gaussian HMM."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from ..core.geometry import dot
from ..core.types import Array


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

    def log_gaussians(self, x: Array) -> Array:
        """(..., D) observations to (..., [models,] M) log densities."""
        if self.covariances.shape == self.means.shape:
            error = x.reshape(x.shape[:-1] + (1,) * (self.means.ndim - 1) + x.shape[-1:]) - self.means
            return -0.5 * np.nansum(error**2 / self.covariances + np.log(2 * np.pi * self.covariances), -1)
        whiten, centre, constant = self._whitening
        white = (x.reshape(-1, x.shape[-1]) @ whiten).reshape(x.shape[:-1] + self.means.shape)
        white -= centre
        return constant - 0.5 * dot(white, white)

    def log_emissions(self, x: Array) -> Array:
        """(..., D) observations to (..., [models,] S) log densities."""
        return np.logaddexp.reduce(self.log_gaussians(x)[..., None, :] + self._log_weights, -1)

    @cached_property
    def _log_weights(self) -> Array:
        return log(self.weights)

    @cached_property
    def _whitening(self) -> tuple[Array, Array, Array]:
        """All Gaussians' whitening as one matrix, so that a single product serves them all."""
        features = self.means.shape[-1]
        root = np.linalg.cholesky(self.covariances)
        inverse = np.linalg.inv(root)
        constant = -np.log(np.diagonal(root, 0, -2, -1)).sum(-1) - features / 2 * np.log(2 * np.pi)
        return inverse.reshape(-1, features).T.copy(), (inverse @ self.means[..., None])[..., 0], constant
