"""The alarm threshold that keeps false alarms on held-out motion within a budget."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ...core.types import Array
from ..latch import approached
from ..model import IntentModel
from .augmentation import Episode, EpisodeKind

USUAL_SLOPE, SLOPE_WEIGHT = 0.7, 8
"""The slope of a tail of log odds on simulated work, and how many peaks that counts for."""
SHIPPED_WEIGHT = 20
"""How many reaches the shipped model's threshold counts for."""
MAX_MISSED = 0.05


def wrong_peak(episode: Episode, score: Array) -> float:
    """The highest of (T, K) scores that would have been a false alarm."""
    wrong = approached(episode.task, episode.separation)[0]
    wrong[: episode.start] = False
    wrong[:, np.unique(episode.truth[episode.truth >= 0])] = False
    if episode.start or (episode.kind == EpisodeKind.WITHDRAWAL and episode.trial.is_reach):
        # In a stream, the alarm for the target that the hand is leaving would still stand.
        wrong[:, episode.separation[episode.start].argmin()] = False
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


def fit_tail(peaks: Array, rate: float) -> Tail:
    """The level that a new trial's log odds pass with probability `rate`, from an exponential tail.

    The slope is Hill's estimate from the highest peaks, drawn toward the usual one. No peak counts for much more than
    the second highest, so one odd trial does not set the threshold.
    """
    ranked = np.sort(np.maximum(peaks, -4))[::-1]
    count = min(len(ranked) - 1, max(3, int(max(0.03, rate) * len(ranked))))
    if count < 1:
        return Tail(float(ranked.max(initial=0)), USUAL_SLOPE)
    excess = np.minimum(ranked[:count], ranked[1] + USUAL_SLOPE) - ranked[count]
    slope = float(excess.sum() + SLOPE_WEIGHT * USUAL_SLOPE) / (count + SLOPE_WEIGHT)
    return Tail(float(ranked[count] + slope * np.log((count + 0.5) / (len(ranked) + 1) / rate)), slope)


def filter_threshold(episodes: Sequence[Episode], scores: Sequence[Array], rate: float, shipped: IntentModel) -> Tail:
    """Reaches, and motion that is no reach, must each keep to the budget, with the gaze and without.

    A tail that ends above what many reaches score would buy the budget by silence. It is then followed only as far as
    the threshold for twice the rate, which few trials cannot tell from the one asked for.
    """
    peaks, right = defaultdict(list), []
    for episode, score in zip(episodes, scores):
        peaks[episode.kind, episode.gaze_hidden].append(wrong_peak(episode, score))
        if episode.kind == EpisodeKind.REACH and not (episode.start or episode.gaze_hidden):
            right.append(score[:, episode.truth.max()].max())
    threshold, slope = max(fit_tail(np.array(values), rate) for values in peaks.values())
    threshold += (shipped.threshold_for(rate) - threshold) * SHIPPED_WEIGHT / (SHIPPED_WEIGHT + len(right))
    useful = np.clip(np.quantile(right, MAX_MISSED), threshold - slope * np.log(2), threshold)
    return Tail(max(float(useful), 0.0), slope)
