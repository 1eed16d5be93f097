"""From an image to a mask of what looks like each object."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ...core.types import Array
from ..images import unpack
from .colours import bins, denoised

STEP, ZERO = 0.25, 128
"""The log-odds of a colour are stored as a byte: in such steps, plus this."""
_NEAR = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Detector:
    """A pixel's log-odds of showing a kind of object are those of its colour, plus those of the patches around it.

    Twins are one kind of object.
    """

    kinds: list[int]
    """For each object."""
    weights: Array
    """(kinds, DIMENSIONS + 1), the last being the bias. They give a patch's response: 1 for a usual patch of the kind,
    and 0 for others."""
    mixing: Array
    """(kinds, kinds + 1), from the responses to the log-odds."""
    colours: bytes
    """A PNG with a row for each kind, and a column for each bin of `colours.py`."""
    min_peak: float = 0.35
    """The response that each connected piece must reach somewhere."""
    min_edge: int = 10
    """Grey levels between neighbouring pixels."""

    @cached_property
    def _tables(self) -> Array:
        return unpack(self.colours, cv2.IMREAD_GRAYSCALE)

    def masks(self, image: Array, features: Array) -> list[Array]:
        """A pixel goes to the likeliest kind, if that is likelier than none."""
        responses, binned = affine(self.weights, features), bins(smooth := denoised(image))
        size, patches = binned.shape[::-1], (affine(self.mixing, responses) / STEP).astype(np.int16)
        odds = [
            cv2.blur(table.take(binned), (3, 3)) + cv2.resize(patches[..., kind], size)
            for kind, table in enumerate(self._tables)
        ]
        found = np.max(odds, 0) > ZERO
        labels = np.full(found.shape, -1, np.int8)
        labels[found] = np.argmax(_evened([own[found] for own in odds], _faces(smooth, found, self.min_edge)), 0)
        masks = [
            _pieces(labels == kind, cv2.resize(responses[..., kind], size) > self.min_peak) for kind in range(len(odds))
        ]
        return [masks[kind] for kind in self.kinds]


def affine(weights: Array, values: Array) -> Array:
    """The last column of `weights` is the bias."""
    weights = weights.astype(np.float32)
    return values @ weights[:, :-1].T + weights[:, -1]


def _faces(image: Array, found: Array, min_edge: int) -> Array:
    """For each `found` pixel, the number of the area without edges that it lies in; 0 on an edge."""
    contrast = np.maximum.reduce(cv2.split(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, _NEAR)))
    return cv2.connectedComponents((found & (contrast < min_edge)).view(np.uint8), connectivity=4)[1][found]


def _evened(odds: list[Array], faces: Array) -> list[Array]:
    """Patches are too coarse to say where one object ends and the next begins. That is at an edge."""
    areas = np.maximum(np.bincount(faces), 1)
    return [np.where(faces, (np.bincount(faces, own) / areas)[faces], own) for own in odds]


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
