"""From the demonstrations' poses to the action model.

Keyframes are seen from every object and from the fixed frame at once, with rotations as matrices. Each
state then keeps the frame in which the demonstrations agree, so one skill can pick here and place there.
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core import geometry
from ...core.errors import InputError, listing
from ...core.types import Array
from ...hmm.model import log
from ...hmm.recursions import best_path
from ..model import ActionModel, Waypoint
from ..options import LearnOptions
from ..runs import Run
from .steps import find_steps
from .trajectories import simplify, steady_constraints

MOST_STATES = 60
_FLOOR = np.repeat([0.006, 0.08], [3, 9]) ** 2
_GRIPPER_CHANGE = 0.15


class Demo(NamedTuple):
    poses: Array
    gripper: Array
    """NaN where it was not recorded."""
    stops: Array
    frames: dict[str, Array]
    """Where the objects were at the start; "" is the fixed frame."""
    parts: list[Array]


def learn_action(runs: Sequence[Run], options: LearnOptions) -> tuple[ActionModel, list[str]]:
    for what in ("frame", "tip"):
        if len(names := {getattr(run.info, what) for run in runs} - {""}) > 1:
            raise InputError(f"the runs were recorded with different {what}s: {listing(sorted(names))}")
    pairs = sorted(((_demo(run, options), run) for run in runs), key=lambda pair: float(pair[0].poses[:, :3].sum()))
    demos, runs = [demo for demo, _ in pairs], [run for _, run in pairs]
    for demo, run in pairs:  # runs that were taught on different objects all count as taught on the first's
        if not options.target and run.info.target in demo.frames and runs[0].info.target:
            demo.frames[runs[0].info.target] = demo.frames.pop(run.info.target)
    shared = sorted(set.intersection(*(set(demo.frames) for demo in demos)) - {""})
    target = options.target or runs[0].info.target or _handled(demos, shared)
    if target and target not in shared:
        raise InputError(f"not every run has a pose for the target '{target}'; all have {listing(shared)}")
    anchors = list(dict.fromkeys([target, "", *shared]))

    relative = [
        np.stack([geometry.compose(geometry.invert(demo.frames[name]), demo.poses) for name in anchors], 1)
        for demo in demos
    ]
    sequences = [
        np.c_[
            np.concatenate([poses[..., :3], geometry.matrix(poses[..., 3:]).reshape(*poses.shape[:2], 9)], -1).reshape(
                len(poses), -1
            ),
            demo.gripper,
        ]
        for poses, demo in zip(relative, demos)
    ]
    lengths = [len(sequence) for sequence in sequences]
    if max(lengths) > MOST_STATES:
        raise InputError(
            f"{runs[int(np.argmax(lengths))].source}: has {max(lengths)} keyframes, over the limit of "
            f"{MOST_STATES} for motion; for a trajectory, raise --position-tolerance or --angle-tolerance"
        )
    counts = np.unique(np.linspace(max(2, min(lengths) - 2), max(lengths), 8).round().astype(int))
    steps = find_steps(
        sequences, _phases(demos), np.append(np.tile(_FLOOR, len(anchors)), 0.05**2), counts.tolist(), parameters=7
    )

    poses, state_of = np.concatenate(relative), np.concatenate(steps.paths)
    gripper, stops = np.concatenate([demo.gripper for demo in demos]), np.concatenate([demo.stops for demo in demos])
    path = likeliest_path(steps.hmm.transitions)
    waypoints = [_waypoint(anchors, poses[rows], gripper[rows], stops[rows]) for rows in (state_of == s for s in path)]
    up = {
        name: geometry.unit(np.mean([geometry.matrix(demo.frames[name][3:])[2] for demo in demos], 0))
        for name in anchors
        if name
    }
    steady = []
    if len({len(demo.parts) for demo in demos}) == 1:
        steady = [
            f"along trajectory {i}, {text}"
            for i, parts in enumerate(zip(*(demo.parts for demo in demos)), 1)
            for text in steady_constraints(parts)
        ]
    frame, tip = (max(getattr(run.info, what) for run in runs) for what in ("frame", "tip"))
    tracked = sorted({name for run in runs for keyframe in run.keyframes for name in keyframe.tracked})
    model = ActionModel(frame, options.tip or tip, target, waypoints, up, tracked, steady)
    return model, [*_odd_one_out(demos, runs, waypoints), *_advice(demos, runs, waypoints)]


def likeliest_path(transitions: Array) -> list[int]:
    """From the first state to the last. The chain has no way back, so the path always ends."""
    onward = np.triu(transitions, 1) + 1e-12 * np.eye(len(transitions), k=1)
    onward[-1, -1] = 1
    ends = log(np.eye(len(onward)))
    path, _ = best_path(ends[0], log(onward / onward.sum(1, keepdims=True)), np.zeros(onward.shape), ends[-1])
    return list(dict.fromkeys(path))


def _demo(run: Run, options: LearnOptions) -> Demo:
    rows, parts = [], []
    for keyframe in run.keyframes:
        assert keyframe.pose is not None
        if np.isnan(keyframe.pose).any():
            raise InputError(f"{run.source}: has no orientation (qx, qy, qz, qw), which a motion needs")
        if keyframe.trajectory is not None and len(keyframe.trajectory) > 2:
            poses, gripper = keyframe.trajectory[:, 1:8], keyframe.trajectory[:, 8]
            rows += [(*poses[row], gripper[row], 0) for row in simplify(poses, gripper, options)[1:-1]]
            parts.append(poses)
        rows.append((*keyframe.pose, np.nan if keyframe.gripper is None else keyframe.gripper, 1))
    if len(rows) < 2:
        raise InputError(f"{run.source}: has {len(rows)} keyframes; a demonstration needs its start and its end")
    frames = {
        name: geometry.oriented(pose) for keyframe in run.keyframes[::-1] for name, pose in keyframe.targets.items()
    }
    table = np.array(rows)
    return Demo(table[:, :7], table[:, 7], table[:, 8], {**frames, "": geometry.IDENTITY}, parts)


def _handled(demos: Sequence[Demo], names: list[str]) -> str:
    """The target that the hand comes near first."""

    def nearness(name: str) -> float:
        distances = [geometry.distance(demo.poses, demo.frames[name]) for demo in demos]
        return float(np.mean([d.min() + 0.1 * d.argmin() / len(d) for d in distances]))

    return min(names, key=nearness, default="")


def _grips(demo: Demo) -> Array:
    """The keyframes at which the gripper has changed."""
    return np.flatnonzero(np.abs(np.diff(demo.gripper)) > _GRIPPER_CHANGE) + 1


def _phases(demos: Sequence[Demo]) -> list[Array]:
    """Even through each demonstration, but with the gripper's changes lined up where all have as many."""
    marks = [np.unique([0, *_grips(demo), len(demo.poses) - 1]) for demo in demos]
    if len({len(mark) for mark in marks}) > 1:
        marks = [mark[[0, -1]] for mark in marks]
    usual = np.mean([mark / mark[-1] for mark in marks], 0)
    return [np.interp(np.arange(len(demo.poses)), mark, usual) for demo, mark in zip(demos, marks)]


def _waypoint(anchors: list[str], poses: Array, gripper: Array, stops: Array) -> Waypoint:
    """From a state's (N, anchors, 7) poses. Another frame than the target's must be clearly better."""
    means = np.array([geometry.mean(poses[:, i]) for i in range(len(anchors))])
    spreads = np.sqrt((geometry.distance(poses, means) ** 2).mean(0))
    disagreement = np.hypot(spreads, 0.03 * np.sqrt((geometry.angle(poses, means) ** 2).mean(0)))
    best = int((disagreement + 0.002 * (np.arange(len(anchors)) > 0)).argmin())
    opening = None if np.isnan(gripper).all() else float(np.nanmedian(gripper))
    return Waypoint(anchors[best], means[best], float(spreads[best]), bool(stops.mean() >= 0.5), opening)


def _odd_one_out(demos: Sequence[Demo], runs: Sequence[Run], waypoints: Sequence[Waypoint]) -> list[str]:
    """The demonstration that passes the learned waypoints far less closely than the others do."""
    misses = []
    for demo in demos:
        ways = np.array([geometry.compose(demo.frames[way.anchor], way.pose) for way in waypoints])
        passed = np.concatenate([demo.poses, *demo.parts])
        misses.append(
            np.mean([(geometry.distance(way, passed) + 0.1 * geometry.angle(way, passed)).min() for way in ways])
        )
    odd = int(np.argmax(misses))
    if len(demos) < 3 or misses[odd] < max(2 * np.median(misses), 0.02):
        return []
    return [
        f"The motion of {runs[odd].source} is the odd one out: it misses the waypoints by "
        f"{misses[odd] * 1000:.0f} mm, and the others by {np.median(misses) * 1000:.0f} mm. "
        "If it went wrong, learn again without it."
    ]


def _advice(demos: Sequence[Demo], runs: Sequence[Run], waypoints: Sequence[Waypoint]) -> list[str]:
    notes = []
    grips = [len(_grips(demo)) for demo in demos]
    usual = Counter(grips).most_common(1)[0][0]
    notes += [
        f"{run.source} works the gripper {count} times, and the others {usual}."
        for run, count in zip(runs, grips)
        if count != usual
    ]
    teachers = sorted({run.info.teacher for run in runs})
    if len(teachers) > 1:
        notes.append(
            f"The motion is a mean of several teachers' ({listing(teachers)}), which may suit none of their "
            "strategies. --motion-from keeps one teacher's."
        )
    for number, (before, waypoint) in enumerate(itertools.pairwise(waypoints), 2):
        if abs((waypoint.gripper or 0) - (before.gripper or 0)) > _GRIPPER_CHANGE and waypoint.spread > 0.02:
            notes.append(
                f"The demonstrations work the gripper {waypoint.spread * 1000:.0f} mm apart at waypoint "
                f"{number}. If they handle an object that moves, record its pose as a target."
            )
    return notes
