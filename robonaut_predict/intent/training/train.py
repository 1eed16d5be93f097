"""From recorded reaches to a model whose threshold comes from cross-validation."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...core.errors import InputError, expect
from ...core.targets import Target
from ...core.types import Progress, silent
from ..data.screening import mislabelled
from ..data.trials import ReachData, Trial, canonical, folds
from ..evaluation.scoring import judge, recall_all, summarise
from ..methods.filter import FilterModel
from ..methods.interface import Evidence
from ..methods.scorer import Scorer
from ..model import IntentModel, Support
from ..options import TrainOptions
from ..task import measure
from .augmentation import Episode, EpisodeKind, EpisodeMaker
from .filter import calibrate, fit_filter, leaders, make_examples
from .paper import fit_paper
from .thresholds import highest_useful, peaks_by_kind, threshold_for

MIN_REACHES = 4
CONFIDENCE_THRESHOLD = 0.8
"""T_c of the Viterbi rule. Only its product with C_s matters, so training fixes it and sets C_s."""


def train_intent(data: ReachData, options: TrainOptions | None = None, progress: Progress = silent) -> IntentModel:
    """Learns to predict reaches, as `intent train` does. It takes some seconds, and needs hmmlearn and SciPy.

    The threshold is set on reaches that were held out, and the model's `support` says how it did on them. A reach that
    ends at another target than its label's is left out, with a warning.

    Args:
        data: from `read_reach_data`. Twenty reaches or more for each target, by several operators, serve best.
        options: such as `TrainOptions(false_alarm_rate=0.05)`.

    Raises InputError if the reaches are too few.
    """
    expect(data, ReachData, "ReachData, from read_reach_data")
    expect(options := options or TrainOptions(), TrainOptions, "TrainOptions")
    for trial in data.trials:
        trial.check()
    for trial, other in (wrong := mislabelled(data.trials)).items():
        warnings.warn(
            f"{trial.name}: left out, because it is labelled '{trial.label}' but ends at '{other}'", stacklevel=2
        )
    model = train([trial for trial in data.trials if trial not in wrong], data.targets, options, progress)
    return replace(model, frame=data.frame, gripper=data.gripper)


def train(
    trials: Sequence[Trial], targets: Sequence[Target], options: TrainOptions, progress: Progress = silent
) -> IntentModel:
    """`trials` are in recorded order; `targets` are where the model expects them until told otherwise."""
    reaches = [trial for trial in canonical(trials) if trial.is_reach]
    if len(reaches) < MIN_REACHES:
        raise InputError(
            f"{len(reaches)} reaches are too few: training needs {MIN_REACHES}, and wants 20 or more for each target"
        )
    model = IntentModel(options.recall, 0.0, list(targets), measure(canonical(trials)))
    labels = [] if options.recall == "filter" else trained_labels(trials)
    maker = EpisodeMaker(model.task, trials, labels)
    groups, split_by = folds(trials)

    def paper_model(some: Sequence[Trial]) -> IntentModel:
        episodes = [maker.plain(trial) for trial in some if trial.is_reach]
        return replace(model, paper=fit_paper(model.task, labels, episodes, options))

    def held_out_models() -> Iterator[IntentModel]:
        if labels:
            for group in groups:
                yield paper_model([trial for other in groups if other is not group for trial in other])
            return
        rng = np.random.default_rng(options.seed)
        examples = [make_examples(model.task, maker, group, len(group) / len(trials), rng) for group in groups]
        for i in range(len(groups)):
            yield replace(model, filter=fit_filter(examples[:i] + examples[i + 1 :], rng))

    episodes: list[Episode] = []
    evidence: list[Evidence] = []
    filters = []
    for group, held_out in zip(groups, progress(held_out_models(), len(groups), "training")):
        # The paper's recalls know nothing of withdrawals, so their budget is spent on reaches alone.
        tests = [
            e
            for trial in group
            for e in maker.recorded(trial)
            if not labels or (e.kind, e.start) == (EpisodeKind.REACH, 0)
        ]
        episodes += tests
        evidence += recall_all(held_out.start_recall, tests)
        filters += [held_out.filter] if held_out.filter else []

    scores = [found.score for found in evidence]
    threshold = max(
        threshold_for(peaks, options.false_alarm_rate, _lowest_threshold(options))
        for peaks in peaks_by_kind(episodes, scores)
    )
    if options.recall == "filter":
        threshold = min(threshold, max(highest_useful(episodes, scores), _lowest_threshold(options)))
    summary = summarise(
        [
            judge(episode, found.score - threshold, found.holds)
            for episode, found in zip(episodes, evidence)
            if (episode.kind, episode.start) == (EpisodeKind.REACH, 0)
        ]
    )
    if labels:
        model = paper_model(reaches)
    else:
        model = replace(
            model,
            filter=FilterModel(
                Scorer.average([part.scorer for part in filters]),
                calibrate(*leaders(episodes, scores), len(trials)),
                np.mean([part.timing for part in filters], 0),
            ),
        )
    if model.paper and options.recall == "viterbi":
        rule = replace(model.paper.rule, confidence_scale=threshold / CONFIDENCE_THRESHOLD)
        model, threshold = replace(model, paper=replace(model.paper, rule=rule)), CONFIDENCE_THRESHOLD
    if model.paper and not model.paper.features.oriented:  # then tracks without orientation serve too
        model = replace(model, task=replace(model.task, oriented=False))
    return replace(
        model, threshold=threshold, support=Support(split_by, summary.reaches, summary.false, summary.missed)
    )


def _lowest_threshold(options: TrainOptions) -> float:
    """However clean the training data, the filter's odds must reach 50 to 1 for a false-alarm rate of 1 %."""
    return {"filter": float(np.log(0.5 / options.false_alarm_rate)), "viterbi": 1.0}.get(options.recall, 0.0)


def trained_labels(trials: Sequence[Trial]) -> list[str]:
    """The targets that get an HMM. Their distances are features, so every trial must have them all."""
    labels = sorted({trial.label for trial in trials if trial.is_reach})
    for trial in trials:
        if missing := set(labels) - {target.label for target in trial.targets}:
            raise InputError(
                f"{trial.name}: its targets lack '{min(missing)}'; only the filter recall lets targets come and go"
            )
    return labels
