"""What the operator sees in RViz. Meaning is carried by words, size and brightness, never by red against green."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Vector3
from rclpy.node import Node
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from ...core.types import Array
from . import conversions, qos

Colour = tuple[float, float, float, float]
WHITE, GREY, BLUE = (1.0, 1.0, 1.0, 1.0), (0.62, 0.62, 0.62, 1.0), (0.34, 0.71, 0.95, 1.0)
YELLOW, ORANGE = (1.0, 0.9, 0.15, 1.0), (1.0, 0.5, 0.05, 1.0)
ROWS = {
    "driver": 0.62,
    "message": 0.565,
    "warning": 0.53,
    "camera": 0.5,
    "verdict": 0.45,
    "keyframes": 0.4,
    "reason": 0.345,
}
"""The heights above the fixed frame's origin at which the nodes write their lines."""


def faded(colour: Colour, alpha: float) -> Colour:
    return colour[0], colour[1], colour[2], float(alpha)


class Canvas:
    """Draw everything anew, then `show`. Markers expire, so a node that dies leaves nothing stale on the screen.

    Message objects are slow to build, so each marker is kept and only its changes are written.
    """

    def __init__(self, node: Node, topic: str, lifetime: float = 1.0) -> None:
        self._publisher = node.create_publisher(MarkerArray, topic, qos.STATE)
        self._lifetime = Duration(sec=int(lifetime), nanosec=int(lifetime % 1 * 1e9))
        self._markers: dict[tuple[str, int], Marker] = {}
        self._values: dict[tuple[str, int], dict[str, Any]] = {}
        self._drawn: dict[tuple[str, int], Marker] = {}

    @property
    def watched(self) -> bool:
        return self._publisher.get_subscription_count() > 0

    def ball(self, name: str, at: Array, size: float, colour: Colour, shape: int = Marker.SPHERE) -> None:
        self._draw(name, at[:3], type=shape, scale=(size, size, size), color=colour)

    def box(self, name: str, pose: Array, size: Array, colour: Colour) -> None:
        self._draw(name, pose, type=Marker.CUBE, scale=tuple(size.tolist()), color=colour)

    def text(self, name: str, at: Array, words: str, height: float, colour: Colour) -> None:
        if words:  # scale.x is the width of a space
            self._draw(
                name, at[:3], type=Marker.TEXT_VIEW_FACING, scale=(height / 5, height, height), color=colour, text=words
            )

    def row(self, name: str, words: str, colour: Colour, height: float = 0.028) -> None:
        self.text(name, np.array([0.2, 0, ROWS[name]]), words, height, colour)

    def line(self, name: str, points: Sequence[Array], width: float, colour: Colour) -> None:
        corners = tuple(tuple(point[:3].tolist()) for point in points)
        if len(corners) > 1 and np.isfinite(corners).all():
            self._draw(
                name, np.zeros(3), type=Marker.LINE_STRIP, scale=(width, width, width), color=colour, points=corners
            )

    def show(self, frame: str) -> None:
        gone = [marker for key, marker in self._markers.items() if key not in self._drawn]
        for marker in gone:
            marker.action = Marker.DELETE
            del self._values[marker.ns, marker.id]
        self._markers, self._drawn = self._drawn, {}
        for marker in self._markers.values():
            marker.header.frame_id = frame or "world"
        if self._markers or gone:
            self._publisher.publish(MarkerArray(markers=[*self._markers.values(), *gone]))

    def _draw(self, name: str, at: Array, **values: Any) -> None:
        values["pose"] = (*at.tolist(), 0, 0, 0, 1)[:7]
        if not np.isfinite(sum(values["pose"]) + sum(values["scale"]) + values["color"][3]):
            return
        key = name, sum(drawn == name for drawn, _ in self._drawn)
        self._drawn[key] = marker = self._markers.get(key) or Marker(ns=name, id=key[1], lifetime=self._lifetime)
        old, self._values[key] = self._values.get(key, {}), values
        for field, value in values.items():
            if old.get(field) != value:
                setattr(marker, field, _BUILD[field](value) if field in _BUILD else value)


_BUILD: dict[str, Any] = {
    "pose": lambda value: conversions.pose(np.array(value)),
    "scale": lambda value: Vector3(**dict(zip("xyz", map(float, value)))),
    "color": lambda value: ColorRGBA(**dict(zip("rgba", value))),
    "points": lambda value: [conversions.point(corner) for corner in value],
}
