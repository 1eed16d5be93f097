"""The calibration of the gaze, from where people look when they arrive at a target."""

from __future__ import annotations

import numpy as np

from ..core import geometry
from ..core.types import Array

LAST_SHARE = 0.3
"""Of a reach, during which the operator is taken to look at its target."""
MAX_ERROR = 0.35
"""Radians. A gaze that is farther off was at something else."""
PRIOR = 0.05
"""The weight of the calibration so far, against that of one sighting."""


def sighting(gaze: Array, place: Array) -> Array:
    """(N, 6) with N at most 1: the measured and the true direction to `place`, from one reach's (T, 6) gaze."""
    last = gaze[int(len(gaze) * (1 - LAST_SHARE)) :]
    if not len(last := last[np.isfinite(last).all(1)]):
        return np.empty((0, 6))
    eye, measured = np.split(np.median(last, 0), 2)
    pair = geometry.unit(np.array([measured, place[:3] - eye]))
    return pair.reshape(1, 6)[: int(geometry.distance(*pair) < MAX_ERROR)]


def fit_gaze_map(sightings: Array, before: Array) -> Array:
    """The (3, 3) map from measured to true directions: ridge regression toward the map `before`."""
    measured, true = sightings[:, :3], sightings[:, 3:]
    return np.linalg.solve(measured.T @ measured + PRIOR * np.eye(3), measured.T @ true + PRIOR * before)
