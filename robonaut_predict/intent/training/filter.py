"""Fits the filter's scorer, its calibration and its estimate of the time to grasp."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ...core.types import Array
from ..data.trials import Trial
from ..latch import approached
from ..methods.cues import CueConstants, Cues
from ..methods.filter import FilterModel
from ..methods.scorer import fit_scorer
from ..task import Task
from .augmentation import EITHER, Episode, EpisodeKind, EpisodeMaker, batches

AUGMENTED = 1200
"""Variations on the recordings, in all."""
STEPS = 60_000
"""Steps to learn from, in all."""
SHARES = (0.5, 0.5)
"""Of those steps, from recorded and from augmented motion, however much was recorded."""
MAX_OTHER_TARGETS = 6
"""A step teaches with its true target and the likeliest other targets, which keeps the cost flat in the targets."""


class Examples(NamedTuple):
    cues: Array
    """(N, K, F)."""
    present: Array
    truth: Array
    left: Array
    """(N,) reach durations until the grasp, in recorded reaches; else NaN."""


def make_examples(
    task: Task, maker: EpisodeMaker, fold: Sequence[Trial], share: float, rng: np.random.Generator
) -> Examples:
    """Steps drawn from one fold's trials, which make up `share` of all."""
    reaches = [trial for trial in fold if trial.is_reach]
    episodes = [episode for trial in fold for episode in maker.recorded(trial)]
    episodes += [
        maker.augmented(reaches[i], reaches, rng)
        for i in np.resize(rng.permutation(len(reaches)), 1 + int(AUGMENTED * share))
    ]
    known = [
        sum((e.truth != EITHER).sum() for e in episodes if (e.kind == EpisodeKind.AUGMENTED) == is_augmented)
        for is_augmented in (0, 1)
    ]
    parts = []
    for rows, poses, grasps in batches(episodes):
        cues = Cues(task, CueConstants())
        hand, lags, _ = cues.average(poses)
        picks = []
        for column, episode in enumerate(episodes[i] for i in rows):
            steps = np.flatnonzero(episode.truth != EITHER)
            is_augmented = episode.kind == EpisodeKind.AUGMENTED
            wanted = len(steps) / known[is_augmented] * STEPS * share * SHARES[is_augmented]
            steps = np.resize(rng.permutation(steps), int(wanted + rng.random()))
            left = (len(episode.poses) - 1 - steps) * task.step / task.duration
            picks.append(
                (
                    steps,
                    np.full(len(steps), column),
                    episode.truth[steps],
                    left if episode.kind == EpisodeKind.REACH else left * np.nan,
                )
            )
        t, n, truth, left = map(np.concatenate, zip(*picks))
        parts.append(_with_other_targets(cues.describe(hand[t, n], lags[t, n], grasps[n]), truth, left))
    return Examples(*map(np.concatenate, zip(*parts)))


def _with_other_targets(cues: Array, truth: Array, left: Array) -> Examples:
    """Puts the true target first, and pads or cuts the others to MAX_OTHER_TARGETS."""
    unlikely = cues.sum(-1)  # every cue is small for a target that the hand is heading for, or near
    unlikely[truth >= 0, truth[truth >= 0]] = -np.inf
    columns = np.arange(MAX_OTHER_TARGETS + 1)
    order = np.argsort(unlikely).take(columns, 1, mode="clip")
    return Examples(
        np.take_along_axis(cues, order[..., None], 1),
        np.tile(columns < cues.shape[1], (len(cues), 1)),
        np.minimum(truth, 0),
        left,
    )


def fit_filter(parts: Sequence[Examples], rng: np.random.Generator) -> FilterModel:
    """A filter whose confidence is not yet calibrated."""
    width = max(int(part.present.sum(1).max()) for part in parts)
    cues, present, truth, left = map(
        np.concatenate, zip(*((part.cues[:, :width], part.present[:, :width], part.truth, part.left) for part in parts))
    )
    timed = (truth == 0) & ~np.isnan(left)
    design = np.c_[cues[timed, 0], np.ones(timed.sum())]
    ridge = np.diag(np.append(np.full(cues.shape[-1], 0.01 * len(design)), 0))
    timing = np.linalg.solve(design.T @ design + ridge, design.T @ np.sqrt(left[timed]))
    return FilterModel(fit_scorer(cues, present, truth, rng), np.array([1.0, 0]), timing)


def leaders(episodes: Sequence[Episode], scores: Sequence[Array]) -> tuple[Array, Array]:
    """For the steps where an alarm was possible: the leading target's score, and whether it was the true one."""
    parts = []
    for episode, score in zip(episodes, scores):
        steps, leader = np.arange(len(score)), score.argmax(1)
        possible = approached(episode.task, episode.separation)[0][steps, leader]
        possible[: episode.start] = False
        parts.append((score[steps, leader][possible], (leader == episode.truth)[possible]))
    odds, right = map(np.concatenate, zip(*parts))
    return odds, right


def calibrate(odds: Array, right: Array, trials: int) -> Array:
    """Platt's scaling. Its smoothing counts trials, since the steps of one are not independent."""
    wanted = np.where(right, 1 - 0.5 / (trials + 1), 0.5 / (trials + 1))
    design = np.c_[odds, np.ones(len(odds))]

    def loss(line: Array) -> tuple[float, Array]:
        z = design @ line
        return float((np.logaddexp(0, z) - wanted * z).sum()), design.T @ (expit(z) - wanted)

    return minimize(loss, [1.0, 0.0], jac=True, bounds=[(0.05, 5), (None, None)]).x
