"""Finds a skill's steps: a left-right Gaussian HMM, with the number of states chosen by BIC."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.types import Array
from ...hmm.model import Hmm, log
from ...hmm.recursions import best_path
from ...hmm.training import baum_welch, fit_gaussians


class Segmentation(NamedTuple):
    hmm: Hmm
    paths: list[Array]
    """For each sequence, the state of each keyframe."""


def find_steps(
    sequences: Sequence[Array], phases: Sequence[Array], floor: Array, counts: Sequence[int], parameters: int
) -> Segmentation:
    """The best of the models with `counts` states, each of which has `parameters` of its own.

    `sequences` are (T, D) with NaN for what is hidden, and `phases` (T,) first guesses from 0 to 1 at how far
    each keyframe is through the skill. Every path runs from the first state to the last.
    """
    data = np.concatenate(sequences)
    best: tuple[float, Segmentation] | None = None
    for states in counts:
        guess = np.round(np.concatenate(phases) * (states - 1)).astype(int)
        transitions = np.triu(0.05 ** np.maximum(np.arange(states) - np.arange(states)[:, None] - 1, 0))
        first = Hmm(
            np.eye(states)[0],
            transitions / transitions.sum(1, keepdims=True),
            np.eye(states),
            *fit_gaussians(data, np.eye(states)[guess], floor, diagonal=True),
        )
        hmm, likelihood = baum_welch(first, sequences, floor)
        bic = states * (parameters + 1) * np.log(len(data)) - 2 * likelihood
        if best is None or bic < best[0]:
            paths = [
                np.array(
                    best_path(
                        log(hmm.start), log(hmm.transitions), hmm.log_emissions(sequence), log(np.eye(states)[-1])
                    )[0]
                )
                for sequence in sequences
            ]
            best = bic, Segmentation(hmm, paths)
    assert best
    return _without_unused(best[1])


def _without_unused(steps: Segmentation) -> Segmentation:
    used, hmm = np.unique(np.concatenate(steps.paths)), steps.hmm
    transitions = hmm.transitions[np.ix_(used, used)] + 1e-12 * np.eye(len(used))
    return Segmentation(
        Hmm(
            hmm.start[used],
            transitions / transitions.sum(1, keepdims=True),
            np.eye(len(used)),
            hmm.means[used],
            hmm.covariances[used],
        ),
        [np.searchsorted(used, path) for path in steps.paths],
    )
