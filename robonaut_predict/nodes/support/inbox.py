"""Subscriptions that are emptied in batches. rclpy's executor costs ten times as much for each message."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile

_MAX_BATCH = 4000  # in one batch, so that a flood cannot hold a node for ever


class _NeverExecuted(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class Inbox:
    def __init__(self, node: Node, kind: type, topic: str, qos: QoSProfile) -> None:
        self.kind = kind
        self.subscription = node.create_subscription(
            kind, topic, lambda _: None, qos, callback_group=_NeverExecuted(), raw=True
        )

    def drain(self) -> Iterator[tuple[bytes, dict[str, int]]]:
        """Each waiting message's bytes, with the middleware's `source_timestamp` and `received_timestamp`.

        This is the package's one use of rclpy's internals. It is the same in Humble, Jazzy and Rolling.
        """
        handle = self.subscription.handle
        with handle:
            for _ in range(_MAX_BATCH):
                if (taken := handle.take_message(self.kind, True)) is None:
                    return
                yield taken
