"""All that a predictor needs."""

from __future__ import annotations

from dataclasses import dataclass

from ..core.gripper import CHANGE, GripperRange
from ..core.targets import Target
from .methods.filter import FilterModel
from .methods.interface import Method, Recall
from .methods.paper import PaperModel
from .task import Task


@dataclass(frozen=True)
class Support:
    """What cross-validation says of the threshold."""

    split_by: str
    reaches: int
    false_alarms: int
    missed: int


@dataclass(frozen=True, eq=False)
class IntentModel:
    """A trained predictor, with every constant that its alarms depend on. Give it to a `Predictor`."""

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
    gripper_change: float = CHANGE
    """The change in opening that counts as closing, or as opening."""

    @property
    def method(self) -> Method:
        if method := self.paper or self.filter:
            return method
        raise ValueError("it has neither a filter nor the paper's HMMs")

    def start_recall(self) -> Recall:
        return self.method.start(self.recall, self.task)
