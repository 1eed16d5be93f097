"""What can be measured on an object's convex outline, and on the pixels in and around it."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ...core.types import Array

RING = 0.35
"""Fingers that hold an object lie within this share of its size from it."""
SHADE = (0.45, 1.12)
"""A shadow or a flicker multiplies a pixel by so much, and all its channels alike."""
FLICKER = (0.9, 1.1)
SAME_TINT = 1.07
"""The largest ratio between the channels' gains in a shadow."""
DARK = 24
"""Grey levels that are added before pixels are divided, so that dark noise is not amplified."""
CREASE = 0.2
"""The contrast between neighbouring pixels that makes an edge."""


def overhang(inner: Array, outer: Array) -> float:
    """Pixels by which one outline sticks out of another; negative for the gap between them, if it lies within."""
    corners = outer.reshape(-1, 2).astype(float)
    normals = (np.roll(corners, -1, 0) - corners)[:, ::-1] * [1, -1]
    normals *= np.sign(cv2.contourArea(outer, True)) / np.maximum(np.hypot(*normals.T), 1e-9)[:, None]
    return float((inner.reshape(-1, 2) @ normals.T - (corners * normals).sum(1)).max())


def corners(outline: Array) -> float:
    """The share that it fills of the smallest rectangle around it: 1 for a box, 0.79 for a disc, 0.5 for a triangle."""
    return cv2.contourArea(outline) / max(float(np.prod(cv2.minAreaRect(outline)[1])), 1)


def creases(image: Array, outline: Array) -> float:
    """The share of its surface that lies on an edge."""
    window, (inside,) = _window(image, outline, 2, [outline])
    inside = cv2.erode(inside, np.ones((11, 11), np.uint8)) > 0
    brightness, near = cv2.blur(image[window].max(2), (3, 3)), np.ones((3, 3), np.uint8)
    edges = cv2.morphologyEx(brightness, cv2.MORPH_GRADIENT, near) > CREASE * cv2.dilate(brightness, near) + 4
    return float(edges[inside].mean()) if inside.any() else 0.0


def touched(
    image: Array,
    outline: Array,
    size: float,
    tables: Sequence[Array],
    known: Sequence[Array],
    shade: tuple[float, float] = SHADE,
) -> float:
    """The share of a ring around it that shows something foreign, such as a gripper.

    Foreign is what none of the pictures in `tables` shows there, outside the `known` outlines of objects.
    """
    reach = round(RING * size) + 2
    window, (inside, *others) = _window(image, outline, reach, [outline, *known])
    distance = cv2.distanceTransform(1 - inside, cv2.DIST_L2, 3)
    foreign = ring = (distance > 2) & (distance <= reach)
    for other in others:
        foreign = foreign & (cv2.dilate(other, np.ones((5, 5), np.uint8)) == 0)
    for table in tables:
        foreign = foreign & hides(image[window], table[window], shade)
    return float(foreign.sum() / max(ring.sum(), 1))


def hides(image: Array, table: Array, shade: tuple[float, float] = SHADE) -> Array:
    """The pixels of an image that differ from a picture of the table by more than a shadow."""
    now, before = (cv2.blur(picture, (3, 3)) + np.float32(DARK) for picture in (image, table))
    gains = cv2.split(now / before)
    least, most = np.minimum.reduce(gains), np.maximum.reduce(gains)
    return (least < shade[0]) | (most > shade[1]) | (most > 1.3 * least)


def bared(image: Array, first: Array, outline: Array, size: float) -> float:
    """The share of an outline that has changed since the `first` image, to the colour that lay around it then."""
    window, (inside,) = _window(image, outline, round(RING * size) + 2, [outline])
    now, before = (cv2.blur(picture[window], (3, 3)) + np.float32(DARK / 4) for picture in (image, first))
    if inside.all():
        return 0.0
    gains, change = now[inside > 0] / np.median(before[inside == 0], 0), (now / before)[inside > 0]
    table = (gains.min(1) > SHADE[0]) & (gains.max(1) < np.minimum(SHADE[1], SAME_TINT * gains.min(1)))
    return float((table & (change.max(1) > SAME_TINT * np.minimum(change.min(1), 1))).mean())


def _window(
    image: Array, around: Array, margin: int, outlines: Sequence[Array]
) -> tuple[tuple[slice, ...], list[Array]]:
    """The part of the image around an outline, and a mask of each of `outlines` in that part."""
    x, y, width, height = cv2.boundingRect(around)
    left, top = max(x - margin, 0), max(y - margin, 0)
    window = slice(top, y + height + margin), slice(left, x + width + margin)
    shape = image[window].shape[:2]
    return window, [cv2.fillConvexPoly(np.zeros(shape, np.uint8), outline - (left, top), 1) for outline in outlines]
