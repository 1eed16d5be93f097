"""Fits the filter's scorer, its calibration and its estimate of the time to grasp."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ...core.types import Array, Progress
from ..data.trials import Trial
from ..latch import approached
from ..methods.cues import describe
from ..methods.filter import FilterModel, corrected
from ..methods.memory import CueConstants, Memory, Recollection
from ..methods.scorer import Scorer
from .augmentation import EITHER, Episode, EpisodeKind, EpisodeMaker, batches
from .network import Examples, Schedule, cross_entropy, fit_scorer

AUGMENTED = 400
"""Variations on the recordings, in all."""
STEPS = (36_000, 7_000)
"""Steps to learn from in all, of recorded and of augmented motion, however much was recorded."""
TUNING = Schedule(1500, 96, 0.003, 0.003)
STRENGTHS = (0.25, 0.5, 0.75, 1.0)
"""How far a model may go from the shipped weights to the tuned ones."""
LIKELY, UNLIKELY = 4, 2
"""A step teaches with so many of its likeliest targets, and of the others, which keeps the cost flat in the targets."""
RANKING_CUES = 100
"""The first cues, which are small for a target that the hand is heading for, or near."""
PAUSES = 0.7
"""Steps are drawn by the distance moved in them, and by this share of their time."""


def fold_examples(
    maker: EpisodeMaker, fold: Sequence[Trial], share: float, gaze_map: Array, rng: np.random.Generator
) -> Examples:
    """Steps drawn from one fold's trials, which make up `share` of all."""
    reaches = [trial for trial in fold if trial.is_reach]
    recorded = [episode for trial in fold for episode in maker.recorded(trial)]
    order = np.resize(rng.permutation(len(reaches)), 1 + int(AUGMENTED * share))
    augmented = [maker.augmented(reaches[i], reaches, rng) for i in order]
    return Examples.join(
        [draw_examples(some, int(steps * share), gaze_map, rng) for some, steps in zip((recorded, augmented), STEPS)]
    )


def draw_examples(episodes: Sequence[Episode], count: int, gaze_map: Array, rng: np.random.Generator) -> Examples:
    """About `count` steps. An episode gives more of them the longer it is, but not in proportion."""
    constants, parts = CueConstants(), []
    shares = np.sqrt([(episode.truth != EITHER).sum() for episode in episodes])
    for rows, poses, grasps, gaze in batches(episodes):
        task = episodes[rows[0]].task
        memory, picks = Memory(constants).advance(task, poses, grasps, corrected(gaze, gaze_map)), []
        weights = np.nan_to_num(memory.moved + PAUSES * memory.passed)
        for column, i in enumerate(rows):
            truth, wanted = episodes[i].truth, int(count * shares[i] / shares.sum() + rng.random())
            path = np.cumsum(weights[: len(truth), column] * (truth != EITHER))
            steps = np.searchsorted(path, (np.arange(wanted) + rng.random()) / max(wanted, 1) * path[-1])
            picks.append((steps, np.full(wanted, column), truth[steps], _steps_left(episodes[i])[steps]))
        t, n, truth, left = map(np.concatenate, zip(*picks))
        cues = describe(task, constants, Recollection(*(part[t, n] for part in memory)), grasps[n])
        parts.append(_ranked(cues, truth, left * memory.passed[t, n], rng))
    return Examples.join(parts)


def _steps_left(episode: Episode) -> Array:
    """Until the end of each recorded reach."""
    truth, steps = episode.truth, np.arange(len(episode.truth))
    ends = np.flatnonzero(np.diff(truth, append=EITHER - 1))
    return np.where(
        (truth >= 0) & (episode.kind == EpisodeKind.REACH), ends[np.searchsorted(ends, steps)] - steps, np.nan
    )


def _ranked(cues: Array, truth: Array, left: Array, rng: np.random.Generator) -> Examples:
    unlikely = cues[..., :RANKING_CUES].sum(-1)
    unlikely[truth >= 0, truth[truth >= 0]] = -np.inf
    order = np.argsort(unlikely)
    order = np.hstack([order[:, :LIKELY], rng.permuted(order[:, LIKELY:], axis=1)[:, :UNLIKELY]])
    kept = cues[np.arange(len(cues))[:, None], order].reshape(-1, cues.shape[-1])
    return Examples(kept, np.full(len(cues), order.shape[1]), truth >= 0, left)


def tune_scorers(
    shipped: Scorer, folds: Sequence[Examples], rng: np.random.Generator, progress: Progress
) -> list[Scorer]:
    """For each fold, the shipped scorer trained on the others, as far as that helps on the folds held out."""
    start = shipped.taking(folds[0].cues.shape[1])
    tuned = [
        fit_scorer(start, Examples.join([other for other in folds if other is not fold]), TUNING, rng)
        for fold in progress(folds, len(folds), "training")
    ]
    choices = [[Scorer.average([start, end], [1 - strength, strength]) for end in tuned] for strength in STRENGTHS]
    return min(choices, key=lambda scorers: sum(map(cross_entropy, scorers, folds)))


def fit_timing(scorer: Scorer, examples: Examples) -> Array:
    """Ridge regression, for `FilterModel.timing`."""
    timed = np.isfinite(examples.left)
    cues = examples.cues[examples.firsts[timed]].astype(np.float32)
    design = np.c_[cues, scorer.hidden(cues), np.ones(len(cues))]
    ridge = np.diag(np.append(np.full(design.shape[1] - 1, 0.003 * len(design)), 0))
    return np.linalg.solve(design.T @ design + ridge, design.T @ examples.left[timed] ** (1 / FilterModel.timing_power))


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
