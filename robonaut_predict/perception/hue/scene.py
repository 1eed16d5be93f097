"""A scene of objects that differ in hue, and what is learned about them from demonstrations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from ...core.types import Array
from ..images import fit, pack, working_size
from ..tracker import learn_looks
from ..view import learn_view
from .colour import Colour
from .tracker import HueObject, HuePerception


@dataclass(frozen=True, eq=False)
class HueScene:
    """The objects that show whether a skill worked, by their colours. `read_scene` makes one from a file."""

    with_appearance: ClassVar[bool] = False

    objects: dict[str, Colour]
    background: Array | None = None
    """A BGR image of the empty table."""

    def learn(self, runs: Sequence[Sequence[Array]]) -> HuePerception:
        size, colours = working_size(runs[0][0]), list(self.objects.values())
        view = learn_view(size, [image for run in runs for image in run])
        background = None if self.background is None else pack(view.balance(fit(self.background, size)))
        perception = HuePerception(view, {}, background)
        looks = learn_looks(
            [[perception.masks(view.balance(image), colours)[1] for image in run] for run in runs],
            {name: np.multiply(colour.at, size) if colour.at else None for name, colour in self.objects.items()},
        )
        objects = {name: HueObject(**vars(look), colour=self.objects[name]) for name, look in looks.items()}
        return replace(perception, objects=objects)
