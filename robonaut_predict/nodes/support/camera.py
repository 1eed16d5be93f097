"""The `image` topic."""

from __future__ import annotations

import time

from ...core.types import Array
from ...io.images import IMAGES, from_message
from ...io.messages import header_stamp
from ...perception.feed import CameraFeed
from . import qos
from .base import BaseNode
from .inbox import decode
from .parameters import CameraParameters

_KEPT_MEGABYTES = 9


class Camera:
    """Follows whatever the publisher offers, whenever it appears: Image or CompressedImage, reliable or not."""

    def __init__(self, node: BaseNode) -> None:
        self._node = node
        self.watchdog = node.watchdog("image", node.settings(CameraParameters).image_timeout, strict=False)
        self.feed = CameraFeed(self.watchdog, node.clock, self._decode, _KEPT_MEGABYTES)
        self._inbox = node.following(IMAGES, "image", lambda offered: qos.images(qos.all_reliable(offered)))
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
        return from_message(decode(raw, self._inbox.type))

    def _keep_up(self) -> None:
        if not self.poll() and self._inbox.follow():
            self.feed.clear()
