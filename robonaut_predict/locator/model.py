"""What the locator knows of the camera and the objects, and how it learns that."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..core import geometry
from ..core.errors import InputError, listing
from ..core.types import Array
from ..perception.appearance import encoder
from ..perception.blobs import Blob, find_blobs
from ..perception.images import fit, working_size
from ..perception.pointed.detector import Detector
from ..perception.pointed.scene import PointScene
from ..perception.view import View
from .camera import Camera
from .faces import face
from .shapes import Shape, footprint, shape_of

MIN_SIZE = 26
"""Pixels at the working size, for the side of a square as large. A smaller object's outline takes in its shadow."""


@dataclass(frozen=True, eq=False)
class Finder:
    """The monitor's perception of pointed objects."""

    view: View
    grid: tuple[int, ...]
    detector: Detector

    def blobs(self, image: Array) -> list[list[Blob]]:
        """What looks like each object, in an image that the view has normalised. It is the costly step."""
        return [find_blobs(mask) for mask in self.detector.masks(image, encoder.encode(image, self.grid))]

    def pointed_at(self, scene: PointScene, name: str) -> Blob:
        index = list(scene.objects).index(name)
        point = np.array(scene.points(self.view.size)[index])
        for blob in self.blobs(self.view.normalise(scene.image))[index]:
            if blob.covers(point):
                return blob
        raise InputError(f"'{name}' is not found at its point; check it with `skill scene`")


@dataclass(frozen=True, eq=False)
class KnownObject:
    index: int
    """Among the finder's."""
    shape: Shape
    start: Array
    """(3,) x, y and turn, when it was pointed at."""
    face: Array


@dataclass(frozen=True, eq=False)
class LocatorModel:
    frame: str
    camera: Camera
    finder: Finder
    objects: dict[str, KnownObject]


def learn_finder(scene: PointScene) -> Finder:
    """From the scene's one image. Further photos, which nobody has labelled, make the outlines worse."""
    perception = scene.learn([[fit(scene.image, working_size(scene.image))] * 2])
    return Finder(perception.view, perception.grid, perception.detector)


def learn_locator(
    scene: PointScene, finder: Finder, camera: Camera, heights: Mapping[str, float], frame: str
) -> LocatorModel:
    """Each object's shape is as the scene's image shows it. One without a height, such as a lid that stands open, is
    only kept apart from the others."""
    if not heights or heights.keys() - scene.objects.keys():
        raise InputError(
            f"one camera cannot see heights: give that of each object to locate, of {listing(scene.objects)}"
        )
    camera, objects = camera.at_size(finder.view.size), {}
    image = finder.view.normalise(scene.image)
    for name in heights:
        blob = finder.pointed_at(scene, name)
        if blob.size < MIN_SIZE:
            raise InputError(
                f"'{name}' is about {blob.size:.0f} pixels across in an image {camera.size[0]} wide, and needs "
                f"{MIN_SIZE}; bring the camera nearer, or zoom in"
            )
        if not (seen := footprint(blob.outline, camera, heights[name])):
            raise InputError(
                f"'{name}' cannot be {heights[name]:g} m high and stand on a table at z = {camera.table:g}, as the "
                "camera sees it; check those, and that the camera's frame is an optical one"
            )
        pixel = float(geometry.distance(*camera.points(blob.place + np.array([[0, 0], [1, 0]]), 0)))
        shape, turn = shape_of(seen, heights[name], pixel)
        objects[name] = KnownObject(
            list(scene.objects).index(name),
            shape,
            np.append(seen.centre, turn),
            face(image, camera, shape, seen.centre, turn),
        )
    return LocatorModel(frame, camera, finder, objects)
