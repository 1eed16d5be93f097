"""From an image to a mask of what looks like each object."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ...core.types import Array
from ..images import unpack
from .colours import bins

_NEAR = np.ones((3, 3), np.uint8)
_ZERO = 50
"""A response is spread over the pixels as a byte: its percentage plus this."""


@dataclass(frozen=True, eq=False)
class Detector:
    """An object is where its colours are, on patches whose features respond. Twins are one kind of object."""

    kinds: list[int]
    """For each object."""
    weights: Array
    """(kinds, DIMENSIONS + 1), the last being the bias. They give 1 for a usual patch of the kind, and 0 for others."""
    colours: bytes
    """A PNG with a row for each kind, which is white for the bins of `colours.py` that are its own."""
    leads: list[float]
    """For each kind, what is added to its response against other kinds. A small object seldom fills a patch."""
    min_responses: list[float]
    """For each kind, of each of its pixels."""
    min_peak: float = 0.35
    """Of each connected piece of it."""

    @cached_property
    def _tables(self) -> Array:
        return unpack(self.colours, cv2.IMREAD_GRAYSCALE)

    def masks(self, image: Array, features: Array) -> list[Array]:
        """A pixel that could be of several kinds goes to the one that responds most."""
        weights, binned = self.weights.astype(np.float32), bins(image)
        responses = np.moveaxis(features @ weights[:, :-1].T + weights[:, -1], -1, 0)
        percents = np.clip(100 * responses + _ZERO, 0, 255).astype(np.uint8)
        levels = [
            cv2.resize(percent, binned.shape[::-1]) & cv2.medianBlur(table.take(binned), 3)
            for percent, table in zip(percents, self._tables)
        ]
        found = [level > round(100 * least) + _ZERO for level, least in zip(levels, self.min_responses)]
        bids = [(level // 2 + round(50 * lead)) * own for level, lead, own in zip(levels, self.leads, found)]
        best = np.max(bids, 0)
        masks = [
            _pieces(own & (bid == best), level > round(100 * self.min_peak) + _ZERO)
            for level, own, bid in zip(levels, found, bids)
        ]
        return [masks[kind] for kind in self.kinds]


def _pieces(mask: Array, peaks: Array) -> Array:
    """The connected pieces of a mask that hold a peak."""
    opened = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, _NEAR)
    x, y, width, height = cv2.boundingRect(opened)
    if width:
        window = slice(y, y + height), slice(x, x + width)
        count, pieces = cv2.connectedComponents(opened[window])
        kept = np.zeros(count, np.uint8)
        kept[pieces[peaks[window]]], kept[0] = 255, 0
        opened[window] = kept.take(pieces)
    return opened
