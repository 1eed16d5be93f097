"""Notices a second executor, hand-over or monitor in the namespace."""

from __future__ import annotations

from .freshness import Clock

HEARTBEAT, SILENCE = 0.2, 1.0
"""Seconds between a node's heartbeats, and without one before it counts as gone."""


class Peers:
    """Heartbeats serve where the ROS graph does not: it lists a killed node for many seconds more."""

    def __init__(self, role: str, identity: str, clock: Clock, timeout: float = SILENCE, output: str = "") -> None:
        """`output` is the topic that this node commands, which no other may."""
        self.roles = [role, *[output] * bool(output)]
        self.identity, self._clock = identity, clock
        self._began, self._timeout = clock.steady(), max(timeout, SILENCE)
        self._heard: dict[tuple[str, str], float] = {}

    def heard(self, identity: str, *roles: str) -> None:
        now = self._clock.steady()
        self._heard = {peer: then for peer, then in self._heard.items() if now - then < self._timeout}
        self._heard |= {(role, identity): now for role in roles}

    @property
    def listened(self) -> bool:
        """Whether this node has run long enough to have heard any other."""
        return self._clock.steady() - self._began >= SILENCE

    def running(self) -> list[str]:
        """The role of each node that is alive, this one included."""
        now = self._clock.steady()
        heard = {peer for peer, then in self._heard.items() if now - then < self._timeout}
        return [role for role, _ in heard | {(role, self.identity) for role in self.roles}]

    def duplicate(self, *others: str) -> str:
        """Says so if this node's role, or one of `others`, is taken twice."""
        roles = self.running()
        twice = next((role for role in (*self.roles, *others) if roles.count(role) > 1), "")
        if twice.startswith("/"):
            return f"more than one node commands {twice}; use execute.launch.py or handover.launch.py, not both"
        return twice and f"more than one {twice} is running in this namespace; stop all but one"
