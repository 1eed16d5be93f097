"""The skills that can be taught on the tabletop: what each moves where, and when it has truly worked."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..core import geometry
from ..core.types import Array
from ..perception.hue.colour import Colour
from ..perception.hue.scene import HueScene

if TYPE_CHECKING:
    from .tabletop import Tabletop

_HUES = {
    "lid": Colour((195, 240), 0.45, 0.15),
    "box": Colour((40, 68), 0.55, 0.2),
    "red": Colour((345, 12), 0.55, 0.15),
    "green": Colour((100, 160), 0.45, 0.15),
}
_PLACES = {
    "red": geometry.make_pose((0.56, -0.025, 0.015), (0, 0, np.pi / 2)),
    "green": geometry.make_pose((0.56, 0.045, 0.015), (0, 0, np.pi / 2)),
}
"""End to end, in front of the robot."""
_INSIDE_BOX = (0.044, 0.054, 0.05)
"""From the middle of the box's floor to its walls and its rim."""


class Move(NamedTuple):
    """A block is picked up, and let go at `place`: in the frame of the object `base`, or else of the table."""

    block: str
    place: Array
    base: str = ""


@dataclass(frozen=True)
class Task:
    target: str
    objects: tuple[str, ...]
    """What the monitor is to watch."""
    worked: Callable[[Tabletop], bool]
    moves: tuple[Move, ...] = ()
    """With none, the hand pushes the lid shut."""

    @property
    def scene(self) -> HueScene:
        return HueScene({name: _HUES[name] for name in self.objects})


def _closed(table: Tabletop) -> bool:
    return bool(
        table.data.joint("lid").qpos[0] < 0.1 and geometry.distance(table.pose("box"), table.layout["box"]) < 0.02
    )


def _placed(table: Tabletop) -> bool:
    return all(geometry.within(table.pose(name), place, 0.02, 0.5) for name, place in _PLACES.items())


def _stacked(table: Tabletop) -> bool:
    """The green block alone bears the red one, wherever on the table it stands."""
    return table.touching("red") == {"green"} and bool(table.pose("red")[2] - table.pose("green")[2] > 0.02)


def _in_box(table: Tabletop) -> bool:
    """The block lies anywhere below the rim, wherever on the table the box stands."""
    offset = geometry.compose(geometry.invert(table.pose("box")), table.pose("red"))[:3]
    return table.touching("red") == {"box"} and bool((np.abs(offset) < _INSIDE_BOX).all())


TASKS: Mapping[str, Task] = {
    "close_box": Task("box", ("lid", "box"), _closed),
    "place_blocks": Task("red", ("red", "green"), _placed, tuple(Move(*item) for item in _PLACES.items())),
    "stack": Task("red", ("red", "green"), _stacked, (Move("red", geometry.make_pose((0, 0, 0.03)), "green"),)),
    "put_in_box": Task("red", ("red", "box"), _in_box, (Move("red", geometry.make_pose((0, 0, 0.065)), "box"),)),
}
