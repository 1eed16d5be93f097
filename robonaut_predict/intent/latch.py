"""From a recall's evidence to alarms and retractions."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..core.types import Array
from .task import Task


def approached(task: Task, separation: Array, farthest: Array | float = 0.0) -> tuple[Array, Array]:
    """Whether the hand has come toward each target from outside it, and the farthest it has been.

    Sitting at a target, drifting and leaving are no reach, whatever a recall says.
    """
    farthest = np.maximum(np.maximum.accumulate(separation), farthest)
    return (farthest > task.radius) & (
        farthest - separation > max(task.approach_share * task.length, task.min_approach)
    ), farthest


class Latch:
    """At most one alarm stands. It falls when its evidence has gone and the hand is not at the target, or
    when another target is due. The same target alarms again only after a new approach."""

    def __init__(self, task: Task, targets: int) -> None:
        self._task = task
        self.active: int | None = None
        self.farthest: Array = np.zeros(targets)

    def advance(self, margin: Array, holds: Array, separation: Array) -> Iterator[tuple[int, int, bool]]:
        """From (T, K) arrays, the (step, target, whether it is raised) of each change.

        `margin` is the score less the threshold. The loop jumps from change to change, not from step to step.
        """
        start = 0
        while start < len(margin):
            armed, farthest = approached(self._task, separation[start:], self.farthest)
            due = armed & (margin[start:] > 0)
            change = due.any(1)
            if (active := self.active) is not None:
                kept = holds[start:, active] | (separation[start:, active] < self._task.radius)
                change = np.where(change, ~due[:, active], ~kept)
            row = int(change.argmax())
            if not change[row]:
                self.farthest = farthest[-1]
                return
            self.farthest, self.active = farthest[row], None
            if active is not None:
                self.farthest[active] = separation[start + row, active]
                yield start + row, active, False
            if due[row].any():
                self.active = int(np.where(due[row], margin[start + row], -np.inf).argmax())
                yield start + row, self.active, True
            start += row + 1
