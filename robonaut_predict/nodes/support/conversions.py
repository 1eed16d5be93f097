"""From the core's values to messages. The other way is in `io.messages` and `io.images`."""

from __future__ import annotations

from array import array

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion
from rclpy.serialization import serialize_message
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from ...core import geometry
from ...core.types import Array
from ...io.messages import pose_array
from ...msg import NamedPoses, Verdict

VERDICTS = {"success": Verdict.SUCCESS, "failure": Verdict.FAILURE, "unknown": Verdict.UNKNOWN}
VERDICT_NAMES = {value: name for name, value in VERDICTS.items()}


def header(seconds: float, frame: str = "") -> Header:
    whole = int(seconds // 1)
    carry, nanoseconds = divmod(round((seconds - whole) * 1e9), 10**9)
    return Header(stamp=Time(sec=whole + carry, nanosec=nanoseconds), frame_id=frame)


def point(position: Array) -> Point:
    x, y, z = map(float, position[:3])
    return Point(x=x, y=y, z=z)


def pose(values: Array) -> Pose:
    x, y, z, w = map(float, geometry.oriented(values)[3:])
    return Pose(position=point(values), orientation=Quaternion(x=x, y=y, z=z, w=w))


def pose_stamped(values: Array, seconds: float, frame: str) -> PoseStamped:
    return PoseStamped(header=header(seconds, frame), pose=pose(values))


def checked_pose(message: Pose) -> Array | None:
    """None unless it is fit to command: finite, and with an orientation."""
    values = pose_array(message)
    values[3:] = geometry.unit(values[3:])
    return values if np.isfinite(values).all() else None


def named_poses(poses: dict[str, Array], seconds: float, frame: str) -> NamedPoses:
    return NamedPoses(header=header(seconds, frame), names=list(poses), poses=[pose(value) for value in poses.values()])


def image(pixels: Array, seconds: float, frame: str = "") -> Image:
    """rclpy takes an `array` as it is, but checks bytes one by one."""
    height, width = pixels.shape[:2]
    return Image(
        header=header(seconds, frame),
        height=height,
        width=width,
        encoding="bgr8",
        step=3 * width,
        data=array("B", pixels.tobytes()),
    )


def serialized_jpeg(jpeg: bytes, stamped: Header) -> bytes:
    return serialize_message(CompressedImage(header=stamped, format="jpeg", data=array("B", jpeg)))
