"""An object's colour from a point on it."""

from __future__ import annotations

import cv2
import numpy as np

from ...core.errors import InputError
from ...core.types import Array
from ..blobs import Blob, find_blobs
from ..images import fit, working_size
from .colour import Colour


def pick_colour(image: Array, x: float, y: float) -> Colour:
    """Grows a patch from the pixel, and takes a range that holds it with room for shade."""
    height, width = image.shape[:2]
    if not (0 <= x < width and 0 <= y < height):
        raise InputError(f"{x:g},{y:g} is outside the {width}x{height} image")
    hsv = cv2.cvtColor(cv2.medianBlur(fit(image, working_size(image)), 3), cv2.COLOR_BGR2HSV)
    column, row = int(x / width * hsv.shape[1]), int(y / height * hsv.shape[0])
    hue, saturation, value = hsv[row, column] / [0.5, 255, 255]
    if saturation < 0.2 or value < 0.1:
        raise InputError(
            f"the image is grey, white or black at {x:g},{y:g}; a hue scene cannot tell it apart, so pick "
            "a coloured part, or leave out --hue and --background"
        )
    above = min(_above_the_table(hsv, hue - 10, hue + 10, saturation), 0.9 * saturation)
    rough = Colour(((hue - 10) % 360, (hue + 10) % 360), max(0.7 * saturation, above), 0.6 * value)
    labels = cv2.connectedComponents(rough.mask(hsv))[1]
    patch = hsv[labels == labels[row, column]] / [0.5, 255, 255]
    low, high = hue + np.percentile((patch[:, 0] - hue + 180) % 360 - 180, [5, 95]) + [-7, 7]
    least = np.percentile(patch[:, 1:], 10, axis=0) * [0.75, 0.5]
    least[0] = max(least[0], above)
    return Colour(
        (round(low) % 360, round(high) % 360),
        round(least[0], 2),
        round(least[1], 2),
        (round(x / width, 3), round(y / height, 3)),
    )


def _above_the_table(hsv: Array, low: float, high: float, saturation: float) -> float:
    """If most of the image has an object's hue, as wood has that of an orange, the saturation halfway between them."""
    table = hsv[..., 1][Colour((low % 360, high % 360), 0, 0).mask(hsv) > 0] / 255
    return (saturation + np.median(table)) / 2 if 2 * table.size > hsv[..., 1].size else 0.0


def candidates(image: Array, colour: Colour) -> list[Blob]:
    """The blobs of a colour in an image of the working size; the one at its `at` first."""
    blobs = find_blobs(colour.mask(cv2.cvtColor(image, cv2.COLOR_BGR2HSV)))
    return sorted(blobs, key=lambda blob: not (colour.at and blob.covers(np.multiply(colour.at, image.shape[1::-1]))))
