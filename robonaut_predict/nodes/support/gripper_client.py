"""Sends goals to a gripper's action, of either of the two types that drivers serve."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from control_msgs import action
from rclpy.action import ActionClient
from rclpy.node import Node

from .actions import Pending

_PARALLEL = getattr(action, "ParallelGripperCommand", None)  # older control_msgs lack it


class GripperClient:
    def __init__(self, node: Node, name: str) -> None:
        self._node, self.name = node, name
        self._parallel = False
        self._client: Any = None
        """Made once the server's type is known: one process cannot have both types under one name."""

    @property
    def ready(self) -> bool:
        """Whether the action is served. Takes on the server's type, whenever that appears."""
        node, feedback = self._node, "{}/_action/feedback"
        # Up to Jazzy an action is remapped by its parts, and later by its name.
        names = node.resolve_topic_name(feedback.format(self.name)), feedback.format(node.resolve_topic_name(self.name))
        if served := [info.topic_type for name in names for info in node.get_publishers_info_by_topic(name)]:
            parallel = _PARALLEL is not None and "ParallelGripperCommand" in served[0]
            if parallel != self._parallel and self._client:
                self._client.destroy()
                self._client = None
            self._parallel = parallel
            if not self._client:
                with suppress(ValueError):  # until the executor has let go of the old client, whose type would clash
                    self._client = ActionClient(node, _PARALLEL if parallel else action.GripperCommand, self.name)
        return bool(self._client and self._client.server_is_ready())

    def send(self, position: float, effort: float, joint: str = "") -> Pending:
        if not self._parallel:
            return Pending(self._client, gripper_goal(position, effort))
        assert _PARALLEL
        goal = _PARALLEL.Goal()
        goal.command.name, goal.command.position = [joint] if joint else [], [float(position)]
        goal.command.effort = [float(effort)] if effort else []
        return Pending(self._client, goal)


def gripper_goal(position: float, effort: float) -> action.GripperCommand.Goal:
    goal = action.GripperCommand.Goal()
    goal.command.position, goal.command.max_effort = float(position), float(effort)
    return goal


def gripper_result(result: Any) -> action.GripperCommand.Result:
    """From the result of either type."""
    if not hasattr(result, "state"):
        return result or action.GripperCommand.Result()
    position, effort = (values[0] if values else 0.0 for values in (result.state.position, result.state.effort))
    return action.GripperCommand.Result(
        position=position, effort=effort, stalled=result.stalled, reached_goal=result.reached_goal
    )
