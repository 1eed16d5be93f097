"""The `image` topic: frames stay serialized until a keyframe needs one."""

from __future__ import annotations

from collections import deque

from rclpy.qos import ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CompressedImage, Image

from ...core.errors import InputError
from ...core.transforms import TIME_JUMP
from ...core.types import Array
from ...io.images import COMPRESSED_IMAGE, from_message, nearest
from ...io.messages import header_stamp
from . import qos
from .base import BaseNode
from .inbox import Inbox
from .parameters import CameraParameters

_KEPT_BYTES, _KEPT_FRAMES = 9e6, 120


class Camera:
    """Follows whatever the publisher offers, whenever it appears: Image or CompressedImage, reliable or not."""

    def __init__(self, node: BaseNode) -> None:
        self._node = node
        self.watch = node.watch("image", node.settings(CameraParameters).image_timeout)
        self._frames: deque[tuple[float, bytes]] = deque(maxlen=_KEPT_FRAMES)
        self._offer = Image, True
        self._inbox = Inbox(node, Image, "image", qos.images(reliable=True))
        node.every(0.1, self._keep_up)

    def poll(self) -> None:
        for raw, _ in self._inbox.drain():
            stamp = header_stamp(raw) or self._node.seconds()
            if self._frames and stamp < self._frames[-1][0] - TIME_JUMP:
                self._frames.clear()
            if not self._frames or stamp != self._frames[-1][0]:  # a frozen driver repeats its last frame
                self.watch.heard()
            self._frames.append((stamp, raw))
            while len(self._frames) > max(2, _KEPT_BYTES / len(raw)):
                self._frames.popleft()

    @property
    def newest(self) -> float:
        return self._frames[-1][0] if self._frames else -1.0

    def at(self, stamp: float) -> Array:
        """The image that belongs to a moment. Raises InputError if there is none, or it cannot be used."""
        if not (found := nearest(self._frames, stamp)):
            raise InputError(
                f"no image on {self.watch.name} at the time of the keyframe; "
                + (f"the newest is stamped {self.newest - stamp:+.1f} s from it" if self._frames else "none has come")
            )
        return from_message(deserialize_message(found[1], self._inbox.kind))

    def _keep_up(self) -> None:
        count = self.watch.count
        self.poll()
        if self.watch.count > count or not (publishers := self._node.get_publishers_info_by_topic(self.watch.name)):
            return
        offer = (
            CompressedImage if publishers[0].topic_type == COMPRESSED_IMAGE else Image,
            all(publisher.qos_profile.reliability == ReliabilityPolicy.RELIABLE for publisher in publishers),
        )
        if offer != self._offer:
            self._node.destroy_subscription(self._inbox.subscription)
            self._frames.clear()
            self._offer, self._inbox = offer, Inbox(self._node, offer[0], "image", qos.images(offer[1]))
