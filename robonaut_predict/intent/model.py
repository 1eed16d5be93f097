"""All that a predictor needs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from ..core.gripper import GripperRange
from ..core.targets import Target
from ..core.types import Array
from .latch import Evidence
from .methods.filter import FilterModel, FilterRecall
from .methods.paper import PAPER_RECALLS, PaperModel
from .task import Task


class Recall(Protocol):
    def advance(self, poses: Array, grasps: Array) -> Evidence:
        """Takes the next (T, ..., 7) steps, during which the (..., K, 7) grasps stay where they are."""


@dataclass(frozen=True)
class Support:
    """What cross-validation says of the threshold."""

    split_by: str
    reaches: int
    false_alarms: int
    missed: int


@dataclass(frozen=True, eq=False)
class IntentModel:
    recall: str
    threshold: float
    targets: list[Target]
    task: Task
    frame: str = ""
    """The frame of the training data, if known."""
    support: Support | None = None
    filter: FilterModel | None = None
    paper: PaperModel | None = None
    gripper: GripperRange | None = None
    """That of the gripper's topic in the training data, if it was not the usual one."""

    def start_recall(self) -> Recall:
        if self.paper:
            return PAPER_RECALLS[self.recall](self.paper)
        if self.filter:
            return FilterRecall(self.filter, self.task)
        raise ValueError("it has neither a filter nor the paper's HMMs")
