"""The paper's searches (sections 2.2 and 3): window, then features, then thresholds.

A part of the data is set aside first. It chooses nothing, and gives the final figures.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed

from ...core.errors import InputError
from ...core.targets import Target
from ...core.types import Array, Progress, silent
from ..data.trials import Trial, folds
from ..evaluation.scoring import Summary
from ..methods.paper import BufferedRecall, ViterbiRecall
from ..model import IntentModel, Support
from ..options import PAPER_RECALLS, TrainOptions, TuneOptions
from ..task import Task, measure
from .augmentation import Episode, EpisodeMaker
from .paper import fit_hmms, fit_paper, segment, with_background
from .threshold_search import Search, ThresholdSearch
from .train import trained_labels

Split = tuple[list[Episode], list[Episode]]
WINDOWED = ("viterbi", "buffered")


class Grid(NamedTuple):
    times: Array
    windows: Array
    errors: Array
    """(times, windows): h, the share of validation segments given to a wrong target or to none."""
    design: tuple[float, float]
    """The chosen time before grasp and window."""


@dataclass(frozen=True)
class Tuning:
    grids: dict[tuple[str, str], Grid]
    """By recall and feature set."""
    reshuffles: dict[tuple[str, str], list[Summary]]
    """By recall and feature set, a summary for each split."""
    features: str
    searches: dict[tuple[str, str], list[Search]]
    """By the recall that the split favours and the recall searched, one for each start."""
    model: IntentModel
    held_out: Summary


def tune(
    trials: Sequence[Trial], targets: Sequence[Target], options: TuneOptions, progress: Progress = silent
) -> Tuning:
    def parallel(function: Callable[..., Any], work: Sequence[tuple[Any, ...]], what: str) -> list[Any]:
        done = Parallel(options.jobs, return_as="generator")(delayed(function)(*arguments) for arguments in work)
        return list(progress(done, len(work), what))

    reaches = [trial for trial in trials if trial.is_reach]
    labels = trained_labels(reaches)
    groups, split_by = folds(reaches)
    choosing = [trial for group in groups[:-1] for trial in group]
    if (fewest := min(sum(trial.label == label for trial in choosing) for label in labels)) < 4:
        raise InputError(f"with a part set aside, a target has {fewest} reaches; tuning needs 4, and wants 20 or more")
    task = measure(choosing)
    maker = EpisodeMaker(task, reaches, labels)
    final = [maker.plain(trial) for trial in groups[-1]]
    rng = np.random.default_rng(options.seed)
    episodes = [maker.plain(trial) for trial in choosing]
    splits = [_reshuffle(episodes, labels, rng) for _ in range(options.splits)]
    sets = options.features.split() or (
        ["y-yaw", "distance", "raw-distance", "both"]
        if task.oriented
        else ["position", "distance", "raw-distance", "position,distance"]
    )
    base = TrainOptions(seed=options.seed, states=options.states, mixtures=options.mixtures)

    times, windows = (
        task.duration * np.linspace(0.3, 1, options.grid),
        task.duration * np.linspace(0.06, 0.5, options.grid),
    )
    rows = parallel(
        static_errors,
        [
            (task, labels, splits[0], replace(base, features=name, time_before_grasp=time), windows)
            for name, time in product(sets, times)
        ],
        "static grid",
    )
    errors = np.reshape(rows, (len(sets), len(times), len(windows), len(WINDOWED)))
    grids = {
        (recall, name): Grid(times, windows, errors[i, ..., j], design_point(times, windows, errors[i, ..., j]))
        for (i, name), (j, recall) in product(enumerate(sets), enumerate(WINDOWED))
    }

    def designed(recall: str, name: str) -> TrainOptions:
        time, window = grids[recall, name].design if recall in WINDOWED else (0, 0)
        return replace(base, recall=recall, features=name, time_before_grasp=time, window=window)

    pairs = list(product(PAPER_RECALLS, sets))
    rows = parallel(
        _untuned,
        [(task, labels, split, designed(*pair), options) for pair in pairs for split in splits],
        "feature sets",
    )
    reshuffles = {pair: rows[i * len(splits) : (i + 1) * len(splits)] for i, pair in enumerate(pairs)}
    costs = {pair: np.array([summary.cost(options.weights) for summary in found]) for pair, found in reshuffles.items()}
    features = min(sets, key=lambda name: np.mean([costs[recall, name] for recall in PAPER_RECALLS]))

    pairs = list(product(("recursive", "viterbi"), PAPER_RECALLS))
    searches = dict(
        zip(
            pairs,
            parallel(
                _searched,
                [
                    (task, labels, splits[costs[bias, features].argmin()], designed(recall, features), options)
                    for bias, recall in pairs
                ],
                "thresholds",
            ),
        )
    )
    best = min(
        (search for (_, recall), found in searches.items() if options.recall in ("best", recall) for search in found),
        key=lambda search: search.after.cost(options.weights),
    )
    held_out = ThresholdSearch(best.model, final, options).summary(best.model)
    model = replace(
        best.model, targets=list(targets), support=Support(split_by, held_out.reaches, held_out.false, held_out.missed)
    )
    return Tuning(grids, reshuffles, features, searches, model, held_out)


def static_errors(task: Task, labels: list[str], split: Split, options: TrainOptions, windows: Array) -> Array:
    """One row of the grid: (windows, recalls). Each point trains on its segment and recalls on the same."""
    taught, tested = split
    truth = np.array([labels.index(episode.trial.label) for episode in tested])
    grasps = np.array([episode.grasps for episode in tested])
    errors = np.full((len(windows), len(WINDOWED)), np.nan)
    for i, window in enumerate(windows[windows <= options.time_before_grasp]):
        point = replace(options, recall="viterbi", window=window)
        model = fit_hmms(task, labels, taught, point)
        poses = np.stack(
            [
                e.poses.take(segment(task, point, len(e.poses)).start + np.arange(model.window), 0, mode="clip")
                for e in tested
            ],
            1,
        )
        likelihoods = ViterbiRecall(model, sliding=False).likelihoods(poses, grasps)[-1]
        odds = BufferedRecall(with_background(model, taught), sliding=False).advance(task, poses, grasps).score[-1]
        errors[i] = (likelihoods.argmax(1) != truth).mean(), (odds[np.arange(len(truth)), truth] < np.log(19)).mean()
    return errors


def design_point(times: Array, windows: Array, errors: Array) -> tuple[float, float]:
    """Among the points with the fewest errors, the longest before the grasp, then the shortest window."""
    best = errors <= np.nanmin(errors) + 1e-9
    row = np.flatnonzero(best.any(1))[-1]
    return float(times[row]), float(windows[best[row].argmax()])


def _reshuffle(episodes: list[Episode], labels: list[str], rng: np.random.Generator) -> Split:
    """Half of each target's reaches train, and half validate."""
    order = [episodes[i] for i in rng.permutation(len(episodes))]
    order.sort(key=lambda episode: labels.index(episode.trial.label))
    return order[::2], order[1::2]


def _search(task: Task, labels: list[str], split: Split, options: TrainOptions, tuning: TuneOptions) -> ThresholdSearch:
    model = IntentModel(options.recall, 0.0, [], task, paper=fit_paper(task, labels, split[0], options))
    return ThresholdSearch(model, split[1], tuning)


def _untuned(*arguments: Any) -> Summary:
    search = _search(*arguments)
    return search.summary(search.model_at(search.starts()[0]))


def _searched(*arguments: Any) -> list[Search]:
    search = _search(*arguments)
    return [search.minimise(start) for start in search.starts()]
