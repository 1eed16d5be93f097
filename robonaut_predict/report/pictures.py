"""Drawings on camera images. OpenCV only, so that nodes can use them."""

from __future__ import annotations

import cv2
import numpy as np

from ..core.types import Array

WHITE, GREY, GOOD, BAD = (255, 255, 255), (170, 170, 170), (178, 114, 0), (0, 120, 230)
"""BGR. Good is blue and bad is orange, so that nobody needs to tell red from green."""
FONT = cv2.FONT_HERSHEY_SIMPLEX


def label(
    image: Array,
    text: str,
    at: tuple[float, float] | Array,
    scale: float = 0.5,
    ground: tuple[int, int, int] = (30, 30, 30),
) -> None:
    (width, height), base = cv2.getTextSize(text, FONT, scale, 1)
    x = int(np.clip(at[0], 2, max(image.shape[1] - width - 2, 2)))
    y = int(np.clip(at[1], height + 2, image.shape[0] - base))
    cv2.rectangle(image, (x - 2, y - height - 2), (x + width + 2, y + base), ground, cv2.FILLED)
    cv2.putText(image, text, (x, y), FONT, scale, WHITE, 1, cv2.LINE_AA)
