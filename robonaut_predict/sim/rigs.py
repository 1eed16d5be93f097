"""Random rigs: where the targets stand, where the hand comes from, and how exactly it must arrive."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..core import geometry
from ..core.targets import Target
from ..core.types import Array

UP = np.array([0, 0, 1.0])
PLANES = {"table": ((1, 0, 2), 0.5), "wall": ((1, 2, 0), 0.2), "shelves": ((2, 1, 0), 0.15), "room": ((1, 0, 2), 0.15)}
"""The axes along a pattern, across it and out of it, and how often each is drawn. The operator is toward -x."""


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


@dataclass(frozen=True, eq=False)
class Rig:
    places: Array
    """(K, 3), as the targets file has them."""
    grips: Array
    """(K, 3), where they are really grasped."""
    scatter: float
    """Metres by which a grasp varies on each axis."""
    home: Array
    home_scatter: float
    returns: float
    """How often the hand goes home between two reaches."""
    approach: Array
    """(3,) from a target to where careful operators line up."""
    eye: Array

    @property
    def targets(self) -> list[Target]:
        return [Target(f"t{i:02d}", np.append(place, np.full(4, np.nan))) for i, place in enumerate(self.places)]

    @staticmethod
    def draw(rng: np.random.Generator, count: int = 0) -> Rig:
        count = count or round(log_uniform(rng, 1.3, 11))
        spacing = log_uniform(rng, 0.05, 0.8 / count**0.65)
        plane = str(rng.choice(list(PLANES), p=[share for _, share in PLANES.values()]))
        axes = np.eye(3)[list(PLANES[plane][0])]
        places = _pattern(rng, count, plane == "room") @ axes * spacing
        places -= places.mean(0)
        size = max(float(geometry.norm(places).max()), spacing / 2)
        scatter = min(spacing * rng.uniform(0.02, 0.16), 0.025)
        while True:
            turn, rise = rng.normal(0, 0.7), rng.uniform(-0.2 if plane == "table" else -1.3, 1.6)
            side = np.array([-np.cos(turn) * np.cos(rise), np.sin(turn) * np.cos(rise), np.sin(rise)])
            side -= (side @ axes[2]) * axes[2] * (rng.random() < 0.15)  # a task in one plane
            home = side * np.clip(size * log_uniform(rng, 0.6, 4.5), 0.1, 0.9) + rng.normal(0, 0.2 * size, 3)
            if (nearest := float(geometry.distance(home, places).min())) > max(0.06, 5 * scatter):
                break
        outward = UP if rng.random() < (0.7 if plane == "table" else 0.2) else np.array([-1.0, 0, 0])
        return Rig(
            places,
            places + rng.normal(0, scatter * rng.uniform(0, 0.8), places.shape),
            scatter,
            home,
            nearest * log_uniform(rng, 0.01, 0.3),
            float(rng.choice([1.0, 0.5, 0.0], p=[0.6, 0.15, 0.25])) if count > 1 else 1.0,
            geometry.unit(outward + rng.normal(0, 0.15, 3)) * nearest * rng.uniform(0.2, 0.9),
            geometry.unit(np.array([-1, rng.normal(0, 0.5), rng.uniform(0.1, 1.6)])) * rng.uniform(0.7, 2) * (1 + size),
        )


def _pattern(rng: np.random.Generator, count: int, deep: bool) -> Array:
    """(count, 3) places about 1 apart: a row, a grid, a ring or a heap."""
    index, kind = np.arange(count), rng.choice(["row", "grid", "ring", "heap"], p=[0.3, 0.15, 0.15, 0.4])
    if kind == "heap" or deep:
        places = np.zeros((1, 3))
        while len(places) < count:
            place = rng.normal(0, 0.75 * count**0.5, 3) * (1, 0.7, 0.6 if deep else 0.05)
            places = np.vstack([places, place]) if geometry.distance(place, places).min() > 0.8 else places
        return places
    if kind == "ring" and count > 3:
        flat = np.c_[np.cos(2 * np.pi * index / count), np.sin(2 * np.pi * index / count)] * count / (2 * np.pi)
    else:
        flat = np.column_stack(np.divmod(index, 1 if kind == "row" else max(round(count**0.5), 1))).astype(float)
    return np.c_[flat, np.zeros(count)] + rng.normal(0, rng.uniform(0, 0.15), (count, 3))
