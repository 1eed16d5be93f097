"""ROS messages into the world, from bags and live alike.

Poses and transforms come by the thousand, so they are read straight from their CDR bytes, which is many
times cheaper than building message objects. The others come as objects, from rosbags or from rclpy.
"""

from __future__ import annotations

from collections.abc import Callable
from struct import Struct, error
from typing import Any

import numpy as np

from ..core.gripper import switch_position
from ..core.transforms import Transform
from ..core.world import World
from .detections import DETECTIONS, MARKER_ARRAY, POSE_ARRAY, detected, pose_array

POSE_STAMPED, POSE = "geometry_msgs/msg/PoseStamped", "geometry_msgs/msg/Pose"
TF, TF_STATIC = "tf2_msgs/msg/TFMessage", "static"
JOINT_STATE, NAMED_POSES = "sensor_msgs/msg/JointState", "robonaut_predict/msg/NamedPoses"
GAZE, TARGET_STATES = "gaze", "robonaut_predict/msg/TargetStates"
KEYFRAME_EVENT, CONTROL_STATE = "robonaut_predict/msg/KeyframeEvent", "robonaut_predict/msg/ControlState"
_WITH_HEADER = POSE_STAMPED, "geometry_msgs/msg/PoseWithCovarianceStamped"
_WITH_CHILD = "nav_msgs/msg/Odometry", "geometry_msgs/msg/TransformStamped"
BOOL = "std_msgs/msg/Bool"
_NUMBERS = tuple(f"std_msgs/msg/{name}" for name in ("Float32", "Float64", "UInt8", "Int32"))

# The types that each input may have, the usual one first.
POSES = (*_WITH_HEADER, *_WITH_CHILD, POSE)
TARGETS = (NAMED_POSES, POSE_ARRAY, MARKER_ARRAY, *DETECTIONS)
GRIPPERS = (JOINT_STATE, *_NUMBERS, BOOL)

# Indexed by the CDR header's second byte: big-endian, then little-endian.
_HEADER, _COUNT, _POSE = ((Struct(">" + layout), Struct("<" + layout)) for layout in ("iII", "I", "7d"))


def header_stamp(raw: bytes) -> float:
    """The stamp of any message that begins with a header."""
    seconds, nanoseconds, _ = _HEADER[raw[1] & 1].unpack_from(raw, 4)
    return seconds + nanoseconds / 1e9


def seconds_of(stamp: Any) -> float:
    return stamp.sec + stamp.nanosec / 1e9


def deliver(
    world: World, kind: str, raw: bytes, received: float, decode: Callable[[bytes, str], Any]
) -> list[str] | None:
    """Gives one serialized message to the world. Returns the targets that it moved, or None for a pose or gaze."""
    instead = received if world.settings.ignore_stamps else None
    try:
        order = raw[1] & 1
        if kind in _WITH_HEADER or kind in _WITH_CHILD:
            seconds, nanoseconds, size = _HEADER[order].unpack_from(raw, 4)
            end = 16 + size
            if kind in _WITH_CHILD:
                end = (at := _aligned(end, 4)) + 4 + _COUNT[order].unpack_from(raw, at)[0]
            pose = _POSE[order].unpack_from(raw, _aligned(end, 8))
            return world.pose(instead or seconds + nanoseconds / 1e9, received, _name(raw, 16, size), pose)
        if kind == POSE:
            return world.pose(None, received, "", _POSE[order].unpack_from(raw, 4))
        if kind == GAZE:
            size = _HEADER[order].unpack_from(raw, 4)[2]
            pose = _POSE[order].unpack_from(raw, _aligned(16 + size, 8))
            world.look(instead or header_stamp(raw), _name(raw, 16, size), np.array(pose))
            return None
        if kind in (TF, TF_STATIC):
            links = transforms(raw)
            return world.transforms([t._replace(stamp=instead) for t in links] if instead else links, kind == TF_STATIC)
    except (error, IndexError):
        world.drop("messages that are cut short")
        return None
    message = decode(raw, kind)
    if kind == NAMED_POSES:
        return world.named_poses(
            message.header.frame_id.lstrip("/"),
            dict(zip(message.names, map(pose_array, message.poses))),
            instead or seconds_of(message.header.stamp),
            message.removed,
        )
    if kind in TARGETS:
        return [
            label
            for header, objects, removed, lasting in detected(kind, message, world)
            for label in world.named_poses(
                header.frame_id.lstrip("/"),
                objects,
                instead or seconds_of(header.stamp),
                removed,
                None if lasting else received,
            )
        ]
    if kind == TARGET_STATES:
        try:
            world.targets.describe(message.names, message.kinds, list(message.priors), list(message.done))
        except ValueError as problem:
            world.drop(f"target states with {problem}")
    elif kind in (KEYFRAME_EVENT, CONTROL_STATE):
        ended = (
            message.driver != message.EXECUTOR
            if kind == CONTROL_STATE
            else message.event in (message.FINISH, message.ABORT)
        )
        (world.drivers.discard if ended else world.drivers.add)(kind)
    elif kind == BOOL:
        world.joints(0.0, [world.settings.gripper_joint], [switch_position(message.data, world.settings)])
    elif kind in _NUMBERS:
        world.joints(0.0, [world.settings.gripper_joint], [message.data])
    else:
        world.joints(instead or seconds_of(message.header.stamp), message.name, message.position)
    return []


def transforms(raw: bytes) -> list[Transform]:
    """Those of a TFMessage."""
    found, at, order = [], 8, raw[1] & 1
    for _ in range(_COUNT[order].unpack_from(raw, 4)[0]):
        seconds, nanoseconds, size = _HEADER[order].unpack_from(raw, at)
        parent, at = _name(raw, at + 12, size), _aligned(at + 12 + size, 4)
        (size,) = _COUNT[order].unpack_from(raw, at)
        child, at = _name(raw, at + 4, size), _aligned(at + 4 + size, 8)
        found.append(Transform(seconds + nanoseconds / 1e9, parent, child, _POSE[order].unpack_from(raw, at)))
        at += 56
    return found


def _name(raw: bytes, at: int, size: int) -> str:
    return str(raw[at : at + size - 1], "utf-8", "replace").lstrip("/")


def _aligned(at: int, size: int) -> int:
    return at + (4 - at) % size
