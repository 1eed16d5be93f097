"""Quality of service, in one place."""

from collections.abc import Callable

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

STREAM = QoSProfile(depth=4000, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For subscribing to poses and the like: matches any publisher, and loses nothing while a node is busy."""
LATEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For subscribing to commands, of which an old one is worse than none."""
EVENTS = QoSProfile(depth=200)
"""Reliable, and not latched: a late joiner must not act on what is past."""
STATE = QoSProfile(depth=1)
LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def stream(offered: list[QoSProfile]) -> QoSProfile:
    return STREAM


def latched_or(usual: QoSProfile) -> Callable[[list[QoSProfile]], QoSProfile]:
    """Chooses a subscription's profile from those that the publishers offer."""

    def choose(offered: list[QoSProfile]) -> QoSProfile:
        latched = all(profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for profile in offered)
        return LATCHED if offered and latched and all_reliable(offered) else usual

    return choose


def all_reliable(offered: list[QoSProfile]) -> bool:
    return all(profile.reliability == ReliabilityPolicy.RELIABLE for profile in offered)


def images(reliable: bool) -> QoSProfile:
    """Best effort loses about half of all 720p frames, so it serves only where a publisher offers no more."""
    return QoSProfile(depth=4, reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT)
