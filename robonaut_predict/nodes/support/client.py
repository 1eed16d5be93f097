"""A node for programs that call the others step by step: the key front ends and the demo."""

from __future__ import annotations

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import rclpy
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import (
    SignalHandlerOptions,
    get_current_signal_handlers_options,
    install_signal_handlers,
    uninstall_signal_handlers,
)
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


@contextmanager
def own_context() -> Iterator[Context]:
    """A ROS context apart from the caller's, which outlives Ctrl-C and SIGTERM, so that clean-up can still publish."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(install_signal_handlers, get_current_signal_handlers_options())
            uninstall_signal_handlers()  # rclpy's would shut every context down
            if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
                signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
                stack.callback(signal.signal, signal.SIGTERM, signal.SIG_DFL)
        context = Context()
        context.init(args=[])
        stack.callback(context.try_shutdown)
        yield context


class Client(Node):
    def __init__(self, name: str, namespace: str = "", context: Any = None) -> None:
        super().__init__(f"{name}_{os.getpid()}", namespace=namespace, context=context)
        self.spinner = SingleThreadedExecutor(context=context)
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

    def ask(self, service: str, kind: Any = Trigger, timeout: float = 5.0, **fields: Any) -> Any:
        client = self.caller(service, kind)
        if not self.wait(client.service_is_ready, timeout):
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
