"""An object's range of colours."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from ...core.errors import InputError
from ...core.settings import Settings, setting
from ...core.types import Array


@dataclass(frozen=True)
class Colour(Settings):
    hue: tuple[float, ...] = setting(
        (), "from and to, in degrees; wraps through 360 when the first is larger", 0, 360, length=2
    )
    min_saturation: float = setting(0.35, "0 to 1", 0, 1)
    min_value: float = setting(0.2, "0 to 1", 0, 1)
    at: tuple[float, ...] = setting(
        (),
        "a point on the object where teaching starts, as shares of the image's width and "
        "height; tells it from other things of its colour",
        0,
        1,
        length=2,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.hue:
            raise InputError("needs a hue, such as [30, 70]")

    @property
    def middle(self) -> float:
        low, high = self.hue
        return (low + high + 360 * (low > high)) / 2 % 360

    def mask(self, hsv: Array) -> Array:
        """Takes OpenCV's 8-bit HSV, whose hue is in steps of two degrees."""
        low, high = self.hue
        least = (self.min_saturation * 255, self.min_value * 255)
        spans = [(low, high)] if low <= high else [(low, 360), (0, high)]
        masks = [cv2.inRange(hsv, np.array([a / 2, *least]), np.array([b / 2, 255, 255])) for a, b in spans]
        return masks[0] if len(masks) == 1 else masks[0] | masks[1]
