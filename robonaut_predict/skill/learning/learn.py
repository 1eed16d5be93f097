"""Learns both models of a skill from the same demonstrations."""

from __future__ import annotations

from collections.abc import Sequence

from ...core.errors import InputError, listing
from ...perception.scene import Scene
from ..model import Skill
from ..options import LearnOptions
from ..runs import Run
from .action import learn_action
from .perceptual import WANTED, learn_perceptual

MOST_RUNS = 200


def learn(runs: Sequence[Run], scene: Scene | None, options: LearnOptions) -> Skill:
    """Without a scene only the motion is learned, and without poses only the perceptual model."""
    if not 0 < len(runs) <= MOST_RUNS:
        raise InputError(f"{len(runs)} demonstrations were given; a skill takes 1 to {MOST_RUNS}")
    perceptual, notes = learn_perceptual(scene, runs) if scene else (None, [])
    moving = [run for run in runs if run.keyframes and all(keyframe.pose is not None for keyframe in run.keyframes)]
    if options.motion_from:
        teachers = sorted({run.info.teacher for run in moving} - {""})
        moving = [run for run in moving if run.info.teacher.casefold() == options.motion_from.casefold()]
        if not moving:
            raise InputError(f"no run with poses is by '{options.motion_from}'; the teachers are {listing(teachers)}")
    if not (moving or perceptual):
        raise InputError("the runs have no poses, so there is nothing to learn without --scene")
    action, advice = learn_action(moving, options) if moving else (None, [])
    if not perceptual and len(moving) < WANTED:
        advice.append(f"More demonstrations are needed: {WANTED} or more, from different layouts.")
    return Skill(options.name, perceptual, action, notes + advice)
