"""All recalls and an untrained baseline, on reaches that were held out of everything, thresholds included."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np
from joblib import Parallel, delayed

from ...core import geometry
from ...core.errors import InputError
from ...core.rates import interval
from ...core.targets import Target
from ...core.types import Array, Progress, silent
from ..data.screening import leak_warnings
from ..data.trials import Trial, folds
from ..methods.interface import Evidence
from ..methods.paper import PAPER_RECALLS, PaperModel
from ..options import RECALLS, TrainOptions
from ..task import measure
from ..training.augmentation import Episode, EpisodeKind, EpisodeMaker
from ..training.filter import leaders
from ..training.thresholds import threshold_for, wrong_peak
from ..training.train import train, trained_labels
from .scoring import Detection, TrialResult, judge, recall_all, summarise

BASELINE = "baseline"
SWEEP = np.array([0.2, 0.4, 0.6, 0.8, 0.9, 1, 1.1, 1.25, 1.5, 2])
"""The trade-off curve's thresholds, as multiples of the trained one."""


@dataclass
class Result:
    """One method's held-out outcomes."""

    outcomes: list[TrialResult] = field(default_factory=list)
    said: list[str] = field(default_factory=list)
    """For each outcome, the target of its alarm, or ""."""
    sweep: list[list[TrialResult]] = field(default_factory=lambda: [[] for _ in SWEEP])
    withdrawals: list[bool] = field(default_factory=list)
    """For each motion that is no reach, whether it raised an alarm."""
    confidence: list[Array] = field(default_factory=list)
    """(N, 2) arrays: the leading target's confidence, and whether it was the true one."""
    timing_errors: list[float] = field(default_factory=list)
    """At each right alarm, the estimate of the time to grasp less the true time."""
    error: str = ""
    """Why the method could not be trained."""

    def add(self, other: Result) -> None:
        for name in ("outcomes", "said", "withdrawals", "confidence", "timing_errors"):
            getattr(self, name).extend(getattr(other, name))
        for mine, theirs in zip(self.sweep, other.sweep):
            mine.extend(theirs)
        self.error = self.error or other.error


@dataclass(frozen=True)
class Evaluation:
    results: dict[str, Result]
    split_by: str
    warnings: list[str]


def evaluate(
    trials: Sequence[Trial],
    targets: Sequence[Target],
    options: TrainOptions,
    progress: Progress = silent,
    methods: Sequence[str] = (*RECALLS, BASELINE),
    jobs: int = -1,
) -> Evaluation:
    groups, split_by = folds(trials)
    together = [list(same) for _, same in groupby(methods, lambda method: method in PAPER_RECALLS or method)]
    work = [(some, set(group)) for some in together for group in groups]
    done = Parallel(jobs, return_as="generator")(
        delayed(_hold_out_each)(
            some, [t for t in trials if t not in held], [t for t in trials if t in held], targets, options
        )
        for some, held in work
    )
    results = {method: Result() for method in methods}
    for found, (some, _) in zip(progress(done, len(work), "evaluating"), work):
        for method, result in zip(some, found):
            results[method].add(result)
    if all(result.error for method, result in results.items() if method != BASELINE):
        raise InputError(results[methods[0]].error)
    return Evaluation(results, split_by, leak_warnings(trials))


def _hold_out_each(
    methods: list[str],
    taught: Sequence[Trial],
    tested: Sequence[Trial],
    targets: Sequence[Target],
    options: TrainOptions,
) -> list[Result]:
    """The paper's recalls share their HMMs."""
    fitted: dict[int, PaperModel] = {}
    return [hold_out(method, taught, tested, targets, options, fitted) for method in methods]


def hold_out(
    method: str,
    taught: Sequence[Trial],
    tested: Sequence[Trial],
    targets: Sequence[Target],
    options: TrainOptions,
    fitted: dict[int, PaperModel] | None = None,
) -> Result:
    try:
        if method == BASELINE:
            task, labels = measure(taught), []
        else:
            model = train(taught, targets, replace(options, recall=method), fitted=fitted)
            task, labels = model.task, trained_labels([*taught, *tested]) if model.paper else []
            if model.paper and labels != model.paper.labels:
                raise InputError(f"'{min(set(labels) - set(model.paper.labels))}' is left without reaches")
    except InputError as error:
        return Result(error=f"with a part held out, {error}")
    maker = EpisodeMaker(task, tested, labels)
    episodes = [episode for trial in tested for episode in maker.recorded(trial) if not episode.start]
    scored: list[tuple[Array, Array, Evidence | None]]
    if method == BASELINE:
        known = map(EpisodeMaker(task, taught).plain, (trial for trial in taught if trial.is_reach))
        peaks = np.array([wrong_peak(episode, progress_margin(episode)) for episode in known])
        threshold = threshold_for(np.maximum(peaks, 0), options.false_alarm_rate, 1e-3)
        scored = [(score := progress_margin(episode), score > 0, None) for episode in episodes]
    else:
        threshold = model.threshold
        scored = [(found.score, found.holds, found) for found in recall_all(model.start_recall, episodes)]

    result = Result()
    for episode, (score, holds, evidence) in zip(episodes, scored):
        outcome = judge(episode, score - threshold, holds)
        if episode.kind != EpisodeKind.REACH:
            result.withdrawals.append(outcome.kind == Detection.FALSE)
            continue
        result.outcomes.append(outcome)
        names = labels or sorted(target.label for target in episode.trial.targets)
        result.said.append(names[outcome.said] if outcome.said >= 0 else "")
        for outcomes, factor in zip(result.sweep, SWEEP):
            outcomes.append(judge(episode, score - factor * threshold, holds))
        if evidence and method == "filter" and outcome.kind == Detection.RIGHT:
            left = episode.trial.track.duration - outcome.time
            result.timing_errors.append(evidence.time_to_grasp[outcome.step, outcome.said] - left)
    if method == "filter":
        result.confidence.append(np.column_stack(leaders(episodes, [e.confidence for _, _, e in scored if e])))
    return result


def progress_margin(episode: Episode) -> Array:
    """The baseline: by how much the hand has come nearer to a target than to any other, since a known start."""
    distances = geometry.distance(episode.poses[:, None], episode.grasps)
    gained = distances[0] - distances
    runner_up = np.sort(gained, 1)[:, -2:-1] if gained.shape[1] > 1 else 0
    return gained - runner_up


def figures(result: Result) -> dict[str, object]:
    """A method's row in the results table."""
    if result.error:
        return {"error": result.error}
    summary = summarise(result.outcomes)
    count = summary.reaches
    return {
        "reaches": count,
        "false": summary.false / count,
        "false_interval": interval(summary.false, count),
        "missed": summary.missed / count,
        "missed_interval": interval(summary.missed, count),
        "elapsed": summary.elapsed,
        "time_to_prediction": summary.time_to_prediction,
        "free_time": summary.free_time,
        "withdrawal_alarms": float(np.mean(result.withdrawals)) if result.withdrawals else np.nan,
    }
