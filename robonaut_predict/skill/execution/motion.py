"""A skill's waypoints in today's layout, checked against the limits, and a smooth stream of poses along them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...core import geometry
from ...core.types import Array
from ..model import ActionModel, Waypoint
from ..options import Limits

PERIOD = 0.01
RAMP = 0.15
"""Seconds in each of the two moving averages that round off starts, stops and corners."""
GRIPPER_CHANGE = 0.06
CURRENT = 0.15
"""Seconds for which a measured pose still says where a moving arm is."""


class Stop(Exception):
    """Ends an execution. `code` is a name from ExecuteSkill's result."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def place(action: ActionModel, objects: Mapping[str, Array], limits: Limits) -> list[Waypoint]:
    """The waypoints in the fixed frame, from the pose of each anchor."""
    for anchor, pose in objects.items():
        tilt = float(np.arccos(np.clip(geometry.matrix(pose[3:])[2] @ action.up[anchor], -1, 1)))
        if tilt > limits.max_tilt:
            raise Stop(
                "OBJECT_TILTED",
                f"{anchor} leans {np.degrees(tilt):.0f} degrees from how it was taught; "
                f"max_tilt allows {np.degrees(limits.max_tilt):.0f}",
            )
    return [
        replace(way, pose=geometry.compose(objects[way.anchor], way.pose)) if way.anchor else way
        for way in action.waypoints
    ]


def grip_changes(path: Sequence[Waypoint]) -> list[int]:
    """The waypoints at which the gripper opens or closes."""
    changes, level = [], path[0].gripper
    for i, way in enumerate(path):
        if way.gripper is not None and level is not None and abs(way.gripper - level) > GRIPPER_CHANGE:
            changes.append(i)
            level = way.gripper
    return changes


def uses_gripper(path: Sequence[Waypoint]) -> bool:
    return any(way.gripper is not None and way.gripper < 1 - GRIPPER_CHANGE for way in path)


def may_hold(measured: Array, age: float, commanded: Array, following_error: float) -> bool:
    """Whether commanding the measured pose would stop the arm. An old or a wild one would move it."""
    return age <= CURRENT and geometry.within(measured, commanded, 1.5 * following_error, 1.0)


def filtered(name: str, readings: Array) -> Array:
    """The mean of the (N, 7) readings that agree with the most typical one. Most must, without a drift."""
    apart = geometry.distance(readings[:, None], readings) + 0.05 * geometry.angle(readings[:, None], readings)
    agree = apart[np.median(apart, 1).argmin()] < 0.02
    good = readings[agree]
    third = max(len(good) // 3, 1)
    if (
        agree.mean() < 0.7
        or not agree[-2:].any()
        or geometry.distance(good[:third].mean(0), good[-third:].mean(0)) > 0.01
    ):
        raise Stop("OBJECT_MOVING", f"{name} is moving, or its readings scatter by more than 2 cm")
    return geometry.mean(good)


def join_at(path: Sequence[Waypoint], hand: Array, target: Array | None) -> int:
    """The nearest waypoint before the grasp; without a grasp, before the hand comes close to the target."""
    poses = np.array([way.pose for way in path])
    contact = [] if target is None else [int(((d := geometry.distance(poses, target)) <= 1.5 * d.min()).argmax())]
    grasp = min(grip_changes(path)[:1] + contact, default=1)
    # A teacher often marks the grasp pose twice, open and closed. Neither is an approach.
    before = [i for i in range(grasp) if geometry.distance(poses[i], poses[grasp]) > 0.02] or [0]
    return min(before, key=lambda i: float(geometry.distance(poses[i], hand)))


def check(path: Sequence[Waypoint], hand: Array, limits: Limits) -> None:
    """The stream stays within the waypoints' convex hull, so checking them checks all of it."""
    low, high = np.reshape(limits.workspace, (2, 3))
    for i, pose in enumerate([hand, *(way.pose for way in path)]):
        if not ((low <= pose[:3]) & (pose[:3] <= high)).all():
            what = f"waypoint {i}" if i else "the hand"
            raise Stop("OUTSIDE_WORKSPACE", f"{what} at {np.round(pose[:3], 3).tolist()} is outside the workspace")
    if (approach := geometry.distance(hand, path[0].pose)) > limits.max_approach:
        raise Stop(
            "TOO_FAR", f"the path begins {approach:.2f} m from the hand; max_approach is {limits.max_approach:g}"
        )


def stream(poses: Array, limits: Limits) -> Array:
    """Poses PERIOD apart through (N, 7) poses, from rest to rest. Averaging cannot raise a speed."""
    durations = np.maximum(
        geometry.distance(poses[1:], poses[:-1]) / limits.max_speed,
        geometry.angle(poses[1:], poses[:-1]) / limits.max_turn_speed,
    )
    parts = [
        geometry.blend(a, b, np.linspace(0, 1, int(duration / PERIOD) + 2)[1:])
        for a, b, duration in zip(poses, poses[1:], durations)
    ]
    samples = np.concatenate([poses[:1], *parts])
    samples[1:, 3:] *= np.cumprod(np.where(geometry.dot(samples[1:, 3:], samples[:-1, 3:]) < 0, -1, 1))[:, None]
    box = np.full(round(RAMP / PERIOD), 1 / round(RAMP / PERIOD))
    kernel = np.convolve(box, box)
    padded = np.pad(samples, ((len(kernel) - 1, len(kernel) - 1), (0, 0)), "edge")
    smooth = np.column_stack([np.convolve(column, kernel, "valid") for column in padded.T])
    return np.c_[smooth[:, :3], geometry.unit(smooth[:, 3:])]


def grip_goal(opening: float) -> float:
    """A grasp asks for a little less than the taught width: enough to squeeze, too little for a driver to abort."""
    return 1.0 if opening > 0.96 else max(opening - 0.05, 0.0)
