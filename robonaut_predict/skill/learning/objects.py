"""From the demonstrations' images to the monitor's model, with advice on the demonstrations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ...core.errors import InputError
from ...core.types import Array
from ...perception.images import fit, pack, working_size
from ...perception.interface import Perception, Scene, Sighting
from ..monitoring.constraints import learn_constraint, stacked, worst_misses
from ..monitoring.features import FeatureIndex
from ..monitoring.object_model import ObjectModel, Role, State
from ..monitoring.sequence import SequenceTest
from ..runs import Run
from ..verdicts import Outcome, Verdict
from .screening import wrong_endings
from .steps import find_steps

MAX_STATES = 12
RECOMMENDED_RUNS = 4
MAX_HELD_OUT = 12
"""With up to so many demonstrations, each is judged by a model of the others."""


def learn_objects(scene: Scene, runs: Sequence[Run]) -> tuple[ObjectModel, list[str], dict[Run, str]]:
    """The model, advice to the teacher, and why any demonstrations were left out."""
    images: list[list[Array]] = []
    for run in runs:
        taken = [image for image in run.images if image is not None]
        if len(taken) < 2:
            raise InputError(
                f"{run.source}: has {len(taken)} keyframes with an image; a demonstration needs its start and its end"
            )
        try:
            images.append([fit(image, working_size(images[0][0] if images else taken[0])) for image in taken])
        except InputError as error:
            raise InputError(f"{run.source}: {error}") from error
    # Neither the model nor its pictures may depend on the order in which the runs were given.
    order = sorted(range(len(runs)), key=lambda i: [int(image.sum()) for image in images[i]])
    runs, images = [runs[i] for i in order], [images[i] for i in order]
    perception = scene.learn(images)
    sequences = []
    for run, taken in zip(runs, images):
        try:
            sequences.append(observe(perception, taken))
        except InputError as error:
            raise InputError(f"{run.source}: {error}") from error
    endings = wrong_endings(FeatureIndex(perception), sequences)
    wrong = {runs[i]: f"it ends unlike most of the others: {how}" for i, how in endings.items()}
    if not wrong:
        model = fit_states(perception, sequences, images)
        if _doing_nothing_succeeds(model, sequences):
            wrong = {runs[_spoiling_run(perception, sequences)]: "with it, doing nothing would count as success"}
    if wrong:
        model, notes, more = learn_objects(scene, [run for run in runs if run not in wrong])
        return model, notes, wrong | more
    return model, _advice(model, sequences, [run.source for run in runs]), {}


def _doing_nothing_succeeds(model: ObjectModel, sequences: Sequence[Array]) -> bool:
    """Whether staying at the start of any of these runs would be a success."""
    return any(
        judge(model, sequence[[0] * count]).verdict == Outcome.SUCCESS
        for sequence in sequences
        for count in (2, len(model.states) + 1)
    )


def _spoiling_run(perception: Perception, sequences: list[Array]) -> int:
    """The one demonstration which the others reject, and without which doing nothing fails. Else raises InputError."""
    found = []
    for i, sequence in enumerate(sequences if 3 <= len(sequences) <= MAX_HELD_OUT else ()):
        model = fit_states(perception, others := sequences[:i] + sequences[i + 1 :])
        if not _doing_nothing_succeeds(model, others) and judge(model, sequence).verdict != Outcome.SUCCESS:
            found.append(i)
    if len(found) != 1:
        raise InputError(
            "doing nothing would count as success: the demonstrations' ends are too like their starts. Leave out any "
            "that was cut short or failed, and check that the scene has the objects which the skill changes"
        )
    return found[0]


def observe(perception: Perception, images: Sequence[Array]) -> Array:
    """(keyframes, features, 2)."""
    index, tracker, firsts = FeatureIndex(perception), perception.tracker(), dict[int, Sighting]()
    return np.array([index.describe(tracker.see(perception.view.normalise(image)), firsts) for image in images])


def fit_states(
    perception: Perception, sequences: Sequence[Array], images: Sequence[Sequence[Array]] = ()
) -> ObjectModel:
    index = FeatureIndex(perception)
    # The steps are found on each object's place, travel and size. A floor as wide as the starts
    # are apart keeps the states from being spent on layouts.
    own = index.of("place", "size") | (index.measures & index.measures_first).any(0)
    kept = own[:, None] & ((np.arange(2) == 0) | index.in_pixels[:, None])
    starts = np.nan_to_num([np.ma.masked_invalid([s[0] for s in sequences]).var(0).filled(0)])[0]
    floor = ((0.2 * index.scale[:, None]) ** 2 + starts)[kept]
    observed = [np.where(index.is_size[:, None], np.nan_to_num(sequence), sequence)[:, kept] for sequence in sequences]
    longest = min(MAX_STATES, max(map(len, sequences)))
    steps = find_steps(
        observed,
        [np.linspace(0, 1, len(s)) for s in sequences],
        floor,
        range(2, longest + 1),
        parameters=int(kept.sum()),
    )
    frames, path = np.concatenate(sequences), np.concatenate(steps.paths)
    constraints = [learn_constraint(index, frames[path == state]) for state in range(path.max() + 1)]
    pictures = [image for run in images for image in run]
    fits = steps.hmm.log_emissions(np.concatenate(observed))

    ends = np.cumsum(lengths := np.array([len(sequence) for sequence in sequences]))
    states = []
    for i, constraint in enumerate(constraints):
        near = constraints[max(i - 1, 0) : i + 2]
        role = Role.INITIAL if i == 0 else Role.GOAL if i == len(constraints) - 1 else Role.ON_THE_WAY
        if role == Role.ON_THE_WAY and all(i in visited for visited in steps.paths):
            detours = [
                worst_misses(index, frame, stacked(near[:1]), stacked(near[2:]))[0] for frame in frames[path == i]
            ]
            role = Role.SUB_GOAL if min(miss.deviation for miss in detours) > 1 else role
        shown = {
            Role.INITIAL: np.isin(np.arange(len(path)), ends - lengths),
            Role.GOAL: np.isin(np.arange(len(path)), ends - 1),
        }
        typical = np.where(shown.get(role, path == i), fits[:, i], -np.inf).argmax()
        picture = pack(cv2.pyrDown(pictures[typical])) if pictures else b""
        origins = frames[(ends - lengths)[np.searchsorted(ends, typical, "right")], index.of("place")]
        states.append(
            State(role, replace(constraint, may_hide=np.max([c.may_hide for c in near], 0)), picture, origins)
        )
    return ObjectModel(
        perception,
        states,
        steps.hmm.transitions,
        learn_constraint(index, np.array([s[0] for s in sequences]), start=True),
        learn_constraint(index, np.array([s[-1] for s in sequences]), goal=True),
    )


def judge(model: ObjectModel, frames: Array) -> Verdict:
    sequence = SequenceTest(model)
    for frame in frames:
        sequence.add(frame)
    return sequence.verdict()


def _advice(model: ObjectModel, sequences: list[Array], sources: list[str]) -> list[str]:
    notes = []
    if 3 <= len(sequences) <= MAX_HELD_OUT:
        held = [
            judge(fit_states(model.perception, sequences[:i] + sequences[i + 1 :]), sequence)
            for i, sequence in enumerate(sequences)
        ]
    else:
        held = [judge(model, sequence) for sequence in sequences]
    odd = int(np.argmax([verdict.deviation for verdict in held]))
    rejected = sum(verdict.verdict != Outcome.SUCCESS for verdict in held)
    if rejected:
        notes.append(
            f"{sources[odd]} is the least like the others. Judged by them: {held[odd].reason}. If it went wrong, "
            "learn again without it, because it widens what counts as success."
        )
    if len(sequences) < RECOMMENDED_RUNS:
        notes.append(f"More demonstrations are needed: {RECOMMENDED_RUNS} or more, from different layouts.")
    elif rejected > 1:
        notes.append(f"More demonstrations are needed: {rejected} of {len(sequences)} are unlike all the others.")
    elif not rejected:
        notes.append("The demonstrations agree: each is a success by the others, so no more are needed.")
    notes += [
        f"{name} is hidden at the end of every demonstration, so success requires that it is hidden. If only the "
        "teacher's arm hid it, step back for the last keyframe."
        for name, hidden in zip(model.index.names, model.goal.must_hide)
        if hidden
    ]
    if not model.perception.view.watched:
        notes.append("The view has too few steady corners to notice a moved camera. Stick some markers on the table.")
    return notes
