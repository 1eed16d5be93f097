"""Passes gripper goals to the robot, from whichever side drives."""

from __future__ import annotations

from functools import partial
from typing import Any

from action_msgs.msg import GoalStatus
from control_msgs.action import GripperCommand
from rclpy.action import ActionClient, ActionServer, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node

from ...handover.arbitration import EXECUTOR, OPERATOR, Arbiter


class GripRelay:
    def __init__(self, node: Node, arbiter: Arbiter) -> None:
        self._arbiter = arbiter
        self._gripper = ActionClient(node, GripperCommand, "gripper_cmd", callback_group=ReentrantCallbackGroup())
        self._servers = [
            ActionServer(
                node,
                GripperCommand,
                f"{side}/gripper_cmd",
                self._relay,
                callback_group=ReentrantCallbackGroup(),
                goal_callback=partial(self._admit, driver),
            )
            for side, driver in (("operator", OPERATOR), ("executor", EXECUTOR))
        ]

    def _admit(self, driver: int, _: Any) -> GoalResponse:
        allowed = self._arbiter.driver == driver and self._gripper.server_is_ready()
        return GoalResponse.ACCEPT if allowed else GoalResponse.REJECT

    async def _relay(self, handle: Any) -> GripperCommand.Result:
        sent = await self._gripper.send_goal_async(handle.request)
        outcome = await sent.get_result_async() if sent.accepted else None
        (handle.succeed if outcome and outcome.status == GoalStatus.STATUS_SUCCEEDED else handle.abort)()
        return outcome.result if outcome else GripperCommand.Result()
