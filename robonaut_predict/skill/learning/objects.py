"""From the demonstrations' images to the object judge's model, with advice on the demonstrations."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...core.errors import InputError, naming
from ...core.types import Array
from ...perception.images import working_size
from ...perception.interface import Perception, Scene
from ..monitoring.constraints import Sight
from ..monitoring.features import FeatureIndex
from ..monitoring.object_model import ObjectModel
from ..monitoring.observer import Observer
from ..monitoring.sequence import SequenceTest
from ..runs import Run
from ..verdicts import Verdict
from .goals import Trace
from .pictures import in_fixed_order, pictures_of
from .reliability import Trust, trust_in, trusting, warned_about, without_untrusted
from .screening import find_endings, wrong_endings
from .states import fit_states

RECOMMENDED_RUNS = 4
MAX_HELD_OUT = 12
"""With up to so many demonstrations, each is judged by a model of the others."""


def learn_objects(scene: Scene, runs: Sequence[Run]) -> tuple[ObjectModel, list[str], dict[Run, str]]:
    """The model, advice to the teacher, and why any demonstrations were left out."""
    runs = in_fixed_order(runs)
    size = working_size(pictures_of(runs[0], 2)[0])
    images = [pictures_of(run, size=size) for run in runs]
    perception = scene.learn(images)
    traces = []
    for run, taken in zip(runs, images):
        with naming(run.source):
            traces.append(observe(perception, taken))
    index = FeatureIndex(perception)
    trust = trust_in(index, traces)
    screened = [without_untrusted(index, trace, trust) for trace in traces] if scene.with_appearance else traces
    endings = find_endings(index, screened)
    wrong = {runs[i]: why for i, why in wrong_endings(index, screened, endings).items()}
    if not wrong:
        model = fit_states(perception, traces, endings, images)
        if not scene.with_appearance and _doing_nothing_succeeds(model, traces):
            wrong = {runs[_spoiling_run(perception, traces)]: "with it, doing nothing would count as success"}
    if wrong:
        model, notes, more = learn_objects(scene, [run for run in runs if run not in wrong])
        return model, notes, wrong | more
    held_out = _held_out(model, traces, endings)
    if scene.with_appearance:
        warned = [warned_about(trusting(other, trust), trace) for other, trace in zip(held_out, traces)]
        model = trusting(model, trust, np.any(warned, 0))
        notes = [
            f"{name} could not be followed well enough in the demonstrations, so only the scene's appearance judges "
            "it. Check its outline in the preview of `skill scene`."
            for name, level in zip(index.names, trust)
            if level < Trust.COVERED
        ]
    else:
        notes = _agreement(list(map(judge, held_out, traces)), endings, [run.source for run in runs])
    return model, notes + _advice(model), {}


def observe(perception: Perception, images: Sequence[Array]) -> Trace:
    observer, frames = Observer(perception, FeatureIndex(perception)), []
    for image in images:
        observer.see(perception.view.normalise(image))
        frames.append(observer.in_detail())
    return Trace(np.array(frames), observer.last_seen())


def judge(model: ObjectModel, trace: Trace) -> Verdict:
    sequence = SequenceTest(model)
    for frame in trace.frames:
        sequence.add(frame)
    return sequence.verdict(trace.frames[-1], trace.last_seen)


def _doing_nothing_succeeds(model: ObjectModel, traces: Sequence[Trace]) -> bool:
    """Whether staying at the start of any of these runs would be a success."""
    return any(judge(model, Trace(frames[[0] * (len(model.states) + 1)], frames[0])) for frames, _ in traces)


def _spoiling_run(perception: Perception, traces: list[Trace]) -> int:
    """The one demonstration which the others reject, and without which doing nothing fails. Else raises InputError."""
    found = []
    for i, trace in enumerate(traces if 3 <= len(traces) <= MAX_HELD_OUT else ()):
        others = traces[:i] + traces[i + 1 :]
        model = fit_states(perception, others, find_endings(FeatureIndex(perception), others))
        if not _doing_nothing_succeeds(model, others) and not judge(model, trace):
            found.append(i)
    if len(found) != 1:
        raise InputError(
            "doing nothing would count as success: the demonstrations' ends are too like their starts. Leave out any "
            "that was cut short or failed, and check that the scene has the objects which the skill changes"
        )
    return found[0]


def _held_out(model: ObjectModel, traces: list[Trace], endings: list[list[int]]) -> list[ObjectModel]:
    """For each demonstration, a model of the others; or the whole model, if its ending was shown only twice."""
    models = [model] * len(traces)
    for i in (i for group in endings if len(group) >= 3 and len(traces) <= MAX_HELD_OUT for i in group):
        groups = [[j - (j > i) for j in group if j != i] for group in endings]
        models[i] = fit_states(model.perception, traces[:i] + traces[i + 1 :], groups)
    return models


def _agreement(held: list[Verdict], endings: list[list[int]], sources: list[str]) -> list[str]:
    notes = []
    odd = int(np.argmax([verdict.deviation for verdict in held]))
    if rejected := sum(not verdict for verdict in held):
        notes.append(
            f"{sources[odd]} is the least like the others. Judged by them: {held[odd].reason}. If it went wrong, "
            "learn again without it, because it widens what counts as success."
        )
    if min(map(len, endings)) < RECOMMENDED_RUNS:
        each = " for each ending" if len(endings) > 1 else ""
        notes.append(f"More demonstrations are needed: {RECOMMENDED_RUNS} or more{each}, from different layouts.")
    elif rejected > 1:
        notes.append(f"More demonstrations are needed: {rejected} of {len(held)} are unlike all the others.")
    elif not rejected:
        notes.append("The demonstrations agree: each is a success by the others, so no more are needed.")
    return notes


def _advice(model: ObjectModel) -> list[str]:
    notes = [
        f"{name} is hidden at the end of every demonstration, so success requires that it is hidden, and was seen to "
        "get there. If only the teacher's arm hid it, step back for the last keyframe."
        for i, name in enumerate(model.index.names)
        if all(goal.constraint.sight[i] == Sight.HIDDEN for goal in model.goals)
    ]
    if len(model.goals) > 1:
        notes.append(f"The demonstrations end in {len(model.goals)} ways, and each of them counts as success.")
    if not model.perception.view.watched:
        notes.append("The view has too few steady corners to notice a moved camera. Stick some markers on the table.")
    return notes
