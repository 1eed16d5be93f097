"""An image as a grid of patches, each with a vector that says what it shows, and distances between patches."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import cv2
import numpy as np

from ...core.types import Array
from .encoder import DIMENSIONS, PATCH, encode, grid_for

WIDTH = DIMENSIONS + 3
"""Of a patch's vector: its features, and its colour."""
PLACE_AXES = 20
ANYWHERE, IN_PLACE = 0, 1
"""The two rows of `nearest`: by look alone, and by look and place."""
_STEP = 0.008
"""Vectors are stored as bytes, in steps of this."""


@dataclass(frozen=True)
class PatchGrid:
    """How images are cut into patches and compared. Lengths are in patches."""

    rows: int
    columns: int
    place_axes: bytes = field(default=b"", repr=False)
    """The directions in which features change with their place in the image, as 16-bit floats. They are taken out, or
    a thing would look as unlike itself elsewhere as it does unlike the table."""
    smoothing: float = 0.6
    """Of the features, over their neighbours. It takes out noise, and puts in a little of what lies beside."""
    colour: tuple[float, ...] = (0.005, 0.014, 0.014)
    """The weights of L, a and b. The features alone hardly tell a red block from a green one."""
    free_shift: float = 1.5
    shift_cost: float = 0.15
    """By place, a match costs this much for each patch that it lies beyond `free_shift`."""
    min_change: float = 22.0
    """Grey levels by which a pixel must differ to have changed."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    def describe(self, image: Array) -> Array:
        """(rows * columns, WIDTH) from a BGR image."""
        raw, axes = (
            encode(image, self.shape),
            np.frombuffer(self.place_axes, "<f2").reshape(-1, DIMENSIONS).astype(np.float32),
        )
        parts = np.split(raw - raw @ axes.T @ axes, 3, 2)  # OpenCV takes up to 128 channels
        features = np.dstack([_smooth(part, self.smoothing) for part in parts])
        features /= np.linalg.norm(features, axis=-1, keepdims=True)
        colour = cv2.cvtColor(_smooth(self._shrink(image).astype(np.float32) / 255, 0.5), cv2.COLOR_BGR2Lab)
        return np.dstack([features, colour * np.array(self.colour, np.float32)]).reshape(-1, WIDTH)

    def changed(self, a: Array, b: Array) -> Array:
        """For each patch, the share of its pixels that differ between two images."""
        blue, green, red = cv2.split(cv2.absdiff(cv2.GaussianBlur(a, (5, 5), 1), cv2.GaussianBlur(b, (5, 5), 1)))
        return self.share(np.maximum(np.maximum(blue, green), red) > self.min_change)

    def share(self, mask: Array) -> Array:
        """For each patch, the share of its pixels that a mask covers."""
        return self._shrink(mask.astype(np.float32)).ravel()

    def grown(self, values: Array) -> Array:
        """Each patch's value raised to its largest neighbour's."""
        return cv2.dilate(values.reshape(self.shape).astype(np.float32), np.ones((3, 3))).ravel().astype(values.dtype)

    def pooled(self, values: Array, radius: float, cells: Array | slice = slice(None)) -> Array:
        """A Gaussian average around each patch, of values that stand at `cells`, with 0 elsewhere."""
        full = np.zeros(self.rows * self.columns, np.float32)
        full[cells] = values
        return cv2.GaussianBlur(full.reshape(self.shape), (0, 0), radius, borderType=cv2.BORDER_CONSTANT).ravel()

    @property
    def shift_costs(self) -> Array:
        """(patches, patches)."""
        return _shift_costs(self)

    def _shrink(self, image: Array) -> Array:
        return cv2.resize(image, (self.columns, self.rows), interpolation=cv2.INTER_AREA)


def grid_over(size: tuple[int, ...]) -> PatchGrid:
    """For images of this width and height. Pictures of noise show nothing, so their features vary by place alone."""
    (rows, columns), rng = grid_for(size), np.random.default_rng(0)
    noise = [rng.normal(*grey, (rows * PATCH, columns * PATCH, 3)).clip(0, 255) for grey in ((128, 40), (170, 3))]
    features = [encode(image.astype(np.uint8), (rows, columns)).reshape(-1, DIMENSIONS) for image in noise]
    axes = np.linalg.eigh(sum(np.cov(own.T) for own in features))[1][:, -PLACE_AXES:]
    return PatchGrid(rows, columns, axes.T.astype("<f2").tobytes())


@lru_cache(4)
def _shift_costs(grid: PatchGrid) -> Array:
    row, column = np.indices(grid.shape, np.float32).reshape(2, -1)
    shifts = np.hypot(row[:, None] - row, column[:, None] - column)
    return np.clip((shifts - grid.free_shift) * grid.shift_cost, 0, 1)


def _smooth(values: Array, radius: float) -> Array:
    return cv2.GaussianBlur(values, (5, 5), radius, borderType=cv2.BORDER_REPLICATE)


@dataclass(frozen=True, eq=False)
class Patches:
    """Some or all of the patches of one or more images."""

    codes: bytes = field(repr=False)
    places: bytes = field(repr=False)

    @staticmethod
    def of(vectors: Array, cells: Array | None = None) -> Patches:
        codes = np.clip(np.rint(vectors / _STEP), -127, 127).astype(np.int8)
        return Patches(codes.tobytes(), (np.arange(len(codes)) if cells is None else cells).astype("<u2").tobytes())

    @staticmethod
    def joined(parts: Sequence[Patches]) -> Patches:
        return Patches(b"".join(part.codes for part in parts), b"".join(part.places for part in parts))

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, rows: Array | slice) -> Patches:
        return Patches(self._codes[rows].tobytes(), self.cells[rows].tobytes())

    @property
    def cells(self) -> Array:
        """(N,) each patch's index in the grid."""
        return np.frombuffer(self.places, "<u2")

    @property
    def vectors(self) -> Array:
        """(N, WIDTH)."""
        return self._codes * np.float32(_STEP)

    @property
    def _codes(self) -> Array:
        return np.frombuffer(self.codes, np.int8).reshape(len(self), WIDTH)

    @cached_property
    def half_squares(self) -> Array:
        return np.einsum("ij,ij->i", vectors := self.vectors, vectors) / 2


def distances(a: Patches, b: Patches) -> Array:
    """(len(a), len(b)) half the squared distance, which for the features is 1 less their cosine."""
    table = a.vectors @ b.vectors.T
    table -= a.half_squares[:, None]
    return np.subtract(b.half_squares, table, out=table)


def nearest(grid: PatchGrid, a: Patches, b: Patches) -> Array:
    """(2, len(a)) the distance from each patch of `a` to the nearest of `b`, ANYWHERE and IN_PLACE; at most 1."""
    table = distances(a, b)
    anywhere = table.min(1, initial=1)
    table += grid.shift_costs[a.cells].take(b.cells, 1)
    return np.array([anywhere, table.min(1, initial=1)]).clip(0)
