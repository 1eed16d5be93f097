"""Trajectory parts of a demonstration: their keyframes, and what stays steady along them."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from ...core import geometry
from ...core.gripper import changes
from ...core.types import Array
from ..options import LearnOptions

STEADY_ANGLE = np.radians(12)
STEADY_METRES = 0.015


def simplify(poses: Array, gripper: Array, options: LearnOptions) -> list[int]:
    """The rows whose straight connections keep every pose within tolerance (Douglas-Peucker), and the rows at
    which the gripper's settled opening changes."""
    keep = {0, len(poses) - 1, *changes(gripper)}
    ends = sorted(keep)
    spans = list(itertools.pairwise(ends))
    while spans:
        first, last = spans.pop()
        error = straying(poses[first : last + 1], options)
        if error.max() > 1:
            keep.add(worst := first + int(error.argmax()))
            spans += [(first, worst), (worst, last)]
    return sorted(keep)


def straying(poses: Array, options: LearnOptions) -> Array:
    """In tolerances, how far each pose is from the straight way between the first and the last."""
    scales = np.repeat([options.position_tolerance, options.angle_tolerance * 2**0.5], [3, 9])
    points = np.hstack([poses[:, :3], geometry.matrix(poses[:, 3:]).reshape(-1, 9)]) / scales
    chord = points[-1] - points[0]
    line = geometry.blend(poses[0], poses[-1], np.clip((points - points[0]) @ chord / max(chord @ chord, 1e-12), 0, 1))
    return np.maximum(
        geometry.distance(poses, line) / options.position_tolerance,
        geometry.angle(poses, line) / options.angle_tolerance,
    )


def steady_constraints(parts: Sequence[Array]) -> list[str]:
    """What holds over the same trajectory part of all demonstrations, each (N, 7) in the fixed frame."""
    poses = np.concatenate(parts)
    found = [
        f"{axis} stays at {values.mean():.3f} m, within {spread * 1000:.0f} mm"
        for axis, values in zip("xyz", poses.T)
        if (spread := np.abs(values - values.mean()).max()) < STEADY_METRES
    ]
    if (turn := np.percentile(geometry.angle(poses, geometry.mean(poses)), 99)) < STEADY_ANGLE:
        return [*found, f"the tool's orientation stays the same, within {np.degrees(turn):.0f} degrees"]
    # The tool axis that the rotations keep best is the first singular vector of their mean.
    rotations = geometry.matrix(poses[:, 3:])
    left, _, right = np.linalg.svd(rotations.mean(0))
    world, tool = np.array([left[:, 0], right[0]]) * np.sign(left[np.abs(left[:, 0]).argmax(), 0])
    if (lean := np.percentile(np.arccos(np.minimum(rotations @ tool @ world, 1)), 99)) < STEADY_ANGLE:
        direction = "upright" if world[2] > np.cos(STEADY_ANGLE) else f"along {_vector(world)}"
        found.append(f"the tool's axis {_vector(tool)} stays {direction}, within {np.degrees(lean):.0f} degrees")
    return found


def _vector(values: Array) -> str:
    return "(" + ", ".join(f"{value + 0:.2f}" for value in values.round(2)) + ")"
