"""Learns a skill's monitor: the look of the scene, and where its named objects are."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...core.errors import InputError
from ...core.types import Progress, silent
from ...perception.interface import Scene
from ..model import Skill
from ..monitor import judge_run
from ..runs import Run
from .appearance import learn_appearance
from .expectations import expectations
from .objects import learn_objects


def by_appearance(scene: Scene | None, failures: Sequence[object]) -> bool:
    """Whether the monitor will need the pretrained weights."""
    return not scene or scene.with_appearance or bool(failures)


def learn_monitor(
    runs: Sequence[Run], scene: Scene | None, failures: Sequence[Run] = (), progress: Progress = silent
) -> tuple[Skill, dict[Run, str]]:
    """A skill with no name and no motion, and why any demonstrations were left out."""
    objects, notes, left_out = learn_objects(scene, runs) if scene else (None, [], {})
    if not by_appearance(scene, failures):
        return Skill("", objects, notes=notes), left_out
    good = [run for run in runs if run not in left_out]
    learned = learn_appearance(good, failures, objects, progress)
    if scene and learned.left_out:
        skill, more = learn_monitor([run for run in good if run not in learned.left_out], scene, failures, progress)
        return skill, left_out | learned.left_out | more
    skill = Skill("", objects, learned.model, notes=[*notes, *expectations(learned)])
    for run in failures:
        if judge_run(skill, replace(run, info=replace(run.info, stopped=False))):
            raise InputError(
                f"{run.source}: the monitor cannot tell this failure from a success; check that it did fail, "
                "and that its last frame shows how. If it went wrong on the way, point at objects with `skill scene`"
            )
    return skill, left_out | learned.left_out
