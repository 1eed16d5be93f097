"""What the filter remembers of the hand's motion: its pace, where it came from, and where each reach began.

Most of it is exponential moving averages of the pose. Some forget with time, and so measure velocity. Some forget with
distance moved, and so outlast any pause. Some forget at rest, and so mark the last stop. Time runs at the hand's own
pace, so that a slow joystick and a quick hand look alike.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core import geometry
from ...core.types import Array
from ..task import Task
from .interface import carried_over

SMOOTHING = 6
"""Steps over which velocity is measured: about one period of tremor."""
GAZE_AVERAGES = 2


@dataclass(frozen=True)
class CueConstants:
    """Stored in each model. The first four have a value for each average, and a zero means that it does not forget so.

    Distances are in reach lengths. Times are in the time that one reach length takes at the present pace.
    """

    durations: tuple[float, ...] = (0.05, 0.14, 0.4, 10.0, 30.0, 100.0, 0.0, 0.0)
    """The time over which it forgets."""
    lengths: tuple[float, ...] = (0.0, 0.0, 0.0, 0.1, 0.35, 1.5, 1.5, 3.0)
    """The distance over which it forgets."""
    rests: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.1, 1.5)
    """The time at rest over which it forgets."""
    look_ahead: tuple[float, ...] = (4.0, 2.0, 1.0, 1.0, 0.7, 0.4, 0.7, 0.4)
    """Where the hand will be shortly: this many times its lag ahead."""
    turn_averages: tuple[int, ...] = (1, 4)
    """Those that also give cues of orientation."""
    gaze_steps: tuple[float, ...] = (3.0, 20.0)
    """The time constants of the gaze's averages, in steps."""
    paces: tuple[float, ...] = (0.15, 12.0)
    """The lowest and highest pace, in reach lengths for each reach duration."""
    pace_length: float = 8.0
    """The distance over which the pace is averaged."""
    still: float = 0.1
    """Under this share of its pace, the hand is at rest."""
    retreat: float = 3.0
    """A step away from a target undoes this many steps toward it. The reach starts anew when all are undone."""
    finest_angle: float = 0.002
    """Added to 1 - cos of an angle before its logarithm is taken."""
    jump: float = 0.25
    """A step of this length is a glitch or a re-clutch, which says nothing."""


class Recollection(NamedTuple):
    """The memory after each of T steps. Lengths are in metres, and every part begins with the axes (T, ...)."""

    hand: Array
    """(D,) the position, and then the rotation matrix, if the task has orientation."""
    lags: Array
    """(D, J) to the hand from each of its averages."""
    since_start: Array
    """(K, 3) to the hand from where the reach for each target would have begun."""
    gaze: Array
    """(GAZE_AVERAGES, 7) averages of the eye, the direction and 1, in which a missing sample counts as zeros."""
    pace: Array
    moved: Array
    """Reach lengths; NaN at a jump."""
    passed: Array
    """The step's time at this pace."""


class Memory:
    def __init__(self, constants: CueConstants) -> None:
        self._constants = constants
        spans = np.array([constants.durations, constants.lengths, constants.rests])
        self._rates = (spans > 0) / np.where(spans > 0, spans, 1)
        self._gaze_keep = np.exp(-1 / np.array(constants.gaze_steps))[:, None]
        self._last: Array | None = None
        self._recent: Array | None = None
        self._speeds: Array = np.full(2, 0.1)
        self._lag: Array | float = 0.0
        self._progress: Array | float = 0.0
        self._since_start: Array | float = 0.0
        self._gaze: Array | None = None

    def retarget(self, old: list[int | None]) -> None:
        """The targets are now those with these earlier indices. The reach for a new one, None, starts here."""
        if isinstance(self._progress, np.ndarray) and isinstance(self._since_start, np.ndarray):
            self._progress = carried_over(self._progress, old)
            self._since_start = carried_over(self._since_start, old)

    def advance(self, task: Task, poses: Array, grasps: Array, gaze: Array | None = None) -> Recollection:
        """Takes (T, ..., 7) poses, (..., K, 7) grasps, and (T, ..., 6) eyes and directions, which may be NaN."""
        constants, hand, tick = self._constants, embed(task, poses), task.step / task.duration
        moves = hand - np.concatenate([hand[:1] if self._last is None else self._last, hand[:-1]])
        self._last = hand[-1:]
        moved = geometry.norm(moves[..., :3]) / task.length
        real = moved < constants.jump
        moves *= real[..., None]
        velocity = self._velocity(moves[..., :3])
        speed = geometry.norm(velocity) / (task.length * tick)
        pace = self._pace(speed, tick)
        moving = 1 - 1 / (1 + (speed / (constants.still * pace)) ** 4) if constants.still else np.ones(speed.shape)
        moved, passed = moved * real * moving, pace * tick
        keeps = np.exp(-np.stack([passed, moved, passed * (1 - moving)], -1) @ self._rates)[..., None, :]
        lags = leaky_sums(keeps, keeps * moves[..., None], self._lag)
        self._lag = lags[-1]
        since_start = self._starts(grasps[..., :3] - hand[..., None, :3], moves[..., :3], velocity * moving[..., None])
        return Recollection(
            hand, lags, since_start, self._looks(gaze, moved.shape), pace, np.where(real, moved, np.nan), passed
        )

    def _velocity(self, moves: Array) -> Array:
        """Metres a step."""
        recent = np.zeros((SMOOTHING, *moves.shape[1:])) if self._recent is None else self._recent
        moves = np.concatenate([recent, moves])
        self._recent, path = moves[-SMOOTHING:], np.cumsum(moves, 0)
        return (path[SMOOTHING:] - path[:-SMOOTHING]) / SMOOTHING

    def _pace(self, speed: Array, tick: float) -> Array:
        """The mean speed, weighted by its square, so that drift and pauses do not count."""
        slowest, fastest = self._constants.paces
        weight = np.maximum(speed - slowest / 3, 0) ** 2
        keeps = np.exp(speed * (-tick / self._constants.pace_length))[..., None]
        sums = leaky_sums(keeps, np.stack([weight * speed, weight], -1), self._speeds)
        self._speeds = sums[-1]
        return np.minimum(np.maximum(sums[..., 0] / sums[..., 1], slowest), fastest)

    def _starts(self, ahead: Array, moves: Array, velocity: Array) -> Array:
        """Page's CUSUM of the progress toward each target. Its reach began where that was last zero."""
        moves, far = moves[..., None, :], geometry.norm(ahead)
        away = np.minimum(geometry.dot(ahead, velocity[..., None, :]) / (far + 1e-9), 0)
        gained = geometry.norm(ahead + moves) - far + (self._constants.retreat - 1) * away
        total = self._progress + np.cumsum(gained, 0)
        progress = total - np.minimum.accumulate(np.minimum(total, 0))
        path = np.cumsum(moves, 0)
        steps = np.arange(len(path)).reshape(-1, *[1] * (far.ndim - 1))
        began = np.maximum.accumulate(np.where(progress < 1e-9, steps, -1))[..., None]
        since_start = np.where(began < 0, path + self._since_start, path - np.take_along_axis(path, began, 0))
        self._progress, self._since_start = progress[-1], since_start[-1]
        return since_start

    def _looks(self, gaze: Array | None, shape: tuple[int, ...]) -> Array:
        sums = np.zeros((*shape, GAZE_AVERAGES, 7))
        if gaze is not None:
            seen = np.isfinite(gaze).all(-1, keepdims=True)
            sums += np.concatenate([np.where(seen, gaze, 0), seen], -1)[..., None, :] * (1 - self._gaze_keep)
        if gaze is not None or self._gaze is not None:
            keeps = np.broadcast_to(self._gaze_keep, (len(sums), GAZE_AVERAGES, 1))
            self._gaze = leaky_sums(keeps, sums, 0.0 if self._gaze is None else self._gaze)[-1]
        return sums


def embed(task: Task, poses: Array) -> Array:
    """The position, then the rotation matrix, whose distances are about radians."""
    if not task.oriented:
        return poses[..., :3]
    turn = geometry.matrix(poses[..., 3:]).reshape((*poses.shape[:-1], 9))
    return np.concatenate([poses[..., :3], turn * 0.5**0.5], -1)


def leaky_sums(keeps: Array, terms: Array, before: Array | float) -> Array:
    """y[t] = keeps[t] * y[t - 1] + terms[t], written over `terms`."""
    for keep, term in zip(keeps, terms):
        term += keep * before
        before = term
    return terms
