"""What the monitor saw, beside what it was taught."""

from __future__ import annotations

import textwrap

import cv2
import numpy as np

from ..core.types import Array
from ..perception.images import unpack
from ..skill.monitor import Monitor
from .objects import draw_objects
from .pictures import BAD, FONT, GOOD, WHITE, label


def comparison(monitor: Monitor, good: bool, final: bool) -> tuple[Array, Array, str]:
    """The image that decided the latest score, warning or verdict; a demonstration's; and the name of its state.
    The region that decided it is framed in both."""
    size, region = monitor.view.size, monitor.appearance.region if monitor.appearance else None
    scored = bool(monitor.scores and monitor.scores[-1].step)
    seen = np.zeros((size[1], size[0], 3), np.uint8) if monitor.image is None else monitor.image.copy()
    taught, state = cv2.resize(unpack(monitor.view.picture), size), "the view"
    if monitor.objects and scored:
        taught, state = draw_objects(seen, monitor.objects, final)
    if region and scored and (region.wrong or not monitor.objects):
        seen = seen if region.image is monitor.image else region.image.copy()
        taught, state = cv2.resize(unpack(region.taught), size), region.state
        for picture in (seen, taught):
            for colour, thickness in ((WHITE, 2), (GOOD if good else BAD, 1)):
                cv2.rectangle(picture, region.box[:2], region.box[2:], colour, thickness * max(size[0] // 200, 1))
    return seen, taught, state


def overlay(monitor: Monitor, text: str, good: bool, final: bool = False) -> Array:
    """The live picture."""
    seen, taught, state = comparison(monitor, good, final)
    label(seen, "seen", (6, 22), 0.7)
    label(taught, f"taught: {state}", (6, 22), 0.7)
    width = seen.shape[1]
    banner = np.full((120, 2 * width, 3), GOOD if good else BAD, np.uint8)
    for row, line in enumerate(textwrap.wrap(text, max(width // 8, 20), max_lines=3)):
        cv2.putText(banner, line, (10, 32 + 36 * row), FONT, 0.9, WHITE, 2, cv2.LINE_AA)
    return np.vstack([np.hstack([seen, taught]), banner])
