"""Stretches of motion with a truth for each step: the recordings, and what a tele-operator does around them.

Recordings are usually cut to clean reaches, so rests, withdrawals, changes of mind and wandering are made
from them. Everything is built in each reach's own axes, so the frame does not matter.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from ...core import geometry
from ...core.types import Array, TextEnum
from ..data.trials import Trial
from ..resampling import held, resample
from ..task import Task

NOT_REACHING = -1
EITHER = -2
"""A step where nothing is known, or where no answer would be wrong."""
SCENARIOS = {"fresh": 0.4, "return": 0.3, "turn": 0.2, "wander": 0.1}
"""What comes before an augmented reach, and how often."""
# How much an augmented reach differs from its recording: log pace, log bulge, and its ends in reach lengths.
PACE, BULGE, START_SCATTER, END_SCATTER = 0.6, 0.4, 0.06, 0.02
WOBBLE = (0.08, 0.05, 0.02)
"""And how far it strays in one, two and three half waves, as shares of its length."""
_MAX_PIECE = 12
"""Longer motion that is no reach is cut into pieces of this many reach durations."""
_CONTEXT = 3
"""Reach durations of earlier motion that a reach is also taught after."""
Part = tuple[Array, Array]


class EpisodeKind(TextEnum):
    """Reaches and withdrawals were recorded, and set thresholds. Augmented episodes only teach."""

    REACH = "reach"
    WITHDRAWAL = "withdrawal"
    AUGMENTED = "augmented"


@dataclass(frozen=True, eq=False)
class Episode:
    kind: EpisodeKind
    task: Task
    trial: Trial
    grasps: Array
    """(K, 7)."""
    poses: Array
    """(T, 7)."""
    truth: Array
    """(T,) a target's index, NOT_REACHING or EITHER."""
    start: int = 0
    """The step at which the trial's own motion begins."""
    gaze: Array | None = None
    """(T, 6)."""

    @property
    def is_reversed(self) -> bool:
        return self.kind == EpisodeKind.WITHDRAWAL and self.trial.is_reach

    @property
    def gaze_hidden(self) -> bool:
        return self.gaze is None and self.trial.track.gaze is not None

    @cached_property
    def separation(self) -> Array:
        """(T, K)."""
        return self.task.separation(self.poses, self.grasps)


class EpisodeMaker:
    def __init__(self, task: Task, trials: Sequence[Trial], labels: Sequence[str] = ()) -> None:
        """`trials` are in recorded order. Targets are `labels` if given, else each trial's own."""
        self._task = task
        self._poses = {trial: geometry.oriented(resample(trial.track, task.step)) for trial in trials}
        self._labels = {trial: list(labels) or sorted(t.label for t in trial.targets) for trial in trials}
        self._grasps = {trial: task.grasps_of(trial, self._labels[trial]) for trial in trials}
        self._previous: dict[Trial, Trial] = {}
        last: dict[str, Trial] = {}
        for trial in trials:
            before = last.get(trial.run) if trial.run else None
            if before and geometry.distance(self._poses[before][-1], self._poses[trial][0]) < task.radius:
                self._previous[trial] = before
            last[trial.run] = trial
        self._next = {before: trial for trial, before in self._previous.items()}

    def plain(self, trial: Trial) -> Episode:
        episode = self._episode(EpisodeKind.REACH, trial, [self._reach(trial, self._poses[trial])])
        return replace(episode, gaze=self._gaze(trial))

    def recorded(self, trial: Trial) -> Iterator[Episode]:
        """The trial as it was: from a fresh start, after the motion before it, and played backwards."""
        poses, gaze = self._poses[trial], self._gaze(trial)
        if not trial.is_reach:
            truth = self._between(trial)
            for rows in np.array_split(np.arange(len(poses)), 1 + len(poses) // self._steps(_MAX_PIECE)):
                episode = self._episode(EpisodeKind.WITHDRAWAL, trial, [(poses[rows], truth[rows])])
                yield replace(episode, gaze=None if gaze is None else gaze[rows])
            return
        yield self.plain(trial)
        if trial in self._previous:
            yield self._in_stream(trial)
        if self._is_free(poses[0], trial):
            yield self._episode(EpisodeKind.WITHDRAWAL, trial, [_labelled(poses[::-1], NOT_REACHING)])

    def augmented(self, trial: Trial, others: Sequence[Trial], rng: np.random.Generator) -> Episode:
        """One random variation on a reach. `others` are reaches to borrow motion from."""
        task, grasps = self._task, self._grasps[trial]
        other = others[int(rng.integers(len(others)))]
        poses = _paced(self._poses[trial], np.exp(rng.normal(0, PACE)))
        axes = _axes(poses)

        waves = np.sin(np.pi * _progress(poses)[:, None] * np.arange(1, len(WOBBLE) + 1)) * WOBBLE
        poses[:, :3] += waves @ rng.normal(0, geometry.distance(poses[0], poses[-1]), (len(WOBBLE), 3)) @ axes

        def near(pose: Array, lengths: float) -> Array:
            return pose + np.append(rng.normal(0, lengths * task.length, 3) @ axes, np.zeros(4))

        def rest(pose: Array, truth: int, longest: float) -> Part:
            t = np.arange(1 + self._steps(rng.uniform(0, longest)))[:, None] * task.step / task.duration
            drift = np.sin(rng.uniform(0.5, 8, 3) * t) * rng.uniform(-0.015, 0.015, 3) * task.length
            return _labelled(pose + np.hstack([drift @ axes, np.zeros((len(t), 4))]), truth)

        def then(motion: Array, end: Array) -> Array:
            return _warp(motion, parts[-1][0][-1], end)

        def withdraw(reach: Array) -> None:
            """Back to the start; half the time by way of a miss and a correction."""
            if rng.random() < 0.5 and self._is_free(miss := near(start, 0.08), trial):
                parts.append(_labelled(then(reach[::-1], miss), NOT_REACHING))
                parts.append(_labelled(then(_paced(reach, 4), start), NOT_REACHING))
            else:
                parts.append(_labelled(then(reach[::-1], start), NOT_REACHING))

        start, end = near(poses[0], START_SCATTER), near(poses[-1], END_SCATTER)
        elsewhere = grasps[rng.integers(len(grasps))]
        apart = geometry.distance(elsewhere, end) > 2 * task.radius
        scenario = rng.choice(list(SCENARIOS), p=list(SCENARIOS.values()))
        parts = [rest(start, NOT_REACHING, 0.3)]
        if scenario == "return" and self._is_free(start, trial):
            parts = [rest(elsewhere, EITHER, 0.2)]
            withdraw(self._poses[other])
            parts.append(rest(start, NOT_REACHING, 0.6))
        elif scenario in ("return", "turn") and apart:
            first = then(self._poses[other], elsewhere)
            if scenario == "turn":
                first = first[: 1 + np.searchsorted(_progress(first), rng.uniform(0.3, 1.1))]
            parts.append(_labelled(first, EITHER))
        elif scenario == "wander":
            for _ in range(2):
                if self._is_free(spot := near(geometry.blend(start, elsewhere, rng.uniform(0, 0.5)), 0.3), trial):
                    parts.append(_labelled(then(self._poses[other], spot), NOT_REACHING))
                    parts.append(rest(spot, NOT_REACHING, 0.5))
        parts.append(self._reach(trial, _warp(poses, parts[-1][0][-1], end, np.exp(rng.normal(0, BULGE)))))
        parts.append(rest(end, int(parts[-1][1][-1]), 0.3))
        if self._is_free(start, trial):
            if rng.random() < 0.25:  # the operator gives up on the way
                motion, truth = parts[-2]
                cut = 1 + np.searchsorted(_progress(motion), rng.uniform(0.3, 0.8))
                parts[-2:] = [(motion[:cut], truth[:cut])]
            withdraw(poses)
        return self._episode(EpisodeKind.AUGMENTED, trial, parts)

    def _in_stream(self, trial: Trial) -> Episode:
        """After as much of the motion before it as the filter remembers."""
        chain, steps = [trial], self._steps(_CONTEXT)
        while chain[0] in self._previous and sum(len(self._poses[earlier]) for earlier in chain[:-1]) < steps:
            chain.insert(0, self._previous[chain[0]])
        before = np.concatenate([self._poses[earlier] for earlier in chain[:-1]])[-2 * steps :]
        parts = [_labelled(before, EITHER), self._reach(trial, self._poses[trial])]
        episode = self._episode(EpisodeKind.REACH, trial, parts, len(before))
        gazes = [gaze for gaze in map(self._gaze, chain) if gaze is not None]
        return replace(episode, gaze=np.concatenate(gazes)[-len(episode.poses) :] if len(gazes) == len(chain) else None)

    def _between(self, trial: Trial) -> Array:
        """The truth of motion that is no reach. Its ends still belong to the reaches before and after it."""
        poses, labels = self._poses[trial], self._labels[trial]
        truth = np.full(len(poses), NOT_REACHING)
        for end, other in ((0, self._previous.get(trial)), (-1, self._next.get(trial))):
            if other and other.label in labels:
                if not end:
                    truth[np.logical_and.accumulate(geometry.distance(poses, poses[0]) < 3 * self._task.radius)] = (
                        EITHER
                    )
                truth[end] = labels.index(other.label)
        return truth

    def _gaze(self, trial: Trial) -> Array | None:
        track = trial.track
        return None if track.gaze is None else held(track, track.gaze, self._task.step, len(self._poses[trial]))

    def _steps(self, durations: float) -> int:
        return int(durations * self._task.duration / self._task.step)

    def _is_free(self, pose: Array, trial: Trial) -> bool:
        """Whether motion that ends here is no reach."""
        return bool(
            geometry.distance(pose, self._grasps[trial]).min() > max(2 * self._task.radius, self._task.length / 4)
        )

    def _reach(self, trial: Trial, poses: Array) -> Part:
        """A reach begins when the hand has left its start."""
        begun = np.maximum.accumulate(self._task.separation(poses, poses[:1])[:, 0]) > 0.02 * self._task.length
        return poses, np.where(begun, self._labels[trial].index(trial.label), NOT_REACHING)

    def _episode(self, kind: EpisodeKind, trial: Trial, parts: list[Part], start: int = 0) -> Episode:
        task, grasps = self._task, self._grasps[trial]
        for poses, truth in parts:  # whether the hand has just come or is about to go cannot be told
            nearest = grasps[[task.separation(poses[0], grasps).argmin()]]
            sitting = np.logical_and.accumulate(task.separation(poses, nearest)[:, 0] < 1.5 * task.radius)
            truth[sitting & (truth == NOT_REACHING)] = EITHER
        poses, truth = map(np.concatenate, zip(*parts))
        return Episode(kind, task, trial, grasps, poses, truth, start)


class Batch(NamedTuple):
    """Episodes of one task and of like shape side by side, padded at rest."""

    rows: list[int]
    poses: Array
    """(T, N, 7)."""
    grasps: Array
    """(N, K, 7)."""
    gaze: Array | None


def batches(episodes: Sequence[Episode], cells: int = 30_000) -> Iterator[Batch]:
    def shape(i: int) -> tuple[object, ...]:
        return episodes[i].task.length, episodes[i].task.step, len(episodes[i].grasps), episodes[i].gaze is None

    def side_by_side(parts: list[Any]) -> Array:
        return np.stack([part.take(np.arange(len(parts[0])), 0, mode="clip") for part in parts], 1)

    for _, group in groupby(sorted(range(len(episodes)), key=lambda i: (shape(i), -len(episodes[i].poses))), shape):
        order = list(group)
        while order:
            longest = episodes[order[0]]
            count = 1 + cells // (len(longest.poses) * len(longest.grasps))
            rows, order = order[:count], order[count:]
            yield Batch(
                rows,
                side_by_side([episodes[i].poses for i in rows]),
                np.stack([episodes[i].grasps for i in rows]),
                None if longest.gaze is None else side_by_side([episodes[i].gaze for i in rows]),
            )


def _labelled(poses: Array, truth: int) -> Part:
    return poses, np.full(len(poses), truth)


def _progress(poses: Array) -> Array:
    """The share of the path behind the hand, at each step."""
    path = np.concatenate([[0], np.cumsum(geometry.distance(poses[1:], poses[:-1]))])
    return path / max(path[-1], 1e-9)


def _paced(poses: Array, speed: float) -> Array:
    at = np.linspace(0, len(poses) - 1, max(2, round(len(poses) / speed)))
    before = at.astype(int)
    return geometry.blend(poses[before], poses.take(before + 1, 0, mode="clip"), at - before)


def _axes(poses: Array) -> Array:
    """Rows: along the reach, toward its widest bulge, and across both."""
    along = np.nan_to_num(geometry.unit(poses[-1, :3] - poses[0, :3]))
    aside = poses[:, :3] - poses[0, :3]
    aside = aside - np.outer(aside @ along, along)
    bulge = np.nan_to_num(geometry.unit(aside[geometry.norm(aside).argmax()]))
    return np.array([along, bulge, np.cross(along, bulge)])


def _warp(poses: Array, start: Array, end: Array, bulge: float = 1.0) -> Array:
    """The same timing and bulge between other end poses."""
    share = _progress(poses)
    old, new = geometry.blend(poses[0], poses[-1], share), geometry.blend(start, end, share)
    scale = min(float(geometry.distance(start, end)) / max(float(geometry.distance(poses[0], poses[-1])), 1e-9), 1.5)
    turn = geometry.compose(new, geometry.compose(geometry.invert(old), poses))[:, 3:]
    return np.hstack([new[:, :3] + bulge * scale * (poses - old)[:, :3], turn])
