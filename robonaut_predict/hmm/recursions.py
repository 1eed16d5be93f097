"""Causal recursions in the log domain. Scores are (..., S); the leading axes are a batch."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..core.types import Array
from .model import Hmm, log

VITERBI = np.maximum
FORWARD = np.logaddexp


def propagate(scores: Array, log_transitions: Array, combine: np.ufunc) -> Array:
    """One transition. `combine` is VITERBI for the best path, or FORWARD for the sum over paths."""
    result = scores[..., :1] + log_transitions[..., 0, :]
    for state in range(1, scores.shape[-1]):  # NumPy is slow to reduce a short inner axis
        combine(result, scores[..., state : state + 1] + log_transitions[..., state, :], out=result)
    return result


def best_path(
    log_start: Array, log_transitions: Array, log_emissions: Array, log_end: Array | float = 0.0
) -> tuple[list[int], float]:
    """Viterbi's states for (T, S) emissions, and their score."""
    lattice = [log_start + log_emissions[0]]
    for emission in log_emissions[1:]:
        lattice.append(propagate(lattice[-1], log_transitions, VITERBI) + emission)
    final = lattice.pop() + log_end
    path = [int(final.argmax())]
    for scores in reversed(lattice):
        path.append(int((scores + log_transitions[:, path[-1]]).argmax()))
    return path[::-1], float(final.max())


class SlidingWindows:
    """The recursions of all windows in flight, advanced together, so that nothing is computed twice."""

    def __init__(self, hmm: Hmm, length: int, combine: np.ufunc, sliding: bool = True) -> None:
        """Unless `sliding`, each window begins where the last one ended, and only that one is kept."""
        self._kept = length if sliding else 1
        self._start, self._transitions = log(hmm.start), log(hmm.transitions)
        self._length, self._combine = length, combine
        self._scores: Array | None = None
        self._steps = 0

    def advance(self, log_emissions: Array) -> Iterator[tuple[Array, slice, int | None]]:
        """For each of (T, ..., S) emissions: all windows' (windows, ..., S) scores, the window that has
        just begun, and the one that is now complete (None until the first is: nothing is padded)."""
        for emission in log_emissions:
            if self._scores is None:
                self._scores = np.zeros((self._kept, *emission.shape))
            newest = slice(self._steps % self._length, self._steps % self._length + 1)
            self._steps += 1
            self._scores = propagate(self._scores, self._transitions, self._combine)
            self._scores[newest] = self._start
            self._scores += emission
            oldest = self._steps % self._length
            yield self._scores, newest, oldest if self._steps >= self._length and oldest < self._kept else None


def switching_filter(belief: Array, stay: Array, likelihoods: Array, tempering: Array) -> Array:
    """The forward recursion of an HMM that keeps its state with probability `stay`, else redraws it.

    That transition matrix costs O(S) a step. Unlike the recursions above, this one takes probabilities:
    belief (..., S), stay (T, ..., 1) and likelihoods (T, ..., S) give the (T, ..., S) posteriors. Each prediction is
    raised to the power `tempering` (T, ..., 1), so that old evidence fades; 1 gives the plain HMM.
    """
    posteriors = likelihoods.copy()
    for keep, redraw, power, posterior in zip(stay, (1 - stay) / belief.shape[-1], tempering, posteriors):
        posterior *= (keep * belief + redraw) ** power
        posterior /= np.add.reduce(posterior, -1, keepdims=True)
        belief = posterior
    return posteriors
