"""A skill's waypoints in today's layout, checked against the limits, and a smooth stream of poses along them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...core import geometry
from ...core.types import Array
from ..model import ActionModel, Anchor, Orientation, Waypoint
from ..options import Limits
from .errors import ErrorCode, Stop

PERIOD = 0.01
RAMP = 0.15
"""Seconds in each of the two moving averages that round off starts, stops and corners."""


def as_taught(name: str, pose: Array, anchor: Anchor, limits: Limits) -> Array:
    """The frame of an object's waypoints. Raises Stop if the object lies unlike any that was taught."""
    if anchor.orientation == Orientation.REQUIRED and np.isnan(pose[6]):
        raise Stop(ErrorCode.STALE_INPUT, f"the pose of {name} has no orientation, and the skill was taught with one")
    pose = anchor.frame(pose)
    tilt = float(np.arccos(np.clip(geometry.matrix(pose[3:])[2] @ anchor.up, -1, 1)))
    if tilt > limits.max_tilt:
        raise Stop(
            ErrorCode.OBJECT_TILTED,
            f"{name} leans {np.degrees(tilt):.0f} degrees from how it was taught; "
            f"max_tilt allows {np.degrees(limits.max_tilt):.0f}",
        )
    if anchor.heading is not None:
        beyond = abs(float(geometry.heading_change(anchor.heading, pose[3:]))) - anchor.heading_range
        if beyond > limits.max_object_turn:
            raise Stop(
                ErrorCode.OBJECT_TURNED,
                f"{name} is turned {np.degrees(beyond):.0f} degrees beyond the range that was taught; "
                f"max_object_turn allows {np.degrees(limits.max_object_turn):.0f}",
            )
    return pose


def place(action: ActionModel, objects: Mapping[str, Array]) -> list[Waypoint]:
    """The waypoints in the fixed frame, from the pose of each anchor."""
    return [
        replace(way, pose=geometry.compose(objects[way.anchor], way.pose)) if way.anchor else way
        for way in action.waypoints
    ]


def join_at(path: Sequence[Waypoint], hand: Array, target: Array | None, grips: list[int]) -> int:
    """The nearest waypoint before the grasp; without a grasp, before the hand comes close to the target."""
    poses = np.array([way.pose for way in path])
    contact = [] if target is None else [int(((d := geometry.distance(poses, target)) <= 1.5 * d.min()).argmax())]
    grasp = min(grips[:1] + contact, default=1)
    # A teacher often marks the grasp pose twice, open and closed. Neither is an approach.
    before = [i for i in range(grasp) if geometry.distance(poses[i], poses[grasp]) > 0.02] or [0]
    return min(before, key=lambda i: float(geometry.distance(poses[i], hand)))


def check(path: Sequence[Waypoint], hand: Array, limits: Limits) -> None:
    """The stream stays within the waypoints' convex hull, so checking them checks all of it."""
    low, high = np.reshape(limits.workspace, (2, 3))
    for i, pose in enumerate([hand, *(way.pose for way in path)]):
        if not ((low <= pose[:3]) & (pose[:3] <= high)).all():
            what = f"waypoint {i}" if i else "the hand"
            raise Stop(
                ErrorCode.OUTSIDE_WORKSPACE, f"{what} at {np.round(pose[:3], 3).tolist()} is outside the workspace"
            )
    metres, radians = geometry.separation(hand, path[0].pose)
    if metres > limits.max_approach:
        raise Stop(
            ErrorCode.TOO_FAR, f"the path begins {metres:.2f} m from the hand; max_approach is {limits.max_approach:g}"
        )
    if radians > limits.max_approach_angle:
        raise Stop(
            ErrorCode.TOO_FAR,
            f"the path begins with a turn of {radians:.2f} rad; max_approach_angle is {limits.max_approach_angle:g}",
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
