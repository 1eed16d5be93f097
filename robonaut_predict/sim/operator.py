"""A simulated tele-operator: rate-limited, moving in bumps with waits between, shaky, and unlike the next one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core import geometry
from ..core.targets import Target
from ..core.types import Array
from ..intent.data.trials import NO_REACH, Track, Trial

RATE = 50.0
HOME = geometry.make_pose((0.15, 0, 0.1), (0, 0, 0))
HANDRAILS = [
    Target("horizontal", geometry.make_pose((0.65, -0.09, 0.35), (0, 0, -0.5))),
    Target("vertical", geometry.make_pose((0.65, 0.09, 0.35), (0.9, 0, 0.5))),
]
"""The paper's task: two handrails on a wall, told apart by y and by the wrist."""


@dataclass(frozen=True, eq=False)
class Operator:
    speed: float
    """The rate limit, in metres a second."""
    bump: float
    """The share of the remaining way that one movement covers."""
    wait: float
    """Seconds spent after a movement, waiting for the delayed picture."""
    aim: float
    """A movement's error, as a share of the remaining way."""
    tremor: float
    wrist: float
    """Above 1 the wrist turns late, below 1 early."""
    bias: Array
    """(3,) a habitual sideways pull."""

    @staticmethod
    def draw(rng: np.random.Generator, delayed: bool = True) -> Operator:
        """Without a delay, people move faster and in fewer bumps."""
        return Operator(
            rng.uniform(0.07, 0.13) * (1 if delayed else 2.5),
            rng.uniform(0.35, 0.6) + 0.25 * (not delayed),
            rng.uniform(0.4, 1.1) * (1 if delayed else 0.2),
            rng.uniform(0.07, 0.14),
            rng.uniform(0.0003, 0.001),
            float(np.exp(rng.normal(0.3, 0.4))),
            rng.normal(0, 0.07, 3),
        )

    def rest(self, pose: Array, seconds: float, rng: np.random.Generator) -> Array:
        """(N, 7) poses that drift, and end where they began."""
        share = np.linspace(0, 1, max(2, int(seconds * RATE)))[:, None]
        drift = np.sin(np.pi * share * rng.integers(1, 3, 3)) * rng.normal(0, 0.002 * min(seconds, 1), 3)
        return np.hstack([pose[:3] + drift, np.tile(pose[3:], (len(share), 1))])

    def move(self, start: Array, goal: Array, rng: np.random.Generator, give_up: float = 1.0) -> Array:
        """(N, 7) poses toward the goal, until the share `give_up` of the way is done."""
        parts, whole = [start[None]], max(float(geometry.distance(start, goal)), 1e-6)
        while (left := float(geometry.distance(here := parts[-1][-1], goal))) > max(0.008, (1 - give_up) * whole):
            share = rng.uniform(0.95, 1.2) if left < 0.06 else float(np.clip(rng.normal(self.bump, 0.1), 0.2, 1.1))
            share = min(share, 1.05 - (1 - give_up) * whole / left) if give_up < 1 else share
            end = geometry.blend(here, goal, share)
            end[:3] += left * share * (rng.normal(0, self.aim, 3) + self.bias)
            done = float(np.clip(1 - geometry.distance(end, goal) / whole, 0, 1))
            end[3:] = geometry.multiply(
                geometry.blend(start, goal, done**self.wrist)[3:],
                geometry.from_rotation_vector(rng.normal(0, 0.04 + 0.12 * (1 - done), 3)),
            )
            t = np.linspace(0, 1, int(RATE * (0.3 + 1.5 * geometry.distance(here, end) / self.speed)))[1:]
            parts += [
                geometry.blend(here, end, t * t * (3 - 2 * t)),
                self.rest(end, self.wait * rng.uniform(0.4, 1.3), rng),
            ]
        return np.concatenate(parts)

    def track(self, poses: Array, rng: np.random.Generator) -> Track:
        """The poses as a device would report them."""
        times = np.arange(len(poses)) / RATE
        shake = np.sin(2 * np.pi * rng.uniform(7, 11, 3) * times[:, None] + rng.uniform(0, 7, 3)) * self.tremor
        return Track(times, np.hstack([poses[:, :3] + shake + rng.normal(0, 1e-4, shake.shape), poses[:, 3:]]))


def near(pose: Array, metres: float, rng: np.random.Generator) -> Array:
    return geometry.compose(pose, geometry.make_pose(rng.normal(0, metres, 3), rng.normal(0, 3 * metres, 3)))


def simulate_reaches(
    operators: int,
    each: int,
    seed: int,
    targets: Sequence[Target] = HANDRAILS,
    home: Array = HOME,
    delayed: bool = True,
) -> list[Trial]:
    """`each` reaches for each target by each operator."""
    rng = np.random.default_rng(seed)
    trials: list[Trial] = []
    for number in range(operators):
        operator = Operator.draw(rng, delayed)
        for target in [*targets] * each:
            start = near(home, 0.03, rng)
            poses = np.concatenate(
                [
                    operator.rest(start, operator.wait, rng),
                    operator.move(start, near(geometry.oriented(target.pose), 0.005, rng), rng),
                ]
            )
            trials.append(
                Trial(
                    f"reach_{len(trials):03d}",
                    operator.track(poses, rng),
                    target.label,
                    targets,
                    f"operator_{number + 1}",
                )
            )
    return trials


class Span(NamedTuple):
    kind: str
    """"reach", "abandoned", "withdrawal", "wander" or "rest"."""
    label: str
    start: float
    end: float


def simulate_shift(
    seconds: float, seed: int, targets: Sequence[Target] = HANDRAILS, home: Array = HOME, delayed: bool = True
) -> tuple[Track, list[Span]]:
    """Uncut work with its truth. The gripper closes at the end of each reach."""
    rng = np.random.default_rng(seed)
    operator = Operator.draw(rng, delayed)
    parts, grips, spans = [home[None]], [np.ones(1)], [Span("rest", NO_REACH, 0, 0)]

    def do(kind: str, poses: Array, label: str = NO_REACH, opening: float = 1.0) -> None:
        parts.append(poses)
        grips.append(np.full(len(poses), opening))
        spans.append(Span(kind, label, spans[-1].end, spans[-1].end + len(poses) / RATE))

    def go(kind: str, goal: Array, label: str = NO_REACH, give_up: float = 1.0) -> None:
        do(kind, operator.move(parts[-1][-1], goal, rng, give_up), label)

    while spans[-1].end < seconds:
        do("rest", operator.rest(parts[-1][-1], rng.uniform(2, 15), rng))
        scenario = rng.choice(["reach", "turn", "wander"], p=[0.5, 0.2, 0.3])
        first, second = (targets[i] for i in rng.permutation(len(targets))[[0, -1]])
        if scenario == "wander":
            for _ in range(2):
                go("wander", near(home, 0.08, rng))
        else:
            if scenario == "turn":
                go("abandoned", geometry.oriented(first.pose), first.label, rng.uniform(0.5, 0.8))
            if scenario == "reach" or rng.random() < 0.5:
                go("reach", near(geometry.oriented(second.pose), 0.005, rng), second.label)
                do("rest", operator.rest(parts[-1][-1], rng.uniform(1, 3), rng), opening=0.4)
        go("withdrawal", near(home, 0.03, rng))
    track = operator.track(np.concatenate(parts), rng)
    return Track(track.times, track.poses, np.concatenate(grips)), spans[1:]
