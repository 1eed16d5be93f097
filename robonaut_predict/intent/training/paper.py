"""Fits the paper's HMMs, and the Viterbi rule's biases and detection threshold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.errors import InputError
from ...core.types import Array
from ...hmm.model import Hmm
from ...hmm.training import baum_welch, fit_gaussians, tied_mixture_guess
from ..methods.features import fit_features
from ..methods.paper import PaperModel, ViterbiRecall, ViterbiRule
from ..options import TrainOptions
from ..task import Task
from .augmentation import Episode, batches

WINDOW = 0.1
"""The default window, in reach durations."""
BACKGROUND = 0.5
"""The first state's weight on the Gaussian over all reaches."""
FLOOR = 0.03
"""The least deviation of a Gaussian, as a share of its feature's range."""


def window_steps(task: Task, options: TrainOptions) -> int:
    return max(options.states, round((options.window or WINDOW * task.duration) / task.step))


def segment(task: Task, options: TrainOptions, steps: int) -> slice:
    """The part of a reach of `steps` that the HMMs learn from."""
    if not options.time_before_grasp:
        return slice(0, steps)
    start = max(0, steps - max(round(options.time_before_grasp / task.step), options.states))
    return slice(start, start + window_steps(task, options))


def fit_hmms(task: Task, labels: list[str], reaches: Sequence[Episode], options: TrainOptions) -> PaperModel:
    """A model that all three recalls start from, whose Viterbi rule is still neutral."""
    features = fit_features(
        options.features,
        task.oriented,
        np.concatenate([reach.poses for reach in reaches]),
        np.repeat([r.grasps for r in reaches], [len(r.poses) for r in reaches], 0),
    )
    observed = [features(reach.poses, reach.grasps) for reach in reaches]
    floor = _floor(np.concatenate(observed))
    models = []
    for label in labels:
        own = [x[segment(task, options, len(x))] for x, reach in zip(observed, reaches) if reach.trial.label == label]
        if not own:
            raise InputError(
                f"too few reaches for '{label}': the paper's recalls need some for each target in every training fold, "
                "so from three operators or more if the index names several"
            )
        hmm, _ = baum_welch(tied_mixture_guess(own, options.states, options.mixtures, floor, options.seed), own, floor)
        models.append(hmm)
    return PaperModel(
        labels,
        features,
        Hmm.stack(models),
        window_steps(task, options),
        ViterbiRule(np.zeros(len(labels)), -1e20, options.hysteresis_count, 1.0),
    )


def with_background(model: PaperModel, reaches: Sequence[Episode]) -> PaperModel:
    """The posterior rules need a model to stay in its first state during a reach for another target. Left to
    itself it goes to whichever state is broadest, so the first state gets a Gaussian over all targets' reaches."""
    data = np.concatenate([model.features(reach.poses, reach.grasps) for reach in reaches])
    hmm, share = model.hmm, BACKGROUND * model.hmm.start[..., None]
    mean, covariance = (
        np.stack([part] * len(model.labels))
        for part in fit_gaussians(data, np.ones((len(data), 1)), _floor(data), diagonal=False)
    )
    return replace(
        model,
        hmm=replace(
            hmm,
            weights=np.concatenate([(1 - share) * hmm.weights, share], -1),
            means=np.hstack([hmm.means, mean]),
            covariances=np.hstack([hmm.covariances, covariance]),
        ),
    )


def _floor(data: Array) -> Array:
    return (FLOOR * np.maximum(np.ptp(data, axis=0), 0.1)) ** 2


def window_likelihoods(model: PaperModel, episodes: Sequence[Episode]) -> list[Array]:
    found = {}
    for rows, poses, grasps, _ in batches(episodes):
        likelihoods = ViterbiRecall(model).likelihoods(poses, grasps)
        found.update({i: likelihoods[: len(episodes[i].poses), column] for column, i in enumerate(rows)})
    return [found[i] for i in range(len(episodes))]


def fit_paper(task: Task, labels: list[str], reaches: Sequence[Episode], options: TrainOptions) -> PaperModel:
    return for_recall(fit_hmms(task, labels, reaches, options), task, reaches, options)


def for_recall(model: PaperModel, task: Task, reaches: Sequence[Episode], options: TrainOptions) -> PaperModel:
    """Each Viterbi bias is how well a model usually fits its own segments. T_d lets 99 % of those windows in."""
    if options.recall != "viterbi":
        return with_background(model, reaches)
    if not options.time_before_grasp:  # a window can begin anywhere in a reach
        model = replace(model, hmm=replace(model.hmm, start=np.full_like(model.hmm.start, 1 / options.states)))
    own: list[list[float]] = [[] for _ in model.labels]
    for k, label in enumerate(model.labels):
        alone = replace(model, hmm=model.hmm.take([k]))
        for likelihoods in window_likelihoods(alone, [reach for reach in reaches if reach.trial.label == label]):
            own[k].extend(likelihoods[segment(task, options, len(likelihoods)), 0][model.window - 1 :])
    if not all(own):
        raise InputError(f"the window of {model.window * task.step:.2f} s is longer than the reaches")
    biases = np.array([np.median(values) for values in own])
    lowest = np.percentile(np.concatenate([np.array(values) - bias for values, bias in zip(own, biases)]), 1)
    return replace(model, rule=replace(model.rule, biases=biases, detection_threshold=float(lowest)))
