"""From a recall's evidence to alarms and retractions."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..core.types import Array
from .methods.interface import carried_over
from .task import Task

DOUBT = 3.0
"""Log odds under the threshold at which a hand that backs off loses its alarm."""


def approached(task: Task, separation: Array, farthest: Array | float = 0.0) -> tuple[Array, Array]:
    """Whether the hand has come toward each target from outside it, and the farthest it has been.

    Sitting at a target, drifting and leaving are no reach, whatever a recall says.
    """
    farthest = np.maximum(np.maximum.accumulate(separation), farthest)
    return (farthest > task.radius) & (
        farthest - separation > max(task.approach_share * task.length, task.min_approach)
    ), farthest


class Latch:
    """At most one alarm stands. It falls when its evidence has gone and the hand is not at the target, when the hand
    backs off, or when another target is due. The same target alarms again only after a new approach.

    Whatever the threshold, an alarm is due once the hand has stayed at one target, and near no other.
    """

    def __init__(self, targets: int) -> None:
        self.active: int | None = None
        self.farthest: Array = np.zeros(targets)
        self._nearest = np.inf
        """That the hand has come to the target whose alarm stands."""
        self.allowed: Array | bool = True
        """(K,) the targets that may have an alarm."""
        self.stayed: Array = np.zeros(targets)
        """Steps for which the hand has been at each target alone."""

    def advance(self, task: Task, margin: Array, holds: Array, separation: Array) -> Iterator[tuple[int, int, bool]]:
        """From (T, K) arrays, the (step, target, whether it is raised) of each change.

        `margin` is the score less the threshold. The loop jumps from change to change, not from step to step.
        """
        start, margin = 0, self._with_stays(task, margin, separation)
        while start < len(margin):
            armed, farthest = approached(task, separation[start:], self.farthest)
            due = armed & (margin[start:] > 0) & self.allowed
            change = due.any(1)
            if (active := self.active) is not None:
                kept = holds[start:, active] | (separation[start:, active] < task.radius)
                nearest = np.minimum(np.minimum.accumulate(separation[start:, active]), self._nearest)
                if task.back_off:
                    kept &= (separation[start:, active] < nearest + task.back_off * task.length) | (
                        margin[start:, active] > -DOUBT
                    )
                self._nearest = nearest[-1]
                kept &= np.broadcast_to(self.allowed, len(self.farthest))[active]
                change = np.where(change, ~due[:, active], ~kept)
            row = int(change.argmax())
            if not change[row]:
                self.farthest = farthest[-1]
                return
            self.farthest, self.active, self._nearest = farthest[row], None, np.inf
            if active is not None:
                self.farthest[active] = separation[start + row, active]
                yield start + row, active, False
            if due[row].any():
                self.active = int(np.where(due[row], margin[start + row], -np.inf).argmax())
                yield start + row, self.active, True
            start += row + 1

    def retarget(self, old: list[int | None]) -> None:
        self._nearest = np.inf
        self.active = old.index(self.active) if self.active is not None and self.active in old else None
        self.farthest, self.stayed = carried_over(self.farthest, old), carried_over(self.stayed, old)

    def _with_stays(self, task: Task, margin: Array, separation: Array) -> Array:
        if not (task.stay and (at := separation < task.radius).any()):
            self.stayed = np.zeros(len(self.stayed))
            return margin
        at &= (separation < 2 * separation.min(1, keepdims=True) + task.radius).sum(1, keepdims=True) == 1
        steps = np.arange(1, len(at) + 1)[:, None]
        stayed = steps - np.maximum.accumulate(np.where(at, -self.stayed, steps))
        self.stayed = stayed[-1]
        return np.where(stayed * task.step >= task.stay * task.duration, np.maximum(margin, 1e-9), margin)
