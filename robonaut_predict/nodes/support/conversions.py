"""From the core's values to messages. The other way is in `io.messages` and `io.images`."""

from __future__ import annotations

from array import array

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion, Transform, TransformStamped, Vector3
from rclpy.serialization import serialize_message
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from ...core import geometry
from ...core.types import Array
from ...io.messages import pose_array
from ...msg import KeyframeScore, NamedPoses
from ...msg import Verdict as VerdictMessage
from ...skill.verdicts import Outcome, Score, Verdict

VERDICTS = {
    Outcome.SUCCESS: VerdictMessage.SUCCESS,
    Outcome.FAILURE: VerdictMessage.FAILURE,
    Outcome.UNKNOWN: VerdictMessage.UNKNOWN,
}
OUTCOMES = {value: name for name, value in VERDICTS.items()}


def verdict_of(message: VerdictMessage) -> Verdict:
    return Verdict(OUTCOMES.get(message.verdict, Outcome.UNKNOWN), message.reason, message.keyframe)


def score_of(message: KeyframeScore) -> Score:
    reason = message.reason or ("" if message.ok else "the monitor found the keyframe wrong")
    return Score(message.keyframe, message.step, message.deviation, reason)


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


def transform(parent: str, child: str, values: Array, seconds: float = 0.0) -> TransformStamped:
    shift = Vector3(**dict(zip("xyz", map(float, values))))
    link = Transform(translation=shift, rotation=pose(values).orientation)
    return TransformStamped(header=header(seconds, parent), child_frame_id=child, transform=link)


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
