"""A learned skill: what the camera should see, and how the hand should move."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from ..core.types import Array
from ..perception.hue.tracker import Perception
from .monitoring.constraints import Constraint
from .monitoring.features import Layout


@dataclass(frozen=True, eq=False)
class State:
    role: str
    """"initial", "sub-goal", "on the way" (which a run may pass unseen) or "goal"."""
    constraint: Constraint
    picture: bytes
    """A typical keyframe, as a small JPEG."""
    origins: Array
    """(objects, 2) where that keyframe's run first saw each object."""


@dataclass(frozen=True, eq=False)
class PerceptualModel:
    perception: Perception
    states: list[State]
    transitions: Array
    start: Constraint
    """The initial conditions, from the first keyframes alone."""
    goal: Constraint
    """From the last keyframes alone."""

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.perception)


@dataclass(frozen=True, eq=False)
class Waypoint:
    anchor: str
    """The target that `pose` is relative to; empty for the fixed frame."""
    pose: Array
    spread: float
    """Metres by which the demonstrations differ here."""
    stop: bool
    """Whether the teachers marked a keyframe here. If not, it is a point on a trajectory."""
    gripper: float | None = None


@dataclass(frozen=True, eq=False)
class ActionModel:
    frame: str
    tip: str
    target: str
    waypoints: list[Waypoint]
    """The HMM's most likely path from its initial state to its goal."""
    up: dict[str, Array]
    """For each anchor, the fixed frame's z axis as seen from that object during teaching."""
    tracked: list[str]
    """The anchors whose poses came live, and must again."""
    steady: list[str] = field(default_factory=list)
    """What stayed the same all along the trajectory parts."""


@dataclass(frozen=True, eq=False)
class Skill:
    name: str
    perceptual: PerceptualModel | None = None
    action: ActionModel | None = None
    notes: list[str] = field(default_factory=list)
    """Advice to the teacher."""
