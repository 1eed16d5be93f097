"""The demo's nodes, in one process and on one executor, so that the simulator cannot outrun the others."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from geometry_msgs.msg import PoseStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import LoggingSeverity
from rclpy.parameter import Parameter

from ...core.errors import InputError
from ...core.types import Array
from . import conversions, qos
from .base import BaseNode
from .client import Client

N = TypeVar("N", bound=BaseNode)
PATIENCE = 120.0


class DemoRunner(Client):
    def __init__(self, out: Path) -> None:
        super().__init__("demo")
        self.out = out
        self.log: list[str] = []
        self._begun = time.monotonic()
        self._nodes: list[BaseNode] = []
        self._streams: dict[str, Any] = {}

    def say(self, text: str) -> None:
        self.log.append(text)
        print(f"[{time.monotonic() - self._begun:5.1f} s] {text}", flush=True)

    def start(self, kind: Callable[..., N], **parameters: Any) -> N:
        """Timeouts are long, since one busy process stands in for several computers."""
        parameters = {
            "input_timeout": 10.0,
            "image_timeout": 10.0,
            "operator_timeout": 10.0,
            "link_timeout": 10.0,
            "object_max_age": 10.0,
            "fixed_frame": "world",
            **parameters,
        }
        node = kind(parameter_overrides=[Parameter(name, value=value) for name, value in parameters.items()])
        node.get_logger().set_level(LoggingSeverity.ERROR)
        self._nodes.append(node)
        self.spinner.add_node(node)
        return node

    @contextmanager
    def aside(self, node: BaseNode) -> Iterator[None]:
        """Spins a node in a thread of its own, so that it can wait for the others."""
        self.spinner.remove_node(node)
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        thread = threading.Thread(target=executor.spin, daemon=True)
        thread.start()
        try:
            yield
        finally:
            executor.shutdown()
            thread.join()

    def end(self, *nodes: BaseNode) -> None:
        for node in nodes or self._nodes[::-1]:
            self._nodes.remove(node)
            self.spinner.remove_node(node)
            node.close()
            node.destroy_node()

    def until(self, done: Callable[[], object], what: str) -> None:
        if not self.wait(done, PATIENCE):
            raise InputError(f"the demo gave up waiting for {what}")

    def send(self, topic: str, pose: Array, stamp: float) -> None:
        if topic not in self._streams:
            self._streams[topic] = self.create_publisher(PoseStamped, topic, qos.EVENTS)
        self._streams[topic].publish(conversions.pose_stamped(pose, stamp, "world"))


def set_parameters(node: BaseNode, **values: Any) -> None:
    node.set_parameters([Parameter(name, value=value) for name, value in values.items()])
