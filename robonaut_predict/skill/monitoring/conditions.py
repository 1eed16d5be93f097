"""Whether a single image shows a skill's start or its goal, by which long footage is cut into episodes."""

from __future__ import annotations

import cv2
import numpy as np

from ...core.errors import InputError
from ...core.types import Array
from ...perception.appearance.patches import IN_PLACE
from ...perception.feed import scene_changed
from ...perception.images import unpack
from ..model import Skill
from ..monitor import Monitor
from .appearance_model import AppearanceModel
from .evidence import ALIKE

MAX_ARM_AWAY = 0.01
"""The share of the image that the arm may cover where it never stood at a demonstration's start."""


class SkillConditions:
    def __init__(self, skill: Skill) -> None:
        self._skill = skill
        self._known: list[tuple[Array, bool, bool]] = []

    def at_start(self, image: Array) -> bool:
        """The objects are as at a start, and so is the arm."""
        return self._judged(image)[0]

    def at_goal(self, image: Array) -> bool:
        return self._judged(image)[1]

    def _judged(self, image: Array) -> tuple[bool, bool]:
        for known, *answers in self._known:
            if known is image:
                return answers[0], answers[1]
        try:
            model = self._skill.appearance
            start, goal = _by_appearance(model, image) if model else _by_objects(self._skill, image)
        except InputError:
            start = goal = False
        self._known = [*self._known[-3:], (image, start, goal)]
        return start, goal


def _by_appearance(model: AppearanceModel, image: Array) -> tuple[bool, bool]:
    frame = model.see(model.view.normalise(image), None)
    goal = model.ending(frame).deviation <= 1
    arm_away = (frame.arm & (frame.to(model.goal.starts)[IN_PLACE] > ALIKE)).mean()
    # A skill that ends as it starts gives no sign of a reset.
    return not (goal or model.returns) and model.start.find(frame).deviation <= 0.7 and arm_away <= MAX_ARM_AWAY, goal


def _by_objects(skill: Skill, image: Array) -> tuple[bool, bool]:
    """Hues say nothing of the arm, so all but the objects must be as in the picture of the start."""
    monitor = Monitor(skill)
    start = not monitor.add(image).reason
    if monitor.image is None or not (monitor.objects and skill.objects):
        return False, False
    taught = Monitor(skill)
    taught.add(unpack(skill.objects.states[0].picture))
    if not start or taught.image is None or not taught.objects:
        return False, False
    for sighting in filter(None, [*monitor.objects.sightings, *taught.objects.sightings]):
        centre, radius = cv2.minEnclosingCircle(sighting.outline)
        for picture in (monitor.image, taught.image):
            cv2.circle(picture, np.int32(centre).tolist(), int(1.5 * radius + 8), (128, 128, 128), cv2.FILLED)
    return not scene_changed(monitor.image, taught.image), False
