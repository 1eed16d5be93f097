"""The `heartbeat` topic, on which the nodes that must be alone in their namespace hear one another."""

from __future__ import annotations

import uuid

from std_msgs.msg import String

from ...core.ownership import HEARTBEAT, Peers
from . import qos
from .base import BaseNode


def join_peers(node: BaseNode, role: str, timeout: float, output: str = "") -> Peers:
    """`role` is the node's usual name, whatever it was renamed to. A second one shows in its diagnostics."""
    peers = Peers(role, uuid.uuid4().hex[:8], node.clock, timeout, output and node.resolve_topic_name(output))
    publisher, beat = (
        node.create_publisher(String, "heartbeat", qos.STATE),
        String(data=" ".join([peers.identity, *peers.roles])),
    )
    node.create_subscription(String, "heartbeat", lambda heard: peers.heard(*heard.data.split(" ")), qos.STREAM)
    node.every(HEARTBEAT, lambda: publisher.publish(beat))
    node.checks.append(peers.duplicate)
    return peers
