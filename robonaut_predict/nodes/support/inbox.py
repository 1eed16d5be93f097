"""Subscriptions that are emptied in batches. rclpy's executor costs ten times as much for each message."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib import import_module
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.serialization import deserialize_message

_MAX_BATCH = 4000  # in one batch, so that a flood cannot hold a node for ever
_LOOK_AGAIN = 0.3
"""Seconds of silence after which a topic's publishers are looked up again."""


class _NeverExecuted(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


@cache
def message_class(kind: str) -> type:
    """Of a name such as std_msgs/msg/Bool. Raises ImportError if its package is not installed."""
    module, _, name = kind.rpartition("/")
    return getattr(import_module(module.replace("/", ".")), name)


def decode(raw: bytes, kind: str) -> Any:
    return deserialize_message(raw, message_class(kind))


def type_name(kind: type) -> str:
    return "/".join([*kind.__module__.split(".")[:2], kind.__name__])


class Inbox:
    def __init__(self, node: Node, kind: type, topic: str, qos: QoSProfile) -> None:
        self._node, self._heard = node, False
        self._subscribe(kind, topic, qos)

    def _subscribe(self, kind: type, topic: str, qos: QoSProfile) -> None:
        self.kind, self._topic, self._qos = kind, topic, qos
        self.subscription = self._node.create_subscription(
            kind, topic, lambda _: None, qos, callback_group=_NeverExecuted(), raw=True
        )

    def drain(self) -> Iterator[tuple[bytes, dict[str, int]]]:
        """Each waiting message's bytes, with the middleware's `source_timestamp` and `received_timestamp`.

        This is the package's one use of rclpy's internals. It is the same in Humble, Jazzy, Kilted and Rolling.
        """
        handle = self.subscription.handle
        with handle:
            for _ in range(_MAX_BATCH):
                if (taken := handle.take_message(self.kind, True)) is None:
                    return
                self._heard = True
                yield taken


class FollowingInbox(Inbox):
    """Takes on the type and the quality of service that the topic's publishers offer, whenever they appear."""

    def __init__(self, node: Node, kinds: Sequence[str], topic: str, qos: Callable[[list[Any]], QoSProfile]) -> None:
        """It starts with the first of `kinds`. `qos` is given the publishers' profiles."""
        super().__init__(node, message_class(kinds[0]), topic, qos([]))
        self.kinds, self.type, self._choose_qos, self._due = kinds, kinds[0], qos, 0.0

    def follow(self) -> bool:
        """Call often, after `drain`. Says whether it has subscribed anew."""
        if (now := time.monotonic()) < self._due:
            return False
        heard, self._heard, self._due = self._heard, False, now + _LOOK_AGAIN
        if heard:
            return False
        publishers = self._node.get_publishers_info_by_topic(self.subscription.topic_name)
        offered = [kind for kind in (self.type, *self.kinds) if any(p.topic_type == kind for p in publishers)]
        qos = self._choose_qos([p.qos_profile for p in publishers if [p.topic_type] == offered[:1]])
        if not offered or (offered[0], qos) == (self.type, self._qos):
            return False
        try:
            kind = message_class(offered[0])
        except ImportError:
            return False  # the node's diagnostics say so
        self._node.destroy_subscription(self.subscription)
        self.type = offered[0]
        self._subscribe(kind, self._topic, qos)
        return True
