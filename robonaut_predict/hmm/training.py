"""Baum-Welch for `Hmm`, through the hooks that hmmlearn documents for custom emissions and custom convergence.

Their names begin with an underscore, so setup.cfg holds hmmlearn to the series that is tested.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from hmmlearn.base import BaseHMM, ConvergenceMonitor

from ..core.errors import InputError
from ..core.types import Array
from .model import Hmm

_SMALLEST = 1e-100  # of a frame's likelihoods relative to its best: keeps a left-right path from underflowing


def baum_welch(
    first: Hmm, sequences: Sequence[Array], floor: Array, iterations: int = 30, tolerance: float = 1e-3
) -> tuple[Hmm, float]:
    """Refines `first` on (T, D) sequences; gives the model and the log likelihood of its last E-step.

    `floor` (D,) is added to the variances in every iteration, and zeros in `first` stay zero. It stops
    when an iteration gains less than `tolerance` a sample.
    """
    trainer = _Trainer(first, np.concatenate(sequences), floor, iterations, tolerance)
    trainer.fit(np.arange(len(trainer.data))[:, None], [len(sequence) for sequence in sequences])
    return trainer.hmm, trainer.monitor_.history[-1]


def left_right(states: int, stay: float) -> tuple[Array, Array]:
    """Start and transition probabilities of a chain whose last state loops on itself."""
    transitions = stay * np.eye(states) + (1 - stay) * np.eye(states, k=1)
    transitions[-1, -1] = 1
    return np.eye(states)[0], transitions


def tied_mixture_guess(sequences: Sequence[Array], states: int, mixtures: int, floor: Array, seed: int) -> Hmm:
    """A left-right model whose states share out the time, and whose Gaussians are seeded along it."""
    data = np.concatenate(sequences)
    if len(data) < 2 * max(states, mixtures):
        raise InputError(f"{len(data)} samples are too few for {states} states and {mixtures} mixtures")
    phase = np.concatenate([(np.arange(len(sequence)) + 0.5) / len(sequence) for sequence in sequences])
    jitter = np.random.default_rng(seed).normal(0, 0.25 / mixtures, len(data))
    member = np.zeros((len(data), mixtures))
    for mixture, rows in enumerate(np.array_split(np.argsort(phase + jitter), mixtures)):
        member[rows, mixture] = 1
    weights = np.eye(states)[(phase * states).astype(int)].T @ member + 0.1
    stay = max(0.5, 1 - states * len(sequences) / len(data))
    return Hmm(
        *left_right(states, stay),
        weights / weights.sum(1, keepdims=True),
        *fit_gaussians(data, member, floor, diagonal=False),
    )


def fit_gaussians(data: Array, member: Array, floor: Array, diagonal: bool) -> tuple[Array, Array]:
    """Means and covariances of (N, D) data under (N, M) memberships."""
    member = member + 1e-12  # a Gaussian that lost all its samples falls back on the whole data
    if diagonal:
        seen, values = ~np.isnan(data), np.nan_to_num(data)
        counts = member.T @ seen + 1e-300
        means = member.T @ values / counts
        return means, np.maximum(member.T @ values**2 / counts - means**2, 0) + floor
    shares = (member / member.sum(0)).T
    means, covariances = shares @ data, []
    for share, mean in zip(shares, means):
        counts = share > 1e-10 / len(data)  # most samples have no share in any one Gaussian
        errors = (data[counts] - mean) * np.sqrt(share[counts, None])
        covariances.append(errors.T @ errors + np.diag(floor))
    return means, np.array(covariances)


class _Monitor(ConvergenceMonitor):
    """Adds back what scaling took from the likelihood. The variance floor lets that dip a little, which is no fault."""

    log_scale = 0.0

    def report(self, log_prob: float) -> None:
        self.history.append(log_prob + self.log_scale)
        self.iter += 1


class _Trainer(BaseHMM):
    """hmmlearn sees row numbers as its observations, so emissions are computed once for all sequences."""

    def __init__(self, hmm: Hmm, data: Array, floor: Array, iterations: int, tolerance: float) -> None:
        super().__init__(len(hmm.start), n_iter=iterations, params="st", init_params="", implementation="scaling")
        self.hmm, self.data, self.floor = hmm, data, floor
        self.startprob_, self.transmat_ = hmm.start, hmm.transitions
        # Without a prior, a state seen only at the ends of sequences would get a row of zeros.
        self.transmat_prior = 1 + 1e-3 * np.eye(len(hmm.start)) + 1e-9
        self.monitor_ = _Monitor(tolerance * len(data), iterations, False)

    def _init(self, X: Array, lengths: object = None) -> None:
        """All parameters come from the first model."""

    def _initialize_sufficient_statistics(self) -> dict[str, Any]:
        densities = self.hmm.log_gaussians(self.data)
        peak = densities.max(1, keepdims=True)
        self.monitor_.log_scale = peak.sum()
        self._gaussians = np.maximum(np.exp(densities - peak), _SMALLEST)
        self._likelihoods = self._gaussians @ self.hmm.weights.T
        return {**super()._initialize_sufficient_statistics(), "posteriors": []}

    def _compute_likelihood(self, X: Array) -> Array:
        return self._likelihoods[X[0, 0] : X[-1, 0] + 1]

    def _accumulate_sufficient_statistics(
        self, stats: dict[str, Any], X: Array, lattice: Array, posteriors: Array, fwdlattice: Array, bwdlattice: Array
    ) -> None:
        super()._accumulate_sufficient_statistics(stats, X, lattice, posteriors, fwdlattice, bwdlattice)
        stats["posteriors"].append(posteriors)

    def _do_mstep(self, stats: dict[str, Any]) -> None:
        super()._do_mstep(stats)
        old = self.hmm
        ratio = np.concatenate(stats["posteriors"]) / self._likelihoods
        weights = old.weights * (ratio.T @ self._gaussians + 1e-200)
        means, covariances = fit_gaussians(
            self.data, self._gaussians * (ratio @ old.weights), self.floor, diagonal=old.covariances.ndim == 2
        )
        self.hmm = replace(
            old,
            start=self.startprob_,
            transitions=self.transmat_,
            means=means,
            covariances=covariances,
            weights=weights / weights.sum(1, keepdims=True),
        )
