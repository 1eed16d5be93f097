"""From the demonstrations' poses to the action model.

Keyframes are seen from every object and from the fixed frame at once, with rotations as matrices. Each
state then keeps the frame in which the demonstrations agree, so one skill can pick here and place there.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ...core import geometry
from ...core.errors import InputError, listing
from ...core.gripper import GripperRange, changes, closed_flags
from ...core.types import Array
from ...hmm.model import log
from ...hmm.recursions import best_path
from ..model import ActionModel, Anchor, Orientation, Waypoint
from ..options import LearnOptions
from ..runs import Run
from .demonstrations import Demonstration, demonstration, unlike_ends, unlike_grips
from .steps import find_steps
from .trajectories import steady_constraints

MAX_STATES = 60
_FLOOR = np.repeat([0.006, 0.08], [3, 9]) ** 2
_GRIPPER_FLOOR = np.array([0.05, 1e-4]) ** 2
"""For the opening, and for how often the gripper has been worked, which keeps each grip in a state of its own."""


def learn_action(runs: Sequence[Run], options: LearnOptions) -> tuple[ActionModel, list[str]]:
    """The model, and notes for the teacher, which name the motions that were left out."""
    for what in ("frame", "tip"):
        if len(names := {getattr(run.info, what) for run in runs} - {""}) > 1:
            raise InputError(f"the runs were recorded with different {what}s: {listing(sorted(names))}")
    demos = sorted((demonstration(run, options) for run in runs), key=lambda demo: float(demo.poses[:, :3].sum()))
    notes: list[str] = []

    def leave_out(odd: dict[int, str]) -> list[Demonstration]:
        notes.extend(f"The motion of {demos[i].run.source} was left out: {why}." for i, why in odd.items())
        return [demo for i, demo in enumerate(demos) if i not in odd]

    demos = leave_out(unlike_grips(demos))
    demos = leave_out(unlike_ends(demos))
    model = _fit(demos, options)
    while len(demos) - 1 > len(runs) / 2 and (odd := _odd_one_out(demos, model)):
        model = _fit(demos := leave_out(odd), options)
    return model, [*notes, *_advice(demos, model.waypoints)]


def _fit(demos: Sequence[Demonstration], options: LearnOptions) -> ActionModel:
    runs = [demo.run for demo in demos]
    for demo in demos:  # runs that were taught on different objects all count as taught on the first's
        if not options.target and demo.run.info.target in demo.objects and runs[0].info.target:
            demo.objects[runs[0].info.target] = demo.objects.pop(demo.run.info.target)
    shared = sorted(set.intersection(*(set(demo.objects) for demo in demos)))
    target = options.target or runs[0].info.target or _handled(demos, shared)
    if target and target not in shared:
        raise InputError(f"not every run has a pose for the target '{target}'; all have {listing(shared)}")
    anchors = list(dict.fromkeys([target, "", *shared]))

    tracked = {name for run in runs for keyframe in run.keyframes for name in keyframe.tracked}
    described = {
        name: _anchor(np.array([demo.objects[name] for demo in demos]), name in tracked) for name in anchors if name
    }

    relative = [
        np.stack([geometry.compose(geometry.invert(_frame(demo, name, described)), demo.poses) for name in anchors], 1)
        for demo in demos
    ]
    alike = len({len(demo.grips) for demo in demos}) == 1
    sequences = [
        np.c_[
            np.concatenate([poses[..., :3], geometry.matrix(poses[..., 3:]).reshape(*poses.shape[:2], 9)], -1).reshape(
                len(poses), -1
            ),
            demo.gripper,
            np.searchsorted(demo.grips, np.arange(len(poses)), "right") if alike else closed_flags(demo.gripper),
        ]
        for poses, demo in zip(relative, demos)
    ]
    lengths = [len(sequence) for sequence in sequences]
    if max(lengths) > MAX_STATES:
        raise InputError(
            f"{runs[int(np.argmax(lengths))].source}: has {max(lengths)} keyframes, over the limit of "
            f"{MAX_STATES} for motion; for a trajectory, raise --position-tolerance or --angle-tolerance"
        )
    counts = np.unique(np.linspace(max(2, min(lengths) - 2), max(lengths), 8).round().astype(int))
    steps = find_steps(
        sequences,
        _phases(demos),
        np.append(np.tile(_FLOOR, len(anchors)), _GRIPPER_FLOOR),
        counts.tolist(),
        parameters=7,
    )

    poses, state_of = np.concatenate(relative), np.concatenate(steps.paths)
    gripper, stops = np.concatenate([demo.gripper for demo in demos]), np.concatenate([demo.stops for demo in demos])
    leaving = np.concatenate([np.append(np.diff(path) != 0, True) for path in steps.paths])
    waypoints = [
        _waypoint(anchors, poses[rows], gripper[rows & leaving], stops[rows])
        for rows in (state_of == state for state in likeliest_path(steps.hmm.transitions))
    ]
    steady = []
    if len({len(demo.parts) for demo in demos}) == 1:
        steady = [
            f"along trajectory {i}, {text}"
            for i, parts in enumerate(zip(*(demo.parts for demo in demos)), 1)
            for text in steady_constraints(parts)
        ]
    frame, tip = (max(getattr(run.info, what) for run in runs) for what in ("frame", "tip"))
    return ActionModel(frame, options.tip or tip, target, waypoints, described, steady, _gripper_range(runs))


def _gripper_range(runs: Sequence[Run]) -> GripperRange | None:
    ranges = [run.info.gripper for run in runs if run.info.gripper]
    if other := next((known for known in ranges if not ranges[0].matches(known)), None):
        raise InputError(f"the runs were recorded with different grippers: {ranges[0]}, and {other}")
    return ranges[0] if ranges else None


def _anchor(poses: Array, tracked: bool) -> Anchor:
    """From an object's (N, 7) poses in the demonstrations."""
    if np.isnan(poses).any():
        return Anchor(np.array([0.0, 0, 1]), tracked, Orientation.IGNORED)
    up = geometry.unit(geometry.matrix(poses[:, 3:])[:, 2].mean(0))
    # The taught range of headings is the circle less its widest gap.
    headings = np.sort(geometry.heading_change(poses[0, 3:], poses[:, 3:]))
    gaps = np.diff(headings, append=headings[0] + 2 * np.pi)
    middle = headings[gaps.argmax()] + gaps.max() / 2 + np.pi
    heading = geometry.multiply(geometry.from_rotation_vector(np.array([0, 0, middle])), poses[0, 3:])
    turned = poses[:, 3:6].any()
    orientation = Orientation.REQUIRED if turned else Orientation.OPTIONAL
    return Anchor(up, tracked, orientation, heading, max(float(np.pi - gaps.max() / 2), 0.0))


def _frame(demo: Demonstration, name: str, anchors: Mapping[str, Anchor]) -> Array:
    return anchors[name].frame(demo.objects[name]) if name else geometry.IDENTITY


def likeliest_path(transitions: Array) -> list[int]:
    """From the first state to the last. The chain has no way back, so the path always ends."""
    onward = np.triu(transitions, 1) + 1e-12 * np.eye(len(transitions), k=1)
    onward[-1, -1] = 1
    ends = log(np.eye(len(onward)))
    path, _ = best_path(ends[0], log(onward / onward.sum(1, keepdims=True)), np.zeros(onward.shape), ends[-1])
    return list(dict.fromkeys(path))


def _handled(demos: Sequence[Demonstration], names: list[str]) -> str:
    """The target that the hand comes near first."""

    def nearness(name: str) -> float:
        distances = [geometry.distance(demo.poses, demo.objects[name]) for demo in demos]
        return float(np.mean([d.min() + 0.1 * d.argmin() / len(d) for d in distances]))

    return min(names, key=nearness, default="")


def _phases(demos: Sequence[Demonstration]) -> list[Array]:
    """Even through each demonstration, but with the gripper's changes lined up where all have as many."""
    marks = [np.unique([0, *demo.grips, len(demo.poses) - 1]) for demo in demos]
    if len({len(mark) for mark in marks}) > 1:
        marks = [mark[[0, -1]] for mark in marks]
    usual = np.mean([mark / mark[-1] for mark in marks], 0)
    return [np.interp(np.arange(len(demo.poses)), mark, usual) for demo, mark in zip(demos, marks)]


def _waypoint(anchors: list[str], poses: Array, gripper: Array, stops: Array) -> Waypoint:
    """From a state's (N, anchors, 7) poses. Another frame than the target's must be clearly better.

    `gripper` has each demonstration's opening as it leaves the state.
    """
    means = np.array([geometry.mean(poses[:, i]) for i in range(len(anchors))])
    spreads = np.sqrt((geometry.distance(poses, means) ** 2).mean(0))
    disagreement = np.hypot(spreads, 0.03 * np.sqrt((geometry.angle(poses, means) ** 2).mean(0)))
    best = int((disagreement + 0.002 * (np.arange(len(anchors)) > 0)).argmin())
    opening = None if np.isnan(gripper).all() else float(np.nanmedian(gripper))
    return Waypoint(anchors[best], means[best], float(spreads[best]), bool(stops.mean() >= 0.5), opening)


def _odd_one_out(demos: Sequence[Demonstration], model: ActionModel) -> dict[int, str]:
    """By index, the demonstration that passes the learned waypoints far less closely than the others do."""
    misses = []
    for demo in demos:
        ways = [geometry.compose(_frame(demo, way.anchor, model.anchors), way.pose) for way in model.waypoints]
        passed = np.concatenate([demo.poses, *demo.parts])
        misses.append(
            np.mean([(geometry.distance(way, passed) + 0.1 * geometry.angle(way, passed)).min() for way in ways])
        )
    odd, usual = int(np.argmax(misses)), np.median(misses)
    if len(demos) < 3 or misses[odd] < max(2 * usual, 0.02):
        return {}
    return {odd: f"it misses the waypoints by {misses[odd] * 1000:.0f} mm, and the others by {usual * 1000:.0f} mm"}


def _advice(demos: Sequence[Demonstration], waypoints: Sequence[Waypoint]) -> list[str]:
    notes = []
    teachers = sorted({demo.run.info.teacher for demo in demos})
    if len(teachers) > 1:
        notes.append(
            f"The motion is a mean of several teachers' ({listing(teachers)}), which may suit none of their "
            "strategies. --motion-from keeps one teacher's."
        )
    for row in changes(np.array([way.gripper for way in waypoints], float)):
        if (waypoint := waypoints[row]).spread > 0.02:
            notes.append(
                f"The demonstrations work the gripper {waypoint.spread * 1000:.0f} mm apart at waypoint "
                f"{row + 1}. If they handle an object that moves, record its pose as a target."
            )
    return notes
