"""Judges a run keyframe by keyframe. The node, `skill check` and evaluation all drive this one object."""

from __future__ import annotations

from collections.abc import Iterable

from ..core.errors import InputError, expect
from ..core.types import Array
from .model import Skill
from .monitoring.object_judge import ObjectJudge
from .monitoring.object_model import ObjectModel
from .runs import Run
from .verdicts import Score, Verdict

NO_IMAGE = "the camera gave no image"


class Monitor:
    """Judges one run. Give it each keyframe's image with `add`, the first before anything has moved, and then ask for
    the `verdict`.

    A keyframe's deviation is the largest of its features' |seen - taught| / tolerance. A run is a success if the
    deviation stays at or under 1 along a path through the skill's states that passes every sub-goal and ends in the
    goal.

    Args:
        skill: a skill that was learned with a scene, or its perceptual model.

    Attributes:
        image, sightings: the latest keyframe, and each object in it; None where one is hidden.
    """

    def __init__(self, skill: Skill | ObjectModel) -> None:
        model = skill.objects if isinstance(skill, Skill) else skill
        if model is None:
            raise InputError("the skill has no perceptual model; learn it with a scene")
        expect(model, ObjectModel, "a Skill, from load_skill")
        self.model, self.objects = model, ObjectJudge(model)
        self.image: Array | None = None

    def add(self, image: Array | None, missing: str = NO_IMAGE) -> Score:
        """Scores the next keyframe.

        Args:
            image: (height, width, 3) BGR bytes, as from `cv2.imread`, of any size with the taught proportions.
                None if there is no image, which makes the verdict unknown.
            missing: why there is none.
        """
        self.image = image
        if image is None:
            return self.objects.skip(missing)
        try:
            self.image = self.model.perception.view.normalise(image)
        except InputError as error:
            return self.objects.skip(str(error))
        return self.objects.add(self.image)

    def verdict(self, stopped: bool = False) -> Verdict:
        """Judges the keyframes so far as a whole run. One that was `stopped` early is never a success."""
        return self.objects.verdict(stopped)


def judge_run(skill: Skill | ObjectModel, run: Run | Iterable[Array | None]) -> Verdict:
    """Says whether a run worked.

    Args:
        skill: from `load_skill` or `learn_skill`.
        run: one of `read_runs`, or the keyframes' images in order, as `Monitor.add` takes them.
    """
    monitor = Monitor(skill)
    run = run if isinstance(run, Run) else Run.from_images(run)
    for i, image in enumerate(run.images):
        monitor.add(image, run.missing.get(i, NO_IMAGE))
    return monitor.verdict(run.info.stopped)
