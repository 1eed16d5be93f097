"""Draws what the locator has found."""

from __future__ import annotations

import cv2
import numpy as np

from ..core import geometry
from ..core.types import Array
from ..locator.locator import Locator
from ..locator.tracks import ObjectState
from .pictures import BAD, GOOD, label


def located_picture(locator: Locator, image: Array) -> Array:
    """Each object's outline, and its x axis. Those without a place are listed at the top."""
    picture, outlines, lines = (
        cv2.resize(image, locator.model.finder.view.size, interpolation=cv2.INTER_AREA),
        locator.outlines(),
        [],
    )
    for name, found in locator.objects().items():
        if name not in outlines or found.gone:
            lines.append(f"{name}: {found.state}")
            continue
        colour, outline = GOOD if found.known else BAD, outlines[name]
        cv2.polylines(picture, [outline], True, colour, 2, cv2.LINE_AA)
        tip = geometry.compose(found.pose, geometry.make_pose((locator.model.objects[name].shape.radius, 0, 0)))
        ends = locator.model.camera.pixels(np.array([found.pose[:3], tip[:3]])).round().astype(int).tolist()
        cv2.arrowedLine(picture, *ends, (255, 255, 255), 1, cv2.LINE_AA, tipLength=0.3)
        text = name if found.state == ObjectState.SEEN else f"{name}: {found.state}"
        label(picture, text, (outline[:, 0].min(), outline[:, 1].max() + 17), 0.45, colour)
    for row, line in enumerate([locator.problem] if locator.problem else lines):
        label(picture, line, (6, 18 + 20 * row), 0.45, BAD)
    return picture
