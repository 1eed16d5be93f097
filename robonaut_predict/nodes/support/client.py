"""A node for programs that call the others step by step: the key front ends and the demo."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from ...core.errors import Refused
from .gripper_client import GripperClient, gripper_result


@contextmanager
def ros() -> Iterator[None]:
    """Ctrl-C stays a KeyboardInterrupt."""
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield
    finally:
        rclpy.try_shutdown()


class Client(Node):
    def __init__(self, name: str, namespace: str = "") -> None:
        super().__init__(f"{name}_{os.getpid()}", namespace=namespace)
        self.spinner = SingleThreadedExecutor()
        self.spinner.add_node(self)
        self._callers: dict[str, Any] = {}

    def wait(self, done: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not done():
            if time.monotonic() > deadline:
                return False
            self.spinner.spin_once(timeout_sec=0.02)
        return True

    def caller(self, service: str, kind: Any = Trigger) -> Any:
        if service not in self._callers:
            self._callers[service] = self.create_client(kind, service)
        return self._callers[service]

    def ask(self, service: str, kind: Any = Trigger, patience: float = 5.0, **fields: Any) -> Any:
        client = self.caller(service, kind)
        if not self.wait(client.service_is_ready, patience):
            raise Refused(
                f"nothing serves {self.resolve_service_name(service)}; is the node running in this namespace?"
            )
        future = client.call_async(kind.Request(**fields))
        if not self.wait(future.done, 30):
            raise Refused(f"{self.resolve_service_name(service)} did not answer")
        return future.result()

    def call(self, service: str, kind: Any = Trigger, **fields: Any) -> str:
        """The response's message. Raises Refused with it if the call failed."""
        response = self.ask(service, kind, **fields)
        if not response.success:
            raise Refused(response.message)
        return response.message

    def grip(self, position: float, action: str = "gripper_cmd", effort: float = 20.0) -> float:
        """Gives the position that the driver reports."""
        if action not in self._callers:
            self._callers[action] = GripperClient(self, action)
        if not self.wait(lambda: self._callers[action].ready, 3):
            raise Refused(f"nothing serves the action {action}; name the gripper's with --gripper-action")
        goal = self._callers[action].send(position, effort)
        if not self.wait(lambda: goal.done, 10) or not goal.result:
            goal.cancel()
            raise Refused("the gripper did not take the goal, or did not finish")
        return gripper_result(goal.result).position
