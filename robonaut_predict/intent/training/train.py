"""From recorded reaches to a model whose threshold comes from cross-validation."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.errors import InputError, expect
from ...core.targets import Target
from ...core.types import Progress, silent
from ..data.screening import mislabelled
from ..data.trials import ReachData, Trial, canonical, folds
from ..default import default_model
from ..evaluation.scoring import judge, recall_all, summarise
from ..gaze import fit_gaze_map, sighting
from ..methods.filter import FilterModel
from ..methods.interface import Evidence
from ..methods.paper import PaperModel
from ..methods.scorer import Scorer
from ..model import AdaptationLimits, IntentModel, Support
from ..options import TrainOptions
from ..task import measure
from .augmentation import Episode, EpisodeKind, EpisodeMaker
from .filter import calibrate, fit_timing, fold_examples, leaders, tune_scorers
from .network import Examples
from .paper import fit_hmms, for_recall
from .thresholds import filter_threshold, threshold_for, wrong_peak

MIN_REACHES = 4
CONFIDENCE_THRESHOLD = 0.8
"""T_c of the Viterbi rule. Only its product with C_s matters, so training fixes it and sets C_s."""
STAY, BACK_OFF = 0.4, 0.3
"""`Task.stay` and `Task.back_off` of a trained filter."""


def train_intent(data: ReachData, options: TrainOptions | None = None, progress: Progress = silent) -> IntentModel:
    """Learns to predict reaches, as `intent train` does. It takes some seconds, and needs hmmlearn and SciPy.

    The filter starts from the shipped model. The threshold is set on reaches that were held out, and the model's
    `support` says how it did on them. A reach that ends at another target than its label's is left out, with a warning.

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
    trials: Sequence[Trial],
    targets: Sequence[Target],
    options: TrainOptions,
    progress: Progress = silent,
    fitted: dict[int, PaperModel] | None = None,
) -> IntentModel:
    """`trials` are in recorded order; `targets` are where the model expects them until told otherwise.

    `fitted` keeps the HMMs of each fold, for another of the paper's recalls on the same trials.
    """
    if (count := sum(trial.is_reach for trial in trials)) < MIN_REACHES:
        raise InputError(
            f"{count} reaches are too few: training needs {MIN_REACHES}, and wants 20 or more for each target"
        )
    model = IntentModel(
        options.recall, 0.0, list(targets), measure(canonical(trials)), false_alarm_rate=options.false_alarm_rate
    )
    if options.recall == "filter":
        return _train_filter(model, trials, options, progress)
    return _train_paper(model, trials, options, progress, {} if fitted is None else fitted)


def _train_filter(
    model: IntentModel, trials: Sequence[Trial], options: TrainOptions, progress: Progress
) -> IntentModel:
    shipped, rng, task = (
        default_model(),
        np.random.default_rng(options.seed),
        replace(model.task, stay=STAY, back_off=BACK_OFF),
    )
    assert shipped.filter
    maker, (groups, split_by) = EpisodeMaker(task, trials), folds(trials)
    seen = [sighting(t.track.gaze, t.track.poses[-1]) for t in trials if t.is_reach and t.track.gaze is not None]
    gaze_map = fit_gaze_map(np.vstack([np.empty((0, 6)), *seen]), np.eye(3))
    examples = [fold_examples(maker, group, len(group) / len(trials), gaze_map, rng) for group in groups]
    scorers = tune_scorers(shipped.filter.scorer, examples, rng, progress)
    scorer = Scorer.average(scorers)
    found = FilterModel(scorer, np.array([1.0, 0]), fit_timing(scorer, Examples.join(examples)), gaze_map=gaze_map)

    episodes: list[Episode] = []
    evidence: list[Evidence] = []
    for group, held_out in zip(groups, scorers):
        tests = [episode for trial in group for episode in maker.recorded(trial)]
        tests += [replace(episode, gaze=None) for episode in tests if episode.gaze is not None]  # it may be lost
        episodes += tests
        evidence += recall_all(replace(model, filter=replace(found, scorer=held_out)).start_recall, tests)
    scores = [part.score for part in evidence]
    threshold, slope = filter_threshold(episodes, scores, options.false_alarm_rate, shipped)
    return replace(
        model,
        task=task,
        filter=replace(found, calibration=calibrate(*leaders(episodes, scores), len(trials))),
        threshold=threshold,
        threshold_slope=slope,
        adaptation=AdaptationLimits(),
        support=_support(split_by, episodes, evidence, threshold),
    )


def _train_paper(
    model: IntentModel,
    trials: Sequence[Trial],
    options: TrainOptions,
    progress: Progress,
    fitted: dict[int, PaperModel],
) -> IntentModel:
    """The paper's recalls know nothing of withdrawals, so their budget is spent on reaches alone."""
    labels, (groups, split_by) = trained_labels(trials), folds(trials)
    maker = EpisodeMaker(model.task, trials, labels)
    folded = [[maker.plain(trial) for trial in group if trial.is_reach] for group in groups]
    episodes, evidence = [episode for group in folded for episode in group], []

    def fit(fold: int, reaches: list[Episode]) -> PaperModel:
        if fold not in fitted:
            fitted[fold] = fit_hmms(model.task, labels, reaches, options)
        return for_recall(fitted[fold], model.task, reaches, options)

    for fold, group in enumerate(progress(folded, len(folded), "training")):
        held_out = fit(fold, [episode for other in folded if other is not group for episode in other])
        evidence += recall_all(replace(model, paper=held_out).start_recall, group)
    peaks = np.array([wrong_peak(episode, found.score) for episode, found in zip(episodes, evidence)])
    threshold = threshold_for(peaks, options.false_alarm_rate, float(options.recall == "viterbi"))
    support = _support(split_by, episodes, evidence, threshold)
    paper = fit(len(folded), [maker.plain(t) for t in canonical(trials) if t.is_reach])
    if options.recall == "viterbi":
        paper = replace(paper, rule=replace(paper.rule, confidence_scale=threshold / CONFIDENCE_THRESHOLD))
        threshold = CONFIDENCE_THRESHOLD
    task = replace(model.task, oriented=model.task.oriented and paper.features.oriented)
    return replace(model, task=task, paper=paper, threshold=threshold, support=support)


def _support(split_by: str, episodes: Sequence[Episode], evidence: Sequence[Evidence], threshold: float) -> Support:
    outcomes = [
        judge(episode, found.score - threshold, found.holds)
        for episode, found in zip(episodes, evidence)
        if episode.kind == EpisodeKind.REACH and not episode.start and not episode.gaze_hidden
    ]
    return Support(split_by, *summarise(outcomes)[:3])


def trained_labels(trials: Sequence[Trial]) -> list[str]:
    """The targets that get an HMM. Their distances are features, so every trial must have them all."""
    labels = sorted({trial.label for trial in trials if trial.is_reach})
    for trial in trials:
        if missing := set(labels) - {target.label for target in trial.targets}:
            raise InputError(
                f"{trial.name}: its targets lack '{min(missing)}'; only the filter recall lets targets come and go"
            )
    return labels
