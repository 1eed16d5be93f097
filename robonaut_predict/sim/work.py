"""Uncut work on any rig with any device: reaches, and the resting, wandering, fumbling and looking around them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from ..core import geometry
from ..core.types import Array
from ..intent.data.trials import Track
from ..intent.training.augmentation import EITHER, NOT_REACHING
from .devices import Motion, Style
from .operator import RATE
from .rigs import Rig, log_uniform

WANDERS, CHANGES_MIND, FUMBLES = 0.12, 0.05, 0.06
"""How often each comes with a reach."""


class Reach(NamedTuple):
    target: int
    start: int
    grasp: int
    """Both are samples."""


class Work(NamedTuple):
    track: Track
    truth: Array
    """For each sample, the index of the target that the operator means, NOT_REACHING or EITHER."""
    reaches: list[Reach]


def simulate_work(
    rig: Rig, style: Style, order: Iterable[int], rng: np.random.Generator, at: int = -1, gaze: bool = False
) -> Work:
    """Reaches for the targets in `order`, from home or from the target `at`, and goes home at the end."""

    def home() -> Array:
        return rig.home + rng.normal(0, rig.home_scatter, 3)

    def grip(target: int) -> Array:
        return rig.grips[target] + rng.normal(0, rig.scatter, 3)

    def mean(truth: int) -> None:
        meant.extend([truth] * (motion.now - len(meant)))

    def withdraw() -> None:
        if rng.random() < style.lines_up:
            motion.go(motion.here + rig.approach, 0.4 * standoff)
        motion.go(home(), max(rig.home_scatter, 0.01))

    def free(place: Array) -> bool:
        return bool(geometry.distance(place, rig.places).min() > clear)

    motion, meant, reaches = Motion(style, home() if at < 0 else grip(at), rng), list[int](), list[Reach]()
    standoff, clear = float(geometry.norm(rig.approach)), 0.6 * geometry.distance(rig.home, rig.places).min()
    patience, swing = log_uniform(rng, 0.1, 3), rng.uniform(0, 4) * rig.scatter
    for target in order:
        motion.rest(rng.uniform(0, 0.4))
        mean(EITHER if reaches else NOT_REACHING)
        if at == target or (at >= 0 and rng.random() < rig.returns):
            withdraw()
            motion.rest(patience * rng.exponential())
        for _ in range(rng.integers(1, 4) * (rng.random() < WANDERS)):
            if free(spot := rig.home + rng.normal(0, 1.2 * clear, 3)):
                motion.go(spot, 0.2 * clear)
                motion.rest(patience * rng.exponential())
        mean(NOT_REACHING)
        if rng.random() < CHANGES_MIND and (other := int(rng.integers(len(rig.places)))) not in (target, at):
            motion.go(grip(other), rig.scatter, rng.uniform(0.3, 0.8))
            mean(other)
        start, goal = motion.now, grip(target)
        if rng.random() < style.lines_up:
            motion.go(goal + rig.approach * rng.uniform(0.6, 1.3), 0.25 * standoff)
        if not style.dwell:  # a quick touch swings through its target
            goal = goal + np.nan_to_num(geometry.unit(goal - motion.here)) * rng.uniform(-0.3, 1) * swing
        motion.go(goal, max(rig.scatter * (1 if style.dwell else 2.5), 0.004))
        if rng.random() < FUMBLES:
            motion.go(goal + 0.4 * rig.approach + rng.normal(0, 2 * rig.scatter, 3), 0.2 * standoff)
            motion.go(grip(target), max(rig.scatter, 0.004))
        motion.rest(style.dwell * np.exp(rng.normal(0, 0.5)))
        mean(at := target)
        reaches.append(Reach(target, start, motion.now - 1))
    withdraw()
    motion.rest(patience * rng.exponential())
    mean(NOT_REACHING)

    positions, truth = motion.positions(), np.array(meant)
    for reach in reaches:  # whether the hand is still arriving or has begun to leave cannot be told
        near = geometry.distance(positions[reach.grasp + 1 :], positions[reach.grasp]) < 0.25 * clear
        truth[reach.grasp + 1 :][np.logical_and.accumulate(near)] = EITHER
    poses = np.c_[positions, np.full((len(positions), 4), np.nan)]
    rays = _gaze(rig, positions, np.array(meant), rng) if gaze else None
    return Work(Track(np.arange(len(poses)) / RATE, poses, gaze=rays), truth, reaches)


def _gaze(rig: Rig, hand: Array, meant: Array, rng: np.random.Generator) -> Array:
    """Fixations on the goal, the hand and elsewhere, through a tracker that is ill calibrated and drops out."""
    attends, lead, points = rng.uniform(0.4, 0.97), int(RATE * rng.uniform(-0.15, 0.4)), hand.copy()
    seen, loses, t = np.ones(len(hand), bool), rng.uniform(0, 0.15), 0
    meant = meant.take(np.arange(len(hand)) + lead, mode="clip")
    changes = np.append(np.flatnonzero(np.diff(meant)) + 1, len(hand))
    while t < len(hand):
        end = min(t + int(RATE * rng.uniform(0.2, 1.0)), changes[np.searchsorted(changes, t, "right")])
        if meant[t] >= 0 and rng.random() < attends:
            points[t:end] = rig.grips[meant[t]] + rng.normal(0, rig.scatter, 3)
        elif rng.random() < 0.4:
            points[t:end] = rig.places[rng.integers(len(rig.places))] + rng.normal(0, rng.choice([0.01, 0.2]), 3)
        seen[t:end], t = rng.random() > loses, end
    ahead, rays = geometry.unit(-rig.eye), geometry.unit(points - rig.eye)
    head = rng.random() < 0.2
    keep, wrong = (0.93, 0.25) if head else (0.4, rng.uniform(0, 0.18))
    rays = lfilter([1 - keep], [1, -keep], rays - ahead, 0) * np.exp(rng.normal(-0.3 * head, wrong, 3))
    rays += ahead + rng.normal(0, wrong / 5, 3) + rng.normal(0, rng.uniform(0.002, 0.015), rays.shape)
    return np.where(seen[:, None], np.c_[np.tile(rig.eye, (len(rays), 1)), geometry.unit(rays)], np.nan)
