"""Colours as counts in bins."""

from __future__ import annotations

import numpy as np

from ...core.types import Array

LEVELS = 32
"""Bins along each channel."""


def bins(image: Array) -> Array:
    """The number of each pixel's bin."""
    levels = (image // (256 // LEVELS)).astype(np.uint16)
    return (levels[..., 0] * LEVELS + levels[..., 1]) * LEVELS + levels[..., 2]


def histogram(binned: Array) -> Array:
    """The share of the pixels in each bin, spread a little over its neighbours for the camera's noise."""
    counts = np.bincount(binned.ravel(), minlength=LEVELS**3).reshape((LEVELS,) * 3) / max(binned.size, 1)
    for axis in range(3):
        padded = np.moveaxis(counts, axis, 0)[np.r_[0, :LEVELS, -1]]
        counts = np.moveaxis(0.7 * padded[1:-1] + 0.15 * (padded[:-2] + padded[2:]), 0, axis)
    return counts.ravel()
