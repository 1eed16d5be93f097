"""Pictures of what the monitor looks for in a scene."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np

from ..core.types import Array
from ..perception.appearance.patches import IN_PLACE
from ..perception.images import unpack
from ..skill.monitoring.appearance_model import AppearanceModel
from ..skill.monitoring.evidence import KeyPatches

APPEARANCE_LEGEND = (
    "The brighter a part of a picture is, the more it tells its state from the others. The arm should be dim. A run "
    "may end like any one of the goals."
)


def appearance_states(model: AppearanceModel) -> list[str]:
    return ["initial", "on the way", *("arrival" if step.arrival else "sub-goal" for step in model.sub_goals), "goal"]


def appearance_pictures(model: AppearanceModel) -> Iterator[tuple[Array, str]]:
    names = appearance_states(model)
    for number, step in [(1, model.start), *enumerate(model.sub_goals, 3)]:
        yield _lit(model, step.pictures[0], step.keys[0], step.by), f"Step {number}: {names[number - 1]}"
    for i, (picture, keys) in enumerate(zip(model.pictures, model.goal.keys), 1):
        yield _lit(model, picture, keys, IN_PLACE), f"Step {len(names)}: goal {i} of {len(model.pictures)}"


def _lit(model: AppearanceModel, picture: bytes, keys: KeyPatches, by: int) -> Array:
    weights = model.grid.pooled(keys.weights[by], 0.6, keys.patches.cells).reshape(model.grid.shape)
    light = 0.35 + 0.65 * np.minimum(2 * weights / max(weights.max(), 1e-9), 1)
    size = model.view.size
    return (cv2.resize(unpack(picture), size) * cv2.resize(light, size)[..., None]).astype(np.uint8)
