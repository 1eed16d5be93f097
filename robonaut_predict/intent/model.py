"""All that a predictor needs."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ..core.errors import InputError
from ..core.gripper import CHANGE, GripperRange
from ..core.targets import Target
from .grasps import FIRM, SURE
from .habits import Habits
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


@dataclass(frozen=True)
class AdaptationLimits:
    """How fast and how far a model adapts during a shift."""

    grasps_kept: int = 12
    """Of each target, for its grasp place."""
    scatter: float = 1.5
    """The scatter that is expected of them, in the task's radius."""
    max_shift: float = 0.3
    """Reach lengths by which a grasp place may move."""
    stiffness: float = 12.0
    """What the saved output weights count for, against 1 for a reach."""
    memory: float = 30.0
    """Reaches over which an operator's style is remembered."""
    caution: float = 0.2
    max_caution: float = 1.5
    """The threshold rises by the first at each false alarm, and by the second in all."""
    max_delay: float = 4.0
    """The factor by which the time to grasp may be stretched or shrunk."""
    max_habit: float = 0.8
    """The most that the order of the task adds to a target's log odds, or takes from them."""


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
    firm_closing: float = FIRM
    sure_distance: float = SURE
    """A firm closing within so many metres of a target holds at once. Another holds when the hand leaves so."""
    false_alarm_rate: float = 0.01
    """The one that `threshold` is for."""
    threshold_slope: float = 1.0
    """How much higher the threshold is for a rate that is e times lower."""
    adaptation: AdaptationLimits | None = None
    """Without, the model does not adapt."""
    habits: Habits | None = None

    def threshold_for(self, rate: float | None) -> float:
        if rate is None or rate == self.false_alarm_rate:
            return self.threshold
        if self.paper:
            raise InputError(f"the recall {self.recall} keeps the false-alarm rate that it was trained for")
        return max(self.threshold + self.threshold_slope * math.log(self.false_alarm_rate / rate), 0.0)

    @property
    def method(self) -> Method:
        if method := self.paper or self.filter:
            return method
        raise ValueError("it has neither a filter nor the paper's HMMs")

    def start_recall(self) -> Recall:
        return self.method.start(self.recall)
