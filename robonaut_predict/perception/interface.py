"""What the monitor needs of a way of seeing. `methods.py` lists them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Protocol

from ..core.types import Array
from .view import View

MAX_OBJECTS = 16


class Sighting(NamedTuple):
    """One object in one image. Lengths are pixels at the view's working size."""

    place: Array
    """(2,) the centre of what is in sight."""
    size: float
    """The side of a square with as many pixels as are in sight."""
    outline: Array
    """(N, 2) whole pixels, for drawing."""
    stretch: Array
    """(2,) at twice the long axis's angle, so that half turns agree. Its length is 0 for a disc, and 1 for a line."""
    hue_error: float = 0.0
    """Degrees from the taught hue."""
    spilled: float = 0.0
    """The size of the largest other patch like it that was not there when the run began."""


class Tracker(Protocol):
    """Follows the objects through one run. A `copy.copy` of it goes on by itself."""

    def see(self, image: Array) -> list[Sighting | None]:
        """Each object in an image that the view has normalised, in the order of `sizes`. None is a hidden one."""


class Perception(ABC):
    """What was learned about seeing a skill's objects. A subclass is a dataclass, which the model stores."""

    method: ClassVar[str]
    """Its name in a model file."""
    view: View

    @property
    @abstractmethod
    def sizes(self) -> dict[str, float]:
        """By name, each object's `Sighting.size` when nothing covers it."""

    @abstractmethod
    def tracker(self) -> Tracker: ...


class Scene(Protocol):
    """What the user says of the objects."""

    with_appearance: ClassVar[bool]
    """Whether the whole scene's appearance is judged too. If so, the objects are judged only by where they are."""

    def learn(self, runs: Sequence[Sequence[Array]]) -> Perception:
        """From each demonstration's BGR images, all at the working size."""
