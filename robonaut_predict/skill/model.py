"""A learned skill: what the camera should see, and how the hand should move."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..core.geometry import IDENTITY
from ..core.gripper import CHANGE, GripperRange
from ..core.types import Array, TextEnum
from ..perception.view import View
from .monitoring.appearance_model import AppearanceModel
from .monitoring.object_model import ObjectModel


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


class Orientation(TextEnum):
    """What an execution does with an object's orientation."""

    REQUIRED = "required"
    OPTIONAL = "optional"
    """The object was never turned in teaching, so a pose without an orientation is taken as not turned."""
    IGNORED = "ignored"
    """It was taught without one."""


@dataclass(frozen=True, eq=False)
class Anchor:
    """How an object that waypoints are relative to lay during teaching."""

    up: Array
    """The fixed frame's z axis, as seen from the object."""
    tracked: bool
    """Whether its pose came live, and must again."""
    orientation: Orientation
    heading: Array | None = None
    """Its quaternion in the middle of the taught range of turns about z, if that is known."""
    heading_range: float = 0.0
    """Radians to either side."""

    def frame(self, pose: Array) -> Array:
        """The frame that waypoints are given in, when the object has this pose."""
        if self.orientation == Orientation.IGNORED or np.isnan(pose[6]):
            return np.append(pose[:3], IDENTITY[3:])
        return pose


@dataclass(frozen=True, eq=False)
class ActionModel:
    frame: str
    tip: str
    target: str
    waypoints: list[Waypoint]
    """The HMM's most likely path from its initial state to its goal."""
    anchors: dict[str, Anchor]
    steady: list[str] = field(default_factory=list)
    """What stayed the same all along the trajectory parts."""
    gripper: GripperRange | None = None
    """That of the gripper which it was taught with, if known."""
    gripper_change: float = CHANGE
    """The change in opening between waypoints at which the gripper is worked."""


@dataclass(frozen=True)
class Source:
    """A run that a monitor was learned from."""

    path: str
    """Relative to the model's file."""
    checksum: int
    """Of its last image, to notice that it has been replaced."""
    confirmed: bool = False


@dataclass(frozen=True)
class Sources:
    """What `skill correct` needs to learn a monitor again."""

    successes: list[Source]
    failures: list[Source]
    scene: str = ""
    image_topic: str = ""


@dataclass(frozen=True, eq=False)
class Skill:
    """A learned skill. `appearance` and `objects` judge runs, and `action` is its motion; it has one or more."""

    name: str
    objects: ObjectModel | None = field(default=None, repr=False)
    appearance: AppearanceModel | None = field(default=None, repr=False)
    action: ActionModel | None = field(default=None, repr=False)
    notes: list[str] = field(default_factory=list)
    """Advice to the teacher."""
    demonstrations: int | None = None
    """How many it was learned from, if known."""
    sources: Sources | None = None

    @property
    def view(self) -> View | None:
        """The camera's view that it was taught in; None if it has no monitor."""
        return self.objects.perception.view if self.objects else self.appearance.view if self.appearance else None

    @property
    def target(self) -> str:
        """The object that it was taught on, if its motion is relative to one."""
        return self.action.target if self.action else ""
