"""The alarm threshold that keeps false alarms on held-out motion within a budget."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from ...core.types import Array
from ..latch import approached
from .augmentation import Episode, EpisodeKind


def wrong_peak(episode: Episode, score: Array) -> float:
    """The highest of (T, K) scores that would have been a false alarm."""
    wrong = approached(episode.task, episode.separation)[0]
    wrong[: episode.start] = False
    wrong[:, episode.truth[episode.truth >= 0][-1:]] = False
    if episode.start or (episode.kind == EpisodeKind.WITHDRAWAL and episode.trial.is_reach):
        # In a stream, the alarm for the target that the hand is leaving would still stand.
        wrong[:, episode.separation[episode.start].argmin()] = False
    return float(score[wrong].max(initial=-np.inf))


def peaks_by_kind(episodes: Sequence[Episode], scores: Sequence[Array]) -> list[Array]:
    """The wrong peaks of reaches, and of motion that is no reach. Each kind must keep to the budget."""
    peaks = defaultdict(list)
    for episode, score in zip(episodes, scores):
        peaks[episode.kind].append(wrong_peak(episode, score))
    return [np.array(values) for values in peaks.values()]


def threshold_for(peaks: Array, rate: float, lowest: float) -> float:
    """The level that a new trial's peak passes with probability `rate`.

    It is read off a normal tail fitted to the highest peaks. That is steadier than the one peak at the
    quantile, and reaches rates below one in the number of trials.
    """
    ranked = np.sort(np.maximum(peaks, lowest - 6))[::-1]
    count = min(len(ranked), max(4, len(ranked) // 5, int(2 * rate * len(ranked))), int(10 * rate * len(ranked)) + 5)
    if count < 3:
        return float(ranked.max(initial=lowest))
    tail = np.polyfit(-ndtri(np.arange(1, count + 1) / (len(ranked) + 1)), ranked[:count], 1)
    return max(lowest, float(np.polyval(tail, -ndtri(rate))))


def highest_useful(episodes: Sequence[Episode], scores: Sequence[Array]) -> float:
    """A tail fitted to few trials can end above what any reach scores, which would silence the model.

    So it is followed only as far as 95 % of the right scores reach, though always past every wrong one.
    """
    right = [score[:, e.truth.max()].max() for e, score in zip(episodes, scores) if e.kind == EpisodeKind.REACH]
    wrong = max(map(wrong_peak, episodes, scores))
    return max(float(np.percentile(right, 5)), wrong + 0.25)
