"""What all nodes share: parameters from `Settings`, diagnostics, and a clean start and exit."""

from __future__ import annotations

import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields
from importlib.util import find_spec
from typing import Any, TypeVar

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock as RosClock
from rclpy.clock import ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from ...core.errors import InputError, Refused
from ...core.freshness import Clock, Watchdog
from ...core.settings import Settings
from ...io.topics import wrong_type
from .inbox import FollowingInbox, type_name
from .qos import all_reliable

S = TypeVar("S", bound=Settings)


class BaseNode(Node):
    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self.clock = Clock(simulated=self.seconds if self.get_parameter("use_sim_time").value else None)
        self.watchdogs: list[Watchdog] = []
        self.checks: list[Callable[[], str]] = []
        """Each says what is wrong, if anything is, for the diagnostics."""
        self._steady = RosClock(clock_type=ClockType.STEADY_TIME)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._takes: dict[str, Sequence[str]] = {}
        self._mismatches: dict[str, str] = {}
        self._explained: set[object] = set()
        self.every(1.0, self._report)

    def settings(self, cls: type[S], changeable: bool = False) -> S:
        """Declares the class's fields as parameters, and reads them. Any type is taken that `Settings` converts."""
        for spec in fields(cls):
            if not self.has_parameter(spec.name):
                default = list(spec.default) or None if isinstance(spec.default, tuple) else spec.default
                self.declare_parameter(
                    spec.name,
                    default,
                    ParameterDescriptor(
                        description=spec.metadata["description"], read_only=not changeable, dynamic_typing=True
                    ),
                )
        values = {spec: self.get_parameter_or(spec.name).value for spec in fields(cls)}
        return cls(**{spec.name: value for spec, value in values.items() if value is not None})

    def watchdog(self, topic: str, timeout: float, required: bool = True, strict: bool = True) -> Watchdog:
        self.watchdogs.append(Watchdog(self.resolve_topic_name(topic), timeout, self.clock, required, strict))
        return self.watchdogs[-1]

    def following(self, kinds: Sequence[str], topic: str, qos: Callable[[list[Any]], Any]) -> FollowingInbox:
        inbox = FollowingInbox(self, kinds, topic, qos)
        self._takes[inbox.subscription.topic_name] = kinds
        return inbox

    def every(self, seconds: float, callback: Callable[[], object]) -> Any:
        """A timer that keeps running when simulated time does not."""
        return self.create_timer(seconds, callback, clock=self._steady)

    def trigger(self, name: str, action: Callable[[], str]) -> None:
        self.create_service(Trigger, name, lambda _, response: answer(response, action))

    def seconds(self) -> float:
        return self.get_clock().now().nanoseconds / 1e9

    def dropped(self) -> Counter[str]:
        """What could not be used, by reason."""
        return Counter()

    def problems(self) -> Iterator[tuple[object, str]]:
        """What is wrong now: a key by which to say it once, and a sentence."""
        yield from self._mismatches.items()
        yield from ((dog, dog.silence) for dog in self.watchdogs if dog.stale and dog.name not in self._mismatches)
        yield from ((check, problem) for check in self.checks if (problem := check()))

    def close(self) -> None:
        """Called once before the node goes, while it can still publish."""

    def _mismatch(self, subscription: Any) -> str:
        """Why none of a topic's publishers can be heard, if none can."""
        topic = subscription.topic_name
        kinds = self._takes.get(topic, [type_name(subscription.msg_type)])
        if not (publishers := self.get_publishers_info_by_topic(topic)):
            return ""
        if not (fitting := [publisher for publisher in publishers if publisher.topic_type in kinds]):
            return wrong_type(topic, publishers[0].topic_type, kinds)
        if not find_spec(package := fitting[0].topic_type.split("/")[0]):
            return f"{topic} is a {fitting[0].topic_type}, and the package {package} is not installed here"
        deaf = topic not in self._takes and all_reliable([subscription.qos_profile])
        if deaf and not any(all_reliable([publisher.qos_profile]) for publisher in fitting):
            return f"{topic} is published as best effort, and must be reliable"
        return ""

    def _report(self) -> None:
        self._mismatches = {each.topic_name: text for each in self.subscriptions if (text := self._mismatch(each))}
        problems, dropped = dict(self.problems()), sum((dog.dropped for dog in self.watchdogs), +self.dropped())
        news = problems | {reason: f"dropping {reason}" for reason in dropped}
        for key, text in news.items():
            if key not in self._explained:
                self.get_logger().warning(text)
        self._explained = set(news)
        counts = {dog.name: dog.count for dog in self.watchdogs} | {f"dropped {why}": n for why, n in dropped.items()}
        report = DiagnosticArray(
            status=[
                DiagnosticStatus(
                    level=DiagnosticStatus.WARN if problems else DiagnosticStatus.OK,
                    name=self.get_fully_qualified_name(),
                    message="; ".join(problems.values()) or "inputs are alive",
                    hardware_id="robonaut_predict",
                    values=[KeyValue(key=key, value=str(count)) for key, count in counts.items()],
                )
            ]
        )
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)


def answer(response: Any, action: Callable[[], str]) -> Any:
    try:
        response.message, response.success = action(), True
    except (InputError, Refused, OSError) as error:
        response.message, response.success = str(error), False
    return response


def run_node(make: Callable[[], BaseNode]) -> int:
    """A signal only sets a flag, so a callback that is writing a keyframe or stopping the arm finishes first."""
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: signals.append(number))
    try:
        try:
            rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:
            hint = " Write every number in a list with a decimal point." * ("same type" in str(error))
            raise InputError(f"{error}.{hint}") from error
        node = make()
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        node.get_logger().info("ready")
        try:
            while not signals:
                executor.spin_once()  # a timer wakes it at least once a second
        finally:
            node.close()
            executor.shutdown()
        node.destroy_node()
    except InputError as error:
        print(f"{sys.argv[0].rpartition('/')[2]}: {error}", file=sys.stderr)
        return 2
    finally:
        rclpy.try_shutdown()
    return 0
