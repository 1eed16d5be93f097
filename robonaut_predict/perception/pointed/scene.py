"""A scene of objects that were pointed at, and what is learned about them from demonstrations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from ...core.errors import InputError
from ...core.types import Array
from ..appearance import encoder
from ..images import fit, pack, working_size
from ..tracker import learn_looks
from ..view import learn_view
from .colours import LEVELS, bins, histogram
from .outlining import Point, outline_objects
from .tracker import Detector, PointedObject, PointedPerception, detect

MAX_RUNS, MAX_IMAGES = 12, 8
"""The demonstrations, and the images of each, that the objects' looks are learned from."""
COLLAGES = 4
SHRINKAGE = 1.0
"""Times its mean variance, this is added to the features' covariance, as one view of an object says little."""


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
        images = [[view.balance(image) for image in _some(run, MAX_IMAGES)] for run in _some(runs, MAX_RUNS)]
        features = [[encoder.encode(image, grid) for image in run] for run in images]
        cutouts = outline_objects(fit(self.image, size), self.points(size))
        detectors = _learn_detectors(
            pointed, cutouts, [image for run in images for image in run], np.concatenate(features)
        )
        looks = learn_looks(
            [[detect(detectors, *frame) for frame in zip(*run)] for run in zip(images, features)],
            dict(zip(self.objects, np.array(self.points(size), float))),
        )
        objects = {
            name: PointedObject(**vars(look), detector=detector)
            for (name, look), detector in zip(looks.items(), detectors)
        }
        return PointedPerception(view, grid, objects)


def _some(items: Sequence, most: int) -> list:
    return [items[i] for i in np.unique(np.linspace(0, len(items) - 1, most).round().astype(int))]


def _learn_detectors(pointed: Array, cutouts: list[Array], images: list[Array], features: Array) -> list[Detector]:
    """A linear discriminant between each object's patches and all patches of the demonstrations.

    The object is also pasted into their images, so that it is known before other backgrounds and turned other ways.
    """
    grid, patches = features.shape[1:3], features.reshape(-1, features.shape[-1])
    average = patches.mean(0)
    covariance = patches.T @ patches / len(patches) - np.outer(average, average)
    covariance += SHRINKAGE * covariance.diagonal().mean() * np.eye(len(average))
    rng = np.random.default_rng(0)
    examples = [
        (pointed, cutouts),
        *(_collage(images[i], pointed, cutouts, rng) for i in rng.choice(len(images), COLLAGES)),
    ]
    encoded = np.array([encoder.encode(image, grid) for image, _ in examples])
    everywhere = histogram(np.array([bins(image[::3, ::3]) for image in images]))
    detectors = []
    for i, cutout in enumerate(cutouts):
        shares = [
            cv2.resize(masks[i].astype(np.float32), grid[::-1], interpolation=cv2.INTER_AREA) for _, masks in examples
        ]
        difference = np.average(encoded.reshape(-1, len(average)), 0, np.ravel(shares) ** 2) - average
        weights = np.linalg.solve(covariance, difference)
        weights /= weights @ difference
        detectors.append(Detector(weights.round(5), float(-weights @ average), _colours(pointed, cutout, everywhere)))
    return detectors


def _collage(
    background: Array, pointed: Array, cutouts: list[Array], rng: np.random.Generator
) -> tuple[Array, list[Array]]:
    """An image with each object pasted in at random, the small ones on top and several times; and their masks in it."""
    image, labels, size = background.copy(), np.full(background.shape[:2], -1), background.shape[1::-1]
    for i in np.argsort([-cutout.sum() for cutout in cutouts]):
        centre = np.argwhere(cutouts[i]).mean(0)[::-1]
        for _ in range(int(np.clip(0.1 / len(cutouts) / cutouts[i].mean(), 1, 6))):
            move = cv2.getRotationMatrix2D(centre.tolist(), rng.uniform(-45, 45), rng.uniform(0.85, 1.15))
            move[:, 2] += rng.uniform(0.1, 0.9, 2) * size - centre
            pasted = cv2.warpAffine(cutouts[i].astype(np.uint8), move, size) > 0
            image[pasted], labels[pasted] = cv2.warpAffine(pointed, move, size)[pasted], i
    return image, [labels == i for i in range(len(cutouts))]


def _colours(pointed: Array, cutout: Array, everywhere: Array) -> bytes:
    """The colours that are more common on the object, in light and in shade, than in the demonstrations as a whole."""
    inner = cv2.erode(cutout.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    pixels = pointed[inner if inner.any() else cutout]
    gains = np.exp(np.random.default_rng(0).laplace(0, 0.12, (20_000, 1)))
    own = histogram(
        bins(
            np.minimum(np.resize(pixels[:: len(pixels) // len(gains) + 1], (len(gains), 3)) * gains, 255).astype(
                np.uint8
            )
        )
    )
    return pack((own > np.maximum(2 * everywhere, 1e-5)).reshape(-1, LEVELS**2) * np.uint8(255), ".png")
