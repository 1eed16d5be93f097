"""A demonstration or an execution, as it was recorded."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np

from ..core.errors import expect
from ..core.gripper import GripperRange
from ..core.types import Array, ArrayWithNaN

MAX_KEYFRAMES = 1000
MAX_LEARNED = 60
"""The most images of one run that a monitor is learned from, and that a run keeps in memory."""


class RunEvent(IntEnum):
    """As in KeyframeEvent."""

    START = 0
    KEYFRAME = 1
    FINISH = 2
    UNDO = 3
    ABORT = 4


@dataclass(frozen=True, eq=False)
class Keyframe:
    stamp: float = 0.0
    pose: Array | None = None
    gripper: float | None = None
    """From 0 for closed to 1 for open."""
    targets: dict[str, ArrayWithNaN] = field(default_factory=dict)
    tracked: list[str] = field(default_factory=list)
    """The targets whose poses came live, and not from a file."""
    trajectory: ArrayWithNaN | None = None
    """(N, 9) rows of time, pose and gripper (or NaN), if the way to this keyframe was recorded."""


@dataclass(frozen=True)
class RunInfo:
    skill: str = ""
    target: str = ""
    teacher: str = ""
    frame: str = ""
    tip: str = ""
    """The TF name of the point whose pose was measured, if known."""
    stopped: bool = False
    """It did not come to its end. A run that is being recorded is so until it is finished."""
    gripper: GripperRange | None = None
    """The range that its openings refer to, if known."""


class StoredImages(Sequence[Array | None]):
    """Images that are read whenever they are used."""

    def __init__(self, readers: Sequence[Callable[[], Array] | None]) -> None:
        self.readers = readers

    def __len__(self) -> int:
        return len(self.readers)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return StoredImages(self.readers[at])
        return None if (read := self.readers[at]) is None else read()


def images_from(readers: Sequence[Callable[[], Array] | None]) -> Sequence[Array | None]:
    return StoredImages(readers) if len(readers) > MAX_LEARNED else list(StoredImages(readers))


@dataclass(frozen=True, eq=False)
class Run:
    """A demonstration or an execution. `read_runs` reads them, and `from_images` makes one."""

    source: str
    keyframes: Sequence[Keyframe]
    images: Sequence[Array | None]
    """BGR, one for each keyframe; None where the camera gave none."""
    info: RunInfo = RunInfo()
    missing: dict[int, str] = field(default_factory=dict)
    """By index, why an image is missing, where that is known."""
    confirmed: bool = False
    """The user has seen it rejected, and says that it worked. It is learned from however unlike the others it is."""

    def taken(self) -> Sequence[Array]:
        """The images that there are. None is read before it is used."""
        if isinstance(self.images, StoredImages):
            return StoredImages([read for read in self.images.readers if read])  # type: ignore[return-value]
        return [image for image in self.images if image is not None]

    @classmethod
    def from_images(cls, images: Iterable[Array | None], source: str = "run") -> Run:
        """From each keyframe's BGR image, in order. `source` names the run in messages."""
        images = list(images)
        for image in images:
            if image is not None:
                expect(image, np.ndarray, "an image for each keyframe (for files, use read_runs, which gives a list)")
        return cls(source, [Keyframe()] * len(images), images)
