"""The `image` topic."""

from __future__ import annotations

import time

from rclpy.qos import ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CompressedImage, Image

from ...core.types import Array
from ...io.images import COMPRESSED_IMAGE, from_message
from ...io.messages import header_stamp
from ...perception.feed import CameraFeed
from . import qos
from .base import BaseNode
from .inbox import Inbox
from .parameters import CameraParameters

_KEPT_MEGABYTES = 9


class Camera:
    """Follows whatever the publisher offers, whenever it appears: Image or CompressedImage, reliable or not."""

    def __init__(self, node: BaseNode) -> None:
        self._node = node
        self.watchdog = node.watchdog("image", node.settings(CameraParameters).image_timeout, strict=False)
        self.feed = CameraFeed(self.watchdog, node.clock, self._decode, _KEPT_MEGABYTES)
        self._offer = Image, True
        self._inbox = Inbox(node, Image, "image", qos.images(reliable=True))
        node.every(0.1, self._keep_up)

    def poll(self) -> bool:
        """Says whether anything had come."""
        raw = None
        for raw, info in self._inbox.drain():
            received = 0 if self._node.clock.simulated else info["received_timestamp"] / 1e9
            waited = max(time.time() - received, 0) if received else 0.0
            self.feed.add(header_stamp(raw) or self._node.seconds() - waited, raw, waited)
        return raw is not None

    def _decode(self, raw: bytes) -> Array:
        return from_message(deserialize_message(raw, self._inbox.kind))

    def _keep_up(self) -> None:
        if self.poll() or not (publishers := self._node.get_publishers_info_by_topic(self.watchdog.name)):
            return
        offer = (
            CompressedImage if publishers[0].topic_type == COMPRESSED_IMAGE else Image,
            all(publisher.qos_profile.reliability == ReliabilityPolicy.RELIABLE for publisher in publishers),
        )
        if offer != self._offer:
            self._node.destroy_subscription(self._inbox.subscription)
            self.feed.clear()
            self._offer, self._inbox = offer, Inbox(self._node, offer[0], "image", qos.images(offer[1]))
