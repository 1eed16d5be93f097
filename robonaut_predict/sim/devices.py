"""How people move the hand with different devices: as a sum of strokes, each aimed at what is left of the way."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..core import geometry
from ..core.types import Array, TextEnum
from .operator import RATE
from .rigs import UP, log_uniform


class Device(TextEnum):
    HAND = "hand"
    """A tracked hand or a haptic arm: a few smooth strokes that overlap."""
    CLUTCH = "clutch"
    """The same with a small workspace or a delay: short strokes, and waits between."""
    JOYSTICK = "joystick"
    """Rate control on all axes, or in the plane and in height by turns."""
    ONE_AXIS = "one axis"


SHARES = {Device.HAND: 0.45, Device.CLUTCH: 0.12, Device.JOYSTICK: 0.2, Device.ONE_AXIS: 0.23}


@dataclass(frozen=True, eq=False)
class Style:
    """One operator on one device."""

    device: Device
    speed: float
    """Metres a second, over a stroke of 0.3 m."""
    longest: float
    """Metres in one stroke."""
    gain: float
    """The share of what is left that a stroke covers."""
    aim: float
    """A stroke's error, as a share of its length."""
    arc: Array
    """(3,) its habitual bulge, as a share of its length."""
    wait: float
    """The usual seconds between strokes. Below zero, the share by which they overlap."""
    hesitates: float
    """How often a long pause follows a stroke."""
    slips: float
    """How often a stroke goes astray, as a beginner's do."""
    lines_up: float
    """How often a reach goes by way of a point above or before the target."""
    dwell: float
    """The usual seconds at a target before the grasp. Zero for a touch."""
    axes: Array
    """(3, 3) the device's axes, as rows."""
    groups: Array
    """(G, 3) the axes that can move together, each group weighted by how soon this operator takes it."""
    tremor: float

    @staticmethod
    def draw(rng: np.random.Generator, device: Device | None = None) -> Style:
        device = device or list(SHARES)[rng.choice(len(SHARES), p=list(SHARES.values()))]
        hand, rate = device == Device.HAND, device in (Device.JOYSTICK, Device.ONE_AXIS)
        groups = np.eye(3) if device == Device.ONE_AXIS else np.ones((1, 3))
        if rate and rng.random() < (0.35 if device == Device.ONE_AXIS else 0.6):
            groups = np.vstack([groups, [[1, 1, 0], [0, 0, 1]]])
        return Style(
            device,
            log_uniform(rng, 0.04, 0.4) if rate else log_uniform(rng, 0.1, 0.8 if hand else 0.5),
            log_uniform(rng, 0.06, 0.3) if device == Device.CLUTCH else np.inf,
            rng.uniform(0.88, 1.02) if hand else rng.uniform(0.5, 1.0),
            rng.uniform(0.03, 0.12) if hand else rng.uniform(0.06, 0.22),
            (UP * rng.uniform(0, 0.3) * (rng.random() < 0.5) + rng.normal(0, 0.05, 3)) * (not rate),
            rng.uniform(-0.55, -0.05) if hand or rng.random() < 0.25 else log_uniform(rng, 0.1, 1.5),
            rng.uniform(0, 0.03 if hand else 0.15),
            rng.uniform(0, 0.03) if hand else 0.4 * rng.random() ** 2.5,
            rng.random() * (rng.random() < (0.35 if hand else 0.6)),
            0.0 if hand and rng.random() < 0.3 else log_uniform(rng, 0.15, 0.8 if hand else 3),
            geometry.matrix(geometry.from_rotation_vector(UP * rng.normal(0, 0.6) * (rng.random() < 0.4))),
            groups * np.exp(rng.normal(0, 0.8, (len(groups), 1))),
            log_uniform(rng, 2e-5, 1e-4 if rate else 8e-4),
        )


class Motion:
    """A hand's path, built stroke by stroke. `now` is the sample at which all strokes so far have ended."""

    def __init__(self, style: Style, start: Array, rng: np.random.Generator) -> None:
        self.here, self.now = start, 1
        self._style, self._rng, self._next = style, rng, 1
        self._strokes = [(0, start[None])]

    def rest(self, seconds: float) -> None:
        self._next = self.now = max(self.now, self._next) + round(seconds * RATE)

    def go(self, goal: Array, within: float, share: float = 1.0) -> None:
        """Moves until the hand is `within` so many metres of the goal, or `share` of the way is done."""
        style, rng = self._style, self._rng
        spare = (1 - share) * float(geometry.distance(self.here, goal))
        while (left := float(geometry.distance(self.here, goal))) > max(within, spare + 0.003):
            move = self._aim(goal - self.here)
            move *= min(1.0, min(style.longest, 1.3 * left - 1.25 * spare) / (float(geometry.norm(move)) + 1e-9))
            if rng.random() < style.slips:
                move = self._aim(rng.normal(0, min(0.02 + 0.3 * left, 0.07), 3))
            self._stroke(move)

    def positions(self) -> Array:
        """(now, 3), with drift and tremor."""
        moves = np.zeros((self.now, 3))
        for first, steps in self._strokes:
            moves[first : first + len(steps)] += steps
        rng, tremor, t = self._rng, self._style.tremor, np.arange(self.now)[:, None] * 2 * np.pi / RATE
        drift = rng.uniform(0, 0.004) * (rng.random() < 0.5)
        waves = [(tremor, 7, 11), (drift, 0.05, 0.5), (2 * tremor, 0.5, 2)]
        shake = sum(size * np.sin(rng.uniform(low, high, 3) * t + rng.uniform(0, 7, 3)) for size, low, high in waves)
        return np.cumsum(moves, 0) + shake + rng.normal(0, tremor / 4, moves.shape)

    def _aim(self, way: Array) -> Array:
        style, rng = self._style, self._rng
        parts = (style.groups > 0) * (style.axes @ way)
        odds = np.cumsum(geometry.norm(parts) ** 1.5 * style.groups.max(1))
        part = parts[np.searchsorted(odds, rng.random() * odds[-1])]
        if style.device == Device.JOYSTICK:  # the axes get uneven attention
            heading = geometry.unit(
                np.sign(part) * np.abs(part) ** rng.uniform(0.5, 1.5) * np.exp(rng.normal(0, 0.5, 3))
            )
            part = heading * (heading @ part)
        error = rng.standard_t(5, 3) * 0.85 * style.aim * geometry.norm(part) * (part != 0)
        return (part * rng.uniform(max(2 * style.gain - 1.04, 0.15), 1.04) + error) @ style.axes

    def _stroke(self, move: Array) -> None:
        style, rng, length = self._style, self._rng, float(geometry.norm(move))
        speed = style.speed * np.exp(rng.normal(0, 0.2))
        if style.device in (Device.HAND, Device.CLUTCH):
            t = np.linspace(0, 1, 4 + int(RATE * 0.3 / speed * (length / 0.3) ** 0.4)) ** rng.uniform(0.75, 1.1)
            done = t**3 * (10 - 15 * t + 6 * t * t)  # minimum jerk
            bulge = np.sin(np.pi * done ** rng.uniform(0.7, 1.2))[:, None] * length
            steps = np.diff(done[:, None] * move + bulge * (style.arc + rng.normal(0, 0.6 * style.aim, 3)), axis=0)
        else:
            t = np.arange(1.0, 3 + int(RATE * (0.15 + length / speed)))
            ramp = np.minimum(np.minimum(t, t[::-1]), rng.uniform(2, 15))
            steps = (ramp / ramp.sum())[:, None] * move
        self._strokes.append((self._next, steps))
        self.here, self.now = self.here + move, max(self.now, self._next + len(steps))
        gap = style.wait * (len(steps) if style.wait < 0 else RATE * np.exp(rng.normal(0, 0.7)))
        pause = RATE * log_uniform(rng, 1, 12) if rng.random() < style.hesitates else 0
        self._next += len(steps) + int(gap + pause)
