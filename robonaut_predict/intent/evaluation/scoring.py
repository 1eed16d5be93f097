"""How a recall did on each trial, and the paper's figures of merit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...core.types import Array, TextEnum
from ..data.trials import Trial
from ..latch import Latch
from ..methods.interface import Evidence, Recall
from ..training.augmentation import Episode, batches


class Detection(TextEnum):
    RIGHT = "right"
    FALSE = "false"
    """Any alarm for another target."""
    MISSED = "missed"
    QUIET = "quiet"
    """No reach and no alarm."""


class TrialResult(NamedTuple):
    trial: Trial
    kind: Detection
    said: int = -1
    """The index of the target whose alarm decided the outcome."""
    step: int = -1
    time: float = np.nan
    """Seconds from the trial's start to that alarm."""

    @property
    def elapsed(self) -> float:
        return min(self.time / self.trial.track.duration, 1) if self.kind == Detection.RIGHT else 1.0


class Summary(NamedTuple):
    reaches: int
    false: int
    missed: int
    elapsed: float
    """The mean share of a reach gone at its alarm; 1 for a false or missed one."""
    time_to_prediction: float
    """t_c: seconds, over the reaches that were right."""
    free_time: float
    """t_g."""

    def cost(self, weights: Sequence[float] = (1, 1, 1)) -> float:
        """The paper's weighted sum of P_md, P_fa and t_p."""
        share = self.time_to_prediction / (self.time_to_prediction + self.free_time)
        return float(
            np.dot(weights, [self.missed / self.reaches, self.false / self.reaches, np.nan_to_num(share, nan=1)])
        )


def recall_all(start: Callable[[], Recall], episodes: Sequence[Episode]) -> list[Evidence]:
    """Runs a fresh recall on each episode, many side by side."""
    found: dict[int, Evidence] = {}
    for rows, poses, grasps, gaze in batches(episodes):
        evidence = start().advance(episodes[rows[0]].task, poses, grasps, gaze)
        for column, i in enumerate(rows):
            found[i] = Evidence(*(part[: len(episodes[i].poses), column] for part in evidence))
    return [found[i] for i in range(len(episodes))]


def judge(episode: Episode, margin: Array, holds: Array) -> TrialResult:
    """The outcome of (T, K) evidence, where `margin` is the score less the threshold."""
    alarms = []
    if episode.task.stay or margin.max() > 0:
        changes = Latch(len(episode.grasps)).advance(episode.task, margin, holds, episode.separation)
        alarms = [(t, k) for t, k, raised in changes if raised and t >= episode.start]
    truth = episode.truth.max()
    if not alarms:
        return TrialResult(episode.trial, Detection.MISSED if truth >= 0 else Detection.QUIET)
    step, said = next((alarm for alarm in alarms if alarm[1] != truth), alarms[0])
    time = (step - episode.start) * episode.task.step
    return TrialResult(episode.trial, Detection.RIGHT if said == truth else Detection.FALSE, said, step, time)


def summarise(outcomes: Sequence[TrialResult]) -> Summary:
    right = np.array([(o.time, o.trial.track.duration - o.time) for o in outcomes if o.kind == Detection.RIGHT])
    kinds = [outcome.kind for outcome in outcomes]
    return Summary(
        len(outcomes),
        kinds.count(Detection.FALSE),
        kinds.count(Detection.MISSED),
        float(np.mean([outcome.elapsed for outcome in outcomes])),
        *(map(float, right.mean(0)) if len(right) else (np.nan, np.nan)),
    )
