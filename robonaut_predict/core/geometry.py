"""Poses as (..., 7) arrays: x, y, z, qx, qy, qz, qw. A NaN quaternion means "no orientation".

NumPy only: importing SciPy's rotations would double a node's start-up time.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from .types import Array

IDENTITY = np.array([0.0, 0, 0, 0, 0, 0, 1])
HIDDEN = "poses exactly at the origin, as of a hidden marker"
_CONJUGATE = np.array([-1.0, -1, -1, 1])

# Hamilton's product and the rotation matrix are both bilinear: each is one product with a table.
_PRODUCT = np.zeros((4, 4, 4))
for _i in range(4):
    _PRODUCT[3, _i, _i] = _PRODUCT[_i, 3, _i] = 1
for _i, _j, _k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
    _PRODUCT[_i, _i, 3], _PRODUCT[_i, _j, _k], _PRODUCT[_j, _i, _k] = -1, 1, -1
_MATRIX = np.einsum("acm,mbr,b->abrc", _PRODUCT, _PRODUCT, _CONJUGATE)[..., :3, :3].reshape(16, 9)


def _outer(a: Array, b: Array) -> Array:
    pairs = a[..., :, None] * b[..., None, :]
    return pairs.reshape((*pairs.shape[:-2], 16))


def dot(a: Array, b: Array) -> Array:
    """Along the last axis. NumPy's sum is slow on a short one."""
    return np.einsum("...i,...i->...", a, b)


def norm(vectors: Array) -> Array:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Array) -> Array:
    """Scaled to length 1; NaN where the length is 0."""
    length = norm(vectors)[..., None]
    return vectors / np.where(length > 1e-9, length, np.nan)


def multiply(a: Array, b: Array) -> Array:
    return _outer(a, b) @ _PRODUCT.reshape(16, 4)


def matrix(quaternions: Array) -> Array:
    return (_outer(quaternions, quaternions) @ _MATRIX).reshape((*quaternions.shape[:-1], 3, 3))


def oriented(poses: Array) -> Array:
    """The poses, with the identity where they have no orientation."""
    return np.where(np.isnan(poses) & (np.arange(7) > 2), IDENTITY, poses)


def compose(a: Array, b: Array) -> Array:
    """`b`, which is given in the frame `a`, in the frame that `a` is given in."""
    position = a[..., :3] + (matrix(a[..., 3:]) @ b[..., :3, None])[..., 0]
    return np.concatenate([position, multiply(a[..., 3:], b[..., 3:])], -1)


def invert(poses: Array) -> Array:
    back = poses[..., 3:] * _CONJUGATE
    return np.concatenate([-(matrix(back) @ poses[..., :3, None])[..., 0], back], -1)


def distance(a: Array, b: Array) -> Array:
    return norm(a[..., :3] - b[..., :3])


def angle(a: Array, b: Array) -> Array:
    """The turn between two poses, 0 to pi."""
    cosine = np.abs(dot(a[..., 3:], b[..., 3:]))
    return 2 * np.arccos(np.minimum(cosine, 1))


def separation(a: Sequence[float] | Array, b: Sequence[float] | Array) -> tuple[float, float]:
    """The distance and the angle between two single poses, several times faster than `distance` and `angle`."""
    a, b = a.tolist() if isinstance(a, np.ndarray) else a, b.tolist() if isinstance(b, np.ndarray) else b
    chord = min(math.dist(a[3:], b[3:]), math.hypot(a[3] + b[3], a[4] + b[4], a[5] + b[5], a[6] + b[6]))
    return math.dist(a[:3], b[:3]), 4 * math.asin(min(chord / 2, 1))


def within(a: Sequence[float] | Array, b: Sequence[float] | Array, metres: float, radians: float) -> bool:
    apart, turned = separation(a, b)
    return apart <= metres and turned <= radians


def placeholders(poses: Array, before: Array | None = None) -> Array:
    """Which of (N, 7) poses are exactly at the origin, after one that was far from it. Trackers send those for a
    hidden marker. `before` is the last real pose before them, if there was one."""
    zero = np.asarray(~poses[:, :3].any(1))
    if not zero.any():
        return zero
    far = np.append(before is not None and norm(before[:3]) > 0.05, norm(poses[:, :3]) > 0.05)
    return zero & far[np.maximum.accumulate(np.where(zero, 0, np.arange(len(poses)) + 1))]


def blend(a: Array, b: Array, share: Array | float) -> Array:
    """From `a` at share 0 to `b` at share 1, on a straight line and by the shorter turn."""
    share = np.asarray(share)[..., None]
    cosine = dot(a[..., 3:], b[..., 3:])[..., None]
    half = np.arccos(np.minimum(np.abs(cosine), 1 - 1e-15))
    turned = np.sin((1 - share) * half) * a[..., 3:] + np.copysign(1, cosine) * np.sin(share * half) * b[..., 3:]
    return np.concatenate([a[..., :3] + share * (b[..., :3] - a[..., :3]), turned / np.sin(half)], -1)


def mean(poses: Array) -> Array:
    """The mean of (N, 7) poses; the quaternions' signs do not matter."""
    known = poses[~np.isnan(poses[:, 3]), 3:]
    turn = np.linalg.eigh(known.T @ known)[1][:, -1] if len(known) else np.full(4, np.nan)
    return np.concatenate([poses[:, :3].mean(0), turn * np.copysign(1, turn[3])])


def euler(quaternions: Array) -> Array:
    """Roll, pitch and yaw about the fixed axes."""
    m = matrix(quaternions)
    roll, yaw = np.arctan2(m[..., 2, 1], m[..., 2, 2]), np.arctan2(m[..., 1, 0], m[..., 0, 0])
    pitch = np.arcsin(np.clip(-m[..., 2, 0], -1, 1))
    return np.stack([roll, pitch, yaw], -1)


def heading_change(start: Array, end: Array) -> Array:
    """The turn about the fixed z axis from one quaternion to another, -pi to pi."""
    turn = multiply(end, start * _CONJUGATE)
    return (2 * np.arctan2(turn[..., 2], turn[..., 3]) + np.pi) % (2 * np.pi) - np.pi


def from_rotation_vector(vectors: Array) -> Array:
    half = norm(vectors)[..., None] / 2
    return np.concatenate([vectors / 2 * np.sinc(half / np.pi), np.cos(half)], -1)


def make_pose(position: Array | tuple[float, ...], rotation_vector: Array | tuple[float, ...] = (0, 0, 0)) -> Array:
    return np.concatenate([np.asarray(position, float), from_rotation_vector(np.asarray(rotation_vector, float))], -1)


def tracked(poses: Array) -> Array:
    """Which rows have a position. A tracker that has lost its marker reports NaN or the origin."""
    return np.isfinite(poses[:, :3]).all(1) & poses[:, :3].any(1)
