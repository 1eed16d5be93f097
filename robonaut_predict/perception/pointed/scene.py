"""A scene of objects that were pointed at, and what is learned about them from demonstrations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ...core.errors import InputError
from ...core.types import Array
from ..appearance import encoder
from ..images import evenly, fit, working_size
from ..tracker import learn_looks
from ..view import learn_view
from .examples import Examples
from .outlining import Point, outline_objects
from .tracker import PointedPerception
from .training import learn_detector

MAX_RUNS, MAX_IMAGES = 12, 8
"""The demonstrations, and the images of each, that the objects' looks are learned from."""
COLLAGES = (6, 4, 0)
"""How many are added in each round. The first round knows one view of each object. Each later one also learns from what
the round before found in the demonstrations, such as a lid that has turned to the light."""


@dataclass(frozen=True, eq=False)
class PointScene:
    """The objects that show whether a skill worked, by a pixel on each. `read_scene` makes one from a file."""

    with_appearance: ClassVar[bool] = True

    image: Array
    """BGR, from the camera that takes the demonstrations."""
    objects: dict[str, tuple[float, float]]
    """Each object's x and y in that image."""

    def __post_init__(self) -> None:
        height, width = self.image.shape[:2]
        for name, (x, y) in self.objects.items():
            if not (0 <= x < width and 0 <= y < height):
                raise InputError(f"{name}: {x:g},{y:g} is outside the {width}x{height} image")

    def points(self, size: tuple[int, ...]) -> list[Point]:
        """In the image at another width and height."""
        height, width = self.image.shape[:2]
        return [(int(x * size[0] / width), int(y * size[1] / height)) for x, y in self.objects.values()]

    def learn(self, runs: Sequence[Sequence[Array]]) -> PointedPerception:
        size = working_size(runs[0][0])
        view, grid = learn_view(size, [image for run in runs for image in run]), encoder.grid_for(size)
        try:
            pointed = view.balance(self.image)
        except InputError as error:
            raise InputError(f"the scene's image does not fit the demonstrations: {error}") from error
        images = [[view.balance(image) for image in evenly(run, MAX_IMAGES)] for run in evenly(runs, MAX_RUNS)]
        features = [[encoder.encode(image, grid) for image in run] for run in images]
        masks = outline_objects(fit(self.image, size), self.points(size))
        points = dict(zip(self.objects, np.array(self.points(size), float)))
        examples = Examples(pointed, masks, images, features)
        for more in COLLAGES:
            examples.add_collages(more)
            detector = learn_detector(examples.kinds, examples.seen, examples.collages)
            found = [list(map(detector.masks, *run)) for run in zip(images, features)]
            looks = learn_looks(found, points)
            perception = PointedPerception(view, grid, detector, looks)
            if more:
                examples.relabel(perception, found)
        return perception
