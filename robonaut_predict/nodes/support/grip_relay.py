"""Passes gripper goals to the robot from whichever side drives, and cancels and time-outs after them."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from control_msgs.action import GripperCommand
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

from ...core.gripper import GripperState
from ...handover.arbitration import Driver
from ...handover.control import SharedControl
from .actions import Pending
from .gripper_client import GripperClient, gripper_result

STUCK = 5.0
"""Seconds after which a goal that has not moved the fingers is cancelled, so that it cannot act much later."""


@dataclass
class _Relayed:
    side: Driver
    handle: Any
    goal: Pending
    began_at: float | None
    sent: float = field(default_factory=time.monotonic)
    ended: Future = field(default_factory=Future)


class GripRelay:
    def __init__(self, node: Node, control: SharedControl, gripper: GripperState) -> None:
        self._control, self._state, self._client = control, gripper, GripperClient(node, "gripper_cmd")
        self._relayed: list[_Relayed] = []
        self._servers = [
            ActionServer(
                node,
                GripperCommand,
                f"{side.name.lower()}/gripper_cmd",
                partial(self._relay, side),
                callback_group=ReentrantCallbackGroup(),
                goal_callback=partial(self._admit, side),
                cancel_callback=lambda _: CancelResponse.ACCEPT,
            )
            for side in (Driver.OPERATOR, Driver.EXECUTOR)
        ]

    @property
    def ready(self) -> bool:
        return self._client.ready

    def tick(self) -> None:
        for relayed in self._relayed:
            if relayed.goal.done or self._must_cancel(relayed):
                relayed.goal.cancel()
                relayed.ended.set_result(None)
        self._relayed = [relayed for relayed in self._relayed if not relayed.ended.done()]

    def close(self) -> None:
        for relayed in self._relayed:
            if relayed.side == Driver.EXECUTOR or self._stuck(relayed):
                relayed.goal.cancel()

    def _must_cancel(self, relayed: _Relayed) -> bool:
        """An operator's goal that has moved the fingers stays: some drivers hold only while it lasts."""
        lost_control = self._control.arbiter.driver != relayed.side
        if relayed.handle.is_cancel_requested or (lost_control and relayed.side == Driver.EXECUTOR):
            return True
        overdue = time.monotonic() - relayed.sent > STUCK and relayed.began_at is not None
        return (lost_control or overdue) and self._stuck(relayed)

    def _stuck(self, relayed: _Relayed) -> bool:
        began, now = relayed.began_at, self._state.position
        wanted = relayed.handle.request.command.position
        return began is None or now is None or abs(now - began) < 0.02 * abs(wanted - began)

    def _admit(self, side: Driver, goal: GripperCommand.Goal) -> GoalResponse:
        finite = math.isfinite(goal.command.position + goal.command.max_effort)
        return GoalResponse.ACCEPT if finite and self._control.drives(side) and self.ready else GoalResponse.REJECT

    async def _relay(self, side: Driver, handle: Any) -> GripperCommand.Result:
        if not self._control.drives(side):
            handle.abort()
            return GripperCommand.Result()
        command = handle.request.command
        goal = self._client.send(command.position, command.max_effort, self._state.joint)
        self._relayed.append(relayed := _Relayed(side, handle, goal, self._state.position))
        await relayed.ended
        (handle.succeed if goal.succeeded else handle.canceled if handle.is_cancel_requested else handle.abort)()
        return gripper_result(goal.result)
