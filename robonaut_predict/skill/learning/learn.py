"""Learns both models of a skill from the same demonstrations."""

from __future__ import annotations

from collections.abc import Sequence

from ...core.errors import InputError, expect, listing
from ...perception.interface import Scene
from ..model import Skill
from ..options import LearnOptions
from ..runs import Run
from .action import learn_action
from .objects import RECOMMENDED_RUNS, learn_objects

MAX_RUNS = 200


def learn_skill(runs: Sequence[Run], scene: Scene | None = None, options: LearnOptions | None = None) -> Skill:
    """Learns a skill from demonstrations, as `skill learn` does. It needs hmmlearn.

    A demonstration that is unfinished or went wrong is left out. Read the skill's `notes`, which say so.

    Args:
        runs: four or more successful demonstrations in different layouts, from `read_runs` or `Run.from_images`.
            Without poses, only the monitor is learned.
        scene: from `read_scene`. Without it, only the motion is learned.
        options: such as `LearnOptions(name="close_box")`.

    Raises InputError if nothing sound can be learned, and says why.
    """
    expect(options := options or LearnOptions(), LearnOptions, "LearnOptions")
    for run in runs:
        expect(run, Run, "a list of Run (read_runs gives such a list for each path)")
    if scene and not hasattr(scene, "learn"):
        raise InputError(f"expected a scene, from read_scene, not a value of the type {type(scene).__name__}")
    if not 0 < len(runs) <= MAX_RUNS:
        raise InputError(f"{len(runs)} demonstrations were given; a skill takes 1 to {MAX_RUNS}")
    left_out = {run: "it was stopped, discarded or never finished" for run in runs if run.info.stopped}
    if len(left_out) == len(runs):
        raise InputError(f"no demonstration was finished: {listing(run.source for run in runs)}")
    perceptual, notes = None, list[str]()
    if scene:
        perceptual, notes, wrong = learn_objects(scene, [run for run in runs if run not in left_out])
        left_out |= wrong
    good = [run for run in runs if run not in left_out]
    posed = {run: [keyframe.pose is not None for keyframe in run.keyframes] for run in good}
    moving = [run for run in good if posed[run] and all(posed[run])]
    notes += [
        f"The motion of {run.source} was left out: {posed[run].count(False)} of its keyframes have no pose."
        for run in good
        if any(posed[run]) and run not in moving
    ]
    if options.motion_from:
        teachers = sorted({run.info.teacher for run in moving} - {""})
        moving = [run for run in moving if run.info.teacher.casefold() == options.motion_from.casefold()]
        if not moving:
            raise InputError(f"no run with poses is by '{options.motion_from}'; the teachers are {listing(teachers)}")
    if not (moving or perceptual):
        raise InputError("the runs have no poses, so there is nothing to learn without a scene (--scene)")
    action, advice = learn_action(moving, options) if moving else (None, [])
    if not perceptual and len(moving) < RECOMMENDED_RUNS:
        advice.append(f"More demonstrations are needed: {RECOMMENDED_RUNS} or more, from different layouts.")
    notes = [*(f"{run.source} was left out: {why}." for run, why in left_out.items()), *notes, *advice]
    return Skill(options.name or good[0].info.skill or "skill", perceptual, action, notes, len(good))
