"""Colours as counts in bins."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ...core.types import Array

LEVELS = 32
"""Bins along the brightness, and along each of the two colour differences."""
_BRIGHTNESS, _DIFFERENCE = np.arange(256) / 256, np.arcsinh((np.arange(256) - 127.5) / 4)
_LEVELS = (LEVELS * np.dstack([_BRIGHTNESS**0.6, *[0.5 + 0.499 * _DIFFERENCE / _DIFFERENCE.max()] * 2])).astype(
    np.uint8
)
"""Bins are narrow near grey, where only a slight tint tells steel from a shadow on the table."""
SHADE = 0.3
"""The scale of a Laplace distribution of the logarithm of an object's brightness. A lid that turns toward the lamp
can get twice as bright."""


def bins(image: Array) -> Array:
    """The number of each pixel's bin."""
    levels = cv2.LUT(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb), _LEVELS).astype(np.uint16)
    return (levels[..., 0] * LEVELS + levels[..., 1]) * LEVELS + levels[..., 2]


def denoised(image: Array) -> Array:
    return cv2.medianBlur(image, 3)


def histogram(binned: Array) -> Array:
    """The share of the pixels in each bin, spread a little over its neighbours for the camera's noise."""
    counts = np.bincount(binned.ravel(), minlength=LEVELS**3).reshape((LEVELS,) * 3) / max(binned.size, 1)
    for axis in range(3):
        padded = np.moveaxis(counts, axis, 0)[np.r_[0, :LEVELS, -1]]
        counts = np.moveaxis(0.7 * padded[1:-1] + 0.15 * (padded[:-2] + padded[2:]), 0, axis)
    return counts.ravel()


def colours_of(images: Sequence[Array], masks: Sequence[Array]) -> Array:
    """The histogram of an object's colours, in light and in shade, from its mask in each image."""
    rng, inner = np.random.default_rng(0), [cv2.erode(mask.view(np.uint8), np.ones((3, 3))) > 0 for mask in masks]
    pixels = np.concatenate([image[mask] for image, mask in zip(images, inner if np.any(inner) else masks)])
    shaded = rng.choice(pixels, 40_000) * np.exp(rng.laplace(0, SHADE, (40_000, 1)))
    return histogram(bins(np.minimum(shaded, 255).astype(np.uint8)[None]))
