"""Learns both models of a skill from the same demonstrations."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace

from ...core.errors import InputError, expect, listing
from ...core.types import Progress, silent
from ...perception.appearance import encoder, weights
from ...perception.interface import Scene
from ..model import Skill
from ..options import LearnOptions
from ..runs import Run
from .action import learn_action
from .appearance import Indistinct
from .monitor import by_appearance, learn_monitor
from .objects import RECOMMENDED_RUNS

MAX_RUNS = 200


def learn_skill(
    runs: Sequence[Run],
    scene: Scene | None = None,
    options: LearnOptions | None = None,
    failures: Sequence[Run] = (),
    progress: Progress = silent,
) -> Skill:
    """Learns a skill from demonstrations, as `skill learn` does. It needs hmmlearn.

    A demonstration that is unfinished or went wrong is left out. Read the skill's `notes`, which say so.

    Args:
        runs: four or more successful demonstrations in different layouts, from `read_runs` or `Run.from_images`.
            Without poses, only the monitor is learned, and without images only the motion.
        scene: from `read_scene`, to name objects and hold their places. The monitor needs none.
        options: such as `LearnOptions(name="close_box")`.
        failures: runs that must not pass.
        progress: wraps (items, how many, what is being done), to show how far it has got.

    A monitor needs the pretrained weights, unless its scene is one of hues. This downloads them once.

    Raises InputError if nothing sound can be learned, and says why.
    """
    expect(options := options or LearnOptions(), LearnOptions, "LearnOptions")
    for run in [*runs, *failures]:
        expect(run, Run, "a list of Run (read_runs gives such a list for each path)")
    if scene and not hasattr(scene, "learn"):
        raise InputError(f"expected a scene, from read_scene, not a value of the type {type(scene).__name__}")
    if not 0 < len(runs) <= MAX_RUNS:
        raise InputError(f"{len(runs)} demonstrations were given; a skill takes 1 to {MAX_RUNS}")
    if len(failures) > MAX_RUNS:
        raise InputError(f"{len(failures)} failures are over the limit of {MAX_RUNS}")
    left_out = {run: "it was stopped, discarded or never finished" for run in runs if run.info.stopped}
    if len(left_out) == len(runs):
        raise InputError(f"no demonstration was finished: {listing(run.source for run in runs)}")
    if options.motion_only and (scene or failures):
        raise InputError("a scene and failures teach the monitor, so they do not go with --motion-only")
    finished = [run for run in runs if run not in left_out]
    skill, wrong = (Skill(""), {}) if options.motion_only else _monitor(finished, scene, failures, progress)
    left_out |= wrong
    good = [run for run in runs if run not in left_out]
    posed = {run: [keyframe.pose is not None for keyframe in run.keyframes] for run in good}
    moving = [run for run in good if posed[run] and all(posed[run])]
    notes = [
        f"The motion of {run.source} was left out: {posed[run].count(False)} of its keyframes have no pose."
        for run in good
        if any(posed[run]) and run not in moving
    ]
    if options.motion_from:
        teachers = sorted({run.info.teacher for run in moving} - {""})
        moving = [run for run in moving if run.info.teacher.casefold() == options.motion_from.casefold()]
        if not moving:
            raise InputError(f"no run with poses is by '{options.motion_from}'; the teachers are {listing(teachers)}")
    if not (moving or skill.view):
        raise InputError(
            "the runs have no poses" + (", so there is no motion to learn" if options.motion_only else " and no images")
        )
    action, advice = learn_action(moving, options) if moving else (None, [])
    if not skill.view and len(moving) < RECOMMENDED_RUNS:
        advice.append(f"More demonstrations are needed: {RECOMMENDED_RUNS} or more, from different layouts.")
    notes = [*(f"{run.source} was left out: {why}." for run, why in left_out.items()), *notes, *advice, *skill.notes]
    name = options.name or good[0].info.skill or "skill"
    return replace(skill, name=name, action=action, notes=notes, demonstrations=len(good))


def _monitor(
    runs: list[Run], scene: Scene | None, failures: Sequence[Run], progress: Progress
) -> tuple[Skill, dict[Run, str]]:
    """Unless a scene or failures ask for one, a motion may go without a monitor. The executor will then not run it
    unless it is told to."""
    asked = bool(scene or failures)
    filmed = [run for run in runs if asked or run.taken()]
    if not filmed:
        return Skill(""), {}
    if by_appearance(scene, failures):
        weights.download()
    try:
        with encoder.remembering() if scene and scene.with_appearance else nullcontext():
            return learn_monitor(filmed, scene, failures, progress)
    except Indistinct as error:
        if asked or all(keyframe.pose is None for run in runs for keyframe in run.keyframes):
            raise
        return Skill("", notes=[f"No monitor was learned, because {error}."]), {}
