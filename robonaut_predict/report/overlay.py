"""The monitor's live picture."""

from __future__ import annotations

import textwrap

import cv2
import numpy as np

from ..core.types import Array
from ..skill.monitor import Monitor
from .objects import draw_objects
from .pictures import BAD, FONT, GOOD, WHITE, label


def overlay(monitor: Monitor, text: str, good: bool, final: bool = False) -> Array:
    """The latest keyframe as it was seen, beside a typical one of the step that was expected."""
    size = monitor.model.perception.view.size
    seen = np.zeros((size[1], size[0], 3), np.uint8) if monitor.image is None else cv2.resize(monitor.image, size)
    expected, step = draw_objects(seen, monitor.objects, final)
    label(seen, "seen, with where it should be", (6, 22), 0.7)
    label(expected, f"taught: {step}", (6, 22), 0.7)
    banner = np.full((84, 2 * size[0], 3), GOOD if good else BAD, np.uint8)
    for row, line in enumerate(textwrap.wrap(text, max(size[0] // 8, 20), max_lines=2)):
        cv2.putText(banner, line, (10, 32 + 36 * row), FONT, 0.9, WHITE, 2, cv2.LINE_AA)
    return np.vstack([np.hstack([seen, expected]), banner])
