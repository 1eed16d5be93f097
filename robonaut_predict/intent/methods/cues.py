"""What the hand's recent motion says about each target, in terms that no move or turn of the frame changes.

The memory is six exponential moving averages of the pose. Three forget mostly with time, and so measure velocity.
Three forget with distance moved, and so remember where the motion came from. Every cue is a side or an angle of the
triangle of average, hand and target. Only the hand has memory, so targets can move, come and go. Logarithms give the
cues heavy tails.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...core import geometry
from ...core.types import Array
from ..task import Task


@dataclass(frozen=True)
class CueConstants:
    """Stored in each model. The first three have a value for each average."""

    durations: tuple[float, ...] = (0.012, 0.04, 0.12, 1.0, 1.5, 2.0)
    """Its time constant, in reach durations."""
    lengths: tuple[float, ...] = (0.0, 0.0, 0.0, 0.1, 0.35, 1.5)
    """The distance over which it forgets, in reach lengths; zero for one that forgets with time alone."""
    look_ahead: tuple[float, ...] = (6.0, 3.0, 1.0, 1.0, 0.7, 0.4)
    """Where the hand will be shortly: this many times its lag ahead."""
    turn_averages: tuple[int, ...] = (1, 4)
    """Those that also give cues of orientation."""
    jump: float = 0.25
    """A step of this many reach lengths is a glitch or a re-clutch, which says nothing."""


class Cues:
    def __init__(self, task: Task, constants: CueConstants) -> None:
        self._task, self._constants = task, constants
        self._decay = 1 / np.array(constants.durations) * (task.step / task.duration)
        self._per_length = np.array([length and 1 / length for length in constants.lengths])
        self._look_ahead = np.array(constants.look_ahead)
        self._last: Array | None = None
        self._lag: Array | float = 0.0

    def advance(self, poses: Array, grasps: Array) -> tuple[Array, Array]:
        """(T, ..., 7) poses and (..., K, 7) grasps to (T, ..., K, F) cues and (T, ...) reach lengths moved,
        which is NaN at a jump."""
        hand, lags, moved = self.average(poses)
        return self.describe(hand, lags, grasps), moved

    def average(self, poses: Array) -> tuple[Array, Array, Array]:
        """The hand (T, ..., D), the vectors to it from its averages (T, ..., D, J), and how far it moved."""
        hand = self._embed(poses)
        last = hand[:1] if self._last is None else self._last
        moves = hand - np.concatenate([last, hand[:-1]])
        moved = geometry.norm(moves[..., :3])
        real = moved < self._constants.jump
        moves, moved = moves * real[..., None], np.where(real, moved, np.nan)
        keeps = np.exp(-self._decay - np.fmax(moved, 0)[..., None] * self._per_length)[..., None, :]
        lags = keeps * moves[..., None]
        lag = self._lag
        for keep, new in zip(keeps, lags):
            new += keep * lag
            lag = new
        self._last, self._lag = hand[-1:], lag
        return hand, lags, moved

    def describe(self, hand: Array, lags: Array, grasps: Array) -> Array:
        ahead = self._embed(grasps) - hand[..., None, :]
        far2, lag2, dot = _squares(ahead[..., :3], lags[..., :3, :])
        far, lag = np.sqrt(far2), np.sqrt(lag2)
        was = np.sqrt(np.abs(far2 + 2 * dot + lag2))
        soon = np.sqrt(np.abs(far2 - 2 * self._look_ahead * dot + self._look_ahead**2 * lag2))
        heading = 1 - dot / (far * lag + 2e-4 * far + 1e-9)
        bearing = 1 - (dot + lag2) / (was * lag + 2e-4 * was + 1e-9)
        parts = [heading, bearing, soon, was[..., 3:], far]
        if self._task.oriented:
            turn2, turned2, along = _squares(ahead[..., 3:], lags[..., 3:, list(self._constants.turn_averages)])
            parts += [
                np.sqrt(turn2),
                np.sqrt(np.abs(turn2 + 2 * along + turned2)),
                1 - along / (np.sqrt(turn2 * turned2) + 1e-3),
            ]
        own = np.log(np.concatenate(parts, -1) + 0.01)
        count, averages = own.shape[-1], lag.shape[-1]
        cues = np.empty((*own.shape[:-1], 2 * count + averages), np.float32)
        cues[..., :count] = own
        cues[..., count:-averages] = own - own.min(-2, keepdims=True)  # behind the best target
        cues[..., -averages:] = np.log(lag + 0.003)
        return cues

    def _embed(self, poses: Array) -> Array:
        """Position in reach lengths, then the rotation matrix, whose distances are about radians."""
        position = poses[..., :3] / self._task.length
        if not self._task.oriented:
            return position
        turn = geometry.matrix(poses[..., 3:]).reshape((*poses.shape[:-1], 9))
        return np.concatenate([position, turn * 0.5**0.5], -1)


def _squares(ahead: Array, lags: Array) -> tuple[Array, Array, Array]:
    return (
        np.add.reduce(ahead * ahead, -1, keepdims=True),
        np.add.reduce(lags * lags, -2, keepdims=True),
        ahead @ lags,
    )
