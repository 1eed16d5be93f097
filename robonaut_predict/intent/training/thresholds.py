"""The alarm threshold that keeps false alarms on held-out motion within a budget."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ...core.types import Array
from ..evaluation.scoring import Detection, judge
from ..latch import approached
from ..model import IntentModel
from .augmentation import Episode, EpisodeKind

USUAL_SLOPE, SLOPE_WEIGHT = 0.7, 8
"""The slope of a tail of log odds on simulated work, and how many peaks that counts for."""
SHIPPED_WEIGHT = 20
"""How many reaches the shipped model's threshold counts for."""
MAX_MISSED, MAX_OVERSPEND = 0.05, 4
_SURE = 100.0
ENOUGH_REACHES = 60
"""Fewer have probably not shown the odd ones, so the threshold gains up to 1."""
LOWEST_ODDS = 0.2
"""However clean the data, an alarm needs odds of this over the false-alarm rate: 20 to 1 for 1 %."""


def wrong_peak(episode: Episode, score: Array) -> float:
    """The highest of (T, K) scores that would have been a false alarm."""
    wrong = approached(episode.task, episode.separation)[0]
    wrong[: episode.start] = False
    wrong[:, np.unique(episode.truth[episode.truth >= 0])] = False
    leaving = episode.separation[episode.start]
    if (episode.start and leaving.min() < 3 * episode.task.radius) or episode.is_reversed:
        wrong[:, leaving.argmin()] = False  # in a stream, the alarm for the target that it leaves would still stand
    return float(score[wrong].max(initial=-np.inf))


def threshold_for(peaks: Array, rate: float, lowest: float) -> float:
    """For scores of any scale, the level that a new trial's peak passes with probability `rate`.

    It is read off a normal tail fitted to the highest peaks. That is steadier than the one peak at the
    quantile, and reaches rates below one in the number of trials.
    """
    ranked = np.sort(np.maximum(peaks, lowest - 6))[::-1]
    count = min(len(ranked), max(4, len(ranked) // 5, int(2 * rate * len(ranked))), int(10 * rate * len(ranked)) + 5)
    if count < 3:
        return float(ranked.max(initial=lowest))
    tail = np.polyfit(-ndtri(np.arange(1, count + 1) / (len(ranked) + 1)), ranked[:count], 1)
    return max(lowest, float(np.polyval(tail, -ndtri(rate))))


class Tail(NamedTuple):
    threshold: float
    slope: float
    """How much higher the threshold is for a rate that is e times lower."""


def fit_tail(peaks: Array, rate: float, trials: int = 0) -> Tail:
    """The level that a new trial's log odds pass with probability `rate`, from an exponential tail.

    The slope is Hill's estimate from the highest peaks, drawn toward the usual one. No peak counts for much more than
    the second highest, so one odd trial does not set the threshold. `trials` is their number, if not that of the peaks.
    """
    ranked, trials = np.sort(np.maximum(peaks, -4))[::-1], trials or len(peaks)
    count = min(len(ranked) - 1, max(3, int(max(0.03, rate) * trials)))
    if count < 1:
        return Tail(float(ranked.max(initial=0)), USUAL_SLOPE)
    excess = np.minimum(ranked[:count], ranked[1] + USUAL_SLOPE) - ranked[count]
    slope = float(excess.sum() + SLOPE_WEIGHT * USUAL_SLOPE) / (count + SLOPE_WEIGHT)
    return Tail(float(ranked[count] + slope * np.log((count + 0.5) / (trials + 1) / rate)), slope)


def filter_threshold(episodes: Sequence[Episode], scores: Sequence[Array], rate: float, shipped: IntentModel) -> Tail:
    """The budget is for each reach, with the motion around it. It must also hold for reaches played backwards.

    It must hold from a fresh start and in a stream, with the gaze and without.

    A tail that ends above what many reaches score would buy the budget by
    silence, so it is then followed only as far as the threshold for MAX_OVERSPEND times the rate.
    """
    peaks, right = defaultdict(list), []
    for episode, score in zip(episodes, scores):
        contexts = [bool(episode.start)] if episode.trial.is_reach else [False, True]
        for in_stream in contexts:
            peaks[episode.is_reversed, episode.gaze_hidden, in_stream].append(wrong_peak(episode, score))
        truth = episode.truth.max()
        plain = episode.kind == EpisodeKind.REACH and not (episode.start or episode.gaze_hidden)
        if plain and episode.separation[-1, truth] < 1.5 * episode.task.radius:
            stays = judge(episode, np.full(score.shape, -np.inf), score > 0).kind == Detection.RIGHT
            right.append(_SURE if stays else score[:, truth].max())
    reaches = len({episode.trial for episode in episodes if episode.trial.is_reach})
    threshold, slope = max(fit_tail(np.array(group), rate, reaches) for group in peaks.values())
    threshold += (shipped.threshold_for(rate) - threshold) * SHIPPED_WEIGHT / (SHIPPED_WEIGHT + reaches)
    useful = np.clip(
        np.quantile(right or [threshold], MAX_MISSED), threshold - slope * np.log(MAX_OVERSPEND), threshold
    )
    margin = max(1 - reaches / ENOUGH_REACHES, 0)
    return Tail(max(float(useful), float(np.log(LOWEST_ODDS / rate)), 0.0) + margin, slope)
