"""What the remembered motion says about each target, in terms that no shift of the frame, or turn about z, changes.

Most cues are a side or an angle of a triangle: a remembered place, the hand and the target. Logarithms give them heavy
tails. The columns come in three blocks, so that a network can gain the last: position, gaze, and orientation.
"""

from __future__ import annotations

import numpy as np

from ...core import geometry
from ...core.types import Array
from ..task import Task
from .memory import GAZE_AVERAGES, CueConstants, Recollection, embed

FINEST = 0.01
"""Added to a distance, in reach lengths, before its logarithm is taken."""


def describe(task: Task, constants: CueConstants, memory: Recollection, grasps: Array) -> Array:
    """(..., K, F) cues for (..., K, 7) grasps."""
    ahead = embed(task, grasps) - memory.hand[..., None, :]
    columns = _position(task, constants, memory, ahead[..., :3], grasps) + _gaze(memory.gaze, grasps)
    if task.oriented:
        columns += _orientation(ahead[..., 3:], memory.lags[..., 3:, list(constants.turn_averages)])
    cues, at = np.empty((*ahead.shape[:-1], sum(column.shape[-1] for column in columns)), np.float32), 0
    for column in columns:
        cues[..., at : (at := at + column.shape[-1])] = column
    return cues


def _position(task: Task, constants: CueConstants, memory: Recollection, ahead: Array, grasps: Array) -> list[Array]:
    """The last of the remembered places is the start of the reach. Angles are taken in space, and seen from above."""
    lags = np.empty((*ahead.shape, len(constants.durations) + 1), np.float32)
    lags[..., :-1], lags[..., -1] = memory.lags[..., None, :3, :] / task.length, memory.since_start / task.length
    ahead = (ahead[..., None] / task.length).astype(np.float32)
    far2, lag2, dot = (_in_space_and_from_above(product) for product in (ahead * ahead, lags * lags, ahead * lags))
    far, lag, was = np.sqrt(far2), np.sqrt(lag2), np.sqrt(np.abs(far2 + 2 * dot + lag2))
    heading = 1 + constants.finest_angle - dot / (far * (lag + 2e-4) + 1e-9)
    bearing = 1 + constants.finest_angle - (dot + lag2) / (was * (lag + 2e-4) + 1e-9)
    look_ahead = np.array([*constants.look_ahead, 0.4], np.float32)
    soon = np.sqrt(np.abs(far2[0] - 2 * look_ahead * dot[0] + look_ahead**2 * lag2[0]))
    sides = np.concatenate([soon, was[0, ..., 3:], *far], -1) + FINEST
    own = np.log(np.maximum(np.concatenate([*heading, *bearing, sides], -1), 1e-4))
    apart = geometry.distance(grasps[..., None, :], grasps[..., None, :, :]) / task.length
    return [
        *_with_rank(own),
        np.log(lag[0] + 0.003),
        lags[..., 2, :] / (lag[0] + 0.01),
        np.arcsinh(10 * ahead[..., 2, :]),
        np.log(np.where(apart > 0, apart, 2).min(-1, keepdims=True) + FINEST),
        np.log(memory.pace)[..., None, None],
        np.log([task.length]),
    ]


def _in_space_and_from_above(products: Array) -> Array:
    """(..., 3, J) to (2, ..., J): the sums over x, y and z, and over x and y."""
    flat = products[..., 0, :] + products[..., 1, :]
    return np.stack([flat + products[..., 2, :], flat])


def _gaze(sums: Array, grasps: Array) -> list[Array]:
    """The angle between the gaze and each target. All fade to zero when the gaze is lost."""
    seen = sums[..., None, :, 6]
    if not seen.any():
        return [np.zeros(3 * GAZE_AVERAGES)]
    toward = grasps[..., None, :3] - (sums[..., :3] / (sums[..., 6:] + 1e-12))[..., None, :, :]
    looks = sums[..., None, :, 3:6]
    cosine = geometry.dot(toward, looks) / (geometry.norm(toward) * geometry.norm(looks) + 1e-12)
    return [seen * cue for cue in (*_with_rank(np.log(1.0002 - cosine) + 5), 1)]


def _orientation(ahead: Array, lags: Array) -> list[Array]:
    turn2, turned2 = np.add.reduce(ahead * ahead, -1, keepdims=True), np.add.reduce(lags * lags, -2, keepdims=True)
    along = ahead @ lags
    sides = [np.sqrt(turn2), np.sqrt(np.abs(turn2 + 2 * along + turned2))]
    return _with_rank(np.log(np.concatenate([*sides, 1 - along / (np.sqrt(turn2 * turned2) + 1e-3)], -1) + FINEST))


def _with_rank(own: Array) -> list[Array]:
    """Cues that are small for a likely target, and how far each target is behind the best in them."""
    return [own, own - own.min(-2, keepdims=True)]
