"""Tells the operator who drives and what is on offer: as a message, as a banner, and as the offered path."""

from __future__ import annotations

from rclpy.action import ActionClient
from std_msgs.msg import Empty

from ...action import ExecuteSkill
from ...core.world import World
from ...handover.arbitration import Arbiter, Driver
from ...msg import ControlState
from . import conversions, qos
from .actions import Pending
from .base import BaseNode
from .markers import BLUE, ORANGE, WHITE, YELLOW, Canvas

_BANNERS = {
    Driver.HOLD: ("HOLD: nobody drives", ORANGE),
    Driver.OPERATOR: ("YOU DRIVE", WHITE),
    Driver.EXECUTOR: ("ROBOT DRIVES", BLUE),
}


class ControlDisplay:
    def __init__(self, node: BaseNode, arbiter: Arbiter, skills: ActionClient, world: World) -> None:
        self._node, self._arbiter, self._skills, self._world = node, arbiter, skills, world
        self._preview: tuple[str, Pending | None] = "", None
        self._told: tuple[object, ...] = ()
        self._state = node.create_publisher(ControlState, "handover/state", qos.STATE)
        self._clear_preview = node.create_publisher(Empty, "executor/clear_preview", qos.EVENTS)
        self._canvas = Canvas(node, "handover/markers")
        node.every(0.25, self._tell)

    def update(self) -> None:
        """Tells of a change at once."""
        arbiter = self._arbiter
        self._follow_offer()
        if self._told != (now := (arbiter.driver, arbiter.offer, arbiter.message)):
            self._told = now
            self._node.get_logger().info(arbiter.message)
            self._tell()

    def _follow_offer(self) -> None:
        """The executor draws each offer's path. If it could not run it, the operator hears so before confirming."""
        offer, (previewed, preview) = self._arbiter.offer, self._preview
        if offer and offer.id != previewed and self._skills.server_is_ready():
            self._preview = (
                offer.id,
                Pending(
                    self._skills, ExecuteSkill.Goal(skill=offer.skill, target=offer.target, preview=True, join=True)
                ),
            )
        elif previewed and not offer:
            self._preview = "", None
            self._clear_preview.publish(Empty())
        elif offer and preview and preview.done:
            self._preview = previewed, None
            if preview.result and preview.result.error_code:
                self._arbiter.message += f", but {preview.result.error_message}"

    def _tell(self) -> None:
        arbiter, canvas = self._arbiter, self._canvas
        about = arbiter.offer or arbiter.running
        self._state.publish(
            ControlState(
                header=conversions.header(self._node.seconds()),
                driver=arbiter.driver.value,
                message=arbiter.message,
                offer_id=arbiter.offer.id if arbiter.offer else "",
                target=about.target if about else "",
                skill=about.skill if about else "",
            )
        )
        if canvas.watched:
            words, colour = (f"CONFIRM {arbiter.offer.skill}?", YELLOW) if arbiter.offer else _BANNERS[arbiter.driver]
            canvas.row("driver", words, colour, 0.06)
            canvas.row(
                "message", arbiter.message if len(arbiter.message) < 75 else arbiter.message[:72] + "...", colour
            )
            canvas.show(self._world.frame)
