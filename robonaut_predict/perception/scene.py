"""What to look for: each object's colour."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from ..core.errors import InputError
from ..core.settings import Settings, setting
from ..core.types import Array

MOST_OBJECTS = 16
WORKING_WIDTH = 640
"""Wider images are shrunk to this before anything else."""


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


@dataclass(frozen=True, eq=False)
class Scene:
    objects: dict[str, Colour]
    background: Array | None = None
    """A BGR image of the empty table."""


def working_size(image: Array) -> tuple[int, int]:
    height, width = image.shape[:2]
    return (width, height) if width <= WORKING_WIDTH else (WORKING_WIDTH, round(height * WORKING_WIDTH / width))


def fit(image: Array, size: tuple[int, ...]) -> Array:
    """The image at a width and height of the same proportions."""
    height, width = image.shape[:2]
    if abs(width * size[1] / (height * size[0]) - 1) > 0.01:
        raise InputError(
            f"the image is {width}x{height}, which has other proportions than the {size[0]}x{size[1]} that was taught"
        )
    return image if (width, height) == tuple(size) else cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def pack(image: Array, suffix: str = ".jpg") -> bytes:
    return cv2.imencode(suffix, image)[1].tobytes()


def unpack(data: bytes, flags: int = cv2.IMREAD_COLOR) -> Array:
    image = cv2.imdecode(np.frombuffer(data, np.uint8), flags) if len(data) else None
    if image is None:
        raise InputError("the image cannot be decoded, and may be cut short")
    return image
