"""What the predictor needs of a method."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np

from ...core.types import Array
from ..task import Task


class Evidence(NamedTuple):
    """What a recall makes of T steps. Each part is (T, ..., K)."""

    score: Array
    """An alarm is due where this passes the model's threshold."""
    holds: Array
    """Whether a standing alarm may stay."""
    confidence: Array
    time_to_grasp: Array


class Recall(Protocol):
    """A method at work on one stream."""

    def advance(self, task: Task, poses: Array, grasps: Array, gaze: Array | None = None) -> Evidence:
        """Takes the next (T, ..., 7) steps and their (T, ..., 6) gaze, while the (..., K, 7) grasps stay in place."""

    def retarget(self, old: list[int | None]) -> bool:
        """The targets are now those with these earlier indices; None is a new one. False asks for a fresh start."""


class Method(Protocol):
    """What was learned for one or more recalls."""

    def start(self, recall: str) -> Recall: ...
    def usable_targets(self, labels: list[str]) -> list[str]:
        """Those of the present targets that it can predict, in the order that it takes them."""


def carried_over(values: Array, old: list[int | None]) -> Array:
    """Each target's row of `values`, in the order of `Recall.retarget`. A new target's is zero."""
    return np.array([np.zeros(values.shape[1:]) if i is None else values[i] for i in old])
