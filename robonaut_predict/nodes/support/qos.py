"""Quality of service, in one place."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

STREAM = QoSProfile(depth=4000, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For subscribing to poses and the like: matches any publisher, and loses nothing while a node is busy."""
LATEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For subscribing to commands, of which an old one is worse than none."""
EVENTS = QoSProfile(depth=200)
"""Reliable, and not latched: a late joiner must not act on what is past."""
STATE = QoSProfile(depth=1)
LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def images(reliable: bool) -> QoSProfile:
    """Best effort loses about half of all 720p frames, so it serves only where a publisher offers no more."""
    return QoSProfile(depth=4, reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT)
