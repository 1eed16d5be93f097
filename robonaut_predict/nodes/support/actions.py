"""Sending action goals."""

from __future__ import annotations

from typing import Any

from action_msgs.msg import GoalStatus


class Pending:
    """An action goal that was sent, followed without blocking."""

    def __init__(self, client: Any, goal: Any) -> None:
        self._sent, self._result = client.send_goal_async(goal), None
        self._cancel = False
        self._sent.add_done_callback(self._accepted)

    def _accepted(self, future: Any) -> None:
        if future.result().accepted:
            self._result = future.result().get_result_async()
            if self._cancel:
                future.result().cancel_goal_async()

    @property
    def accepted(self) -> bool:
        return self._result is not None

    @property
    def done(self) -> bool:
        return self._result.done() if self._result else self._sent.done() and not self._sent.result().accepted

    @property
    def result(self) -> Any:
        """None if the goal was rejected, or is not done."""
        return self._result.result().result if self._result and self.done else None

    @property
    def succeeded(self) -> bool:
        return bool(self._result and self.done and self._result.result().status == GoalStatus.STATUS_SUCCEEDED)

    @property
    def stalled(self) -> bool:
        """Of a gripper's goal: whether its driver says that the fingers stopped short."""
        return bool(self.result and self.result.stalled)

    def cancel(self) -> None:
        if self._result and not (self._cancel or self.done):
            self._sent.result().cancel_goal_async()
        self._cancel = True
